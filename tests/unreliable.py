"""An analyser that raises, kills its process or blocks on certain forms, and a model that uses it."""

import os
import signal
import time
from pathlib import Path

from helpers import ROOT, run_cli, write_file

from lexlem_cli.core.errors import is_command_line

ANALYSER_NAME = "unreliable:analyse"
_allocations = []


def analyse(form):
    """Return `form` without its final s as the only candidate, after the side effect that `form` selects."""
    log_directory = Path(os.environ["UNRELIABLE_NOTES"])
    if form.startswith("raise"):
        raise ValueError(form)
    if form.startswith(("note", "stall")):
        (log_directory / f"pid-{os.getpid()}").write_text(f"is_command_line={is_command_line.get()}")
    if form == "stall":
        time.sleep(100)
    if form.startswith("allocate"):
        _allocations.append(b"x" * 2**29)
        time.sleep(10)
    if form == "die" or (form == "dieonce" and not (log_directory / "died").exists()):
        (log_directory / "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return [form.removesuffix("s")]


def build_environment(log_directory):
    """Return the environment variables with which a subprocess can import and run the analyser."""
    python_path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return {"PYTHONPATH": python_path, "UNRELIABLE_NOTES": str(log_directory)}


def set_environment(monkeypatch, log_directory):
    """Set the variables of `build_environment` until the test ends."""
    for name, value in build_environment(log_directory).items():
        monkeypatch.setenv(name, value)


def train_model(directory):
    """Train a model in `directory`, and return the command-line options that select it."""
    text_path = write_file(directory / "raw.txt", "cats see dogs\n")
    model_path = directory / "unreliable.lexlem"
    options = ["--arch", "frequency", "--input", "words", "--candidates", ANALYSER_NAME]
    run_cli("train", text_path, *options, "-o", model_path, env=build_environment(directory))
    return ["-m", str(model_path), "--candidates", ANALYSER_NAME]


def get_logged_process_ids(log_directory):
    """Return the ids of the processes that have analysed a form that starts with `note` or `stall`."""
    return {int(path.name.removeprefix("pid-")) for path in log_directory.glob("pid-*")}


def wait_until(condition):
    """Poll `condition` until it is true, and fail after 60 seconds."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
