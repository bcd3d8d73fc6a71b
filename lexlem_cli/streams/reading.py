"""Reads a file or standard input incrementally, decompressed and decoded."""

import codecs
import io
import os
import re
import select
import stat
import sys
import zlib
from bz2 import BZ2Decompressor
from collections.abc import Callable, Iterator
from compression.zstd import DecompressionParameter, ZstdDecompressor, ZstdError
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from lzma import LZMADecompressor, LZMAError
from pathlib import Path
from typing import cast

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.streams.paths import COMPRESSORS, STDIN, StrPath, get_source_name

BYTE_ORDER_MARK = "\ufeff"

# Large corpora are often compressed with `zstd --long=31`, whose window exceeds the default limit.
_ZSTD_OPTIONS: dict[int, int] = {
    DecompressionParameter.window_log_max: DecompressionParameter.window_log_max.bounds()[1]
}
_DECOMPRESSOR_BY_MODULE: dict[str, Callable[[], LZMADecompressor | BZ2Decompressor | ZstdDecompressor]] = {
    "lzma": LZMADecompressor,
    "bz2": BZ2Decompressor,
    "compression.zstd": partial(ZstdDecompressor, options=_ZSTD_OPTIONS),
}
# ZIP (.xlsx, .docx, .ods, .odt), the container of .xls and .doc, and PDF.
_DOCUMENT_SIGNATURE = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|(?P<pdf>%PDF-\d\.\d\s+(?:%|\d+ 0 obj))")


def check_encoding(encoding: str) -> None:
    """Raise `LexlemError` unless `encoding` names a text encoding."""
    try:
        "".encode(encoding)
    except LookupError:
        raise LexlemError(f"unknown encoding {encoding!r}") from None


def is_regular_file(path: StrPath) -> bool:
    """Return whether `path`, which may be `-`, is a regular file rather than a pipe or a terminal."""
    return stat.S_ISREG(os.stat(sys.stdin.fileno() if path == STDIN else path).st_mode)  # noqa: PTH116


def read_text_chunks(
    path: StrPath,
    encoding: str,
    chunk_size: int = 1 << 18,
    timeout: float = 0,
    *,
    keep_cr: bool = False,
    verify_encoding: bool = False,
) -> Iterator[str]:
    """Yield the text of `path`, up to `chunk_size` bytes at a time, with LF line ends unless `keep_cr`.

    An empty chunk means that a pipe has had no data for `timeout` seconds, and that the next read may block.
    Undecodable bytes become lone surrogates, so that a parser can report their line. With `verify_encoding`,
    UTF-8 input is an error if `encoding` is a legacy encoding, which would decode it to the wrong characters.
    """
    name = get_source_name(path)
    check_encoding(encoding)
    byte_decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(byte_decoder, translate=not keep_cr)
    with _open_binary(path) as stream:
        module = COMPRESSORS.get(Path(path).suffix)
        chunks = (
            _decompress(stream, module, chunk_size) if module else _read_chunks(stream, chunk_size, timeout)
        )
        if verify_encoding and not codecs.lookup(encoding).name.startswith("utf-8"):
            chunks = _reject_utf8(chunks, name, encoding)
        is_start = True
        try:
            for chunk in chunks:
                if is_start and chunk:
                    _check_is_not_document(chunk, name)
                    is_start = False
                if (text := decoder.decode(chunk)) or not chunk:
                    yield text
            if text := decoder.decode(b"", final=True):
                yield text
        except UnicodeError as error:
            raise LexlemError(f"{name}: not {encoding} ({error}); {_get_encoding_hint()}") from None
        except (EOFError, OSError, LZMAError, ZstdError, zlib.error) as error:
            problem = "damaged or cut short" if module else "cannot be read"
            raise LexlemError(f"{name}: {problem} ({error})") from None


