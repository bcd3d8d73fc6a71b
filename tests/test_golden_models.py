"""A model saved by any release loads in this one, and gives the same predictions as it did then."""

import json
from pathlib import Path

import pytest
from generate_golden import get_predictions

MODEL_PATHS = sorted(Path(__file__).parent.glob("golden/*/*.lexlem"))


def flatten_lists(value):
    """Return the leaves of the nested lists in `value`, in order."""
    return [leaf for item in value for leaf in flatten_lists(item)] if isinstance(value, list) else [value]


@pytest.mark.parametrize("model_path", MODEL_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_gives_its_recorded_predictions(model_path):
    expected = json.loads(model_path.with_suffix(".json").read_text(encoding="utf-8"))
    assert flatten_lists(get_predictions(model_path)) == pytest.approx(flatten_lists(expected), abs=1e-3)
