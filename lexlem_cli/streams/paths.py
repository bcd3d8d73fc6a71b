"""Paths of inputs and outputs, including `-` for the standard streams."""

import os
from collections.abc import Iterable
from pathlib import Path

StrPath = str | os.PathLike[str]

STDIN = STDOUT = "-"
# The standard-library module for each file extension.
COMPRESSORS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2", ".zst": "compression.zstd"}


def get_source_name(path: StrPath) -> str:
    """Return the name of the input `path` for use in messages."""
    return "standard input" if path == STDIN else os.fspath(path)


def to_path_list(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """Return `paths`, which is one path or several, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def make_absolute(path: StrPath) -> Path:
    """Return `path` as a normalized absolute path, without resolving symbolic links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def strip_compression_extension(path: Path) -> Path:
    """Return `path` without its compression extension: `a.txt.gz` gives `a.txt`."""
    return path.with_suffix("") if path.suffix in COMPRESSORS else path
