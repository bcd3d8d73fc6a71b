"""`--output-dir` and `frequencies` on a Dask cluster."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from corpus_directory import TEXT, read_outputs
from helpers import build_conllu, run_cli, run_cli_expecting_error, write_file
from unreliable import wait_until

# Loaded by every Python that the Dask test starts. It blocks and logs any address other than loopback,
# and logs each time that a model file is opened.
AUDIT_HOOK = """
import os, sys

def append_log(name, line):
    with open(os.path.join(os.environ["UNRELIABLE_NOTES"], name), "a") as log:
        print(line, file=log)

def check_event(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".lexlem"):
        append_log("model-opens", os.getpid())
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] != "127.0.0.1":
            append_log("blocked-addresses", (event, address))
            raise OSError("only loopback is allowed")

sys.addaudithook(check_event)
"""


@pytest.fixture
def cluster(corpus, tmp_path, monkeypatch):
    """The address of a scheduler, and its two worker processes."""
    pytest.importorskip("distributed")
    site = tmp_path / "site"
    site.mkdir()
    write_file(site / "sitecustomize.py", AUDIT_HOOK)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    scheduler_file = tmp_path / "scheduler.json"
    log = tmp_path / "dask.log"
    with ExitStack() as stack, log.open("ab") as stderr:

        def start_dask(*arguments):
            loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback], cwd=site, stderr=stderr
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start_dask("scheduler", "--port", "0", "--scheduler-file", scheduler_file)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        address = json.loads(scheduler_file.read_text())["address"]
        workers = [
            start_dask("worker", address, "--no-nanny", "--nthreads", "2", "--local-directory", site)
            for _ in range(2)
        ]
        wait_until(lambda: log.read_text().count("Registered to") == 2)
        yield address, workers


def test_cluster_that_loses_a_worker_matches_a_local_run(
    run_corpus, unreliable_options, corpus, cluster, tmp_path
):
    address, workers = cluster
    for index in range(12):
        write_file(corpus / f"{index}.conllu", TEXT * 100 * index + build_conllu("dieonce") * (index == 6))
    write_file(corpus / "bad.conllu", "bad\n")
    dictionary_path = write_file(tmp_path / "words.tsv", "see\tlook\n").name
    returncode, _, stderr = run_corpus("--scheduler", address, "--dictionary", dictionary_path, check=False)
    assert returncode == 1 and "bad.conllu, line 1" in stderr and "1 failed" in stderr
    [survivor] = [worker for worker in workers if worker.poll() is None]
    # Once to compare it with the client's, and once to load it.
    assert (tmp_path / "model-opens").read_text().split().count(str(survivor.pid)) == 2
    assert not (tmp_path / "blocked-addresses").exists()
    run_corpus("--output-dir", "local", "--dictionary", dictionary_path, "--jobs", 1, check=False)
    outputs = read_outputs(tmp_path / "out")
    assert len(outputs) == 18 and outputs == read_outputs(tmp_path / "local")
    assert "18 skipped" in run_corpus("--dictionary", dictionary_path, check=False).stderr

    frequencies_command = ["frequencies", *unreliable_options, "in", "--tsv", "--scheduler", address]
    assert "bad.conllu, line 1" in run_cli_expecting_error(*frequencies_command)
    (corpus / "bad.conllu").unlink()
    for options in ([], ["--by-document"]):
        assert (
            run_cli(*frequencies_command, *options).stdout
            == run_cli(*frequencies_command[:-2], *options).stdout
        )
    assert not (tmp_path / "blocked-addresses").exists()
