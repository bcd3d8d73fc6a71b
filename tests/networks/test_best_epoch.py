"""Which epoch's weights the training loop keeps."""

import pytest
import torch

from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.networks.trainer import TrainerConfig, train_network


@pytest.mark.parametrize(("dev_word_count", "expected_epoch"), [(0, 1), (1000, 3), (1_000_000, 1)])
def test_later_epoch_within_a_standard_error_of_the_top_score_is_kept(dev_word_count, expected_epoch):
    network, scores, weights = torch.nn.Linear(1, 1), [91.0, 89.0, 90.5, 88.0], []

    def compute_dev_score():
        weights.append(network.weight.item())
        return scores[len(weights) - 1]

    result = train_network(
        "test",
        network,
        TrainerConfig(len(scores), len(scores), 0.1, dev_word_count=dev_word_count),
        make_batches=lambda epoch, rng: [None],
        compute_loss=lambda batch, rng: network.weight.sum(),
        compute_dev_score=compute_dev_score,
        seed=1,
        reporter=ProgressReporter(),
    )
    assert result == (expected_epoch, scores[expected_epoch - 1])
    assert network.weight.item() == weights[expected_epoch - 1]
