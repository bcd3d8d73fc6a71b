"""`lexlem train`."""

import shlex
from collections.abc import Callable, Sequence
from typing import Any

import click

from lexlem_cli.architectures.generator.settings import GeneratorSettings
from lexlem_cli.architectures.job import MAIN_NETWORK_BY_ARCH
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.architectures.registry import ARCHITECTURES
from lexlem_cli.commands.options import (
    INPUT_FILE,
    device_option,
    encoding_option,
    files_argument,
    get_input_paths,
    seed_option,
)
from lexlem_cli.commands.terminal import TerminalReporter, print_to_stderr
from lexlem_cli.core.errors import format_option

_POSITIVE_INTEGER = click.IntRange(min=1)
_FRACTION = click.FloatRange(0, 1)
# The name, type and help text of each option that abbreviates a `--set`.
_SETTING_OPTIONS = [
    (
        "hidden_size",
        click.IntRange(min=2),
        "The main network's hidden size: the ranker's word vectors, or the generator's decoder.",
    ),
    ("dropout", click.FloatRange(0, 1, max_open=True), "The main network's dropout rate."),
    ("learning_rate", click.FloatRange(0, 1, min_open=True), "The main network's peak learning rate."),
    (
        "batch_size",
        _POSITIVE_INTEGER,
        "The number of words in a training batch of the main network.  "
        "[default: derived from the size of the data]",
    ),
    (
        "patience",
        _POSITIVE_INTEGER,
        "Stop training the main network after this many epochs that do not raise the dev score.",
    ),
    ("embedding_size", _POSITIVE_INTEGER, "The size of the generator's character and tag embeddings."),
    (
        "rate_decay",
        _FRACTION,
        "Multiply the generator's learning rate by this after each epoch that does not raise the dev score.  "
        "[default: linear decay over all epochs]",
    ),
    (
        "lexicon_dropout",
        _FRACTION,
        "With --arch lexenlem --candidates lexicon: the probability that the generator gets no lexicon "
        "candidates for a training word.",
    ),
    (
        "max_length",
        _POSITIVE_INTEGER,
        "The maximum length of a generated lemma, in characters, unless its form is longer.",
    ),
]
# The ranker's field for each option of the main network. The generator's fields are named like the options.
_RANKER_FIELD_BY_OPTION = {
    "hidden_size": "width",
    "dropout": "dropout",
    "learning_rate": "learning_rate",
    "batch_size": "batch_words",
    "patience": "patience",
}


def _add_setting_options(command: Callable[..., None]) -> Callable[..., None]:
    # The options have no click default, so that an unset one leaves the choice to the architecture.
    for name, value_type, help_text in reversed(_SETTING_OPTIONS):
        if "[default: " not in help_text:
            default = getattr(GeneratorSettings, name)
            ranker_default = getattr(RankerSettings, _RANKER_FIELD_BY_OPTION.get(name, ""), default)
            if ranker_default != default:
                default = f"{ranker_default} for ranker, {default} for lexenlem"
            help_text += f"  [default: {default}]"
        command = click.option(f"--{name.replace('_', '-')}", type=value_type, help=help_text)(command)
    return command


def _collect_settings(assignments: Sequence[str], option_values: dict[str, Any], arch: str) -> dict[str, Any]:
    """Return `settings` for `train`, from the arguments of `--set` and the values of `_SETTING_OPTIONS`."""
    settings: dict[str, Any] = {}
    argument_by_key: dict[str, str] = {}

    def add_setting(key: str, value: Any, argument: str) -> None:
        if key in settings:
            raise click.UsageError(f"{key} is set twice: by {argument_by_key[key]} and by {argument}")
        settings[key], argument_by_key[key] = value, argument

    for name, value in option_values.items():
        if value is None:
            continue
        if arch not in MAIN_NETWORK_BY_ARCH:
            raise click.UsageError(f"--arch {arch} has no network, so it takes no {format_option(name)}")
        is_ranker_option = MAIN_NETWORK_BY_ARCH[arch] == "ranker" and name in _RANKER_FIELD_BY_OPTION
        key = f"ranker.{_RANKER_FIELD_BY_OPTION[name]}" if is_ranker_option else f"generator.{name}"
        add_setting(key, value, format_option(name, value))
    for assignment in assignments:
        key, separator, value = assignment.partition("=")
        if not separator:
            raise click.UsageError(
                f"--set takes PART.KEY=VALUE, as in ranker.dropout=0.3, not {assignment!r}"
            )
        add_setting(key.strip(), value.strip(), f"--set {assignment}")
    return settings


