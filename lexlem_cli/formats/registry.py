"""The table of input and output formats. Parsers are imported on first use, to keep start-up fast."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from lexlem_cli.formats import outputs
from lexlem_cli.formats.documents import Document

InputName = Literal["conllu", "text", "words", "lines", "csv", "tsv", "jsonl"]
OutputName = Literal["conllu", "lemmas", "jsonl", "tsv"]
type Formatter = Callable[[Document, outputs.OutputOptions], str]


class InputSpec(NamedTuple):
    description: str
    class_path: str  # Its `InputFormat`, as `module.Class` within this package.
    extensions: tuple[str, ...] = ()  # Empty for plain text, which may have any unlisted extension.
    is_tokenized: bool = False
    has_fields: bool = False  # Its records have a text field, and are written back by default.
    has_header: bool = False
    is_interactive: bool = False  # A caller may wait for the response to each line.


class OutputSpec(NamedTuple):
    description: str
    extension: str
    formatter: Formatter
    response_formatter: Formatter | None = None  # Replaces `formatter` for interactive input.
    format_header: Callable[[outputs.OutputOptions], str] = lambda options: ""
    has_word_fields: bool = True  # It can hold tags, probabilities and offsets.
    added_field: str = ""  # The field that it adds to a record.
    preserved_input: InputName | None = None  # The input format of which it keeps all content.


INPUT_FORMATS: dict[str, InputSpec] = {
    "conllu": InputSpec(
        "CoNLL-U", "conllu_documents.ConlluFormat", (".conllu", ".conllup", ".conll"), is_tokenized=True
    ),
    "text": InputSpec("running text", "text.TextFormat"),
    "words": InputSpec("one tokenized sentence per line", "text.WordsFormat", is_tokenized=True),
    "lines": InputSpec("one document per line", "tables.LinesFormat", is_interactive=True),
    "csv": InputSpec(
        "a table as a spreadsheet saves it",
        "csv.CsvFormat",
        (".csv", ".tsv"),
        has_fields=True,
        has_header=True,
    ),
    "tsv": InputSpec(
        "tab-separated rows without quoting",
        "delimited.TsvFormat",
        (".tsv",),
        has_fields=True,
        has_header=True,
    ),
    "jsonl": InputSpec("JSON Lines", "tables.JsonlFormat", (".jsonl", ".ndjson"), has_fields=True),
}
OUTPUT_FORMATS: dict[str, OutputSpec] = {
    "conllu": OutputSpec(
        "CoNLL-U", ".conllu", outputs.format_conllu, outputs.format_conllu_response, preserved_input="conllu"
    ),
    "lemmas": OutputSpec(
        "one line of lemmas per sentence or record",
        ".lemmas",
        outputs.format_lemma_lines,
        has_word_fields=False,
    ),
    "jsonl": OutputSpec(
        "one JSON object per sentence or record",
        ".jsonl",
        outputs.format_jsonl,
        added_field=outputs.WORDS_FIELD,
        preserved_input="jsonl",
    ),
    "tsv": OutputSpec(
        "one row per word", ".tsv", outputs.format_tsv, outputs.format_tsv_response, outputs.format_tsv_header
    ),
}
