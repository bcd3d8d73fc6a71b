"""Matches the file names in findings to input paths, and chooses the output path for each input."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.streams.mirroring import get_relative_paths
from lexlem_cli.streams.paths import (
    STDIN,
    STDOUT,
    StrPath,
    get_source_name,
    make_absolute,
    strip_compression_extension,
)

FILES_HINT = "pass the CoNLL-U file as the second argument"


def check_named_files(file_names: Iterable[str]) -> None:
    """Raise `LexlemError` unless each of the findings' `file_names` is an existing file."""
    for name in file_names:
        if not name:
            raise LexlemError(f"a finding has no 'file'; {FILES_HINT}")
        if not Path(name).is_file():
            raise LexlemError(f"the findings are for {name}, which is not an existing file; {FILES_HINT}")


def match_file_names(file_names: Sequence[str], paths: Sequence[StrPath]) -> dict[str, int]:
    """Return {name: index in `paths`} for the findings' `file_names`, which may predate a move of the files.

    A name whose file is not among `paths` is omitted. An ambiguous name raises `LexlemError`.
    """
    index_by_real_path = {os.path.realpath(path): index for index, path in enumerate(paths) if path != STDIN}
    index_by_name = {
        name: index_by_real_path[real_path]
        for name in file_names
        if name and (real_path := os.path.realpath(name)) in index_by_real_path
    }
    if len(paths) == 1 and (len(file_names) == 1 or "" in file_names):
        index_by_name[file_names[0] if len(file_names) == 1 else ""] = 0
    # Any other name and path match if no other pair shares their path suffix. Longer suffixes go first.
    matched_indices = set(index_by_name.values())
    names_by_suffix, indices_by_suffix = defaultdict(list), defaultdict(list)
    for name in file_names:
        for suffix in _get_path_suffixes(name):
            names_by_suffix[suffix].append(name)
    for index, path in enumerate(paths):
        for suffix in _get_path_suffixes(
            get_source_name(path) if path == STDIN else str(make_absolute(path))
        ):
            indices_by_suffix[suffix].append(index)
    for suffix in sorted(names_by_suffix, key=len, reverse=True):
        names = [name for name in names_by_suffix[suffix] if name not in index_by_name]
        indices = [index for index in indices_by_suffix[suffix] if index not in matched_indices]
        if len(names) == len(indices) == 1:
            index_by_name[names[0]] = indices[0]
            matched_indices.update(indices)
    unmatched_names = [name for name in file_names if name not in index_by_name]
    if unmatched_names and (len(matched_indices) < len(paths) or "" in unmatched_names):
        qualifier = f"for {unmatched_names[0]}" if unmatched_names[0] else "that name no file"
        raise LexlemError(f"cannot tell which file the findings {qualifier} belong to; correct their 'file'")
    return index_by_name


def _get_path_suffixes(name: str) -> list[tuple[str, ...]]:
    """Return each run of trailing path components: `a/b.gz` gives `("a", "b")` and `("b",)`."""
    parts = strip_compression_extension(Path(name.replace("\\", "/"))).parts
    return [parts[start:] for start in range(len(parts))]


def choose_output_paths(
    input_paths: Sequence[StrPath], output: StrPath | None, output_dir: StrPath | None, force: bool
) -> Sequence[StrPath]:
    """Return the output path for each of `input_paths`, given the arguments of `apply_findings`."""
    output_dir_option = format_option("output_dir")
    if output_dir is not None:
        if output is not None:
            raise LexlemError(f"{output_dir_option} cannot be combined with {format_option('output')}")
        if STDIN in input_paths:
            raise LexlemError(f"{output_dir_option} requires named files, not standard input")
        return [Path(output_dir, path) for path in get_relative_paths(input_paths, input_paths)]
    if output is None and force:
        for path in input_paths:
            if path == STDIN or not Path(path).is_file():
                raise LexlemError(
                    f"{get_source_name(path)} is not a regular file, so it cannot be corrected in place"
                )
        return input_paths
    if len(input_paths) > 1:
        raise LexlemError(
            f"{len(input_paths):,} files require {output_dir_option}, "
            f"or {format_option('force', True)} to correct them in place"
        )
    return [STDOUT if output is None else output]
