"""Output paths that mirror a tree of input files, and the checks that keep the inputs from being lost."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.streams.paths import StrPath, make_absolute
from lexlem_cli.streams.writing import check_output_is_not_input


def get_relative_paths(file_paths: Iterable[StrPath], inputs: Iterable[StrPath]) -> list[Path]:
    """Return each of `file_paths` relative to the deepest directory that contains all of `inputs`.

    `inputs` are the files and directories that the user named. A directory counts as containing itself.
    """
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in map(make_absolute, inputs)])
    return [make_absolute(path).relative_to(root) for path in file_paths]


def check_output_paths(
    input_paths: Sequence[StrPath], output_paths: Sequence[StrPath], protected_paths: Sequence[StrPath]
) -> None:
    """Raise `LexlemError` if an output would replace another output, another input or a protected file.

    `output_paths[i]` is the output for `input_paths[i]`. It may replace that input.
    """
    real_input_paths = set(map(os.path.realpath, input_paths))
    input_by_output: dict[StrPath, StrPath] = {}
    for input_path, output_path in zip(input_paths, output_paths, strict=True):
        check_output_is_not_input(output_path, protected_paths)
        if (other_path := input_by_output.setdefault(output_path, input_path)) != input_path:
            raise LexlemError(
                f"{other_path} and {input_path} would both be written to {output_path}; rename one"
            )
        real_output_path = os.path.realpath(output_path)
        if real_output_path in real_input_paths and real_output_path != os.path.realpath(input_path):
            raise LexlemError(
                f"{output_path} is an input, and would be overwritten by the output for {input_path}"
            )
