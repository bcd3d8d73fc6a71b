"""Tables with a document in each row: the parts that CSV and TSV share, and TSV, which has no quoting."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from lexlem_cli.core.errors import InputError, format_option
from lexlem_cli.formats.blocks import Block, find_line_error, split_into_blocks
from lexlem_cli.formats.documents import Document
from lexlem_cli.formats.input_format import InputOptions, Layout
from lexlem_cli.formats.outputs import LEMMAS_FIELD, OutputOptions, encode_json, escape_formula
from lexlem_cli.formats.tables import (
    LF_DELIMITER,
    MalformedRecordError,
    ParsedRecord,
    RecordFormat,
    format_missing_column,
)
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.reading import BYTE_ORDER_MARK

_FIRST_NON_BLANK_LINE = re.compile(r"\ufeff?+(?:[^\S\n]*+(?:\n|\Z))*+(?P<row>[^\n]*+)\n?")


class Header(NamedTuple):
    """The columns of a table, as its first row defines them."""

    titles: list[str]  # Without a header row, these are the column numbers.
    field_names: list[str]  # The titles, made unique as pandas does.
    text_index: int  # The index of the column that holds the text.
    id_index: int | None  # The index of the column that holds the document id.
    delimiter: str
    data_offset: int  # The offset of the first data row in the file.


class _Row(NamedTuple):
    cells: list[str]
    header: Header
    table_format: DelimitedFormat

    @property
    def field_names(self) -> Collection[str]:
        return self.header.field_names

    def format_json(self) -> str:
        return encode_json(dict(zip(self.field_names, self.cells, strict=True)))

    def format_with_lemmas(self, lemmas: str, options: OutputOptions) -> str:
        cell = lemmas if options.no_formula_escape else escape_formula(lemmas)
        return self.table_format.join_cells(self.cells, cell, self.header.delimiter)


class DelimitedFormat(RecordFormat):
    """The `header` of each block is the text of its file up to the end of the first row."""

    def __init__(self, options: InputOptions) -> None:
        super().__init__(options)
        self._get_header = lru_cache(16)(self._parse_header)

    def get_layout(self, block: Block, documents: Sequence[Document], options: OutputOptions) -> Layout:
        header = self._get_header(block.header, block.source)
        header_line = (
            self.join_cells(header.titles, options.output_column or LEMMAS_FIELD, header.delimiter) + "\n"
        )
        # Excel reads UTF-8 only with a byte-order mark. It saves tables with one, or in another encoding.
        needs_mark = block.header.startswith(BYTE_ORDER_MARK) or codecs.lookup(block.encoding).name != "utf-8"
        return Layout(header_line, BYTE_ORDER_MARK * needs_mark + header_line * (not self.options.no_header))

    @abstractmethod
    def join_cells(self, cells: Sequence[str], added_cell: str, delimiter: str) -> str:
        """Return a row of the input's `cells` and then `added_cell`, without a line end."""

    @abstractmethod
    def _split_cells(self, raw_record: str, header: Header) -> list[str]:
        """Return the cells of a data row, or raise `MalformedRecordError`."""

    @abstractmethod
    def _parse_header(self, raw_header: str, source: str) -> Header:
        """Parse a block's `header`, or raise `InputError` for the file `source`."""

    def _parse_record(self, raw_record: str, block: Block) -> ParsedRecord:
        header = self._get_header(block.header, block.source)
        if message := find_line_error(raw_record, block.encoding):
            raise MalformedRecordError(message)
        cells, column_count = self._split_cells(raw_record, header), len(header.titles)
        # An empty surplus cell also counts: a spreadsheet gives every row as many cells as the header.
        if len(cells) != column_count and any(cells) and (hint := self._find_cell_count_error(cells, header)):
            raise MalformedRecordError(f"{len(cells)} cells, but the first row has {column_count}; {hint}")
        cells = cells[:column_count] + [""] * (column_count - len(cells))
        document_id = "" if header.id_index is None else cells[header.id_index]
        return ParsedRecord(cells[header.text_index], _Row(cells, header, self), document_id)

    @abstractmethod
    def _find_cell_count_error(self, cells: list[str], header: Header) -> str | None:
        """Return the advice for a row with too many or too few `cells`, or None if it may be padded."""

    def _find_column_index(self, column: str, first_row: list[str]) -> int | None:
        """Return the index of the column with the name or number `column`, if the table has it."""
        if self.options.no_header:
            return int(column) - 1 if int(column) <= len(first_row) else None
        if column in first_row:
            return first_row.index(column)
        normalized_titles = [title.strip().casefold() for title in first_row]
        return normalized_titles.index(column.casefold()) if column.casefold() in normalized_titles else None

    def _build_header(self, first_row: list[str], delimiter: str, data_offset: int, source: str) -> Header:
        """Return the header that `first_row` defines. Raise `InputError` if it lacks a selected column."""
        options = self.options
        text_index = self._get_column_index("column", options.column, first_row, source)
        id_index = None
        if options.id_column is not None:
            id_index = self._get_column_index("id_column", options.id_column, first_row, source)
        titles = [str(index + 1) for index in range(len(first_row))] if options.no_header else first_row
        return Header(titles, _deduplicate_titles(titles), text_index, id_index, delimiter, data_offset)

    def _get_column_index(self, parameter: str, column: str, first_row: list[str], source: str) -> int:
        """Return the index of `column`, which is the value of `parameter`, or raise `InputError`."""
        if (index := self._find_column_index(column, first_row)) is not None:
            return index
        if self.options.no_header:
            option = format_option(parameter, int(column))
            raise InputError(source, 1, f"{option} is past the first row's last cell, {len(first_row)}")
        message = f"the first row {format_missing_column(parameter, column, first_row)}"
        if parameter == "column":
            longest_cell_number = first_row.index(max(first_row, key=len)) + 1
            message += (
                f", or if the table has no header, pass {format_option('no_header', True)} with a number, "
                f"such as {format_option('column', longest_cell_number)}"
            )
        raise InputError(source, 1, message)


