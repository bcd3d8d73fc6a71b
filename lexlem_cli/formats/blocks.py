"""Splits a stream into blocks of whole sentences, each of which can be parsed independently."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lexlem_cli.core.errors import InputError
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import find_encoding_error, read_text_chunks

MAX_LINE_CHARACTERS = 10_000_000
MAX_SENTENCE_CHARACTERS = 20_000_000
MAX_SENTENCE_WORDS = 100_000

_SEARCH_OVERLAP = 256  # Characters that are searched again, to find a boundary that spans two chunks.
_MAX_MERGED_CHARACTERS = 200_000
_SHORT_BLOCK_CHARACTERS = 4000  # A shorter block has drained its pipe, whose writer may wait for a response.
_READ_TIMEOUT_SECONDS = 0.005  # A pipe without data for this long has paused.

# Takes the buffer and the offset of its unsearched part. Returns the last boundary's offset, or 0 for none.
type BoundaryFinder = Callable[[str, int], int]


class IdScheme(NamedTuple):
    """Makes the document and sentence ids of one file distinct from those of other files."""

    file_name: str = ""  # Empty for a file that is read alone, so that it gives the same output as a pipe.
    sent_id_prefix: str = ""
    number_offset: int = 0  # The number of lines or records in the preceding files.

    def format_document_id(self, local_id: object = "") -> str:
        """`local_id` is a record number or a `newdoc id`. Without one, the document is the whole file."""
        if self.file_name and local_id:
            return f"{self.file_name}:{local_id}"
        return str(local_id or self.file_name or 1)

    def format_sentence_id(self, number: int) -> str:
        """`number` is that of a record or a non-blank line within the file."""
        return f"{self.sent_id_prefix}{self.number_offset + number}"


class Block(NamedTuple):
    """Whole sentences or records from one file. An empty `text` signals that the input has paused."""

    text: str
    source: str
    first_line: int
    offset: int = 0  # The length of the text before the block in its file.
    encoding: str = "utf-8"  # The encoding that the file was decoded from.
    first_number: int = 1  # The number of the block's first record or non-blank line within the file.
    next_number: int = 1  # The `first_number` of the following block.
    header: str = ""  # The raw line that defines the block's columns.
    document_id: str = ""  # The `newdoc id` that applies at the start of the block.
    id_scheme: IdScheme = IdScheme()


class BlockDelimiter(NamedTuple):
    """Defines where the text of a format can be split into blocks."""

    find_last_boundary: BoundaryFinder
    overflow_hint: str  # Ends the error message for text that exceeds the limit without a boundary.
    chunk_size: int = 1 << 15  # In bytes: a few thousand words.
    keep_cr: bool = False  # Needed where offsets count CR, or a cell may contain it.
    cr_ends_line: bool = True  # Whether a CR without a following LF ends a line.


LINE_DELIMITER = BlockDelimiter(lambda text, start: text.rfind("\n", start) + 1, "in one line")


def make_boundary_finder(pattern: re.Pattern[str]) -> BoundaryFinder:
    """Return a function that finds the end of `pattern`, which must start with `(?s:.*)`."""
    return lambda text, start: (
        match.end() if (match := pattern.match(text, max(0, start - _SEARCH_OVERLAP))) else 0
    )


def count_lines(text: str, cr_ends_line: bool = True) -> int:
    """Return the number of line ends in `text`."""
    lone_cr_count = cr_ends_line and "\r" in text and text.count("\r") - text.count("\r\n")
    return text.count("\n") + lone_cr_count


def find_line_error(line: str, encoding: str) -> str | None:
    """Return an error message if `line` is too long, or has bytes that are invalid in `encoding`."""
    if len(line) > MAX_LINE_CHARACTERS:
        return f"the line is over the limit of {MAX_LINE_CHARACTERS:,} characters"
    return find_encoding_error(line, encoding)


def find_length_error(word_count: int) -> str | None:
    """Return an error message if a sentence of `word_count` words is too long."""
    if word_count > MAX_SENTENCE_WORDS:
        return f"the sentence is over the limit of {MAX_SENTENCE_WORDS:,} words"
    return None


def split_into_blocks(path: StrPath, delimiter: BlockDelimiter, encoding: str) -> Iterator[Block]:
    """Yield the text of `path` in blocks that end at `delimiter`, and an empty block at each pause."""
    source = get_source_name(path)
    line, offset, searched_length = 1, 0, 0
    buffer = ""
    for chunk in read_text_chunks(
        path,
        encoding,
        delimiter.chunk_size,
        _READ_TIMEOUT_SECONDS,
        keep_cr=delimiter.keep_cr,
        verify_encoding=True,
    ):
        buffer += chunk
        # A search may scan the whole buffer. Spacing searches geometrically keeps the total time linear.
        if chunk and len(buffer) < min(searched_length * 5 // 4, MAX_SENTENCE_CHARACTERS):
            continue
        if len(buffer) > searched_length and (end := delimiter.find_last_boundary(buffer, searched_length)):
            text, buffer = buffer[:end], buffer[end:]
            yield Block(text, source, line, offset, encoding)
            line += count_lines(text, delimiter.cr_ends_line)
            offset += end
        searched_length = len(buffer)
        if len(buffer) > MAX_SENTENCE_CHARACTERS:
            message = f"over the limit of {MAX_SENTENCE_CHARACTERS:,} characters {delimiter.overflow_hint}"
            raise InputError(source, line, message)
        if not chunk:
            yield Block("", source, line, offset, encoding)
    if buffer:
        yield Block(buffer, source, line, offset, encoding)


def number_blocks(blocks: Iterable[Block], count_records: Callable[[Block], int]) -> Iterator[Block]:
    """Set `first_number` and `next_number` in the blocks of one file, so that any process can make ids."""
    number = 1
    for block in blocks:
        next_number = number + count_records(block) if block.text else number
        yield block._replace(first_number=number, next_number=next_number)
        number = next_number


def merge_blocks(blocks: Iterable[Block], max_fraction: float) -> Iterator[Block]:
    """Join adjacent blocks of a file until they have `max_fraction` of the text so far, up to a limit.

    A short block or a pause ends a merged block. So does a read error, which is raised after that block.
    """
    pending: list[Block] = []
    total_length = flushed_length = 0

    def flush_pending() -> Iterator[Block]:
        nonlocal flushed_length
        flushed_length = total_length
        if pending:
            text = "".join([block.text for block in pending])
            yield pending[0]._replace(text=text, next_number=pending[-1].next_number)
        pending.clear()

    try:
        for block in blocks:
            if pending and not (block.text and block.offset and _get_scope(block) == _get_scope(pending[0])):
                yield from flush_pending()
            pending.append(block)
            total_length += len(block.text)
            max_length = min(max_fraction * total_length, _MAX_MERGED_CHARACTERS)
            if len(block.text) < _SHORT_BLOCK_CHARACTERS or total_length - flushed_length >= max_length:
                yield from flush_pending()
    except Exception:
        yield from flush_pending()
        raise
    yield from flush_pending()


def _get_scope(block: Block) -> tuple[str, str, IdScheme]:
    return block.source, block.header, block.id_scheme
