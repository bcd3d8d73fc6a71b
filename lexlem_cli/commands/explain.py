"""`lexlem explain`."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from lexlem_cli.commands import options as shared
from lexlem_cli.commands.terminal import print_table, print_to_stderr, warn_of_analyser_failures
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import BLANK
from lexlem_cli.formats.registry import INPUT_FORMATS
from lexlem_cli.streams.paths import COMPRESSORS, STDIN
from lexlem_cli.streams.writing import check_output_is_not_input

if TYPE_CHECKING:
    from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
    from lexlem_cli.tasks.explain import Explanation

_FILE_EXTENSIONS = (
    ".txt",
    *COMPRESSORS,
    *(extension for spec in INPUT_FORMATS.values() for extension in spec.extensions),
)


@click.command(short_help="Show why each word got its lemma.")
@click.argument("arguments", nargs=-1, metavar="[SENTENCE | FILES]")
@shared.model_option
@click.option("--word", help="Show only the word with this form or ID.")
@click.option(
    "--plot",
    type=click.Path(),
    help="Save a heat map of the generator network's attention to this PNG, SVG or PDF file. It shows "
    "--word, or else the longest word of the first sentence.",
)
@shared.dictionary_option
@shared.ignore_tags_option
@shared.trust_tags_option
@shared.input_option
@shared.column_option
@shared.encoding_option
@shared.candidates_option
@shared.device_option
def explain(arguments: Sequence[str], word: str | None, plot: str | None, **option_values: Any) -> None:
    """Show each word's candidates, with their sources and probabilities.

    \b
    lexlem explain "Laps sai värsket saia."
    lexlem explain file.conllu --word lastekodus --plot attention.png
    """
    arguments = shared.get_input_paths(arguments, 'lexlem explain "Laps sai värsket saia."')
    from lexlem_cli.formats.blocks import Block
    from lexlem_cli.formats.plots import get_plot_format
    from lexlem_cli.pipeline.options import PredictOptions
    from lexlem_cli.pipeline.pipeline import Pipeline
    from lexlem_cli.tasks.explain import explain_sentences

    files = arguments if all(map(_is_file_argument, arguments)) else []
    if plot:
        get_plot_format(plot)
        check_output_is_not_input(plot, files)
    if not files and option_values["input_format"] != "words":
        option_values["input_format"] = "text"
    pipeline = Pipeline(PredictOptions(**option_values))
    lemmatizer = pipeline.lemmatizer
    blocks = pipeline.reader.read_blocks(files) if files else [Block(" ".join(arguments), "the sentence", 1)]
    has_output = False
    for explanation in explain_sentences(pipeline, blocks):
        word_index = explanation.find_word_index(word) if word else None
        if word and word_index is None:
            continue
        _print_explanation(explanation, range(len(explanation.words)) if word_index is None else [word_index])
        has_output = True
        if plot:
            _plot_word(lemmatizer, explanation, word_index, plot)
            break
    if (word or plot) and not has_output:
        raise LexlemError(f"the input has no word {word!r}" if word else "the input has no word to plot")
    warn_of_analyser_failures(lemmatizer.analyser_failure_count)


def _is_file_argument(argument: str) -> bool:
    """Return whether `argument` is an existing file, or a single word with a known file extension."""
    # Path.exists would raise an error for a sentence that is too long to be a file name.
    is_file = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112
    return (
        argument == STDIN or is_file or (argument.endswith(_FILE_EXTENSIONS) and len(argument.split()) == 1)
    )


def _print_explanation(explanation: Explanation, word_indices: Iterable[int]) -> None:
    rows = []
    for word_index in word_indices:
        word = explanation.words[word_index]
        lemma_cells = [(lemma, source, f"{probability:.3f}") for lemma, probability, source in word.n_best]
        lemma_cells += [(lemma, "passed over", "") for lemma in word.unscored_lemmas]
        tag_cell = " ".join(value for value in word.tag if value != BLANK)
        rows.append([word.id, word.form, *lemma_cells[0], tag_cell])
        rows += [["", "", *cells, ""] for cells in lemma_cells[1:]]
    headers = ["", "form", "lemma", "source", "probability", "tags"]
    print_table(" ".join(explanation.batch.forms), headers, rows, right_aligned_columns=[0, 4])


def _plot_word(lemmatizer: Lemmatizer, explanation: Explanation, word_index: int | None, path: str) -> None:
    """Plot the attention for the word at `word_index`, or for the longest word if that is `None`."""
    from lexlem_cli.architectures.generator.attention_plot import plot_attention
    from lexlem_cli.architectures.generator.generator import SOURCE_NAME
    from lexlem_cli.tasks.explain import compute_attention_maps

    forms = explanation.batch.forms
    word_index = forms.index(max(forms, key=len)) if word_index is None else word_index
    lemma, _, source = explanation.words[word_index].n_best[0]
    title, caption = f"{forms[word_index]} → {lemma}", ""
    if source != SOURCE_NAME:
        caption = (
            "The generator did not choose this lemma.\n"
            f"Its source is {source}.\n"
            "The plot shows the generator forced to output it."
        )
    plot_attention(compute_attention_maps(lemmatizer, explanation, word_index), title, path, caption)
    print_to_stderr(f"Drew {title} in {path}")
    if caption:
        print_to_stderr(caption.replace("\n", " "))