class TsvFormat(DelimitedFormat):
    """Each line is a row, each tab separates two cells, and a quotation mark is an ordinary character."""

    def join_cells(self, cells: Sequence[str], added_cell: str, delimiter: str) -> str:
        return delimiter.join([*cells, added_cell])

    def _split_cells(self, raw_record: str, header: Header) -> list[str]:
        return raw_record.split(header.delimiter)

    def _find_cell_count_error(self, cells: list[str], header: Header) -> str:
        csv_option = format_option("input_format", "csv")
        return f"a cell with a tab or a line break must be quoted, and read with {csv_option}"

    def _read_unnumbered_blocks(self, path: StrPath) -> Iterator[Block]:
        raw_header = ""

        def find_last_boundary(text: str, start: int) -> int:
            end = LF_DELIMITER.find_last_boundary(text, start)
            return end if raw_header or _match_first_row(text[:end])["row"] else 0

        delimiter = LF_DELIMITER._replace(find_last_boundary=find_last_boundary)
        for block in split_into_blocks(path, delimiter, self.options.encoding):
            if block.text and not raw_header:
                if not _match_first_row(block.text)["row"]:  # The whole file is blank.
                    return
                raw_header = _match_first_row(block.text)[0]
            yield block._replace(header=raw_header)

    def _parse_header(self, raw_header: str, source: str) -> Header:
        row = _match_first_row(raw_header)["row"].removesuffix("\r")
        if message := find_line_error(row, self.options.encoding):
            raise InputError(source, 1, message)
        if "\r" in row:
            message = f"the lines end in CR; read such a table with {format_option('input_format', 'csv')}"
            raise InputError(source, 1, message)
        data_offset = (
            int(raw_header.startswith(BYTE_ORDER_MARK)) if self.options.no_header else len(raw_header)
        )
        return self._build_header(row.split("\t"), "\t", data_offset, source)

    def _split_raw_records(self, block: Block) -> list[tuple[int, str]]:
        header = self._get_header(block.header, block.source)
        start = 0 if block.offset else header.data_offset
        data_block = block._replace(
            text=block.text[start:], first_line=block.first_line + block.text.count("\n", 0, start)
        )
        return [(line, row) for line, row in super()._split_raw_records(data_block) if is_record(row, header)]


def is_record(row: str, header: Header) -> bool:
    """Return False for a blank line, except in a table of one column, where that is an empty cell."""
    return header.delimiter in row or bool(row.strip()) or len(header.titles) == 1


def _match_first_row(text: str) -> re.Match[str]:
    match = _FIRST_NON_BLANK_LINE.match(text)
    assert match
    return match


def _deduplicate_titles(titles: list[str]) -> list[str]:
    """Return `titles` with `.1`, `.2` and so on appended to repeated ones."""
    repeat_counts: dict[str, int] = {}
    for title in titles:
        name = title
        while name in repeat_counts:
            repeat_counts[title] += 1
            name = f"{title}.{repeat_counts[title]}"
        repeat_counts[name] = 0
    return list(repeat_counts)
