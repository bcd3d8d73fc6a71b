"""Helpers for the benchmark scripts: timing a process, preparing its input, and formatting tables."""

import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.writing import open_atomic_output

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
WORK_DIRECTORY = BENCHMARK_DIRECTORY / "work"
LEXLEM_COMMAND = (sys.executable, "-m", "lexlem_cli")


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # the total of the process and its workers
    peak_mb: float  # the peak resident memory of the largest process


def time_command(
    command: Sequence[object], *, stdin: Path | Iterable[bytes] = (), stdout: StrPath = os.devnull
) -> Timing:
    """Run `command` and return its resource usage. Exit if it fails.

    `stdin` is a file, or chunks of bytes that are written to a pipe. `stdout` is the output path.
    """
    arguments = list(map(str, command))
    read_fd, write_fd = os.pipe()
    stopwatch_command = [
        sys.executable,
        "-I",
        "-S",
        str(BENCHMARK_DIRECTORY / "stopwatch.py"),
        str(write_fd),
        *arguments,
    ]
    with Path(stdout).open("wb") as output:
        if isinstance(stdin, Path):
            with stdin.open("rb") as source:
                subprocess.run(
                    stopwatch_command, stdin=source, stdout=output, pass_fds=[write_fd], check=True
                )
        else:
            process = subprocess.Popen(
                stopwatch_command, stdin=subprocess.PIPE, stdout=output, pass_fds=[write_fd]
            )
            assert process.stdin
            with suppress(BrokenPipeError), process:  # The exit status reports the failure.
                process.stdin.writelines(stdin)
            process.wait()
    os.close(write_fd)
    with os.fdopen(read_fd) as report:
        exit_status, *measurements = report.read().split() or ["not started"]
    if exit_status != "0":
        sys.exit(f"Command failed (exit status: {exit_status}): {shlex.join(arguments)}")
    return Timing(*map(float, measurements))


def get_median_timing(timings: Sequence[Timing]) -> Timing:
    """Return the element of `timings` with the median wall time."""
    return sorted(timings)[(len(timings) - 1) // 2]


def get_work_path(name: str) -> Path:
    """Return the path `name` in benchmarks/work, which git ignores, and create its parent directory."""
    path = WORK_DIRECTORY / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def get_cache_path(name: str, *dependencies: object) -> Path:
    """Return a work path whose name has a hash of `dependencies`, so that a stale file is never reused.

    A file is hashed by its contents, a directory by its Python source, and any other value by its `repr`.
    """
    digest = hashlib.sha256()
    for dependency in dependencies:
        if isinstance(dependency, Path):
            for path in sorted(dependency.rglob("*.py")) if dependency.is_dir() else [dependency]:
                digest.update(hashlib.sha256(path.read_bytes()).digest())
        else:
            digest.update(repr(dependency).encode())
    path = get_work_path(name)
    return path.with_stem(f"{path.stem}-{digest.hexdigest()[:12]}")


def format_conllu_sentence(forms: Iterable[str]) -> str:
    """Return a CoNLL-U sentence with only ID and FORM filled."""
    return (
        "".join([f"{word_id}\t{form}\t_\t_\t_\t_\t_\t_\t_\t_\n" for word_id, form in enumerate(forms, 1)])
        + "\n"
    )


def write_text(chunks: Iterable[str], path: Path) -> Path:
    """Write `chunks` to `path` atomically, so that no partial file is ever left. Return `path`."""
    with open_atomic_output(path) as stream:
        stream.writelines(chunk.encode() for chunk in chunks)
    return path


def write_unannotated_copy(
    treebank: StrPath | Iterable[StrPath], path: Path, *, keep_tags: bool = False
) -> Path:
    """Copy `treebank` to `path` with only ID and FORM, plus UPOS and FEATS if `keep_tags`. Return `path`."""
    kept_columns = {"ID", "FORM", "UPOS", "FEATS"} if keep_tags else {"ID", "FORM"}
    lines = []
    for sentence in read_sentences(treebank):
        for row in sentence.words:
            fields = (
                field if name in kept_columns else "_"
                for name, field in zip(sentence.columns, row, strict=True)
            )
            lines.append("\t".join(fields) + "\n")
        lines.append("\n")
    return write_text(lines, path)


def format_markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table. It ends with a newline, so `print` leaves an empty line after it."""
    lines = [headers, ["---"] * len(headers), *rows]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def log_progress(message: str) -> None:
    """Print `message` to standard error, because standard output holds the tables."""
    print(message, file=sys.stderr, flush=True)
