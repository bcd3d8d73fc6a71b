"""Terminal output. Text from the user's files is never interpreted as markup or as an escape sequence."""

import dataclasses
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from lexlem_cli.core.progress import ProgressReporter

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL_CHARACTER_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 200  # columns, when the stream is not a terminal


def escape_control_characters(text: str) -> str:
    """Return `text` with control and bidirectional formatting characters as backslash escapes."""
    return _CONTROL_CHARACTER_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def create_console(*, stderr: bool = False) -> Console:
    """Return a rich console for stdout or stderr, with markup and highlighting disabled."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_table(
    title: str,
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right_aligned_columns: Iterable[int] = (),
) -> None:
    """Print a table to stdout. `right_aligned_columns` holds column indices."""
    from rich import box
    from rich.table import Table

    if title:
        create_console().print(escape_control_characters(title), style="bold", soft_wrap=True)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(headers))
    right_aligned_indices = set(right_aligned_columns)
    for column_index, header in enumerate(headers):
        is_right_aligned = column_index in right_aligned_indices
        table.add_column(header, justify="right" if is_right_aligned else "left", overflow="fold")
    for row in rows:
        table.add_row(*(escape_control_characters(str(cell)) for cell in row))
    create_console().print(table)
    create_console().print()


def print_json(value: Any) -> None:
    """Print `value`, which may contain dataclasses, to stdout as one line of JSON."""
    click.echo(json.dumps(value, ensure_ascii=False, default=dataclasses.asdict))


def print_to_stderr(message: str) -> None:
    """Print `message` to stderr as one line, with its control characters escaped."""
    click.echo(escape_control_characters(message), err=True)


def warn_of_analyser_failures(count: int) -> None:
    """Print a warning if `count`, the number of words on which an analyser failed, is not zero."""
    if count:
        print_to_stderr(
            f"Warning: the analyser raised an error on {count:,} words, and gave no candidates for them."
        )


@contextmanager
def show_progress(
    unit: str, total: int | None = None, *, show: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a progress bar of `total` `unit`s, shown if stderr is a terminal."""
    if not show or not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(), f"{{task.completed:,}} {unit}", TimeElapsedColumn())
    # No refresh thread, because the process may fork.
    with Progress(
        *columns,
        console=create_console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    ) as progress:
        task = progress.add_task(unit, total=total)
        yield lambda amount: progress.update(task, advance=amount, refresh=True)


class TerminalReporter(ProgressReporter):
    """Shows the progress of training on standard error."""

    def log_message(self, message: str) -> None:
        print_to_stderr(message)

    @contextmanager
    def track_stage(self, name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        from rich.progress import Progress

        is_hidden = not sys.stderr.isatty()
        with Progress(console=create_console(stderr=True), transient=True, disable=is_hidden) as progress:
            task = progress.add_task(name, total=total)
            yield lambda steps: progress.advance(task, steps)
