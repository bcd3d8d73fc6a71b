"""Local worker processes: when and how they start, and what happens when one is killed."""

import os
import subprocess
import sys

import psutil
import pytest
import unreliable
from helpers import LEXLEM, build_conllu, get_column, run_cli, write_file
from unreliable import get_logged_process_ids, wait_until

from lexlem_cli import PredictOptions
from lexlem_cli.pipeline import pipeline

LINE = "cats see dogs" + " and" * 20 + "\n"
LONG_TEXT = LINE * 800  # several blocks, and enough words for workers to start


@pytest.fixture
def command(unreliable_options, tmp_path, monkeypatch):
    unreliable.set_environment(monkeypatch, tmp_path)
    return ["predict", *unreliable_options, "--input", "words", "--to", "lemmas"]


def strip_plural_suffixes(text):
    """Return the expected output for `text`."""
    return text.replace("s ", " ").replace("s\n", "\n")


@pytest.mark.parametrize(
    ("options", "request_text"),
    [
        ([], build_conllu("Koerad magasid")),
        (["--jobs", "2"], build_conllu("Koerad magasid") * 2000),
        (["--input", "words"], "Koerad magasid\n"),
        (["--input", "text"], "Koerad magasid\n\n"),
    ],
    ids=["conllu", "workers", "words", "text"],
)
def test_coprocess_responds_before_stdin_is_closed(options, request_text):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*LEXLEM, "predict", "--to", "lemmas", *options], **pipes) as process:
        for _ in range(3):
            process.stdin.write(request_text)
            process.stdin.flush()
            for _ in range(request_text.count("Koerad")):
                assert process.stdout.readline() == "koer magama\n"
    assert process.returncode == 0


def test_lemmas_are_independent_of_jobs_hash_seed_and_other_sentences(tmp_path):
    words = "Ta sai tee peal viis sooja saia ja läks koju , kus teed joodi .".split()
    sentences = [" ".join(words[start:] + words[: start // 2]) for start in range(len(words))]
    expected = run_cli("predict", stdin=build_conllu(*sentences), env={"PYTHONHASHSEED": "1"}).stdout
    input_path = write_file(tmp_path / "input_path.conllu", build_conllu(*sentences) * 200)
    assert run_cli("predict", input_path, "--jobs", 3, env={"PYTHONHASHSEED": "2"}).stdout == expected * 200
    assert (
        get_column(run_cli("predict", stdin=build_conllu(sentences[0])).stdout)
        == get_column(expected)[: len(words)]
    )


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(
    ("text", "core_count", "expected_process_count"),
    [(LINE, 2, 1), (LONG_TEXT * 2, 2, 2), (LONG_TEXT * 2, 1, 1)],
    ids=["small", "big", "pinned"],
)
def test_workers_start_only_for_large_input_and_within_cpu_affinity(
    command, tmp_path, text, core_count, expected_process_count
):
    path = write_file(tmp_path / "in.txt", f"note1\n{text}note2\n")
    allowed_cores = list(os.sched_getaffinity(0))[:core_count]
    process = subprocess.run(
        [*LEXLEM, *command, path],
        capture_output=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed_cores),
    )
    assert process.stdout.decode() == strip_plural_suffixes(path.read_text())
    assert len(get_logged_process_ids(tmp_path)) == expected_process_count


def test_process_count_follows_cpu_quota_and_windows_limit(monkeypatch):
    cpu_pipeline = pipeline.Pipeline(PredictOptions(device="cpu"))
    monkeypatch.setattr(pipeline, "count_usable_cores", lambda: 96)
    assert cpu_pipeline.get_process_count(None) == 96
    monkeypatch.setattr(sys, "platform", "win32")
    assert [cpu_pipeline.get_process_count(jobs) for jobs in (None, 100, 8)] == [61, 61, 8]


def test_analyser_failures_are_summed_into_one_warning(command, tmp_path):
    path = write_file(tmp_path / "in.txt", f"raise1\n{LONG_TEXT}raise2\n{LONG_TEXT}raise3\n")
    _, stdout, stderr = run_cli(*command, path, "--jobs", 2)
    assert stdout == strip_plural_suffixes(path.read_text())
    assert stderr.count("\n") == 1 and "error on 3 words" in stderr


def test_block_of_killed_worker_is_retried(command, tmp_path):
    text = f"{LONG_TEXT}dieonce\n{LONG_TEXT}"
    assert run_cli(*command, "--jobs", 2, stdin=text).stdout == strip_plural_suffixes(text)
    assert (tmp_path / "died").exists()


def test_block_that_kills_every_worker_reports_its_line(command, tmp_path):
    path = write_file(tmp_path / "in.txt", f"{LONG_TEXT}die\n{LONG_TEXT}")
    returncode, stdout, stderr = run_cli(*command, path, "--jobs", 2, check=False)
    assert returncode == 1 and stdout and strip_plural_suffixes(LONG_TEXT).startswith(stdout)
    assert f"line {len(stdout.splitlines()) + 1}: every worker" in stderr


def test_workers_exit_when_parent_is_killed(command, tmp_path):
    path = write_file(tmp_path / "in.txt", f"{LONG_TEXT}stall\n{LONG_TEXT}note\n")
    with subprocess.Popen([*LEXLEM, *command, path, "--jobs", "2"]) as parent:
        wait_until(lambda: len(get_logged_process_ids(tmp_path)) == 2)
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_alive, workers)))


