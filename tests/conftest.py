import os
from pathlib import Path

import pytest
import toy
import unreliable
from helpers import run_cli
from hypothesis import settings

# Tests run in parallel, and torch's threads would busy-wait for a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# uv installs no bytecode, so without the cache every subprocess would compile its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Return the directory of real treebanks that LEXLEM_DATA names."""
    if not os.environ.get("LEXLEM_DATA"):
        pytest.skip("LEXLEM_DATA does not name a directory of treebanks")
    return Path(os.environ["LEXLEM_DATA"]).resolve()


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """Return the path of a small ranker model of the language in toy.py."""
    path = tmp_path_factory.mktemp("toy") / "toy.lexlem"
    run_cli("train", "-o", path, "--epochs", 4, stdin=toy.generate_treebank())
    return path


@pytest.fixture(scope="session")
def unreliable_options(tmp_path_factory):
    """Return the command-line options that select a model with the analyser in unreliable.py."""
    return unreliable.train_model(tmp_path_factory.mktemp("model"))
