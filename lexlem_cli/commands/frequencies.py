"""The `lexlem frequencies` command."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lexlem_cli.commands import options as shared
from lexlem_cli.commands.terminal import print_table, show_progress, warn_of_analyser_failures
from lexlem_cli.core.records import UPOS_TAGS
from lexlem_cli.formats.outputs import encode_json, escape_tsv_cells
from lexlem_cli.streams.paths import STDIN, STDOUT

if TYPE_CHECKING:
    from lexlem_cli.pipeline.options import PredictOptions
    from lexlem_cli.tasks.frequencies import Frequencies

_DEFAULT_ROW_COUNT = 100
_ALL_TAGS = "all"


class _OptionalUposCommand(click.Command):
    """Makes the value of --upos optional. click would parse a following file name as that value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for index, (argument, next_argument) in enumerate(zip(args, [*args[1:], ""], strict=False)):
            if argument == "--upos" and next_argument.upper().partition(",")[0] not in UPOS_TAGS:
                args[index] = f"--upos={_ALL_TAGS}"
        return super().parse_args(ctx, args)


@click.command(cls=_OptionalUposCommand)
@shared.files_argument
@shared.model_option
@click.option("-o", "--output", type=click.Path(), help="Write to this file, as TSV unless --json is given.")
@shared.input_option
@shared.column_option
@shared.id_column_option
@shared.encoding_option
@shared.on_error_option
@shared.dictionary_option
@shared.marks_option
@shared.lowercase_option
@shared.ignore_tags_option
@shared.trust_tags_option
@click.option("--punctuation", is_flag=True, help="Include punctuation in the counts.")
@click.option(
    "--upos",
    multiple=True,
    metavar="[TAGS]",
    help="Count each part of speech separately. With TAGS, such as NOUN,ADJ, list only those.",
)
@click.option("--merge-upos", is_flag=True, help="With --upos TAGS, count those parts of speech together.")
@click.option(
    "--by-document",
    is_flag=True,
    help="Count each document separately: a record, a CoNLL-U newdoc, or a file. "
    "With --id-column, records with the same id are one document.",
)
@click.option(
    "--expected",
    is_flag=True,
    help="Divide each word among its candidate lemmas by their probabilities.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"List only the N most frequent lemmas.  [default: {_DEFAULT_ROW_COUNT} in a table, otherwise all]",
)
@click.option(
    "--tsv", "as_tsv", is_flag=True, help="Print tab-separated rows, for a spreadsheet or a script."
)
@shared.no_formula_escape_option
@shared.json_option
@shared.candidates_option
@shared.device_option
@shared.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Count the files on the Dask cluster at this address.")
def frequencies(
    files: Sequence[str],
    output: str | None,
    upos: Sequence[str],
    merge_upos: bool,
    by_document: bool,
    as_tsv: bool,
    as_json: bool,
    **option_values: Any,
) -> None:
    """Count the occurrences of each lemma.

    Reads FILES, which may be directories, or standard input. Lemmas in the input are kept, and the model
    predicts the missing ones. Without -m, it uses the bundled Estonian model.

    \b
    lexlem frequencies --input text story.txt
    lexlem frequencies --input csv --upos NOUN --by-document --id-column party posts.csv -o nouns.tsv
    """
    if as_tsv and as_json:
        raise click.UsageError("choose one of --tsv and --json")
    as_tsv = as_tsv or (output is not None and not as_json)
    if merge_upos and (not upos or _ALL_TAGS in upos):
        raise click.UsageError("--merge-upos requires --upos with tags, such as --upos NOUN,VERB")
    if option_values["id_column"] is not None and not by_document:
        raise click.UsageError("--id-column requires --by-document")
    if option_values["no_formula_escape"] and not as_tsv:
        raise click.UsageError("--no-formula-escape requires --tsv")
    if option_values["scheduler"] is not None and option_values["jobs"]:
        raise click.UsageError("--scheduler cannot be combined with --jobs")
    files = shared.get_input_paths(files, "lexlem frequencies --input text story.txt")
    shared.limit_openmp_threads()
    from lexlem_cli.pipeline.options import PredictOptions
    from lexlem_cli.streams.writing import open_atomic_output
    from lexlem_cli.tasks.frequencies import document_frequencies, lemma_frequencies

    count_options = {
        name: option_values.pop(name) for name in ("top", "expected", "punctuation", "jobs", "scheduler")
    }
    count_options["top"] = count_options["top"] or (None if as_tsv or as_json else _DEFAULT_ROW_COUNT)
    count_options["upos"] = not merge_upos and (_ALL_TAGS in upos or ",".join(upos) or False)
    options = PredictOptions(upos=",".join(upos) if merge_upos else (), **option_values)
    by_upos, expected = bool(count_options["upos"]), count_options["expected"]
    if output is not None:
        _check_output_path(output, files, options)
    failure_count = 0
    with (
        open_atomic_output(STDOUT if output is None else output)
        if as_tsv or as_json
        else nullcontext() as stream,
        show_progress(
            "words", show=output is not None or not by_document or not sys.stdout.isatty()
        ) as advance,
    ):
        results: Iterable[Frequencies]
        if by_document:
            results = document_frequencies(files, options, progress=advance, **count_options)
        else:
            results = [lemma_frequencies(files, options, progress=advance, **count_options)]
        if stream and as_tsv:
            names = [*["document"] * by_document, "lemma", *["upos"] * by_upos, "count", "per_million"]
            stream.write(("\t".join(names) + "\n").encode())
        for result in results:
            failure_count += result.analyser_failures
            if not stream:
                _print_table(result, expected, by_upos)
            elif as_tsv:
                stream.write("".join(_format_tsv_rows(result, expected, options)).encode())
            else:
                stream.write(_format_json_line(result).encode())
                stream.flush()
    warn_of_analyser_failures(failure_count)