def is_alive(process):
    """Return whether the psutil `process` exists and is not a zombie."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run_script(tmp_path, setup, call):
    """Run `setup` and `call` in a script with multithreaded BLAS. Return stdout and the spawn count."""
    script = f"""
import sys, threading
if __name__ == "__main__":
    {setup}
    from lexlem_cli import PredictOptions, predict_files
    from lexlem_cli.commands import main
    {call}
else:
    sys.stderr.write("spawned ")  # One write, because the workers share the pipe.
"""
    process = subprocess.run(
        [sys.executable, "-W", "always::DeprecationWarning", write_file(tmp_path / "script.py", script)],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
    )
    assert process.returncode == 0 and set(process.stderr.split()) <= {"spawned"}, process.stderr
    return process.stdout, process.stderr.count("spawned")


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize(
    ("setup", "caller", "expected_spawn_count"),
    [
        ("threading.Thread(target=threading.Event().wait, daemon=True).start()", "python", 2),
        ("import pyarrow", "python", 2),
        ("import pyarrow", "command", 2),
        ("import numpy", "python", 0),
    ],
    ids=["python_thread", "native_thread", "native_thread_in_command", "blas_threads"],
)
def test_workers_are_spawned_if_fork_is_unsafe(
    command, unreliable_options, tmp_path, setup, caller, expected_spawn_count
):
    path = write_file(tmp_path / "in.txt", "".join(f"note{index} {LINE}" for index in range(1600)))
    options = {
        "model": unreliable_options[1],
        "candidates": [unreliable.ANALYSER_NAME],
        "input_format": "words",
        "to": "lemmas",
    }
    calls = {
        "python": f"predict_files({str(path)!r}, '-', PredictOptions(**{options!r}), jobs=2)",
        "command": f"main({[*command, str(path), '--jobs', '2']!r})",
    }
    assert run_script(tmp_path, setup, calls[caller]) == (
        strip_plural_suffixes(path.read_text()),
        expected_spawn_count,
    )
    logs = [log_path.read_text() for log_path in tmp_path.glob("pid-*")]
    assert logs == [f"is_command_line={caller == 'command'}"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_command_forks_with_onnx_runtime_loaded(tmp_path):
    path = write_file(tmp_path / "in.txt", "Koerad magasid\n" * 10_000)
    arguments = ["predict", str(path), "--input", "words", "--to", "lemmas", "--device", "cpu"]
    setup = "import lexlem_cli; lexlem_cli.Lemmatizer.load(device='cpu').analyze_text('Koerad magasid')"
    assert run_script(tmp_path, setup, f"main({[*arguments, '--jobs', '2']!r})") == (
        "koer magama\n" * 10_000,
        0,
    )
