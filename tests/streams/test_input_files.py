"""Compressed input files and pipes."""

import bz2
import gzip
import io
import lzma
import os
import sys

import pytest
from helpers import build_conllu, write_file

from lexlem_cli import LexlemError, evaluate
from lexlem_cli.streams.reading import read_text_chunks

LEMMATIZED = build_conllu("Koerad/koer magasid/magama")


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_concatenated_streams_are_read_and_damage_is_reported(tmp_path, suffix, library):
    stream = library.compress(LEMMATIZED.encode() * 20)
    path = write_file(tmp_path / f"a.conllu.{suffix}", stream + bytes(4) + stream + library.compress(b""))
    for chunk_size in (7, len(stream), 1 << 18):
        assert "".join(read_text_chunks(path, "utf-8", chunk_size)) == LEMMATIZED * 40
    damaged = [stream + stream[:offset] + b"\xaa" + stream[offset + 1 :] for offset in (0, 2, 14)]
    for data in [*damaged, stream + stream[:-5], b"", bytes(100)]:
        with pytest.raises(LexlemError, match="damaged or cut short"):
            evaluate(write_file(path, data), path)


def test_seekable_pipe_still_signals_a_pause(monkeypatch):
    class WindowsPipe(io.BufferedReader):
        def seekable(self):
            return True

    read_descriptor, write_descriptor = os.pipe()
    with (
        io.TextIOWrapper(WindowsPipe(io.FileIO(read_descriptor))) as stdin,
        io.FileIO(write_descriptor, "w") as writer,
    ):
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys, "platform", "win32")
        writer.write(b"one\n")
        chunks = read_text_chunks("-", "utf-8")
        assert [next(chunks) for _ in range(3)] == ["", "one\n", ""]