def _check_output_path(output: str, files: Sequence[str], options: PredictOptions) -> None:
    """Raise `LexlemError` if `output` is an input file, the model or the dictionary."""
    from lexlem_cli.streams.writing import check_output_is_not_input
    from lexlem_cli.tasks.frequencies import list_input_files

    inputs, _ = list_input_files(list(files), options.input_format)
    paths = [file.path for file in inputs if file.path == STDIN or Path(file.path).exists()]
    check_output_is_not_input(output, [*paths, *options.dependency_paths])


def _print_table(result: Frequencies, expected: bool, upos: bool) -> None:
    title = f"{result.words:,} words, {result.distinct_lemmas:,} lemmas"
    if result.document is not None:
        title = f"Document {result.document}: {title}"
    if len(result.lemmas) < result.distinct_lemmas:
        title += f"; the {len(result.lemmas):,} most frequent (--top sets how many)"
    headers = ["lemma", *["UPOS"] * upos, "expected count" if expected else "count", "per million words"]
    rows = (
        [entry.lemma, *[entry.upos] * upos, f"{entry.count:,.{2 * expected}f}", f"{entry.per_million:,.1f}"]
        for entry in result.lemmas
    )
    print_table(title, headers, rows, right_aligned_columns=[1 + upos, 2 + upos])


def _format_tsv_rows(result: Frequencies, expected: bool, options: PredictOptions) -> Iterator[str]:
    for entry in result.lemmas:
        texts = [text for text in (result.document, entry.lemma, entry.upos) if text is not None]
        cells = escape_tsv_cells(texts, escape_formulas=not options.no_formula_escape)
        yield "\t".join([*cells, f"{entry.count:.{4 * expected}f}", f"{entry.per_million:.4f}\n"])


def _format_json_line(result: Frequencies) -> str:
    """Return `result` as one line of JSON, with `document` and `upos` only if they were requested."""
    lemmas = [
        {"lemma": entry.lemma, "count": entry.count, "per_million": entry.per_million}
        | ({"upos": entry.upos} if entry.upos else {})
        for entry in result.lemmas
    ]
    fields = vars(result) | {"lemmas": lemmas}
    return encode_json({name: value for name, value in fields.items() if value is not None}) + "\n"
