"""Parses and serializes CoNLL-U and CoNLL-U Plus, keeping the text of every field.

The `conllu` library drops comments and repeated keys, so lines are only split at tabs here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from lexlem_cli.core.errors import InputError, format_option
from lexlem_cli.core.records import BLANK
from lexlem_cli.formats.blocks import MAX_LINE_CHARACTERS, Block, find_length_error, find_line_error
from lexlem_cli.streams.reading import BYTE_ORDER_MARK, find_encoding_error

Row = list[str]
Columns = Mapping[str, int]

GOESWITH = "goeswith"

_STANDARD_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
STANDARD_COLUMNS: Columns = {name: index for index, name in enumerate(_STANDARD_NAMES)}
COLUMNS_DECLARATION = re.compile(r"#[ \t]*global\.columns[ \t]*=(.*)")

_SENT_ID = re.compile(r"#\s*sent_id\s*=(.*)")
_RANGE_ID = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_RANGE_OR_EMPTY_NODE_ID = re.compile(r"[0-9]+[-.][0-9]+")
_APPENDED_COMMENT = re.compile(r"^_\ufeff?#|.# ?(sent_id|text|newdoc|newpar|global\.columns)\b")


@dataclass(slots=True)
class ConlluSentence:
    """A sentence's lines, split at tabs. `words` refers to those of `rows` that are syntactic words."""

    rows: list[Row]
    words: list[Row]
    columns: Columns
    source: str
    first_line: int
    error: InputError | None = None  # A malformed sentence has rows, but no words.

    def get_column(self, name: str, rows: Sequence[Row] | None = None) -> list[str]:
        """Return the field `name` of `rows`, by default the words. An empty or missing field is `_`."""
        index, rows = self.columns.get(name), self.words if rows is None else rows
        return [BLANK] * len(rows) if index is None else [row[index] or BLANK for row in rows]

    def get_column_index(self, name: str) -> int:
        """Return the index of the column `name`, or raise `InputError` if the file lacks it."""
        if name not in self.columns:
            raise InputError(self.source, self.first_line, f"global.columns names no {name} column")
        return self.columns[name]

    def get_word_line_numbers(self) -> list[int]:
        """Return the line number of each word."""
        word_row_ids = set(map(id, self.words))
        return [line for line, row in enumerate(self.rows, self.first_line) if id(row) in word_row_ids]

    def has_non_word_tokens(self) -> bool:
        """Return whether the sentence has more token lines than words."""
        non_word_count = len(self.rows) - len(self.words)
        return non_word_count > 0 and len(self.rows[non_word_count - 1]) == len(self.columns)

    def iter_tokens(self) -> Iterator[tuple[Row, range]]:
        """Yield the row of each surface token, which may be a range line, and the indices of its words."""
        words, columns = self.words, self.columns
        ranges = {
            int(range_id[1]) - 1: (row, int(range_id[2]))
            for row in (self.rows if "ID" in columns and self.has_non_word_tokens() else ())
            if len(row) == len(columns) and (range_id := _RANGE_ID.fullmatch(row[columns["ID"]]))
        }
        start = 0
        while start < len(words):
            row, stop = ranges.get(start) or (words[start], 0)
            word_indices = range(start, min(max(stop, start + 1), len(words)))
            yield row, word_indices
            start = word_indices.stop

    def merge_goeswith_words(self) -> tuple[list[Row], list[str]]:
        """Return the rows and forms of the words, with each `goeswith` part merged into its first part."""
        form_index, deprel_index = self.columns["FORM"], self.columns.get("DEPREL")
        if deprel_index is None or GOESWITH not in [row[deprel_index] for row in self.words]:
            return self.words, [row[form_index] for row in self.words]
        rows, forms = [], []
        for row in self.words:
            if row[deprel_index] != GOESWITH:
                rows.append(row)
                forms.append(row[form_index])
            elif forms:
                forms[-1] += row[form_index]
        return rows, forms

    @property
    def sent_id(self) -> str | None:
        for row in self.rows:
            if not row[0].startswith("#"):
                break
            if match := _SENT_ID.match("\t".join(row)):
                return match[1].strip() or None
        return None


def serialize_sentences(sentences: Iterable[ConlluSentence]) -> str:
    """Return `sentences` as CoNLL-U, with LF line ends and one blank line after each."""
    return "".join(["\n".join(map("\t".join, sentence.rows)) + "\n\n" for sentence in sentences])


def parse_block(block: Block) -> list[ConlluSentence]:
    """Return every sentence of `block`, including malformed and comment-only ones."""
    return _Parser(block).parse_sentences()


