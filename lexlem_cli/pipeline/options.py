"""The options that determine the output of `predict`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from lexlem_cli.candidates.registry import SourceSpec
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.records import UPOS_TAGS
from lexlem_cli.formats.registry import (
    INPUT_FORMATS,
    OUTPUT_FORMATS,
    InputName,
    InputSpec,
    OutputName,
    OutputSpec,
)
from lexlem_cli.lemmatizer.annotation import AnnotationOptions
from lexlem_cli.lemmatizer.dictionary import DictionarySpec, get_dictionary_path
from lexlem_cli.lemmatizer.lemmatizer import Device, Marks
from lexlem_cli.model_file.archive import locate_model
from lexlem_cli.streams.paths import StrPath


def parse_upos_tags(upos: str | Collection[str]) -> tuple[str, ...]:
    """Return the distinct tags of `upos`, a collection or a comma-separated string, in sorted order."""
    tags = {tag.strip().upper() for tag in (upos.split(",") if isinstance(upos, str) else upos)}
    if unknown_tags := tags - UPOS_TAGS:
        option = format_option("upos")
        raise LexlemError(f"{option}: {min(unknown_tags)!r} is not a UPOS tag, such as NOUN or VERB")
    return tuple(sorted(tags))


@dataclass(frozen=True, kw_only=True)
class PredictOptions(AnnotationOptions):
    """The options of `lexlem predict`, under the same names. `--input` is `input_format`."""

    model: StrPath | None = None  # None is the bundled model, with a check that the input is Estonian.
    device: Device = "auto"
    candidates: Sequence[SourceSpec] = ()
    dictionary: DictionarySpec | None = None
    marks: Marks = "keep"
    trust_tags: bool = False
    input_format: InputName = "conllu"
    column: str | int = "text"  # With `no_header`, a column number, counted from 1.
    no_header: bool = False
    encoding: str = "utf-8"
    to: OutputName | None = None  # None writes records back in their own format, and all else as CoNLL-U.
    on_error: Literal["stop", "pass"] = "stop"
    upos: str | Collection[str] = ()  # If it names tags, only the words with those tags are kept.
    utf16_offsets: bool = False

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("input_format", self.input_format, tuple(INPUT_FORMATS)),
            ("to", self.to or "conllu", tuple(OUTPUT_FORMATS)),
            ("on_error", self.on_error, ("stop", "pass")),
        ):
            if value not in choices:
                raise LexlemError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
        if self.trust_tags and self.ignore_tags:
            raise LexlemError(
                f"choose one of {format_option('trust_tags', True)} and {format_option('ignore_tags', True)}"
            )
        # In a fixed order, because the fingerprint of a corpus run is a hash of the options.
        object.__setattr__(self, "upos", parse_upos_tags(self.upos))
        self._check_columns()
        offsets_parameter = "utf16_offsets" if self.utf16_offsets else "offsets"
        object.__setattr__(self, "offsets", self.offsets or self.utf16_offsets)
        if self.offsets and self.input_format == "conllu":
            raise LexlemError(f"{format_option(offsets_parameter, True)} requires text as input, not CoNLL-U")
        has_word_fields = (
            self.output_spec.has_word_fields if self.output_spec else not self.input_spec.has_fields
        )
        for name, setting in (
            ("confidence", self.confidence),
            ("alternatives", self.alternatives),
            ("fill_tags", self.fill_tags),
            (offsets_parameter, self.offsets),
        ):
            if setting and not has_word_fields:
                raise LexlemError(
                    f"{format_option(name, setting)} needs an output with fields for each word; "
                    f"use {format_option('to', 'jsonl')}, tsv or conllu"
                )

    def _check_columns(self) -> None:
        input_option, no_header_option = format_option("input_format"), format_option("no_header", True)
        if self.no_header and not self.input_spec.has_header:
            raise LexlemError(
                f"{no_header_option} requires {input_option} csv or tsv, got {self.input_format!r}"
            )
        for parameter, content, column, default in (
            ("column", "text", self.column, "text"),
            ("id_column", "id", self.id_column, None),
        ):
            if self.no_header and column is not None and not (str(column).isdecimal() and int(column) > 0):
                raise LexlemError(
                    f"{no_header_option} requires the number of the {content} column, counted from 1, "
                    f"such as {format_option(parameter, 2)}; got {column!r}"
                )
            if column != default and not self.input_spec.has_fields:
                raise LexlemError(
                    f"{format_option(parameter, column)} requires {input_option} csv, tsv or jsonl, "
                    f"got {self.input_format!r}"
                )

    def check_output_format(self) -> None:
        """Raise `LexlemError` if an option does not apply to the output of `predict`.

        This is not checked on construction, because counting lemmas takes the same options.
        """
        writes_records = self.to is None and self.input_spec.has_fields
        if self.upos and not writes_records and self.to in (None, "conllu"):
            raise LexlemError(
                f"{format_option('upos')} removes words, which CoNLL-U does not allow; "
                f"use {format_option('to', 'lemmas')}, jsonl or tsv"
            )
        if self.no_formula_escape and not (
            self.to == "tsv" or (writes_records and self.input_spec.has_header)
        ):
            raise LexlemError(
                f"{format_option('no_formula_escape', True)} applies only to CSV and TSV output"
            )
        if self.output_column is not None:
            option = format_option("output_column")
            if not (self.output_column.strip() and self.output_column.isprintable()):
                raise LexlemError(
                    f"{option} must be a name of printable characters, got {self.output_column!r}"
                )
            has_records = self.input_spec.has_fields or self.input_format == "lines"
            if not (has_records and self.to == "jsonl") and (not writes_records or self.no_header):
                raise LexlemError(
                    f"{option} names the field that is added to each record, so it requires a table with a "
                    f"header or JSON Lines, written in the same format or with {format_option('to', 'jsonl')}"
                )

    @property
    def input_spec(self) -> InputSpec:
        return INPUT_FORMATS[self.input_format]

    @property
    def output_spec(self) -> OutputSpec | None:
        """The output format, or None if the annotations are added to the input's own lines."""
        if self.to is None and self.input_spec.has_fields:
            return None
        output_name = self.to or "conllu"
        return None if self.input_format == output_name == "conllu" else OUTPUT_FORMATS[output_name]

    @property
    def dependency_paths(self) -> list[StrPath]:
        """The paths of the model and the dictionary."""
        return [
            path
            for path in (locate_model(self.model), get_dictionary_path(self.dictionary))
            if path is not None
        ]

    @property
    def keeps_input(self) -> bool:
        """Whether the output has the input's format and all of its content, so that it may replace it."""
        return self.output_spec is None or self.output_spec.preserved_input == self.input_format
