"""Zstandard input, and the errors for input that is in another encoding or is not text."""

import zipfile
from compression import zstd

import pytest
from helpers import build_conllu, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, evaluate
from lexlem_cli.streams.reading import read_text_chunks

TEXT = build_conllu("Kõrvad/kõrv liikusid/liikuma")
FRAME = zstd.compress(TEXT.encode() * 20, options={zstd.CompressionParameter.checksum_flag: 1})
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x04\0\0\0size"  # pzstd writes one before each frame.


@pytest.mark.parametrize("chunk_size", [7, len(FRAME), 1 << 18])
def test_every_zstandard_frame_is_read(tmp_path, chunk_size):
    path = write_file(tmp_path / "a.conllu.zst", FRAME + SKIPPABLE_FRAME + zstd.compress(b"") + FRAME)
    assert "".join(read_text_chunks(path, "utf-8", chunk_size)) == TEXT * 40


def test_zstandard_with_a_long_window_is_read(tmp_path):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    path = write_file(tmp_path / "a.zst", compressor.compress(TEXT.encode()) + compressor.flush())
    assert "".join(read_text_chunks(path, "utf-8")) == TEXT


@pytest.mark.parametrize(
    "content",
    [FRAME + FRAME[:-5], FRAME + b"\xaa" + FRAME[1:], FRAME[:20] + b"\xaa" + FRAME[21:], TEXT.encode(), b""],
    ids=["truncated", "second-frame-header", "checksum", "uncompressed", "empty"],
)
def test_damaged_zstandard_is_an_error(tmp_path, content):
    path = write_file(tmp_path / "a.conllu.zst", content)
    with pytest.raises(LexlemError, match="damaged or cut short"):
        evaluate(path, path)


@pytest.mark.parametrize(
    ("input_format", "text"),
    [
        ("conllu", TEXT),
        ("text", "Šokolaad ja žürii, Üks."),
        ("text", "kõrvad"),
        ("words", "\ufeffkoerad"),
        ("csv", "\ufefftext\nkõrvad\n"),
        ("jsonl", '{"text": "koerad"}\n' * 3000 + '{"text": "kõrvad"}\n'),
    ],
    ids=range(6),
)
def test_utf8_given_as_another_encoding_is_an_error(input_format, text):
    error = run_cli_expecting_error("predict", "--input", input_format, "--encoding", "cp1257", stdin=text)
    assert "this is UTF-8, not cp1257; omit --encoding cp1257" in error


@pytest.mark.parametrize("input_format", ["conllu", "text", "lines", "csv", "tsv", "jsonl"])
def test_decoding_error_names_the_given_encoding(input_format):
    error = run_cli_expecting_error(
        "predict", "--input", input_format, "--encoding", "cp1257", stdin=b"\x81\n"
    )
    assert "line 1: bytes that are not valid cp1257" in error


def test_ascii_is_accepted_in_a_legacy_encoding():
    options = ["--input", "text", "--encoding", "cp1257", "--to", "lemmas"]
    assert run_cli("predict", *options, stdin="koerad").stdout == "koer\n"


@pytest.mark.parametrize(
    ("name", "command", "hint"),
    [
        ("a.xlsx", ["predict", "--input", "csv"], "save it as CSV"),
        ("a.docx", ["predict", "--input", "text", "--on-error", "pass"], "save it as plain text"),
        ("a.pdf", ["frequencies", "--input", "text", "--encoding", "cp1257"], "save it as plain text"),
        ("a", ["predict"], "save it as CSV or as text"),
    ],
)
def test_office_documents_get_conversion_advice(tmp_path, name, command, hint):
    path = write_file(tmp_path / name, b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    if name != "a.pdf":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("[Content_Types].xml", "<Types/>")
    assert hint in run_cli_expecting_error(*command, path)
