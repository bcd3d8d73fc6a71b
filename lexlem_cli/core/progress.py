"""The interface through which long-running work reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ProgressReporter:
    """Discards all progress. The command uses a subclass that prints it."""

    def log_message(self, message: str) -> None:
        """Report one line, such as a statistic of the data or the score of an epoch."""

    @contextmanager
    def track_stage(self, name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Track a stage of `total` steps. Yield a function that advances it by a number of steps."""
        yield lambda step_count: None
