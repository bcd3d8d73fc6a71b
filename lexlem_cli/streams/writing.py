"""Writes outputs atomically: each file is either replaced completely or left unchanged."""

import io
import os
import shutil
import stat
import sys
from collections.abc import Buffer, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.streams.paths import COMPRESSORS, STDIN, STDOUT, StrPath, get_source_name
from lexlem_cli.streams.temporary_files import TemporaryFiles, remove_stale_files

_MAX_SYMLINK_DEPTH = 40  # as on Linux


def is_stream(output: StrPath) -> bool:
    """Return whether `output` names an open file descriptor, as `-` and `/dev/stdout` do."""
    return _find_descriptor(output) is not None


def check_output_is_not_input(output: StrPath, inputs: Iterable[StrPath], *, hint: str = "") -> None:
    """Raise `LexlemError`, with `hint` appended, if `output` is the same file as one of `inputs`.

    Links and redirected standard streams are followed.
    """
    if output != STDOUT and not Path(output).exists():
        return
    output_stat = os.fstat(1) if output == STDOUT else Path(output).stat()
    if not stat.S_ISREG(output_stat.st_mode):
        return
    for path in inputs:
        if os.path.samestat(os.fstat(0) if path == STDIN else Path(path).stat(), output_stat):
            name = get_source_name(path) if output == STDOUT else output
            raise LexlemError(f"{name} is also an input, and would be overwritten{hint and '; '}{hint}")


@contextmanager
def open_atomic_output(path: StrPath, *, remove_stale: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path` only if the block raises no exception.

    See `OutputTransaction.open_output`. `remove_stale` first scans the directory for stale temporary files.
    """
    if remove_stale and not is_stream(path):
        remove_stale_files([path])
    with closing(OutputTransaction()) as transaction:
        with transaction.open_output(path) as stream:
            yield stream
        transaction.commit()


class OutputTransaction:
    """Writes outputs to temporary files, which replace them on `commit` and are discarded on `close`."""

    def __init__(self) -> None:
        self.temporary_paths: dict[StrPath, Path] = {}  # by output path, for each completely written output
        self._temporary_files = TemporaryFiles()

    def open_output(self, path: StrPath) -> AbstractContextManager[BinaryIO]:
        """Open a stream for the new content of `path`, whose extension selects the compression.

        Standard output (`-`), another open descriptor, a device and a pipe cannot be replaced, so they are
        written to directly.
        """
        if path == STDOUT:
            if sys.stdout is None or sys.stdout.closed:
                raise LexlemError("standard output is closed")
            sys.stdout.flush()
            return nullcontext(sys.stdout.buffer)
        if os.path.basename(path) in ("", ".", "..") or Path(path).is_dir():  # noqa: PTH119 (Path drops a /)
            raise LexlemError(f"cannot write {path}: it names a directory, not a file")
        with _report_open_errors(path):
            if (descriptor := _find_descriptor(path)) is not None:
                return open_named_writer(os.dup(descriptor), path)  # Reopening would truncate its file.
            with suppress(FileNotFoundError):
                if not stat.S_ISREG(Path(path).stat().st_mode):
                    return open_named_writer(path, path)
        return self._open_temporary_file(path)

    def commit(self) -> None:
        """Rename each temporary file to its output path, in the order in which they were written."""
        for path, temporary_path in self.temporary_paths.items():
            with _name_os_errors(path):
                temporary_path.replace(Path(path).resolve())

    def find_committed_paths(self) -> list[StrPath]:
        """Return the outputs that `commit` has replaced, even if it was interrupted. Call before `close`."""
        return [path for path, temporary_path in self.temporary_paths.items() if not temporary_path.exists()]

    def close(self) -> None:
        """Remove the temporary files that were not committed."""
        self._temporary_files.close()

    @contextmanager
    def _open_temporary_file(self, path: StrPath) -> Iterator[BinaryIO]:
        real_path = Path(path).resolve()
        with _report_open_errors(path):
            temporary_path = self._temporary_files.reserve_path(real_path.parent)
            file = open_named_writer(temporary_path, path, "x")
        with file:
            with _name_os_errors(path), suppress(FileNotFoundError):
                shutil.copymode(real_path, temporary_path)
            with _open_compressor(file, Path(path)) as stream:
                yield stream
            with _name_os_errors(path):
                file.flush()
                os.fsync(file.fileno())
        self.temporary_paths[path] = temporary_path


def open_named_writer(file: StrPath | int, name: StrPath, mode: str = "w") -> io.BufferedWriter:
    """Open the path or descriptor `file` for writing. The `OSError` of a failed write has filename `name`."""
    raw_file = _NamedFileIO(file, mode)
    raw_file.name = os.fspath(name)
    return io.BufferedWriter(raw_file)


class _NamedFileIO(io.FileIO):
    def write(self, data: Buffer, /) -> int:
        with _name_os_errors(self.name):
            return super().write(data)


@contextmanager
def _name_os_errors(name: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(name)) from None


@contextmanager
def _report_open_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LexlemError(f"cannot write {path}: {error.strerror}") from None


def _find_descriptor(output: StrPath) -> int | None:
    if output == STDOUT:
        return 1
    path = Path(output)
    for _ in range(_MAX_SYMLINK_DEPTH):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _open_compressor(file: BinaryIO, path: Path) -> AbstractContextManager[BinaryIO]:
    if path.suffix not in COMPRESSORS:
        return nullcontext(file)
    library = import_module(COMPRESSORS[path.suffix])
    # The default levels of gzip and xz would be several times slower than the lemmatizer.
    if path.suffix == ".gz":
        return library.GzipFile(path.name, "wb", compresslevel=4, fileobj=file, mtime=0)
    if path.suffix == ".zst":  # The other formats always have a checksum.
        return library.open(file, "wb", options={library.CompressionParameter.checksum_flag: 1})
    return library.open(file, "wb", **({"preset": 1} if path.suffix == ".xz" else {}))
