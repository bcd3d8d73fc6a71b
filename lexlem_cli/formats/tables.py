"""The base of the formats in which each record is a document, and the two simplest: lines and JSON Lines."""

import json
import re
from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from lexlem_cli.core.errors import InputError, LexlemError, format_option
from lexlem_cli.formats.blocks import (
    LINE_DELIMITER,
    Block,
    find_length_error,
    find_line_error,
    number_blocks,
    split_into_blocks,
)
from lexlem_cli.formats.documents import Document, Record
from lexlem_cli.formats.input_format import InputFormat
from lexlem_cli.formats.outputs import (
    LEMMAS_FIELD,
    OutputOptions,
    append_json_member,
    encode_json,
    join_lemmas,
)
from lexlem_cli.formats.text import build_sentences, convert_offsets_to_utf16, find_text_error
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import BYTE_ORDER_MARK

# Only LF ends a line, because a caller whose query contains a CR still expects one response.
LF_DELIMITER = LINE_DELIMITER._replace(keep_cr=True, cr_ends_line=False)
_ABSENT = object()  # Distinguishes a missing JSON field from null.
_SURROGATE = re.compile("[\ud800-\udfff]")
# Numbers are kept as text. NaN, which pandas writes for a missing text, is read as null.
_JSON_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


class MalformedRecordError(Exception):
    """A record cannot be parsed. The caller adds the file name and line number."""


class ParsedRecord(NamedTuple):
    text: str  # The text to lemmatize.
    record: Record
    document_id: str = ""  # The value of the field `id_column`.


class RecordFormat(InputFormat):
    def read_blocks(self, path: StrPath) -> Iterator[Block]:
        return number_blocks(
            self._read_unnumbered_blocks(path), lambda block: len(self._split_raw_records(block))
        )

    def parse_documents(self, block: Block) -> list[Document]:
        documents = []
        has_id_column = self.options.id_column is not None
        for number, (line, raw_record) in enumerate(self._split_raw_records(block), block.first_number):
            # A malformed record has no id of its own, and its number could be another record's id.
            name = "" if has_id_column else block.id_scheme.format_document_id(number)
            document = Document(name, line, raw_record, needs_newdoc=True)
            try:
                document.text, document.record, document_id = self._parse_record(raw_record, block)
                document.name = name or document_id
            except MalformedRecordError as error:
                document.error = InputError(block.source, line, str(error))
            documents.append(document)
        tokenized = self._tokenize(["" if document.error else document.text for document in documents])
        for number, (document, tokens) in enumerate(
            zip(documents, tokenized, strict=True), block.first_number
        ):
            if message := find_length_error(max(tokens.sentence_lengths, default=0)):
                document.error = InputError(block.source, document.line, message)
            else:
                document.sentences = build_sentences(tokens, block.id_scheme, number)
                if self.options.utf16_offsets:
                    convert_offsets_to_utf16(document)
        return documents

    def format_original(self, document: Document, options: OutputOptions) -> str:
        if document.record is None:
            return document.text + "\n"  # A malformed record is copied.
        return document.record.format_with_lemmas(join_lemmas(document.sentences), options) + "\n"

    def _read_unnumbered_blocks(self, path: StrPath) -> Iterator[Block]:
        return split_into_blocks(path, LF_DELIMITER, self.options.encoding)

    def _split_raw_records(self, block: Block) -> list[tuple[int, str]]:
        """Return the line number and the unparsed text, without its line end, of each record in `block`."""
        lines = block.text.removesuffix("\n").split("\n") if block.text else []
        return [(number, line.removesuffix("\r")) for number, line in enumerate(lines, block.first_line)]

    @abstractmethod
    def _parse_record(self, raw_record: str, block: Block) -> ParsedRecord:
        """Parse one record of `block`, or raise `MalformedRecordError`."""


class _LineRecord(NamedTuple):
    text: str
    field_names: Collection[str] = ("text",)

    def format_json(self) -> str:
        return f'{{"text": {encode_json(self.text)}}}'

    def format_with_lemmas(self, lemmas: str, options: OutputOptions) -> str:
        return lemmas


class LinesFormat(RecordFormat):
    def _parse_record(self, raw_record: str, block: Block) -> ParsedRecord:
        if error := find_text_error(raw_record, block):
            raise MalformedRecordError(error.cause)
        return ParsedRecord(raw_record, _LineRecord(raw_record))


