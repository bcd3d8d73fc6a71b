"""Finds the input files of a corpus, and names their outputs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lexlem_cli.core.errors import LexlemError, format_error, format_option
from lexlem_cli.formats.registry import INPUT_FORMATS, OUTPUT_FORMATS
from lexlem_cli.pipeline.markers import read_source_path
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.streams.paths import StrPath, strip_compression_extension

_TEXT_EXTENSIONS = (".txt",)  # The usual one. Plain text may have any that is not another format's.
_NON_TEXT_EXTENSIONS = {extension for spec in INPUT_FORMATS.values() for extension in spec.extensions} | {
    spec.extension for spec in OUTPUT_FORMATS.values()
}


@dataclass
class CorpusFiles:
    sizes: dict[Path, int] = field(default_factory=dict)  # The size of each input file, in name order.
    ignored: list[Path] = field(default_factory=list)
    read_errors: dict[Path, str] = field(default_factory=dict)  # The error message for each path.

    def sort_by_size(self) -> list[Path]:
        """Return the input files, largest first, so that workers finish at about the same time."""
        return sorted(self.sizes, key=lambda path: (-self.sizes[path], path))


def find_corpus_files(
    inputs: Sequence[StrPath], input_format: str, excluded_directory: StrPath | None = None
) -> CorpusFiles:
    """Return the files in `inputs`, and the files of `input_format` below its directories.

    The excluded directory, which is the output directory, is not searched.
    """
    files = CorpusFiles()
    input_paths = dict.fromkeys(map(Path, inputs))
    extensions = INPUT_FORMATS[input_format].extensions
    excluded_path = excluded_directory and os.path.realpath(excluded_directory)
    for root in input_paths:
        for path in _walk_directory(root, excluded_path, extensions, files) if root.is_dir() else [root]:
            try:
                files.sizes[path] = path.stat().st_size
            except OSError as error:
                files.read_errors[path] = format_error(error)
    # The output of an earlier run would duplicate the input that it was made from.
    path_by_real_path = {os.path.realpath(path): path for path in files.sizes}
    for path in list(files.sizes):
        if path not in input_paths and path_by_real_path.get(read_source_path(path) or "", path) != path:
            del files.sizes[path]
            files.ignored.append(path)
    if not files.sizes and not files.read_errors:
        hint = (
            f" named *{', *'.join(extensions or _TEXT_EXTENSIONS)}; "
            f"for other files, name their format, as in {format_option('input_format', 'text')}"
        )
        raise LexlemError(f"{inputs[0]} holds no files{hint if files.ignored else ''}")
    return files


def _walk_directory(
    root: Path, excluded_path: StrPath | None, extensions: tuple[str, ...], files: CorpusFiles
) -> Iterator[Path]:
    """Yield the input files below `root`. Record ignored and unreadable paths in `files`."""

    def record_error(error: OSError) -> None:
        files.read_errors[Path(error.filename)] = format_error(error)

    # Unlike `Path.walk`, `os.walk` lists a link to a directory as a directory, without following it.
    for directory, subdirectory_names, file_names in os.walk(root, onerror=record_error):
        subdirectories = [
            path
            for path in _get_visible_paths(directory, subdirectory_names)
            if os.path.realpath(path) != excluded_path
        ]
        subdirectory_names[:] = [path.name for path in subdirectories]
        files.ignored += filter(Path.is_symlink, subdirectories)
        for path in _get_visible_paths(directory, file_names):
            extension = strip_compression_extension(path).suffix.lower()
            if extension in extensions if extensions else extension not in _NON_TEXT_EXTENSIONS:
                yield path
            else:
                files.ignored.append(path)


def _get_visible_paths(directory: str, names: list[str]) -> list[Path]:
    return [Path(directory, name) for name in sorted(names) if not name.startswith(".")]


def get_output_name(name: Path, options: PredictOptions) -> Path:
    """Return the output's name for the input `name`. As CoNLL-U, `a.txt.gz` becomes `a.conllu.gz`.

    An unusual extension is kept, so `a.md` becomes `a.md.conllu`.
    """
    if options.output_spec is None or options.keeps_input:
        return name
    uncompressed = strip_compression_extension(name)
    has_usual_extension = uncompressed.suffix.lower() in (options.input_spec.extensions or _TEXT_EXTENSIONS)
    extension = options.output_spec.extension + name.name.removeprefix(uncompressed.name)
    return name.with_name((uncompressed.stem if has_usual_extension else uncompressed.name) + extension)
