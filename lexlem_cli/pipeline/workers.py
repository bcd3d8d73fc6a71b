"""A pool of local worker processes that retries the task of a killed worker.

Each worker has its own connection. The standard library's pools share one pipe, and deadlock when a worker
dies while writing to it.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Protocol

from lexlem_cli.architectures.supervised.model import SupervisedModel
from lexlem_cli.core.errors import is_command_line

WORKER_DEATH_MESSAGE = "every worker that processed this file was killed or crashed"
_MAX_ATTEMPTS = 3
_MAX_BUFFERED_RESULTS = 4  # per worker, while an earlier task is still running
_MAX_PENDING_UPDATES = 32  # per worker; it recomputes the cache entries of a dropped update
_STOP_TIMEOUT_SECONDS = 5


class WorkerPipeline(Protocol):
    """State that another process can rebuild from `options` alone.

    If it has a `lemmatizer`, the workers synchronize that model's form cache.
    """

    options: Any

    def __init__(self, options: Any) -> None: ...


@dataclass(eq=False)
class _Job[Task, Result]:
    task: Task
    attempt_count: int = 0
    result: Result | Exception | None = None


class WorkerPool[Task, Result]:
    """Runs `run_task(pipeline, task)` in up to `max_workers` processes, which start on demand.

    If the worker dies at every attempt, `on_worker_death(task)` supplies the result or the error to raise.
    """

    def __init__[PipelineT: WorkerPipeline](
        self,
        pipeline: PipelineT,
        max_workers: int,
        run_task: Callable[[PipelineT, Task], Result],
        on_worker_death: Callable[[Task], Result | Exception],
    ) -> None:
        self._pipeline = pipeline
        self._max_workers = max_workers
        self._run_task = run_task
        self._on_worker_death = on_worker_death
        self._processes: dict[Connection, BaseProcess] = {}
        # For each worker, the form cache entries from other workers that it has not received yet.
        self._pending_updates: dict[Connection, deque[bytes]] = {}
        self._running_jobs: dict[Connection, _Job[Task, Result]] = {}

    def map(self, tasks: Iterable[Task], *, in_order: bool) -> Iterator[Result]:
        """Yield the result of each task: in the order of `tasks` if `in_order`, otherwise as completed."""
        jobs: list[_Job[Task, Result]] = []
        for task in tasks:
            while len(self._running_jobs) == self._max_workers or (
                len(jobs) > _MAX_BUFFERED_RESULTS * self._max_workers and jobs[0].result is None
            ):
                self._receive_results()
            # Dispatch before yielding, so that no worker is idle while the caller writes a result.
            jobs.append(_Job(task))
            self._dispatch_job(jobs[-1])
            yield from _pop_results(jobs, in_order)
        while jobs:
            self._receive_results()
            yield from _pop_results(jobs, in_order)

    def close(self) -> None:
        """Terminate all workers, and wait until they have exited."""
        for process in self._processes.values():
            process.terminate()
        for connection in list(self._processes):
            self._reap_worker(connection)

    def _dispatch_job(self, job: _Job[Task, Result]) -> None:
        idle_connections = self._processes.keys() - self._running_jobs.keys()
        connection = next(iter(idle_connections), None) or self._start_worker()
        job.attempt_count += 1
        self._running_jobs[connection] = job
        cache_updates = self._pending_updates[connection]
        with suppress(OSError):  # `_receive_results` detects a dead worker.
            connection.send((job.task, len(cache_updates)))
            for cache_update in cache_updates:  # One large message would be copied several times.
                connection.send_bytes(cache_update)
        cache_updates.clear()

    def _receive_results(self) -> None:
        """Block until at least one running job has finished or its worker has died."""
        ready_connections = wait(list(self._running_jobs))
        for connection in [key for key in self._running_jobs if key in ready_connections]:
            job = self._running_jobs.pop(connection)
            try:
                job.result, cache_update = connection.recv()
                for recipient in self._pending_updates.keys() - {connection} if cache_update else ():
                    self._pending_updates[recipient].append(cache_update)
            except EOFError, OSError:
                self._reap_worker(connection)
                if job.attempt_count < _MAX_ATTEMPTS:
                    self._dispatch_job(job)
                else:
                    job.result = self._on_worker_death(job.task)

    def _start_worker(self) -> Connection:
        # A forked worker shares the loaded model. A spawned one loads its own.
        use_fork = _is_fork_safe()
        context: Any = multiprocessing.get_context("fork" if use_fork else "spawn")
        pipeline = self._pipeline
        load_pipeline = (lambda: pipeline) if use_fork else partial(type(pipeline), pipeline.options)
        parent_connection, child_connection = context.Pipe()
        arguments = (child_connection, load_pipeline, self._run_task, is_command_line.get())
        process = context.Process(target=_run_worker, args=arguments, daemon=True)
        process.start()
        child_connection.close()
        self._processes[parent_connection] = process
        self._pending_updates[parent_connection] = deque(maxlen=_MAX_PENDING_UPDATES)
        return parent_connection

    def _reap_worker(self, connection: Connection) -> None:
        process = self._processes.pop(connection)
        del self._pending_updates[connection]
        process.join(_STOP_TIMEOUT_SECONDS)
        process.kill()
        process.join()
        connection.close()


def _pop_results[Task, Result](jobs: list[_Job[Task, Result]], in_order: bool) -> Iterator[Result]:
    """Remove the finished jobs from `jobs` and yield their results. Raise a result that is an exception."""
    for job in list(takewhile(lambda job: job.result is not None, jobs) if in_order else jobs):
        if isinstance(job.result, Exception):
            raise job.result
        if job.result is not None:
            jobs.remove(job)
            yield job.result


def _is_fork_safe() -> bool:
    """Return whether no other thread, Python or native, could hold a lock that a child would inherit."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return False
    if _count_os_threads() > 1:
        # NumPy's OpenBLAS stops its threads before every fork, so they are harmless, unlike pyarrow's. Only a
        # fork tells the two apart, and this one is safe because the child exits at once.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if (child_pid := os.fork()) == 0:
                os._exit(0)
        os.waitpid(child_pid, 0)
    return _count_os_threads() <= 1


