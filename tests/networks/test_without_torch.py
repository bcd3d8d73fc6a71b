"""The prediction-only installation, which has neither torch nor onnx."""

import os

import pytest
import toy
from helpers import GOLDEN_RANKER, run_cli, run_cli_expecting_error, write_file

# `None` in `sys.modules` makes an import fail as if the package were not installed.
SITECUSTOMIZE = """
import ctypes, sys
from lexlem_cli.networks import runner

sys.modules.update(dict.fromkeys({packages!r}))
runner._CPU_SECONDS_BEFORE_CUDA = 0
load_library = ctypes.CDLL

def load_library_or_mock_driver(name, *args, **kwargs):
    if name not in ("libcuda.so.1", "nvcuda.dll"):
        return load_library(name, *args, **kwargs)
    print("Loaded the mock driver", file=sys.stderr)

ctypes.CDLL = load_library_or_mock_driver
"""


def build_environment(directory, missing_packages=("torch", "onnx")):
    """Return environment variables with which Python has NVIDIA's driver but not `missing_packages`."""
    write_file(directory / "sitecustomize.py", SITECUSTOMIZE.format(packages=missing_packages))
    return {"PYTHONPATH": os.pathsep.join([str(directory), *filter(None, [os.environ.get("PYTHONPATH")])])}


@pytest.mark.parametrize(
    ("arguments", "package"),
    [
        (["train"], "torch"),
        (["train"], "onnx"),
        (["train", "--arch", "lexenlem"], "torch"),
        (["train", "--from", GOLDEN_RANKER], "torch"),
        (["train-checker"], "torch"),
    ],
)
def test_training_says_what_to_install(tmp_path, arguments, package):
    environment = build_environment(tmp_path, [package])
    message = run_cli_expecting_error(
        *arguments, stdin=toy.generate_treebank(), cwd=tmp_path, env=environment
    )
    assert message.endswith(f"{package} is not installed; run `pip install torch onnx`")


def test_device_cuda_says_what_to_install(tmp_path):
    arguments = ["predict", "-m", GOLDEN_RANKER, "--device", "cuda"]
    message = run_cli_expecting_error(
        *arguments, stdin=toy.generate_treebank(2), env=build_environment(tmp_path)
    )
    assert message == "Error: --device cuda needs torch, which is not installed; run `pip install torch`"


@pytest.mark.parametrize("architecture", ["ranker", "lexenlem"])
def test_device_auto_uses_the_cpu_although_there_is_a_driver(tmp_path, architecture):
    arguments, text = ["predict", "-m", GOLDEN_RANKER.with_stem(architecture)], toy.generate_treebank()
    result = run_cli(*arguments, "--device", "auto", stdin=text, env=build_environment(tmp_path))
    assert "Loaded the mock driver" in result.stderr
    assert result.stdout == run_cli(*arguments, "--device", "cpu", stdin=text).stdout
