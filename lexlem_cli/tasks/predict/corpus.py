"""Lemmatizes a tree of files into an output directory, in a run that can be interrupted and resumed."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.pipeline.corpus_files import find_corpus_files, get_output_name
from lexlem_cli.pipeline.markers import compute_fingerprint, get_marker_path
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.pipeline.pipeline import WORDS_BEFORE_WORKERS
from lexlem_cli.pipeline.workers import WorkerPool
from lexlem_cli.streams.mirroring import check_output_paths, get_relative_paths
from lexlem_cli.streams.paths import StrPath, make_absolute, to_path_list
from lexlem_cli.streams.reading import check_encoding
from lexlem_cli.streams.temporary_files import remove_stale_files
from lexlem_cli.tasks.predict.engine import Engine, Totals
from lexlem_cli.tasks.predict.file_task import (
    FileResult,
    FileTask,
    build_error_result,
    check_output_status,
    read_output_status,
    run_file_task,
)
from lexlem_cli.tasks.predict.stream import ProgressCallback, check_can_overwrite_inputs


@dataclass
class CorpusSummary:
    """The input files of a run, grouped by outcome."""

    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # finished by an earlier run
    failed: dict[Path, str] = field(default_factory=dict)  # each with its one-line error
    ignored: list[Path] = field(default_factory=list)  # other formats, outputs, and links to directories
    counts: Totals = field(default_factory=Totals)  # of the files written

    def add_result(self, result: FileResult) -> None:
        """Record the outcome of one file."""
        if result.error:
            self.failed[result.input_path] = result.error
        elif result.counts:
            self.written.append(result.input_path)
            self.counts.add(result.counts)
        else:
            self.skipped.append(result.input_path)


def predict_corpus(
    inputs: StrPath | Iterable[StrPath],
    output_dir: StrPath,
    options: PredictOptions | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Callable[[int], AbstractContextManager[ProgressCallback]] | None = None,
) -> CorpusSummary:
    """Lemmatize the directories or files `inputs` into the same relative paths in `output_dir`.

    A file that fails is recorded in the returned summary, and does not stop the others. `jobs` limits the
    number of local processes, and `scheduler` is the address of a Dask scheduler. `force` lets an output
    replace its own input, an edited output, or a file that lexlem did not write. `progress` is called with
    the file count, and returns a context manager for a function that is called with 1 after each file.
    """
    options = options or PredictOptions()
    check_encoding(options.encoding)
    named_paths = to_path_list(inputs)
    if not named_paths:
        raise LexlemError(f"{format_option('output_dir')} requires at least one input directory or file")
    corpus_files = find_corpus_files(
        list(map(make_absolute, named_paths)), options.input_format, excluded_directory=output_dir
    )
    input_paths = corpus_files.sort_by_size()
    output_directory, options_fingerprint = Path(os.path.realpath(output_dir)), compute_fingerprint(options)
    tasks = [
        FileTask(
            path,
            output_directory / get_output_name(name, options),
            name.as_posix(),
            options_fingerprint,
            force,
        )
        for path, name in zip(input_paths, get_relative_paths(input_paths, named_paths), strict=True)
    ]
    _check_outputs(tasks, options)
    engine = Engine(options)  # Also for a cluster, so that a bad model gives one error, not one per file.
    Path(output_dir).mkdir(parents=True, exist_ok=True)
    if scheduler:
        from lexlem_cli.pipeline.cluster import run_on_cluster

        results = run_on_cluster(scheduler, engine, run_file_task, tasks, build_error_result)
    else:
        results = _run_locally(engine, tasks, [corpus_files.sizes[path] for path in input_paths], jobs)
    summary = CorpusSummary(failed=corpus_files.read_errors, ignored=corpus_files.ignored)
    edited_paths = []
    written_paths = [path for task in tasks for path in (task.output_path, get_marker_path(task.output_path))]
    remove_stale_files(written_paths)
    try:
        with closing(results), progress(len(tasks)) if progress else nullcontext() as advance:
            for result in results:
                summary.add_result(result)
                if result.edited_path:
                    edited_paths.append(result.edited_path)
                if advance:
                    advance(1)
    except (KeyboardInterrupt, SystemExit) as interruption:
        # A worker may have finished a file whose result has not arrived.
        interruption.add_note(
            f"At least {len(summary.written) + len(summary.skipped):,} of {len(tasks):,} files are finished "
            f"in {output_dir}. Run again to write the others."
        )
        raise
    finally:
        remove_stale_files(written_paths)  # A worker of this run may have been killed.
    if edited_paths:
        warnings.warn(
            f"outputs that have changed since lexlem wrote them were kept: {len(edited_paths):,}, such as "
            f"{min(edited_paths)}; pass {format_option('force', True)} to replace them",
            stacklevel=2,
        )
    return summary


def _check_outputs(tasks: list[FileTask], options: PredictOptions) -> None:
    """Raise `LexlemError` if any task would lose data."""
    input_paths, output_paths = [task.input_path for task in tasks], [task.output_path for task in tasks]
    check_output_paths(input_paths, output_paths, options.dependency_paths)
    for task in tasks:
        check_can_overwrite_inputs(task.output_path, [task.input_path], options, task.force)
        if not task.output_path.is_file():
            continue
        # A treebank is often stored beside its text, under the same stem. `force` does not replace it.
        is_beside_input = (
            task.output_path.name != task.input_path.name
            and task.output_path.resolve().parent == task.input_path.resolve().parent
        )
        if is_beside_input and not get_marker_path(task.output_path).is_file():
            raise LexlemError(
                f"{task.output_path} was not written by lexlem, and would be overwritten; move it"
            )
        if not task.force:
            try:
                status = read_output_status(task)
            except LexlemError, OSError:
                continue  # The task will fail in the same way, without stopping the others.
            check_output_status(task, status)


def _run_locally(
    engine: Engine, tasks: list[FileTask], file_sizes: list[int], jobs: int | None
) -> Generator[FileResult]:
    process_count = engine.get_process_count(jobs)
    remaining_bytes = sum(file_sizes)
    word_count = 0
    for index, (task, file_size) in enumerate(zip(tasks, file_sizes, strict=True)):
        # A file that exceeds one worker's fraction of the remaining input is split among all the workers.
        is_large = file_size * process_count > remaining_bytes
        if process_count > 1 and not is_large and (jobs or word_count >= WORDS_BEFORE_WORKERS):
            with closing(WorkerPool(engine, process_count, run_file_task, build_error_result)) as pool:
                yield from pool.map(tasks[index:], in_order=False)
            return
        result = run_file_task(engine, task, jobs)
        word_count += result.counts.words if result.counts else 0
        remaining_bytes -= file_size
        yield result
