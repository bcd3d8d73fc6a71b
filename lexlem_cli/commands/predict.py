"""The `lexlem predict` command."""

import gc
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from lexlem_cli.commands import options as shared
from lexlem_cli.commands.terminal import print_to_stderr, show_progress, warn_of_analyser_failures
from lexlem_cli.formats.registry import OUTPUT_FORMATS
from lexlem_cli.streams.paths import STDIN, STDOUT

if TYPE_CHECKING:
    from lexlem_cli.pipeline.options import PredictOptions
    from lexlem_cli.tasks.predict.engine import Totals


@click.command()
@shared.files_argument
@shared.model_option
@click.option("-o", "--output", type=click.Path(), help="Write to this file, not to standard output.")
@click.option(
    "--output-dir",
    type=click.Path(),
    help="Write one output per input file into this directory, mirroring the input directories.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Let an output replace its input. With --output-dir, also replace outputs that lexlem did not write "
    "or that were edited since.",
)
@shared.input_option
@shared.column_option
@shared.id_column_option
@shared.encoding_option
@shared.on_error_option
@click.option(
    "--to",
    type=click.Choice(list(OUTPUT_FORMATS)),
    help=f"Output format. {shared.describe_formats(OUTPUT_FORMATS)}.  "
    "[default: for CSV, TSV and JSONL, the same records with lemmas added; otherwise conllu]",
)
@click.option(
    "--output-column",
    metavar="NAME",
    help="The name of the field that is added to each record.  [default: lemmas; words with --to jsonl]",
)
@shared.no_formula_escape_option
@shared.dictionary_option
@shared.marks_option
@shared.lowercase_option
@click.option(
    "--upos",
    multiple=True,
    metavar="TAGS",
    help="Write only the words with these parts of speech, such as NOUN,PROPN,ADJ.",
)
@click.option(
    "--parts",
    is_flag=True,
    help="Add the parts of each Estonian compound and their lemmas: laps and kodu for lastekodus.",
)
@shared.ignore_tags_option
@shared.trust_tags_option
@click.option(
    "--keep-existing", is_flag=True, help="Keep the input's lemmas, and fill only those that are _."
)
@click.option(
    "--confidence", is_flag=True, help="Add each lemma's probability and source (in CoNLL-U, to MISC)."
)
@click.option(
    "--alternatives",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Add up to N next-best lemmas for each word (in CoNLL-U, to MISC).",
)
@click.option("--fill-tags", is_flag=True, help="Write the model's UPOS and FEATS where the input has _.")
@click.option("--offsets", is_flag=True, help="Add each token's character offsets to MISC, as TokenRange.")
@click.option(
    "--utf16-offsets",
    is_flag=True,
    help="Write offsets in UTF-16 code units, as JavaScript and Java count them. Implies --offsets.",
)
@shared.candidates_option
@shared.device_option
@shared.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run --output-dir on the Dask cluster at this address.")
def predict(
    files: Sequence[str],
    output: str | None,
    output_dir: str | None,
    force: bool,
    jobs: int | None,
    scheduler: str | None,
    upos: Sequence[str],
    **option_values: Any,
) -> None:
    """Fill the LEMMA column, and change nothing else.

    Reads FILES or standard input. With no -m it uses the bundled Estonian model.

    \b
    cat file.conllu | lexlem predict
    lexlem predict --input text --to lemmas story.txt
    lexlem predict --input csv --column body posts.csv -o lemmatized.csv
    lexlem predict corpus/ --output-dir lemmatized/
    """
    if output_dir is not None and (output is not None or not files or STDIN in files):
        raise click.UsageError("--output-dir requires input directories or files, and cannot be used with -o")
    if scheduler is not None and (output_dir is None or jobs):
        raise click.UsageError("--scheduler requires --output-dir, and cannot be used with --jobs")
    files = shared.get_input_paths(files, "cat file.conllu | lexlem predict")
    shared.limit_openmp_threads()
    from lexlem_cli.pipeline.options import PredictOptions

    options = PredictOptions(upos=[tag for tags in upos for tag in tags.split(",")], **option_values)
    if output_dir is None:
        _predict_stream(files, STDOUT if output is None else output, options, jobs, force)
    else:
        _predict_corpus(files, output_dir, options, jobs, scheduler, force)
    gc.freeze()  # Skips the garbage collection of the model and its caches at exit.


def _predict_stream(
    files: Sequence[str], output: str, options: PredictOptions, jobs: int | None, force: bool
) -> None:
    from lexlem_cli.tasks.predict.stream import predict_files

    with show_progress("words", show=output != STDOUT or not sys.stdout.isatty()) as advance:
        totals = predict_files(files, output, options, jobs=jobs, force=force, progress=advance)
    _print_warnings(totals)


def _predict_corpus(
    files: Sequence[str],
    output_dir: str,
    options: PredictOptions,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
) -> None:
    from lexlem_cli.tasks.predict.corpus import predict_corpus

    summary = predict_corpus(
        files,
        output_dir,
        options,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        progress=lambda total: show_progress(f"of {total:,} files", total),
    )
    for _, error in sorted(summary.failed.items()):
        print_to_stderr(f"Error: {error}")
    _print_warnings(summary.counts)
    if summary.ignored:
        print_to_stderr(f"Paths ignored as not input: {len(summary.ignored):,}, such as {summary.ignored[0]}")
    print_to_stderr(
        f"Files: {len(summary.written):,} written ({summary.counts.words:,} words), "
        f"{len(summary.skipped):,} skipped as finished, {len(summary.failed):,} failed."
    )
    if summary.failed:
        sys.exit(1)


def _print_warnings(totals: Totals) -> None:
    warn_of_analyser_failures(totals.analyser_failures)
    if totals.malformed_count:
        count, first_error = totals.malformed_count, totals.first_error
        print_to_stderr(f"Warning: {count:,} malformed and passed through; the first at {first_error}")