def find_encoding_error(text: str, encoding: str = "utf-8") -> str | None:
    """Return an error message if `text`, which was read as `encoding`, has undecodable or zero bytes."""
    encoding = "UTF-8" if encoding == "utf-8" else encoding
    try:
        text.encode()
    except UnicodeEncodeError:
        return f"bytes that are not valid {encoding}; {_get_encoding_hint()}, or decompress it"
    return f"a zero byte, so this is not {encoding} text; {_get_encoding_hint()}" if "\0" in text else None


def _get_encoding_hint() -> str:
    return f"name the file's encoding with {format_option('encoding')}"


def _check_is_not_document(first_chunk: bytes, name: str) -> None:
    if signature := _DOCUMENT_SIGNATURE.match(first_chunk):
        extension = Path(name).suffix.lower()
        if signature["pdf"] or extension in (".docx", ".doc", ".odt"):
            hint = "this is a formatted document; save it as plain text"
        elif extension in (".xlsx", ".xlsm", ".xls", ".ods"):
            hint = "this is a spreadsheet; save it as CSV or as tab-separated text"
        else:
            hint = "this is a ZIP archive or an office document; unpack it, or save it as CSV or as text"
        raise LexlemError(f"{name}: {hint}")


def _reject_utf8(chunks: Iterator[bytes], name: str, encoding: str) -> Iterator[bytes]:
    """Yield `chunks`, but raise `LexlemError` if the first that is not ASCII is valid UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for chunk in chunks:
        try:
            is_utf8 = chunk.startswith(codecs.BOM_UTF8) or not decoder.decode(chunk).isascii()
        except UnicodeDecodeError:
            yield chunk
            break
        if is_utf8:
            raise LexlemError(
                f"{name}: this is UTF-8, not {encoding}; omit {format_option('encoding', encoding)}"
            )
        yield chunk
    yield from chunks


def _open_binary(path: StrPath) -> AbstractContextManager[io.BufferedReader]:
    if path != STDIN:
        return Path(path).open("rb")
    if sys.stdin is None or sys.stdin.closed:
        raise LexlemError("standard input is closed")
    return nullcontext(cast(io.BufferedReader, sys.stdin.buffer))


def _read_chunks(stream: io.BufferedReader, chunk_size: int, timeout: float) -> Iterator[bytes]:
    """Yield up to `chunk_size` bytes at a time from `stream`, until EOF.

    Yield `b""` before a blocking read, if no data arrives within `timeout` seconds.
    """
    # `stream.seekable()` is true for pipes on Windows, so test the file type.
    may_block = not stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    while True:
        # `select` does not support pipes on Windows, so every read there counts as blocking.
        if may_block and (sys.platform == "win32" or not select.select([stream], [], [], timeout)[0]):
            yield b""
        if not (chunk := stream.read1(chunk_size)):
            return
        yield chunk


def _decompress(stream: io.BufferedReader, module: str, chunk_size: int) -> Iterator[bytes]:
    """Yield the decompressed bytes of every concatenated stream or frame in `stream`."""
    if not stream.peek(1).strip(b"\0"):
        raise EOFError("it holds no compressed data")
    if module == "gzip":
        import gzip

        yield from iter(partial(gzip.open(stream).read, chunk_size), b"")  # noqa: SIM115
        return
    # `lzma.open` and `bz2.open` treat a damaged later stream as the end of the file.
    compressed = b""
    while compressed or (compressed := stream.read(chunk_size)):
        if not (compressed := compressed.lstrip(b"\0")):  # Zero bytes may pad a stream.
            continue
        decompressor = _DECOMPRESSOR_BY_MODULE[module]()
        while not decompressor.eof:
            if decompressor.needs_input and not compressed and not (compressed := stream.read(chunk_size)):
                raise EOFError("the file ends inside a compressed stream")
            if chunk := decompressor.decompress(compressed, chunk_size):
                yield chunk
            compressed = b""
        compressed = decompressor.unused_data
