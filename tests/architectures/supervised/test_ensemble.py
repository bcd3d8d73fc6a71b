"""The decision whether the generator rescores the ranker's lemmas."""

import pytest

from lexlem_cli.architectures.generator.generator import Hypothesis
from lexlem_cli.architectures.supervised.ensemble import LowConfidenceWord, choose_ensemble_weights
from lexlem_cli.core.records import Option


@pytest.mark.parametrize(
    ("correction_count", "regression_count", "is_gain_expected", "is_enabled"),
    [
        (21, 15, False, False),
        (40, 10, False, True),
        (0, 0, False, False),
        (21, 15, True, True),
        (15, 18, True, True),
        (10, 40, True, False),
        (0, 0, True, False),
    ],
)
def test_only_a_significant_dev_result_overrides_the_expected_gain(
    correction_count, regression_count, is_gain_expected, is_enabled
):
    n_best = [Option("first", 0.45, "rule"), Option("second", 0.44, "rule")]
    gold_lemmas = ["second"] * correction_count + ["first"] * regression_count
    words = [LowConfidenceWord(index, None, n_best) for index in range(len(gold_lemmas))]
    hypotheses = [Hypothesis("second", 0.9, [-9.0, -0.1])] * len(words)
    weights = choose_ensemble_weights(words, hypotheses, gold_lemmas, is_gain_expected=is_gain_expected)
    assert (weights.threshold > 0) == is_enabled
