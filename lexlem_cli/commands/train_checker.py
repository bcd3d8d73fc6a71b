"""The `train-checker` command."""

import shlex
from typing import Any

import click

from lexlem_cli.architectures.registry import CHECKER_METHODS
from lexlem_cli.commands import options
from lexlem_cli.commands.terminal import TerminalReporter, print_to_stderr
from lexlem_cli.model_file.archive import format_model_argument, locate_model
from lexlem_cli.streams.writing import check_output_is_not_input


@click.command("train-checker", short_help="Train a classifier that detects wrong lemmas.")
@options.files_argument
@click.option("-o", "--output", default="checker.lexlem", type=click.Path(), help="The model file to write.")
@click.option("--force", is_flag=True, help="Replace the model file if it exists.")
@click.option(
    "--method",
    type=click.Choice(CHECKER_METHODS),
    default=next(iter(CHECKER_METHODS)),
    help="Classifier type. rnn and svm are the published classifiers; combined is more accurate.",
)
@click.option(
    "--raw",
    multiple=True,
    type=options.INPUT_FILE,
    metavar="FILE",
    help="Running text in the treebank's language. Required for svm, optional for combined. Can be repeated.",
)
@click.option(
    "-m",
    "--model",
    type=click.Path(),
    help="Model that lemmatizes --raw for --method svm. By default, suffix rules from the treebank do it.",
)
@options.candidates_option
@options.seed_option
@options.encoding_option
def train_checker(
    files: tuple[str, ...], output: str, model: str | None, candidates: tuple[str, ...], **settings: Any
) -> None:
    """Train a checker, which classifies a lemma and its UPOS without the sentence.

    FILES are CoNLL-U files with lemmas and UPOS. Apply the checker with `lexlem audit --checker`.

    \b
    lexlem train-checker train.conllu --raw text.txt -o checker.lexlem
    """
    paths = options.get_input_paths(files, "lexlem train-checker train.conllu --raw text.txt")
    from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
    from lexlem_cli.tasks import train_checker as task

    lemmatizer = None
    if model:
        check_output_is_not_input(output, [locate_model(model)])
        lemmatizer = Lemmatizer.load(model, candidates=candidates)
    info = task.train_checker(paths, output, lemmatizer=lemmatizer, reporter=TerminalReporter(), **settings)
    for name, score in info.scores.items():
        print_to_stderr(f"{name}: {score:.2f}")
    command = shlex.join(["lexlem", "audit", "--checker", format_model_argument(output)])
    click.echo(f"Saved {output}. To use it:\n\n    {command} FILE.conllu")
