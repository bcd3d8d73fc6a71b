"""Reads and writes small tab-separated tables of words, as people type them and spreadsheets save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lexlem_cli.core.errors import InputError
from lexlem_cli.core.records import BLANK, UPOS_TAGS
from lexlem_cli.formats.blocks import LINE_DELIMITER, split_into_blocks
from lexlem_cli.formats.outputs import escape_tsv_cells
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import BYTE_ORDER_MARK, find_encoding_error, read_text_chunks

# The English and Estonian header names of each column, by priority. Case, spaces, - and _ are ignored.
_COLUMN_ALIASES = {
    "form": "form wordform forms wordforms word words token surface surfaceform sõnavorm sõne sõna vorm",
    "lemma": "lemma lemmas headword baseform dictionaryform algvorm märksõna",
    "upos": "upos upostag pos postag partofspeech tag sõnaliik",
}
_COLUMN_BY_ALIAS = {alias: name for name, aliases in _COLUMN_ALIASES.items() for alias in aliases.split()}
_IGNORED_IN_HEADER_PATTERN = re.compile(r"[ _-]")
# The csv module is not used: a row for the word " would open a quoted cell that spans the following rows.
_QUOTED_CELL_PATTERN = re.compile(r'"((?:[^"]|"")*)"')
_WRONG_DELIMITER_NAMES = {";": "semicolons", ",": "commas", "|": "vertical bars", " ": "spaces"}
_REQUIRED_COLUMN_COUNT = 2  # The first two of `column_names` must not be empty.


class TableRow(NamedTuple):
    """One data row, with its line number."""

    line: int
    cells: list[str]  # one for each column name; a missing optional cell is ""


def read_table(path: StrPath, column_names: Sequence[str]) -> Iterator[TableRow]:
    """Yield each data row of `path`, with the cells of `column_names`, which are among form, lemma and upos.

    The file's columns are in that order, unless a header gives another. Other columns are ignored.
    """
    source = get_source_name(path)
    required_names = column_names[:_REQUIRED_COLUMN_COUNT]
    index_by_name = {name: index for index, name in enumerate(column_names)}
    column_count = len(column_names) + 1  # Without a header, one column of notes may follow.
    is_first_row = True
    for line_number, line in _read_lines(path):
        cells = [_parse_cell(cell.strip()) for cell in line.lstrip(BYTE_ORDER_MARK).split("\t")]
        if not any(cells):
            continue
        # A later header comes from concatenating two tables.
        may_be_header = is_first_row or cells[0].lower() in column_names
        header = _parse_header(cells, column_names, is_first_row) if may_be_header else None
        is_first_row = False
        if header:
            if missing_names := [name for name in required_names if name not in header]:
                message = f"the header has no {missing_names[0]} column; give one that title"
                raise InputError(source, line_number, message)
            index_by_name, column_count = header, max(column_count, len(cells))
            continue
        if any(cells[column_count:]):
            message = f"more columns than {', '.join(column_names)}; name them in a header"
            raise InputError(source, line_number, message)
        row = [
            cells[index_by_name[name]] if index_by_name.get(name, column_count) < len(cells) else ""
            for name in column_names
        ]
        if not all(row[:_REQUIRED_COLUMN_COUNT]):
            raise InputError(source, line_number, _format_missing_cell_error(line, required_names))
        if "upos" not in index_by_name and (tags := UPOS_TAGS.intersection(cells).difference(row)):
            message = f"{min(tags)} is a UPOS tag, but no column has the title upos"
            raise InputError(source, line_number, message)
        yield TableRow(line_number, row)


def format_table_row(cells: Iterable[str]) -> str:
    """Return a line that `read_table` reads back as `cells`, and in which a spreadsheet runs no formula."""
    # A cell that only looks escaped gets a second apostrophe, because the reader removes one.
    return (
        "\t".join(escape_tsv_cells("'" + cell if _is_escaped_formula(cell) else cell for cell in cells))
        + "\n"
    )


def parse_upos(cell: str, source: str, line_number: int) -> str:
    """Return the UPOS tag in `cell` in upper case, or `_` if it is empty. An error names `source`."""
    upos = cell.upper() or BLANK
    if upos != BLANK and upos not in UPOS_TAGS:
        message = (
            f"{cell[:20]!r} is not a UPOS tag, such as NOUN; if this column holds notes, say so in a header"
        )
        raise InputError(source, line_number, message)
    return upos


def _read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    # A spreadsheet's "Unicode text" is UTF-16 with a byte-order mark.
    first_bytes = next(read_text_chunks(path, "latin-1", 2), "") if Path(path).is_file() else ""
    for block in split_into_blocks(
        path, LINE_DELIMITER, "utf-16" if first_bytes in ("\xff\xfe", "\xfe\xff") else "utf-8"
    ):
        has_encoding_error = find_encoding_error(block.text)
        for line_number, line in enumerate(block.text.split("\n"), block.first_line):
            if has_encoding_error and find_encoding_error(line):
                raise InputError(block.source, line_number, "not UTF-8; save the table as UTF-8 text")
            yield line_number, line


def _parse_cell(cell: str) -> str:
    if not cell.startswith(('"', "'")):
        return cell
    if match := _QUOTED_CELL_PATTERN.fullmatch(cell):
        cell = match[1].replace('""', '"').strip()
    return cell[1:] if _is_escaped_formula(cell) else cell


def _is_escaped_formula(cell: str) -> bool:
    """Return whether `cell` is one or more apostrophes followed by text that the writer would escape."""
    text = cell.lstrip("'")
    return text != cell and escape_tsv_cells([text]) == escape_tsv_cells(["'" + text])


def _parse_header(cells: list[str], column_names: Sequence[str], is_first_row: bool) -> dict[str, int] | None:
    """Return {column name: index} if `cells` are a header, and otherwise `None`."""
    titles = [_IGNORED_IN_HEADER_PATTERN.sub("", cell.lower()) for cell in cells]
    index_by_name: dict[str, int] = {}
    for alias, name in _COLUMN_BY_ALIAS.items():
        if alias in titles:
            index_by_name.setdefault(name, titles.index(alias))
    if "form" in index_by_name and "form" not in column_names:  # A list of lemmas may call them words.
        index_by_name.setdefault("lemma", index_by_name.pop("form"))
    # "lemma" is also a word, but in a data row it would be its own lemma.
    lemma_cells = titles[column_names.index("lemma") :][:1]
    starts_with_title = titles[0] == "lemma" and lemma_cells not in ([], ["lemma"])
    return index_by_name if len(index_by_name) > 1 or (starts_with_title and is_first_row) else None


def _format_missing_cell_error(line: str, required_names: Sequence[str]) -> str:
    message = f"a row needs {' and '.join(required_names)}, separated by a tab"
    for delimiter, delimiter_name in _WRONG_DELIMITER_NAMES.items():
        if delimiter in line.strip() and "\t" not in line:
            return f"{message}, but this one has {delimiter_name}"
    return message