class _JsonRecord(NamedTuple):
    raw_record: str  # Written back as it is, so that numbers and escapes keep their spelling.
    field_names: Collection[str]

    def format_json(self) -> str:
        return self.raw_record

    def format_with_lemmas(self, lemmas: str, options: OutputOptions) -> str:
        return append_json_member(self.raw_record, options.output_column or LEMMAS_FIELD, encode_json(lemmas))


class JsonlFormat(RecordFormat):
    def _read_unnumbered_blocks(self, path: StrPath) -> Iterator[Block]:
        """Also raise `LexlemError` at the end if no record has a selected field: its name must be wrong."""
        columns = {"column": self.options.column, "id_column": self.options.id_column}
        unseen_columns = {parameter: column for parameter, column in columns.items() if column is not None}
        first_fields: dict[str, Any] = {}
        for block in super()._read_unnumbered_blocks(path):
            yield block
            for _, raw_record in self._split_raw_records(block) if unseen_columns else ():
                try:
                    fields = _parse_json_object(raw_record, block.encoding)
                except MalformedRecordError:
                    continue
                first_fields = first_fields or fields
                unseen_columns = {
                    parameter: column
                    for parameter, column in unseen_columns.items()
                    if _find_field(fields, column) is _ABSENT
                }
                if not unseen_columns:
                    break
        if first_fields and unseen_columns:
            problem = format_missing_column(*min(unseen_columns.items()), _list_field_paths(first_fields))
            raise LexlemError(f"{get_source_name(path)}: the first record {problem}")

    def _split_raw_records(self, block: Block) -> list[tuple[int, str]]:
        return [
            (number, raw_record)
            for number, line in super()._split_raw_records(block)
            if (raw_record := line.lstrip(BYTE_ORDER_MARK).strip())
        ]

    def _parse_record(self, raw_record: str, block: Block) -> ParsedRecord:
        fields, id_column = _parse_json_object(raw_record, block.encoding), self.options.id_column
        text = _get_string_field(fields, self.options.column)
        document_id = "" if id_column is None else _get_string_field(fields, id_column, allow_boolean=True)
        if "\\u" in raw_record:  # A truncated post may end in half of a surrogate pair.
            text, document_id = _SURROGATE.sub("\ufffd", text), _SURROGATE.sub("\ufffd", document_id)
        return ParsedRecord(text, _JsonRecord(raw_record, fields), document_id)


def _find_field(fields: dict[str, Any], column: str) -> object:
    """Return the field called `column`, or else the nested field at that dotted path, or else `_ABSENT`."""
    if column in fields:
        return fields[column]
    value: object = fields
    for name in column.split("."):
        if not isinstance(value, dict) or name not in value:
            return _ABSENT
        value = value[name]
    return value


def _get_string_field(fields: dict[str, Any], column: str, *, allow_boolean: bool = False) -> str:
    """Return the field `column` as text, which is empty if it is missing, or raise `MalformedRecordError`."""
    value = _find_field(fields, column)
    if isinstance(value, str):
        return value
    if value is None or value is _ABSENT:
        return ""
    if allow_boolean and isinstance(value, bool):
        return encode_json(value)
    message = f"the field {column!r} is not a string"
    if isinstance(value, dict) and value:
        message += f"; name a field inside it, such as {f'{column}.{next(iter(value))[:30]}'!r}"
    raise MalformedRecordError(message)


def _list_field_paths(fields: dict[str, Any]) -> list[str]:
    """Return the names of `fields`, with each object replaced by the dotted paths of its own fields."""
    paths = []
    for name, value in fields.items():
        paths += [f"{name}.{key}" for key in value] if value and isinstance(value, dict) else [name]
    return paths


def _parse_json_object(raw_record: str, encoding: str) -> dict[str, Any]:
    if message := find_line_error(raw_record, encoding):
        raise MalformedRecordError(message)
    if raw_record.startswith("["):
        raise MalformedRecordError(
            "an array, not a JSON object; `jq -c '.[]'` turns an array into JSON Lines"
        )
    try:
        fields = _JSON_DECODER.decode(raw_record)
    except (ValueError, RecursionError) as error:
        detail = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise MalformedRecordError(
            f"not JSON Lines, which has a whole object on each line ({detail})"
        ) from None
    if not isinstance(fields, dict):
        raise MalformedRecordError("not a JSON object")
    return fields


def format_missing_column(parameter: str, column: str, field_names: Collection[str]) -> str:
    """Return the end of an error message: `column`, the value of `parameter`, is not among `field_names`."""
    listed_names = ", ".join(repr(name[:30]) for name in list(field_names)[:12])
    content = "text" if parameter == "column" else "id"
    return f"has {listed_names} but no {column!r}; name the {content}'s field with {format_option(parameter)}"
