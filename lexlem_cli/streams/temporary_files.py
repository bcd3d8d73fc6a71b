"""Temporary files beside outputs, which a later run removes if their process was killed.

A writer names its files `.lexlem-TOKEN.N.part`, and holds an advisory lock on `.lexlem-TOKEN.lock` in the
same directory. The operating system releases the lock when the process ends, which marks the files as stale.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import msvcrt

    def _acquire_lock(file: BinaryIO, *, blocking: bool) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if blocking else msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _acquire_lock(file: BinaryIO, *, blocking: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX if blocking else fcntl.LOCK_EX | fcntl.LOCK_NB)


class TemporaryFiles:
    """The temporary files of one writer, in any number of directories."""

    def __init__(self) -> None:
        self._prefix = f".lexlem-{os.urandom(8).hex()}"
        self._paths: list[Path] = []
        self._lock_paths: dict[Path, Path] = {}  # by directory
        self._open_locks = ExitStack()

    def reserve_path(self, directory: Path) -> Path:
        """Return an unused path in `directory`, which `remove_stale_files` skips until `close` is called."""
        if directory not in self._lock_paths:
            self._create_lock(directory)
        self._paths.append(directory / f"{self._prefix}.{len(self._paths)}.part")
        return self._paths[-1]

    def close(self) -> None:
        """Remove the files that have not been renamed, and then the locks."""
        _remove_files(self._paths)
        self._open_locks.close()
        _remove_files(self._lock_paths.values())

    def _create_lock(self, directory: Path) -> None:
        previous_path = next(reversed(self._lock_paths.values()), None)
        lock_path = self._lock_paths[directory] = directory / f"{self._prefix}.lock"
        if previous_path:
            # Hard links share one lock, so thousands of directories do not exhaust the file descriptors.
            with suppress(OSError):
                return lock_path.hardlink_to(previous_path)
        lock_file = self._open_locks.enter_context(lock_path.open("xb"))
        # On a file system without locks `remove_stale_files` fails to lock too, and removes nothing.
        with suppress(OSError):
            _acquire_lock(lock_file, blocking=True)


def remove_stale_files(output_paths: Iterable[str | os.PathLike[str]]) -> None:
    """Remove the temporary files that killed processes left in the directories of `output_paths`."""
    for directory in {Path(path).resolve().parent for path in output_paths}:
        for lock_path in directory.glob(".lexlem-*.lock"):
            with suppress(OSError):  # The writer is still running, or the files are another user's.
                with lock_path.open("r+b") as lock_file:
                    _acquire_lock(lock_file, blocking=False)
                    _remove_files(directory.glob(f"{lock_path.stem}.*.part"))
                lock_path.unlink()


def _remove_files(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # A cleanup error must not hide the error that caused the cleanup.
            path.unlink()
