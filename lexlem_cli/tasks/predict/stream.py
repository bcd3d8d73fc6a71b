"""Lemmatizes files or standard input into one output, in input order, one block at a time."""

import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.formats.blocks import Block
from lexlem_cli.formats.input_format import Layout
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.streams.paths import STDIN, STDOUT, StrPath, to_path_list
from lexlem_cli.streams.reading import BYTE_ORDER_MARK
from lexlem_cli.streams.writing import check_output_is_not_input, is_stream, open_atomic_output
from lexlem_cli.tasks.predict.engine import Engine, Totals

ProgressCallback = Callable[[int], None]


def predict_files(
    files: StrPath | Iterable[StrPath],
    output: StrPath = STDOUT,
    options: PredictOptions | None = None,
    *,
    jobs: int | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Totals:
    """Lemmatize `files` into `output`, which is written atomically, and return the counts.

    `-` is a standard stream. `jobs=None` uses every core for large input. `force` allows `output` to be one
    of `files`. `progress` is called with the number of words in each block that has been written.
    """
    paths = to_path_list(files)
    options = options or PredictOptions()
    for path in paths:
        if path != STDIN and stat.S_ISDIR(Path(path).stat().st_mode):  # This also detects a missing file.
            hint = format_option("output_dir")
            raise LexlemError(f"{path} is a directory; lemmatizing a directory requires {hint}")
    check_output_is_not_input(output, options.dependency_paths)
    if is_stream(output):
        hint = f"use {format_option('output')} with {format_option('force', True)}"
        check_output_is_not_input(output, paths, hint=hint if options.keeps_input else "")
    else:
        check_can_overwrite_inputs(output, paths, options, force)
    with open_atomic_output(output) as stream:
        engine = Engine(options)
        blocks = engine.reader.read_blocks(paths)
        return write_predictions(engine, blocks, stream, jobs, progress, allow_bom=not is_stream(output))


def check_can_overwrite_inputs(
    output: StrPath, inputs: Sequence[StrPath], options: PredictOptions, force: bool
) -> None:
    """Raise `LexlemError` if `output` is one of `inputs`, unless `force` is set and no content is lost."""
    if not options.keeps_input:
        hint = "output in another format never replaces its input, so give it another name"
        check_output_is_not_input(output, inputs, hint=hint)
    elif not force:
        check_output_is_not_input(
            output, inputs, hint=f"pass {format_option('force', True)} to write the lemmas into it"
        )


def write_predictions(
    engine: Engine,
    blocks: Iterator[Block],
    stream: BinaryIO,
    jobs: int | None,
    progress: ProgressCallback | None = None,
    *,
    allow_bom: bool = True,
) -> Totals:
    """Lemmatize `blocks` into `stream` and return the counts. `allow_bom` lets a table start with a BOM."""
    totals = Totals()
    first_layout: Layout | None = None
    first_source = checked_source = ""
    with closing(engine.map_blocks(Engine.process_block, blocks, jobs)) as results:
        for result in results:
            if result.layout and result.source != checked_source:
                if first_layout is None:
                    first_layout, first_source = result.layout, result.source
                    stream.write(
                        first_layout.header.removeprefix("" if allow_bom else BYTE_ORDER_MARK).encode()
                    )
                elif result.layout.columns != first_layout.columns:
                    raise LexlemError(
                        f"{result.source} has other columns than {first_source}, so the two cannot share "
                        f"one output; use {format_option('output_dir')}"
                    )
                checked_source = result.source
            stream.write(result.output)
            stream.flush()  # The caller may be waiting for this sentence before it sends the next.
            if result.fatal_error:
                raise result.fatal_error
            totals.add(result.totals)
            if progress:
                progress(result.totals.words)
    if first_layout is None:
        stream.write(engine.output_header.encode())
    return totals
