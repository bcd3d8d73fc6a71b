"""Lemmatizes one file of a corpus, unless its marker shows that the output is up to date."""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from lexlem_cli.core.errors import LexlemError, format_error, format_option
from lexlem_cli.pipeline.markers import Marker, compute_digest, read_marker, write_marker
from lexlem_cli.pipeline.workers import WORKER_DEATH_MESSAGE
from lexlem_cli.streams.writing import OutputTransaction
from lexlem_cli.tasks.predict.engine import Engine, Totals
from lexlem_cli.tasks.predict.stream import write_predictions


class FileTask(NamedTuple):
    """One input file and its output."""

    input_path: Path
    output_path: Path
    document_name: str  # the path within the corpus, which prefixes generated ids
    fingerprint: str
    force: bool


class FileResult(NamedTuple):
    """The outcome of a `FileTask`. With neither `counts` nor `error`, the file was skipped."""

    input_path: Path
    counts: Totals | None = None
    error: str | None = None
    edited_path: Path | None = None  # the output, if it was skipped although it has been edited


class OutputStatus(NamedTuple):
    """How the existing file at an output path relates to a `FileTask`."""

    is_up_to_date: bool = False  # It was made from this input with these options.
    conflict: str = ""  # why replacing it would lose data
    replaceable_digest: str = ""  # its digest, if it is an unedited output for this input


def read_output_status(task: FileTask) -> OutputStatus:
    """Compare the file at `task.output_path` with its marker and with `task`."""
    if not task.output_path.exists():
        return OutputStatus()
    digest = compute_digest(task.output_path)  # Read first, because a concurrent run writes it last.
    marker = read_marker(task.output_path)
    if not task.output_path.stat().st_size and not (marker and marker.output_digest == digest):
        return OutputStatus()  # An empty file has no data to lose.
    if not marker:
        return OutputStatus(conflict="is not a recorded output of lexlem")
    if not marker.output_digest:
        return OutputStatus(conflict="is from lexlem 0.2.0, which did not record enough to detect edits")
    expected = _build_marker(task)
    has_same_input = marker.source_digest == expected.source_digest
    if not has_same_input and marker.source_path != expected.source_path:
        return OutputStatus(conflict=f"is the output for another input ({marker.source_path})")
    is_up_to_date = (
        has_same_input
        and marker.document_name == task.document_name
        and marker.fingerprint == task.fingerprint
    )
    if digest not in (marker.output_digest, marker.previous_output_digest):
        return OutputStatus(is_up_to_date, conflict="has changed since lexlem wrote it")
    return OutputStatus(is_up_to_date and digest == marker.output_digest, replaceable_digest=digest)


def check_output_status(task: FileTask, status: OutputStatus) -> None:
    """Raise `LexlemError` if `task` would replace a file that only `force` may replace."""
    if status.conflict and not status.is_up_to_date and not task.force:
        raise LexlemError(
            f"{task.output_path} {status.conflict}, and would be overwritten; "
            f"move it, or pass {format_option('force', True)} to replace it"
        )


def run_file_task(engine: Engine, task: FileTask, jobs: int | None = 1) -> FileResult:
    """Lemmatize `task.input_path` with up to `jobs` processes. An error is returned in the result."""
    try:
        status = read_output_status(task)
        if status.is_up_to_date and not (status.conflict and task.force):
            return FileResult(task.input_path, edited_path=task.output_path if status.conflict else None)
        return FileResult(task.input_path, _write_output(engine, task, jobs))
    except (LexlemError, OSError) as error:
        return build_error_result(task, format_error(error))


def build_error_result(task: FileTask, message: str = WORKER_DEATH_MESSAGE) -> FileResult:
    """Return a failed result whose `message` names the input. The default is for a worker's death."""
    prefix = "" if str(task.input_path) in message else f"{task.input_path}: "
    return FileResult(task.input_path, error=prefix + message)


def _write_output(engine: Engine, task: FileTask, jobs: int | None) -> Totals:
    marker = _build_marker(task)
    task.output_path.parent.mkdir(parents=True, exist_ok=True)
    with closing(OutputTransaction()) as transaction:
        with transaction.open_output(task.output_path) as stream:
            blocks = engine.reader.read_blocks(task.input_path, task.document_name)
            counts = write_predictions(engine, blocks, stream, jobs)
        digest = compute_digest(transaction.temporary_paths[task.output_path])
        if task.output_path.exists() and task.output_path.samefile(task.input_path):
            marker = marker._replace(source_digest=digest)  # The output is the next run's input.
        # The file may have been created or edited since the run started.
        status = read_output_status(task)._replace(is_up_to_date=False)
        check_output_status(task, status)
        marker = marker._replace(output_digest=digest, previous_output_digest=status.replaceable_digest)
        write_marker(task.output_path, marker)
        transaction.commit()
    return counts


def _build_marker(task: FileTask) -> Marker:
    """Return the marker for `task`, without the digests of the output."""
    source_path = os.path.realpath(task.input_path)
    with suppress(ValueError):  # Windows has no relative path from one drive to another.
        source_path = os.path.relpath(source_path, os.path.realpath(task.output_path.parent))
    return Marker(source_path, compute_digest(task.input_path), task.document_name, task.fingerprint)