def _count_os_threads() -> int:
    return len(list(Path("/proc/self/task").glob("*")))


def _run_worker(
    connection: Connection,
    load_pipeline: Callable[[], WorkerPipeline],
    run_task: Callable[..., object],
    parent_is_command_line: bool,
) -> None:
    """Answer each task on `connection` with `(result or exception, cache update)`, until it is closed."""
    is_command_line.set(parent_is_command_line)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C and terminates the workers.
    # SystemExit unwinds the stack, which removes temporary output files.
    signal.signal(signal.SIGTERM, lambda signal_number, frame: sys.exit(128 + signal_number))
    threading.Thread(target=_terminate_on_parent_exit, daemon=True).start()
    gc.freeze()  # Traversing the parent's objects would copy the memory pages shared with it.
    get_pipeline = cache(load_pipeline)
    with suppress(EOFError, OSError):  # The parent has exited.
        while True:
            task, update_count = connection.recv()
            cache_updates = [connection.recv_bytes() for _ in range(update_count)]
            try:
                response = _run_with_cache_updates(get_pipeline(), run_task, task, cache_updates)
            except Exception as error:
                response = error, b""
            connection.send(response)


def _run_with_cache_updates(
    pipeline: WorkerPipeline, run_task: Callable[..., object], task: object, cache_updates: list[bytes]
) -> tuple[object, bytes]:
    """Import other workers' form cache entries, run `task`, and return its result and the new entries."""
    model = pipeline.lemmatizer.model if hasattr(pipeline, "lemmatizer") else None
    if not isinstance(model, SupervisedModel):
        return run_task(pipeline, task), b""
    model.ranker.cache.import_entries(cache_updates)
    return run_task(pipeline, task), model.ranker.cache.export_entries()


def _terminate_on_parent_exit() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
