"""`lexlem apply`. The sentences are invented and model-labelled."""

import gzip
import io
import json
import lzma
import resource
import subprocess
import sys

import pytest
from finding_records import build_finding, format_jsonl
from helpers import (
    LEXLEM,
    build_conllu,
    format_row,
    get_column,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import LexlemError, apply_findings, audit_lemmas, write_dictionary

ORIGINAL = "# text = Kalad ujuvad jõgedes\n" + build_conllu(
    "Kalad/kala ujuvad/ujuma jõgedes/jõgedes", "Ta/tema sai/sai"
)
CORRECTED = ORIGINAL.replace("jõgedes\tjõgedes", "jõgedes\tjõgi")


def read_tree(directory):
    """Return {relative path: bytes} for all files under `directory`."""
    return {
        str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


@pytest.fixture
def input_path(tmp_path):
    return write_file(tmp_path / "in.conllu", ORIGINAL)


@pytest.fixture
def apply_and_read(input_path, tmp_path):
    def run_apply(findings, **options):
        findings_argument = (
            write_file(tmp_path / "findings.jsonl", findings)
            if isinstance(findings, str | bytes)
            else findings
        )
        apply_findings(findings_argument, input_path, tmp_path / "out.conllu", **options)
        return (tmp_path / "out.conllu").read_bytes()

    return run_apply


def test_piped_audit_is_applied_idempotently(input_path):
    findings = run_cli("audit", input_path, "--jsonl").stdout
    result = run_cli("apply", "-", stdin=findings)
    assert get_column(result.stdout) == ["kala", "ujuma", "jõgi", "tema", "saama"]
    assert result.stderr == "Lemmas changed: 2.\n" and input_path.read_bytes() == ORIGINAL.encode()
    assert "--force" in run_cli_expecting_error("apply", "-", "-o", input_path, stdin=findings)
    run_cli("apply", "-", "--force", stdin=findings)
    assert input_path.read_bytes() == result.stdout.encode()
    second_result = run_cli("apply", "-", input_path, "-o", input_path, "--force", stdin=findings)
    assert second_result.stderr == "Lemmas changed: 0. Already as decided: 2.\n"
    assert input_path.read_bytes() == result.stdout.encode()


def test_input_may_be_stdin_and_no_model_is_loaded(tmp_path):
    findings = write_file(tmp_path / "f.jsonl", format_jsonl(build_finding("standard input")))
    assert run_cli("apply", findings, "-", stdin=ORIGINAL).stdout == CORRECTED
    assert "standard input, line 4" in run_cli_expecting_error("apply", findings, "-", stdin="\n" + ORIGINAL)
    assert "name the file" in run_cli_expecting_error("apply", "-", "-", stdin=format_jsonl(build_finding()))
    assert not {"onnxruntime", "torch"} & get_imported_modules("apply", findings, "-", stdin=ORIGINAL)


def test_api_accepts_audit_findings_for_a_goeswith_word(input_path, apply_and_read):
    write_file(input_path, format_row(1, "jõge", "jõgedes") + format_row(2, "des", deprel="goeswith"))
    assert get_column(apply_and_read(audit_lemmas(input_path).findings).decode()) == ["jõgi", "_"]


@given(
    line_ends=st.lists(st.sampled_from(["\n", "\r\n"]), min_size=8, max_size=8) | st.just(["\r"] * 8),
    trim_level=st.integers(0, 2),
    bom=st.sampled_from(["", "\ufeff"]),
    encodings=st.sampled_from(
        [
            ("utf-8",) * 2,
            ("utf-8", "utf-8-sig"),
            ("cp1257",) * 2,
            ("utf-16-be", "utf-16"),
            ("utf-16-le", "utf-16"),
        ]
    ),
)
def test_no_other_byte_changes(tmp_path_factory, line_ends, trim_level, bom, encodings):
    file_encoding, encoding_argument = encodings
    bom = {"cp1257": "", "utf-16": "\ufeff"}.get(encoding_argument, bom)

    def encode_file(text):
        lines = [line + end for line, end in zip(text.split("\n"), line_ends, strict=False)]
        return (
            bom
            + ("".join(lines) if not trim_level else "".join(lines[:-1]).rstrip("\r\n" * (trim_level - 1)))
        ).encode(file_encoding)

    path = write_file(tmp_path_factory.getbasetemp() / "bytes.conllu", encode_file(ORIGINAL))
    apply_findings(
        [build_finding(path), build_finding(path, 7, "sai", "sai", "saama")],
        force=True,
        encoding=encoding_argument,
    )
    assert path.read_bytes() == encode_file(CORRECTED.replace("sai\tsai", "sai\tsaama"))


def test_edits_span_chunk_boundaries(input_path, apply_and_read):
    write_file(input_path, ORIGINAL.replace("\n", "\r\n") * 3000)
    assert (
        apply_and_read([build_finding(line=4 + 8 * index) for index in range(3000)])
        == CORRECTED.replace("\n", "\r\n").encode() * 3000
    )


def test_conllu_plus_with_lemma_as_last_column(input_path, apply_and_read):
    text = "# global.columns = FORM ID MY:TAG LEMMA\r\n \r\n\r\njõgedes\t1\t a \t{}\r\n"
    write_file(input_path, text.format("jõgedes"))
    assert apply_and_read([build_finding()]) == text.format("jõgi").encode()


def test_unencodable_lemma_is_rejected(input_path, apply_and_read):
    write_file(input_path, ORIGINAL.encode("latin-1"))
    with pytest.raises(LexlemError, match="line 4: 'šõgi' cannot be written in iso8859-1"):
        apply_and_read([build_finding(suggestion="šõgi")], encoding="latin-1")


@pytest.mark.parametrize(
    "findings",
    [
        json.dumps(build_finding(), indent=2) * 2,  # jq without -c, and a repeat
        json.dumps([build_finding()], indent=2),  # jq -s
        "\ufeff\r\n" + format_jsonl(build_finding()).replace("\n", "\r\n\r\n"),
        format_jsonl(build_finding()).encode("utf-16"),  # PowerShell's >
        format_jsonl(build_finding(line=4.0, suggestion=" jo\u0303gi ", note="sure")),
        format_jsonl(
            build_finding(line="4"),
            build_finding(line=7, suggestion=None),
            build_finding(line=2, suggestion=""),
        ),
        format_jsonl({key: value for key, value in build_finding().items() if key != "file"}),
    ],
)
def test_findings_are_read_in_common_layouts(apply_and_read, findings):
    assert apply_and_read(findings) == CORRECTED.encode()


def test_findings_from_pandas_are_read(apply_and_read):
    pandas = pytest.importorskip("pandas")
    frame = pandas.read_json(
        io.StringIO(
            format_jsonl(build_finding("a/in.conllu"), build_finding("a/in.conllu", 7, suggestion=None))
        ),
        lines=True,
    )
    for findings in (frame.to_json(orient="records", lines=True), frame.to_dict("records")):
        assert apply_and_read(findings) == CORRECTED.encode()
    with pytest.raises(LexlemError, match='orient="records"'):
        apply_and_read(frame.to_json())


@pytest.mark.parametrize(
    ("findings", "message"),
    [
        (
            format_jsonl(build_finding(lemma="jõge")),
            "in.conllu, line 4: this line has 'jõgedes' with the lemma 'jõgedes'",
        ),
        (format_jsonl(build_finding(line=3)), "line 3: this line has 'ujuvad'"),
        (format_jsonl(build_finding(line=1)), "line 1: this line is not a word"),
        (format_jsonl(build_finding(line=99)), "line 99: this line is not a word"),
        (
            format_jsonl(build_finding(), build_finding(suggestion="jõe")),
            "line 2: .* 'jõe', but .*line 1 makes that line 'jõgi'",
        ),
        (format_jsonl(build_finding(suggestion="jõ\tgi")), "a tab or a line break"),
        (format_jsonl(build_finding(suggestion=7)), "the suggestion 7 is not text"),
        (format_jsonl(build_finding(line=True)), "not a line number"),
        ('{"line": 4}', "has no 'form'"),
        (format_jsonl(build_finding()) + '{"line": 4, form}', "line 2: the finding is not valid JSON"),
        (format_jsonl(build_finding()).encode("latin-1"), "not UTF-8"),
        (ORIGINAL, "line 1: not a finding"),
    ],
)
def test_invalid_finding_is_reported_and_nothing_is_written(apply_and_read, tmp_path, findings, message):
    with pytest.raises(LexlemError, match=message):
        apply_and_read(findings)
    assert sorted(read_tree(tmp_path)) == ["findings.jsonl", "in.conllu"]


@pytest.fixture
def corpus_paths(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
    return [
        write_file(tmp_path / "a" / "x.conllu.gz", gzip.compress(ORIGINAL.encode())),
        write_file(tmp_path / "b" / "x.conllu.xz", lzma.compress(("\n" + ORIGINAL).encode())),
    ]


def test_moved_and_compressed_files_are_matched(corpus_paths, tmp_path):
    findings = format_jsonl(build_finding("C:\\old\\b\\x.conllu", 5), build_finding("old/a/x.conllu"))
    assert "--output-dir" in run_cli_expecting_error("apply", "-", *corpus_paths, stdin=findings)
    run_cli("apply", "-", *corpus_paths, "--output-dir", tmp_path / "out", stdin=findings)
    outputs = read_tree(tmp_path / "out")
    assert gzip.decompress(outputs.pop("a/x.conllu.gz")) == CORRECTED.encode()
    assert lzma.decompress(outputs.pop("b/x.conllu.xz")) == ("\n" + CORRECTED).encode() and not outputs
    result = run_cli("apply", "-", corpus_paths[0], stdin=findings)
    assert result.stdout == CORRECTED and "for other files, not applied: 1" in result.stderr
    with pytest.raises(LexlemError, match="cannot tell which file"):
        apply_findings([build_finding("x.conllu")], corpus_paths, force=True)
    with pytest.raises(LexlemError, match="not an existing file"):
        apply_findings([build_finding("old/a/x.conllu")])


def test_error_in_one_file_leaves_all_unchanged(corpus_paths, tmp_path):
    before = read_tree(tmp_path)
    with pytest.raises(LexlemError, match=r"x\.conllu\.xz, line 4"):
        apply_findings([build_finding(path) for path in corpus_paths], force=True)
    findings = [build_finding(corpus_paths[0]), build_finding(corpus_paths[1], 5)]
    (tmp_path / "out" / "b" / "x.conllu.xz").mkdir(parents=True)
    with pytest.raises(LexlemError, match="names a directory"):
        apply_findings(findings, output_dir=tmp_path / "out")
    with pytest.raises(LexlemError, match="force=True"):
        apply_findings(findings, output_dir=tmp_path)
    assert read_tree(tmp_path) == before
    corpus_paths[0].chmod(0o640)
    assert apply_findings(findings, force=True).changed == 2
    assert gzip.decompress(corpus_paths[0].read_bytes()) == CORRECTED.encode()
    assert corpus_paths[0].stat().st_mode & 0o777 == 0o640 and read_tree(tmp_path).keys() == before.keys()


def test_empty_findings_copy_the_file_and_findings_are_never_overwritten(
    input_path, apply_and_read, tmp_path
):
    assert apply_and_read("") == ORIGINAL.encode() and apply_findings([], force=True).changed == 0
    findings = write_file(tmp_path / "f.jsonl", format_jsonl(build_finding()))
    with pytest.raises(LexlemError, match="also an input"):
        apply_findings(findings, input_path, findings, force=True)
    with pytest.raises(LexlemError, match="also an input"):
        write_dictionary(findings, findings)


def test_output_dir_replaces_a_different_file_only_with_force(corpus_paths, tmp_path):
    findings = format_jsonl(build_finding(corpus_paths[0]), build_finding(corpus_paths[1], 5))
    command = ["apply", "-", "--output-dir", tmp_path / "out"]
    (tmp_path / "out/b").mkdir(parents=True)
    for content in (lzma.compress(b"gold"), b"not compressed"):
        existing_path = write_file(tmp_path / "out/b/x.conllu.xz", content)
        error = run_cli_expecting_error(*command, stdin=findings)
        assert str(existing_path) in error and "--force" in error
        assert read_tree(tmp_path / "out") == {"b/x.conllu.xz": content}
    run_cli(*command, "--force", stdin=findings)
    assert lzma.decompress(existing_path.read_bytes()).decode() == "\n" + CORRECTED
    run_cli(*command, stdin=findings)  # An identical file has nothing to lose.


def write_corpus(directory, file_count):
    """Write `file_count` files, each in its own subdirectory, and return their paths and their findings."""
    paths = [directory / f"{index:03}" / "a.conllu" for index in range(file_count)]
    for path in paths:
        path.parent.mkdir()
        write_file(path, ORIGINAL)
    return paths, format_jsonl(*map(build_finding, paths))


def apply_with_limit(findings, resource_id, limit):
    """Run `apply` on `findings` with the resource limit `resource_id` set to `limit`."""
    return subprocess.run(
        [*LEXLEM, "apply", "-", "--force"],
        input=findings,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource_id, (limit, limit)),
    )


def test_directory_count_may_exceed_the_descriptor_limit(tmp_path):
    _, findings = write_corpus(tmp_path, 60)
    assert apply_with_limit(findings, resource.RLIMIT_NOFILE, 30).stderr == "Lemmas changed: 60.\n"
    assert list(read_tree(tmp_path).values()) == [CORRECTED.encode()] * 60


def test_write_error_names_the_file_and_changes_nothing(tmp_path):
    paths, findings = write_corpus(tmp_path, 3)
    write_file(paths[1], ORIGINAL * 1000)
    before = read_tree(tmp_path)
    result = apply_with_limit(findings, resource.RLIMIT_FSIZE, 50_000)
    assert result.stderr == f"Error: {paths[1]}: File too large. No file was written.\n"
    assert result.returncode == 1 and read_tree(tmp_path) == before


# Runs the command, and sends it the signal named by the first argument just before the third rename.
SIGNAL_AT_RENAME = """
import os, signal, sys
from lexlem_cli.commands import main

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal_number = getattr(signal, sys.argv.pop(1))

def send_signal(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("002/a.conllu"):
        os.kill(os.getpid(), signal_number)

sys.addaudithook(send_signal)
main()
"""


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_interrupted_run_reports_progress_and_can_be_resumed(tmp_path, signal_name):
    paths, findings = write_corpus(tmp_path, 5)
    command = [sys.executable, "-c", SIGNAL_AT_RENAME, signal_name, "apply", "-", "--force"]
    result = subprocess.run(command, input=findings, capture_output=True, text=True)
    assert result.returncode != 0
    assert [path.read_text() for path in paths] == [CORRECTED] * 2 + [ORIGINAL] * 3
    if signal_name == "SIGKILL":
        assert len(read_tree(tmp_path)) > 5
    else:
        assert f"2 of 5 files were written, up to and including {paths[1]}." in result.stderr
        assert len(read_tree(tmp_path)) == 5
    run_cli("apply", "-", "--force", stdin=findings)
    assert list(read_tree(tmp_path).values()) == [CORRECTED.encode()] * 5
