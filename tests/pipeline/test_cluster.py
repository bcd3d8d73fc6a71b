"""Failures of a Dask cluster. Every server is started by the test and listens on the loopback address."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import unreliable
from helpers import LEXLEM, build_conllu, run_cli, run_cli_expecting_error, write_file
from unreliable import wait_until

from lexlem_cli import LexlemError, PredictOptions, lemma_frequencies, predict_corpus
from lexlem_cli.pipeline import cluster

# The `sitecustomize` module of each server.
LOOPBACK_GUARD = """
import sys

def check_address(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] != "127.0.0.1":
            raise OSError(f"only loopback is allowed, got {address}")

sys.addaudithook(check_address)
"""
HIDE_LEXLEM = 'sys.modules["lexlem_cli"] = None\n'


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    """Return a function that starts `dask *arguments` and waits until `ready_message` is in its log."""
    unreliable.set_environment(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start_server(*arguments, ready_message, has_lexlem):
            directory = tmp_path / arguments[0]
            directory.mkdir()
            write_file(directory / "sitecustomize.py", LOOPBACK_GUARD + ("" if has_lexlem else HIDE_LEXLEM))
            loopback_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback_options],
                cwd=directory,
                env=os.environ | {"PYTHONPATH": f"{directory}{os.pathsep}{os.environ['PYTHONPATH']}"},
                stderr=stack.enter_context((directory / "log").open("wb")),
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            wait_until(lambda: ready_message in (directory / "log").read_text())
            return process

        yield start_server


@pytest.fixture
def scheduler(start_server):
    """Return the process of a scheduler that cannot import lexlem."""
    options = ["--port", "0", "--scheduler-file", "scheduler.json"]
    return start_server("scheduler", *options, ready_message="Scheduler at", has_lexlem=False)


@pytest.fixture
def address(scheduler, tmp_path):
    path = tmp_path / "scheduler/scheduler.json"
    wait_until(lambda: path.exists() and path.read_text().endswith("}"))
    return json.loads(path.read_text())["address"]


@pytest.fixture
def start_worker(start_server, address):
    def start_worker(*options, has_lexlem=True):
        arguments = ["worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", ".", *options]
        return start_server(*arguments, ready_message="Registered to", has_lexlem=has_lexlem)

    return start_worker


@pytest.fixture
def predict_options(unreliable_options):
    return PredictOptions(model=unreliable_options[1], candidates=[unreliable.ANALYSER_NAME])


def test_worker_inherits_is_command_line(
    unreliable_options, predict_options, address, start_worker, tmp_path
):
    log_path = tmp_path / f"pid-{start_worker().pid}"
    input_path = write_file(tmp_path / "a.conllu", build_conllu("note1 cats"))
    run_cli("predict", *unreliable_options, input_path, "--output-dir", "out", "--scheduler", address)
    assert (tmp_path / "out/a.conllu").read_text() == build_conllu("note1/note1 cats/cat")
    assert log_path.read_text() == "is_command_line=True"
    write_file(input_path, build_conllu("note2"))
    assert lemma_frequencies(input_path, predict_options, scheduler=address).words == 1
    assert log_path.read_text() == "is_command_line=False"


def test_worker_without_lexlem_gives_one_error_line(unreliable_options, address, start_worker, tmp_path):
    worker = start_worker(has_lexlem=False)
    input_path = write_file(tmp_path / "a.conllu", build_conllu("cats"))
    for command in (["predict", "--output-dir", "out"], ["frequencies"]):
        error = run_cli_expecting_error(*command, *unreliable_options, input_path, "--scheduler", address)
        assert "lexlem_cli" in error and "install the same version of lexlem on every worker" in error
    assert worker.poll() is None


def test_paused_worker_finishes_its_file_then_times_out(
    predict_options, address, start_worker, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "IDLE_TIMEOUT_SECONDS", 5)
    start_worker("--memory-limit", "600MiB")
    # Either file exceeds the memory limit, and then takes longer than the timeout.
    input_paths = [write_file(tmp_path / f"{name}.conllu", build_conllu(f"allocate{name}")) for name in "ab"]
    with pytest.raises(LexlemError, match="1 of 1 paused for lack of memory"):
        predict_corpus(input_paths, "out", predict_options, scheduler=address)
    assert len(list(tmp_path.glob("out/[ab].conllu"))) == 1


def test_cluster_without_workers_times_out(predict_options, address, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "IDLE_TIMEOUT_SECONDS", 1)
    input_path = write_file(tmp_path / "a.conllu", build_conllu("cats"))
    with pytest.raises(LexlemError, match="no workers for 1 s"):
        lemma_frequencies(input_path, predict_options, scheduler=address)


def test_killed_scheduler_gives_one_error_line(
    unreliable_options, scheduler, address, start_worker, tmp_path
):
    start_worker()
    input_path = write_file(tmp_path / "a.conllu", build_conllu("stall"))
    command = [*LEXLEM, "frequencies", *unreliable_options, input_path, "--scheduler", address]
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as client:
        wait_until(lambda: unreliable.get_logged_process_ids(tmp_path))
        scheduler.kill()
        _, stderr = client.communicate(timeout=120)
    assert stderr == f"Error: lost the connection to the scheduler at {address}; run again\n"
