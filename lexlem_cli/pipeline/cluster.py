"""Runs one task per file on a Dask cluster whose workers share the client's file system."""

import logging
import operator
import pickle
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

from lexlem_cli.core.errors import LexlemError, format_error, format_option, is_command_line
from lexlem_cli.lemmatizer.dictionary import get_dictionary_path
from lexlem_cli.model_file.archive import BUNDLED_MODELS
from lexlem_cli.pipeline.markers import compute_fingerprint
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.pipeline.workers import WORKER_DEATH_MESSAGE, WorkerPipeline

IDLE_TIMEOUT_SECONDS = 60
_POLL_INTERVAL_SECONDS = 2

_pipeline_cache: dict[tuple[object, ...], Any] = {}  # on a worker: the most recently used pipeline
_pipeline_lock = Lock()  # A pipeline is not thread-safe.


def run_on_cluster[PipelineT: WorkerPipeline, Task, Result](
    address: str,
    pipeline: PipelineT,
    run_task: Callable[[PipelineT, Task], Result],
    tasks: Sequence[Task],
    on_error: Callable[[Task, str], Result],
) -> Generator[Result]:
    """Yield `run_task(pipeline, task)` for each task, as completed, from the scheduler at `address`.

    Each worker loads its own copy of `pipeline`. `on_error(task, message)` supplies the result of a task that
    fails. Dask itself retries the task of a killed worker.
    """
    options = _make_paths_absolute(pipeline.options)
    remote_function = partial(
        _run_on_worker,
        type(pipeline),
        options,
        compute_fingerprint(options),
        is_command_line.get(),
        run_task,
        on_error,
    )
    with _connect_client(address) as client:
        pending_tasks = dict(zip(_submit_tasks(client, remote_function, tasks), tasks, strict=True))
        done_futures: SimpleQueue[Any] = SimpleQueue()
        for future in pending_tasks:
            future.add_done_callback(done_futures.put)
        last_activity_time = time.monotonic()
        while pending_tasks:
            try:
                if result := _poll_result(done_futures, pending_tasks, on_error):
                    yield result
                    last_activity_time = time.monotonic()
                    continue
                workers = list(client.scheduler_info(n_workers=-1)["workers"].values())
            except OSError, CancelledError:
                raise LexlemError(f"lost the connection to the scheduler at {address}; run again") from None
            except ImportError as error:
                raise LexlemError(
                    f"a worker of {address} failed to import a module ({error}); "
                    "install the same version of lexlem on every worker"
                ) from None
            # A paused worker finishes its current task, but starts none of those that are assigned to it.
            if any(worker["metrics"].get("task_counts", {}).get("executing") for worker in workers):
                last_activity_time = time.monotonic()
            elif time.monotonic() - last_activity_time > IDLE_TIMEOUT_SECONDS:
                raise LexlemError(_format_idle_error(address, workers))


def _connect_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise LexlemError(
            f"{format_option('scheduler')} requires Dask; install lexlem with its [dask] extra"
        ) from None
    # A lost connection is reported as a `LexlemError`, so drop the errors that the client logs about it.
    logging.getLogger("distributed.client").addFilter(
        lambda record: record.levelno < logging.ERROR and not record.exc_info
    )
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LexlemError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _submit_tasks(client: Any, function: Callable[..., object], tasks: Sequence[object]) -> list[Any]:
    """Return a future of `function(task)` for each task.

    Both are sent as bytes, which the running task unpickles. The scheduler then never imports lexlem, and a
    worker that lacks it raises `ImportError`. If Dask unpickled them, that worker would shut down.
    """
    from dask.task_spec import Task
    from distributed.protocol.pickle import dumps

    functions = [Task(None, pickle.loads, dumps(function))] * len(tasks)
    arguments = [Task(None, pickle.loads, dumps(task)) for task in tasks]
    return client.map(operator.call, functions, arguments, pure=False)


def _poll_result[Task, Result](
    done_futures: SimpleQueue[Any], pending_tasks: dict[Any, Task], on_error: Callable[[Task, str], Result]
) -> Result | None:
    """Remove the next finished task from `pending_tasks` and return its result, or `None` on a timeout."""
    from distributed import KilledWorker

    try:
        future = done_futures.get(timeout=_POLL_INTERVAL_SECONDS)
        result = future.result(timeout=_POLL_INTERVAL_SECONDS)
    except Empty:
        return None
    except TimeoutError:  # The worker that held the result has died, so Dask is running the task again.
        done_futures.put(future)
        return None
    except KilledWorker:
        result = on_error(pending_tasks[future], WORKER_DEATH_MESSAGE)
    del pending_tasks[future]
    return result


def _format_idle_error(address: str, workers: list[dict[str, Any]]) -> str:
    if not workers:
        return f"{address} has had no workers for {IDLE_TIMEOUT_SECONDS} s; start some and run again"
    message = f"no worker of {address} has run a task for {IDLE_TIMEOUT_SECONDS} s"
    if paused_count := sum(worker["status"] == "paused" for worker in workers):
        message += (
            f": {paused_count} of {len(workers)} paused for lack of memory; "
            "restart the workers with a higher memory limit and run again"
        )
    return message


def _make_paths_absolute(options: PredictOptions) -> PredictOptions:
    """Return `options` with absolute paths, because a worker has its own working directory."""
    if options.model is not None and options.model not in BUNDLED_MODELS:
        options = replace(options, model=Path(options.model).absolute())
    path = get_dictionary_path(options.dictionary)
    return replace(options, dictionary=Path(path).absolute()) if path else options


def _run_on_worker[PipelineT: WorkerPipeline, Task, Result](
    pipeline_class: type[PipelineT],
    options: PredictOptions,
    expected_fingerprint: str,
    client_is_command_line: bool,
    run_task: Callable[[PipelineT, Task], Result],
    on_error: Callable[[Task, str], Result],
    task: Task,
) -> Result:
    is_command_line.set(client_is_command_line)
    key = (pipeline_class, expected_fingerprint, options.device, options.model is None)
    with _pipeline_lock:
        try:
            if key not in _pipeline_cache:
                if compute_fingerprint(options) != expected_fingerprint:
                    raise LexlemError("a worker has another version of lexlem, the model or the dictionary")
                _pipeline_cache.clear()
                _pipeline_cache[key] = pipeline_class(options)
            return run_task(_pipeline_cache[key], task)
        except (LexlemError, OSError) as error:
            return on_error(task, format_error(error))
