"""Copies a tab-separated file byte for byte, except for the fields that are edited."""

import codecs
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from lexlem_cli.core.errors import InputError
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import BYTE_ORDER_MARK, read_text_chunks

_BYTE_CODEC = "latin-1"  # It maps each byte to one character, so its text encodes back to the same bytes.


class FieldEdit(NamedTuple):
    """The new text for one field of a line."""

    column_index: int
    text: str


def read_byte_chunks(path: StrPath) -> Iterator[bytes]:
    """Yield the decompressed bytes of `path` in chunks."""
    return (chunk.encode(_BYTE_CODEC) for chunk in read_text_chunks(path, _BYTE_CODEC, keep_cr=True))


def splice_fields(path: StrPath, edits: Mapping[int, FieldEdit], encoding: str) -> Iterator[bytes]:
    """Return the bytes of `path` in chunks, with `edits` (keyed by line number) applied.

    An edit that `encoding` cannot represent raises `InputError` before any chunk is produced.
    """
    encoding = _get_bom_preserving_codec(path, encoding)
    # Not every encoding round-trips, so the file is not decoded if tabs and line ends are single bytes.
    codec = _BYTE_CODEC if "\t\r\n".encode(encoding) == b"\t\r\n" else encoding
    encoded_edits = {}
    for line_number, edit in edits.items():
        try:
            encoded_edits[line_number] = edit._replace(text=edit.text.encode(encoding).decode(codec))
        except UnicodeError:
            message = f"{edit.text[:40]!r} cannot be written in {encoding}; nothing was written"
            raise InputError(get_source_name(path), line_number, message) from None
    return (
        text.encode(codec)
        for text in _apply_edits(read_text_chunks(path, codec, keep_cr=True), encoded_edits)
    )


def _get_bom_preserving_codec(path: StrPath, encoding: str) -> str:
    """Return the variant of `encoding` that neither drops nor adds a byte-order mark."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name not in ("utf-16", "utf-32"):
        return name
    is_big_endian = next(read_byte_chunks(path), b"").startswith(BYTE_ORDER_MARK.encode(f"{name}-be"))
    return f"{name}-be" if is_big_endian else f"{name}-le"


def _apply_edits(chunks: Iterable[str], edits: Mapping[int, FieldEdit]) -> Iterator[str]:
    first_line_number, partial_line = 1, ""
    for chunk in chain(chunks, [""]):  # A chunk never ends between a CR and its LF.
        lines = io.StringIO(partial_line + chunk, newline="").readlines()
        partial_line = lines.pop() if chunk and not chunk.endswith(("\n", "\r")) else ""
        for line_number in edits.keys() & range(first_line_number, first_line_number + len(lines)):
            index, edit = line_number - first_line_number, edits[line_number]
            text = lines[index].rstrip("\r\n")
            fields = text.split("\t")
            fields[edit.column_index] = edit.text
            lines[index] = "\t".join(fields) + lines[index][len(text) :]
        first_line_number += len(lines)
        yield "".join(lines)
