"""Output paths, standard streams, write errors and temporary files."""

import shlex
import subprocess
from compression import zstd

import pytest
from helpers import LEXLEM, build_conllu, run_cli, run_cli_expecting_error, write_file
from unreliable import wait_until

from lexlem_cli.streams.writing import open_atomic_output

TEXT = build_conllu("Koerad magasid")
LEMMATIZED = build_conllu("Koerad/koer magasid/magama")


def run_shell(command, directory):
    """Write a.conllu to `directory`, run the shell `command` there, and return the completed process."""
    command = command.replace("lexlem", shlex.join(LEXLEM))
    write_file(directory / "a.conllu", TEXT)
    return subprocess.run(command, shell=True, cwd=directory, capture_output=True, text=True)


def test_open_descriptor_is_appended_to_under_any_name(tmp_path):
    (tmp_path / "link").symlink_to("/dev/fd/1")
    run_shell(
        "echo old > f; for o in /dev/stdout link; do lexlem predict a.conllu -o $o; done >> f", tmp_path
    )
    assert (tmp_path / "f").read_text() == "old\n" + LEMMATIZED * 2
    assert {path.name for path in tmp_path.iterdir()} == {"a.conllu", "f", "link"}
    assert "also an input" in run_shell("lexlem predict f -o /dev/stdout --force >> f", tmp_path).stderr


def test_dash_is_standard_output(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with open_atomic_output("-") as stream:
        stream.write(b"page")
        stream.flush()
    assert capfd.readouterr().out == "page" and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("lexlem predict <&-", "standard input"),
        ("lexlem predict a.conllu >&-", "standard output is closed"),
        ("lexlem info >&-", "standard output is closed"),
    ],
)
def test_closed_stream_gives_a_one_line_error(tmp_path, command, error):
    result = run_shell(command, tmp_path)
    assert result.returncode == 1 and error in result.stderr and result.stderr.count("\n") == 1


def test_unused_closed_streams_are_ignored(tmp_path):
    assert run_shell("lexlem predict a.conllu -o out <&- >&- 2>&-", tmp_path).returncode == 0
    assert (tmp_path / "out").read_text() == LEMMATIZED


def test_directory_or_symlink_loop_is_rejected_as_output(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "names a directory" in run_cli_expecting_error("predict", "-o", "new/", stdin=TEXT, cwd=tmp_path)
    assert "symbolic links" in run_cli_expecting_error("predict", "-o", "loop", stdin=TEXT, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


def test_gzip_header_has_the_output_name(tmp_path):
    run_cli("predict", "-o", tmp_path / "out.conllu.gz", stdin=TEXT)
    assert (tmp_path / "out.conllu.gz").read_bytes()[10:].startswith(b"out.conllu\0")


def test_zstandard_output_is_compressed(tmp_path):
    run_cli("predict", "-o", tmp_path / "out.conllu.zst", stdin=TEXT)
    assert zstd.decompress((tmp_path / "out.conllu.zst").read_bytes()).decode() == LEMMATIZED


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("predict a.conllu -o out.conllu", "out.conllu"),
        ("predict a.conllu -o out.conllu.gz", "out.conllu.gz"),
        ("audit a.log --html page.html", "page.html"),
        ("predict a.conllu -o /dev/stdout >> a.log", "/dev/stdout"),
        ("predict a.conllu >> a.log", "standard output"),
        ("info >> a.log", "standard output"),
    ],
)
def test_write_error_names_the_output(tmp_path, arguments, name):
    write_file(tmp_path / "a.log", LEMMATIZED)
    result = run_shell(f"ulimit -f 0; lexlem {arguments}", tmp_path)
    assert result.returncode == 1 and result.stderr.splitlines()[-1] == f"Error: {name}: File too large"
    assert {path.name for path in tmp_path.iterdir()} == {"a.conllu", "a.log"}


def test_next_write_removes_only_stale_temporary_files(tmp_path):
    unrelated_path = write_file(tmp_path / ".a.12345678.part", "another program's")
    command = [*LEXLEM, "predict", "-o", tmp_path / "killed"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        wait_until(lambda: list(tmp_path.glob(".lexlem-*.part")))
        process.kill()
    with open_atomic_output(tmp_path / "a") as outer_stream:
        outer_stream.write(b"outer")
        with open_atomic_output(tmp_path / "a") as inner_stream:
            inner_stream.write(b"inner")
    assert set(tmp_path.iterdir()) == {tmp_path / "a", unrelated_path}
    assert (tmp_path / "a").read_bytes() == b"outer"