@click.command(short_help="Train a model, with a treebank or without one.")
@files_argument
@click.option("-o", "--output", default="model.lexlem", type=click.Path(), help="The model file to write.")
@click.option("--force", is_flag=True, help="Replace the model file if it exists.")
@click.option(
    "--arch",
    type=click.Choice(list(ARCHITECTURES)),
    default="ranker",
    help="The model's architecture. ranker and lexenlem need a treebank with lemmas; frequency and "
    "unsupervised need only text and --candidates.",
)
@click.option(
    "--candidates",
    multiple=True,
    metavar="SOURCE",
    help="A source of candidate lemmas: simplemma (its dictionary for --language), vabamorf, a TSV file of "
    "forms and lemmas, package.module:function, an entry point, or none. --arch lexenlem also takes lexicon, "
    "vabamorf-hmm and vabamorf-noguess. Can be repeated. Default: vabamorf with --language et, or else none.",
)
@click.option(
    "--language",
    metavar="CODE",
    help="The code of the model's language, such as hu. --candidates vabamorf implies et.",
)
@click.option(
    "--dev",
    type=INPUT_FILE,
    help="A CoNLL-U file with lemmas on which the model is scored.  [default: a held-out part of FILES]",
)
@click.option(
    "--raw",
    multiple=True,
    type=INPUT_FILE,
    metavar="FILE",
    help="Unannotated text in the same language, to learn from in addition to the treebank. Can be repeated.",
)
@click.option(
    "--names",
    type=INPUT_FILE,
    metavar="FILE",
    help="A list of proper nouns in their dictionary form, from which to learn how unknown names inflect.",
)
@click.option(
    "--from",
    "parent",
    metavar="MODEL",
    help="Fine-tune this model on FILES: a model file, or the bundled et or et-open.",
)
@click.option(
    "--epochs",
    type=_POSITIVE_INTEGER,
    help="The main network's maximum number of epochs.  [default: derived from the size of the data]",
)
@seed_option
@device_option
@click.option(
    "--input",
    "input_format",
    type=click.Choice(["conllu", "text", "words"]),
    default="conllu",
    help="The format of FILES. text is untokenized text, and words is one sentence per line with spaces "
    "between words; both need --arch frequency or unsupervised.",
)
@encoding_option
@click.option("--licence", default="", help="The model's licence, which `lexlem info` shows.")
@click.option("--credit", default="", help="The attribution of the training data, which `lexlem info` shows.")
@_add_setting_options
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="PART.KEY=VALUE",
    help="Any setting of the ranker or the generator, such as ranker.weight_decay=0.3 or "
    "generator.hidden_size=64. `lexlem info --json` shows a model's settings. Can be repeated.",
)
def train(files: tuple[str, ...], output: str, assignments: tuple[str, ...], **options: Any) -> None:
    """Train a model on a treebank, or on raw text and a dictionary.

    Reads standard input if no FILES are given. To resume an interrupted run, run the same command again.
    A model has two networks: the ranker, which selects among candidate lemmas, and the generator, which
    decodes a lemma character by character. The main network is the ranker, or with --arch lexenlem the
    generator.
    """
    paths = get_input_paths(files, "lexlem train train.conllu -o my.lexlem")
    from lexlem_cli.candidates.registry import get_callable_source_names
    from lexlem_cli.model_file.archive import format_model_argument, read_model_file
    from lexlem_cli.tasks import train as task

    option_values = {name: options.pop(name) for name, *_ in _SETTING_OPTIONS}
    settings = _collect_settings(assignments, option_values, options["arch"])
    try:
        info = task.train(paths, output, settings=settings, reporter=TerminalReporter(), **options)
    except KeyboardInterrupt:
        if task.get_checkpoint_path(output).exists():
            print_to_stderr("Interrupted. Run the same command again to resume.")
        raise
    for name, score in info.scores.items():
        print_to_stderr(f"{name}: {score:.2f}")
    arguments = ["lexlem", "predict", "-m", format_model_argument(output)]
    for name in get_callable_source_names(read_model_file(output)):
        arguments += ["--candidates", name]
    click.echo(f"Saved {output}. To use it:\n\n    {shlex.join(arguments)} FILE.conllu")