class _Parser:
    """`start_index`, `words` and `error` describe the current sentence. An `index` refers to `rows`."""

    def __init__(self, block: Block) -> None:
        self.block = block
        text = block.text
        if BYTE_ORDER_MARK in text:  # Files that were joined by `cat` may each start with one.
            text = text.lstrip(BYTE_ORDER_MARK).replace("\n" + BYTE_ORDER_MARK, "\n")
        self.rows = [line.split("\t") for line in text.split("\n")] + [[""]]
        self.must_check_lines = len(text) > MAX_LINE_CHARACTERS or find_encoding_error(text) is not None
        self.columns = STANDARD_COLUMNS
        self.sentences: list[ConlluSentence] = []
        self.start_index = 0
        self.words: list[Row] = []
        self.error: InputError | None = None
        self._parse_comment(0, block.header)

    def parse_sentences(self) -> list[ConlluSentence]:
        column_count, id_index, form_index = self._get_word_layout()
        words = self.words
        for index, row in enumerate(self.rows):
            # Nearly every line is a word that continues its sentence.
            is_word = len(row) == column_count and row[id_index].isdigit() and row[form_index]
            if is_word and (row[id_index] != "1" or not words):
                words.append(row)
                continue
            if len(row) == 1 < column_count and row[0][:1] == "#" and "global.columns" not in row[0]:
                continue  # Most other lines are comments that do not affect parsing.
            columns = self.columns
            self._parse_line(index, row)
            words = self.words
            if self.columns is not columns:
                column_count, id_index, form_index = self._get_word_layout()
        return self.sentences

    def _get_word_layout(self) -> tuple[int, int, int]:
        """Return the column count and the indices of ID and FORM."""
        if self.must_check_lines or "ID" not in self.columns:
            return 0, 0, 0  # No row has zero columns, so every row goes to `_parse_line`.
        return len(self.columns), self.columns["ID"], self.columns["FORM"]

    def _parse_line(self, index: int, row: Row) -> None:
        line = "\t".join(row)
        if not line or line.isspace():
            self._end_sentence(index)
            self.start_index = index + 1
        elif self.must_check_lines and (message := find_line_error(line, self.block.encoding)):
            self._record_error(index, message)
        elif line[0] == "#" and (len(row) != len(self.columns) or self.columns.get("ID") == 0):
            self._parse_comment(index, line)
        elif len(row) != len(self.columns):
            self._record_error(index, _format_column_count_error(row, len(self.columns)))
        else:
            self._parse_token(index, row)

    def _parse_comment(self, index: int, line: str) -> None:
        if declaration := COLUMNS_DECLARATION.match(line):
            if self.words:
                self._end_unseparated_sentence(index)
            names = declaration[1].split()
            if "FORM" not in names or len(set(names)) < len(names):
                self._record_error(index, "global.columns must name FORM, and no column twice")
            else:
                self.columns = {name: column_index for column_index, name in enumerate(names)}

    def _parse_token(self, index: int, row: Row) -> None:
        token_id = row[self.columns["ID"]] if "ID" in self.columns else str(len(self.words) + 1)
        if self.words and (token_id in ("1", "0.1") or token_id.startswith("1-")):
            self._end_unseparated_sentence(index)
        if not row[self.columns["FORM"]]:
            self._record_error(index, "the FORM field is empty")
        elif token_id.isdigit():
            self.words.append(row)
        elif not _RANGE_OR_EMPTY_NODE_ID.fullmatch(token_id):
            self._record_error(index, f"the ID {token_id[:20]!r} is not like 1, 1-2 or 1.1")

    def _end_unseparated_sentence(self, index: int) -> None:
        """End a sentence that lacks its blank line. Comments just before `index` belong to the next one."""
        while self.rows[index - 1] is not self.words[-1] and self.rows[index - 1][0].startswith("#"):
            index -= 1
        if _APPENDED_COMMENT.search(self.rows[index - 1][-1]):
            message = "this line ends in a comment; a file without a final newline was joined to another"
            self._record_error(index - 1, message)
        self._end_sentence(index)

    def _end_sentence(self, stop_index: int) -> None:
        if message := find_length_error(len(self.words)):
            self._record_error(self.start_index, message)
        if stop_index > self.start_index:
            rows, words = self.rows[self.start_index : stop_index], [] if self.error else self.words
            line = self.block.first_line + self.start_index
            self.sentences.append(
                ConlluSentence(rows, words, self.columns, self.block.source, line, self.error)
            )
        self.start_index, self.words, self.error = stop_index, [], None

    def _record_error(self, index: int, message: str) -> None:
        self.error = self.error or InputError(self.block.source, self.block.first_line + index, message)


def _format_column_count_error(row: Row, expected_count: int) -> str:
    def format_table_options(input_format: str) -> str:
        return f"{format_option('input_format', input_format)} and {format_option('column')}"

    fields = "\t".join(row).split()
    if len(row) < expected_count <= len(fields) and fields[0].isdigit() and (len(row) > 1 or BLANK in fields):
        return "the columns are separated by spaces, but CoNLL-U needs tabs"
    if row[0].lstrip().startswith(("{", "[{")):
        return f"this is JSON, not CoNLL-U; JSON Lines are read with {format_table_options('jsonl')}"
    if len(row) == 1:
        return (
            "no tabs, so this is not CoNLL-U; plain text is read with "
            f"{format_option('input_format', 'text')}, lines or words, "
            f"and a table with {format_table_options('csv')}"
        )
    message = f"{len(row)} columns, but CoNLL-U has {expected_count} here"
    if row[0][:1].isdigit() and len(row) > expected_count // 2:
        return message
    return (
        f"{message}; a table of texts is read with {format_table_options('tsv')}, "
        f"or if its cells are quoted, with {format_option('input_format', 'csv')}"
    )
