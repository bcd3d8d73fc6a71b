"""Options and arguments that several commands share, so that they mean the same everywhere."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from lexlem_cli.formats.registry import INPUT_FORMATS, InputSpec, OutputSpec
from lexlem_cli.streams.paths import STDIN

INPUT_FILE = click.Path(allow_dash=True, readable=False)  # The reader reports an unreadable file in one line.


def describe_formats(formats: Mapping[str, InputSpec | OutputSpec]) -> str:
    """Return a list of `formats` and their descriptions, for a help text."""
    return "; ".join(f"{name}: {spec.description}" for name, spec in formats.items())


files_argument = click.argument("files", nargs=-1, type=INPUT_FILE)
model_option = click.option(
    "-m", "--model", type=click.Path(), help="A model file, or a bundled Estonian model: et or et-open."
)
candidates_option = click.option(
    "--candidates",
    multiple=True,
    metavar="CALLABLE",
    help="A Python function, as module:name, that the model was trained to take candidate lemmas from.",
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Device for the neural networks. auto uses CUDA if it is available and the input is large.",
)
encoding_option = click.option(
    "--encoding", default="utf-8", help="Text encoding of the input, such as cp1257."
)
input_option = click.option(
    "--input",
    "input_format",
    type=click.Choice(list(INPUT_FORMATS)),
    default="conllu",
    help=f"Input format. {describe_formats(INPUT_FORMATS)}.",
)


def column_option[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--column` and `--no-header` to `command`."""
    command = click.option(
        "--no-header",
        is_flag=True,
        help="The first row of the CSV or TSV is data. --column is then a number.",
    )(command)
    return click.option(
        "--column",
        default="text",
        metavar="NAME",
        help="The CSV, TSV or JSONL field that holds the text, such as body or, in nested JSON, user.text. "
        "With --no-header, its number, counted from 1.",
    )(command)


id_column_option = click.option(
    "--id-column",
    metavar="NAME",
    help="The CSV, TSV or JSONL field to use as the document id.  [default: the record's number]",
)
on_error_option = click.option(
    "--on-error",
    type=click.Choice(["stop", "pass"]),
    default="stop",
    help="Stop at malformed input, or continue and report it at the end.",
)
lowercase_option = click.option("--lowercase", is_flag=True, help="Convert the lemmas to lower case.")
no_formula_escape_option = click.option(
    "--no-formula-escape",
    is_flag=True,
    help="Do not put an apostrophe before a cell that a spreadsheet would evaluate, such as @mari.",
)
jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Number of worker processes.  [default: one per core, for large input]",
)
ignore_tags_option = click.option(
    "--ignore-tags", is_flag=True, help="Do not use the input's UPOS and FEATS."
)
trust_tags_option = click.option(
    "--trust-tags",
    is_flag=True,
    help="Follow the input's UPOS and FEATS even against the context. Use it for gold tags.",
)
dictionary_option = click.option(
    "--dictionary",
    type=click.Path(),
    help="A TSV file of form, lemma and optional UPOS that overrides the model.",
)
marks_option = click.option(
    "--marks",
    type=click.Choice(["keep", "strip"]),
    default="keep",
    help="Keep the compound and derivation marks in lemmas (laste_kodu), or strip them (lastekodu).",
)
ignore_marks_option = click.option(
    "--ignore-marks",
    is_flag=True,
    help="Compare lemmas without compound and derivation marks: aja_leht equals ajaleht.",
)
ignore_case_option = click.option("--ignore-case", is_flag=True, help="Compare lemmas in lower case.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, help="The random seed.")


def get_input_paths(files: Sequence[str], example: str) -> list[str]:
    """Return `files`, or `-` if there are none. If that is a terminal, raise a usage error with `example`."""
    if not files and sys.stdin.isatty():
        raise click.UsageError(f"name a file or pipe one in, for example:\n\n    {example}")
    return list(files) or [STDIN]


def limit_openmp_threads() -> None:
    """Limit OpenMP to one thread, as processes provide the parallelism. Call this before importing numpy."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
