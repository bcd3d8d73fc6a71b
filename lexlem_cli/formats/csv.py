"""CSV as spreadsheets save it: finds the delimiter and the rows, whose quoted cells may span lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from lexlem_cli.core.errors import InputError, format_option
from lexlem_cli.formats.blocks import (
    MAX_LINE_CHARACTERS,
    MAX_SENTENCE_CHARACTERS,
    Block,
    BlockDelimiter,
    count_lines,
    find_line_error,
    split_into_blocks,
)
from lexlem_cli.formats.delimited import DelimitedFormat, Header, is_record
from lexlem_cli.formats.outputs import quote_cell
from lexlem_cli.formats.tables import MalformedRecordError
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import BYTE_ORDER_MARK

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ud800"  # For a table of one column, whose commas a spreadsheet may leave unquoted.
_LINE_END = r"(?:\r\n?|\n)"
_LINE = re.compile(rf"[^\r\n]*+{_LINE_END}")
_QUOTED_TEXT = r'"(?:[^"]++|"")*+"'
# What precedes the first row: a byte-order mark, Excel's `sep=;` line, and blank lines.
_PREAMBLE = re.compile(
    rf"(?P<hints>\ufeff?+(?:[ \r\n]*+sep=(?P<delimiter>.){_LINE_END})*+)(?: *+{_LINE_END})*+"
)


@lru_cache
def _compile_row_pattern(delimiters: str, *, strict: bool = False) -> re.Pattern[str]:
    """Return a pattern for one complete row. Unless `strict`, text may follow a closing quotation mark.

    The `csv` module cannot do this, because it does not distinguish a row that is still arriving.
    """
    unquoted_text = rf"[^{delimiters}\r\n]*+"
    cell = rf'(?:{_QUOTED_TEXT}{"" if strict else unquoted_text}|(?!"){unquoted_text})'
    return re.compile(rf"{cell}(?:[{delimiters}]{cell})*+{_LINE_END}")


class CsvFormat(DelimitedFormat):
    def join_cells(self, cells: Sequence[str], added_cell: str, delimiter: str) -> str:
        delimiter = delimiter.replace(_NO_DELIMITER, ",")
        # The added cell must stay whole even in a spreadsheet that expects another delimiter.
        return delimiter.join(
            [*(quote_cell(cell, delimiter) for cell in cells), quote_cell(added_cell, _DELIMITERS)]
        )

    def _split_cells(self, raw_record: str, header: Header) -> list[str]:
        return _parse_row(raw_record, header.delimiter)

    def _find_cell_count_error(self, cells: list[str], header: Header) -> str | None:
        if len(cells) > len(header.titles):
            return f"a cell that holds {header.delimiter!r} needs quotation marks around it"
        # Without a header the delimiter is less certain, and a short row is evidence against it.
        if self.options.no_header:
            return f"if {header.delimiter!r} is not the delimiter, name that in a first line such as sep=,"
        return None

    def _read_unnumbered_blocks(self, path: StrPath) -> Iterator[Block]:
        raw_header = ""

        def find_last_boundary(text: str, start: int) -> int:
            nonlocal raw_header
            is_first_block = not raw_header
            if not (raw_header := raw_header or _find_raw_header(text)):
                return 0
            header = self._get_header(raw_header, get_source_name(path))
            offset = header.data_offset if is_first_block else 0
            return offset + sum(map(len, _iter_rows(text, offset, header, is_final=False)))

        delimiter = BlockDelimiter(
            find_last_boundary, "in one row; is a quotation mark left open?", keep_cr=True
        )
        for block in split_into_blocks(path, delimiter, self.options.encoding):
            if block.text and not raw_header:  # The file ended before its first row did.
                if not block.text.lstrip(BYTE_ORDER_MARK).strip():
                    return
                raw_header = _find_raw_header(block.text + "\n") or block.text
            yield block._replace(header=raw_header)

    def _split_raw_records(self, block: Block) -> list[tuple[int, str]]:
        header = self._get_header(block.header, block.source)
        start = 0 if block.offset else header.data_offset
        line = block.first_line + count_lines(block.text[:start])
        text = block.text if block.text.endswith(("\n", "\r")) else block.text + "\n"
        raw_records = []
        for row in _iter_rows(text, start, header, is_final=True):
            if is_record(row, header):
                raw_records.append((line, row.rstrip("\r\n")))
            line += count_lines(row)
        return raw_records

    def _parse_header(self, raw_header: str, source: str) -> Header:
        preamble = _match_preamble(raw_header)
        row = raw_header[preamble.end() :].rstrip("\r\n")
        if message := find_line_error(row, self.options.encoding):
            raise InputError(source, 1, message)
        delimiters = _DELIMITERS
        if self.options.no_header:
            delimiters = _infer_delimiters(row, preamble["delimiter"], int(self.options.column))
        parses = []
        for delimiter in delimiters:
            with suppress(MalformedRecordError):
                parses.append((_parse_row(row, delimiter), delimiter))
        if not parses:
            raise InputError(source, 1, _format_quoting_error(has_tabs="\t" in row))
        # Prefer a delimiter with which the row has the text column, and then the one that gives most cells.
        column = self.options.column
        cells, delimiter = max(
            parses, key=lambda parse: (self._find_column_index(column, parse[0]) is not None, len(parse[0]))
        )
        data_offset = preamble.end("hints") if self.options.no_header else len(raw_header)
        return self._build_header(cells, delimiter if cells[1:] else _NO_DELIMITER, data_offset, source)


def _match_preamble(text: str) -> re.Match[str]:
    preamble = _PREAMBLE.match(text)
    assert preamble
    return preamble


def _find_raw_header(text: str) -> str:
    """Return `text` up to the end of its first row, or an empty string if that row is incomplete."""
    row = _compile_row_pattern(_DELIMITERS).match(text, _match_preamble(text).end())
    return text[: row.end()] if row else ""


def _infer_delimiters(first_row: str, declared_delimiter: str | None, column_number: int) -> str:
    """Return the possible delimiters of a table without a header, whose `first_row` contains prose."""
    if declared_delimiter and declared_delimiter in _DELIMITERS:
        return declared_delimiter
    if "\t" in (unquoted_text := re.sub(_QUOTED_TEXT, "", first_row)):
        return "\t"
    # Punctuation is followed by a space. The comma is tried last, because it is also the decimal separator.
    for delimiter in ";|,":
        if re.search(f"[{delimiter}](?! )", unquoted_text):
            return delimiter
    return _NO_DELIMITER if column_number == 1 else _DELIMITERS


def _iter_rows(text: str, offset: int, header: Header, *, is_final: bool) -> Iterator[str]:
    """Yield the complete rows of `text` from `offset`, with their line ends.

    If a quotation mark is stray, only its own line is yielded as a (malformed) row, so that the lines after
    it are still read. Unless `is_final`, an open quotation mark may yet be closed by text that follows.
    """
    row_pattern = _compile_row_pattern(header.delimiter)
    while line := _LINE.match(text, offset):
        row = line[0]
        if '"' in row:
            match = row_pattern.match(text, offset)
            if not match and not is_final and len(text) - offset <= MAX_LINE_CHARACTERS:
                return
            if match and match.end() > line.end() and _is_multiline_row(match[0], header):
                row = match[0]
        yield row
        offset += len(row)


def _is_multiline_row(row: str, header: Header) -> bool:
    """Return whether the lines of `row` are one row, and not several between two stray quotation marks."""
    if not _compile_row_pattern(header.delimiter, strict=True).fullmatch(row):
        return False
    if header.delimiter != "\t":  # Prose has commas and semicolons, so their count is no evidence.
        return True
    lines = [line for line in _LINE.findall(row) if line.strip()]
    # A leading tab is more likely the indentation of a paragraph than an empty cell.
    is_row_like = [line.count("\t") == len(header.titles) - 1 and line[0] != "\t" for line in lines]
    return not (is_row_like[0] and is_row_like[-1] and 2 * sum(is_row_like) > len(lines))


def _parse_row(row: str, delimiter: str) -> list[str]:
    if csv.field_size_limit() < len(row):
        csv.field_size_limit(MAX_SENTENCE_CHARACTERS)
    try:
        return next(csv.reader([row], delimiter=delimiter, strict=True)) or [""]
    except csv.Error:
        raise MalformedRecordError(_format_quoting_error(has_tabs=delimiter == "\t")) from None


def _format_quoting_error(*, has_tabs: bool) -> str:
    message = 'a cell that starts with " must end with one, and have each " inside it doubled'
    if has_tabs:
        message += (
            f"; tab-separated rows without quoting are read with {format_option('input_format', 'tsv')}"
        )
    return message
