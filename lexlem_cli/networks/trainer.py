"""The training loop that all networks share: epochs, early stopping, and checkpoints."""

import copy
import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.system import count_usable_cores
from lexlem_cli.streams.writing import open_atomic_output

_WARMUP_FRACTION = 0.03  # of all steps


@dataclass(frozen=True)
class TrainerConfig:
    """The hyperparameters of the training loop and its AdamW optimizer."""

    max_epoch_count: int
    early_stopping_epoch_count: int  # Training stops after this many epochs without a higher dev score.
    learning_rate: float
    weight_decay: float = 0.0
    # Multiplies the learning rate after each epoch without improvement. None: warm-up, then linear decay.
    rate_decay: float | None = None
    is_fine_tuning: bool = False  # For fine-tuning: the initial weights are scored too, as epoch 0.
    max_gradient_norm: float | None = None  # Gradients are clipped to this norm.
    # If set, the dev score is a percentage of this many words, and the last epoch within one standard error
    # of the top score counts as the best. On a small dev set, an early epoch often wins by chance.
    dev_word_count: int = 0


class TrainingResult(NamedTuple):
    """The epoch whose weights were kept, and its dev score."""

    best_epoch: int
    best_score: float


class Checkpoint:
    """The training state of each network of one run, saved to a file after every epoch."""

    def __init__(self, path: Path | None = None, fingerprint: str = "") -> None:
        """Load `path` if it was saved with the same `fingerprint`. With no `path`, nothing is saved."""
        self._path = path
        self._contents: dict[str, Any] = {"fingerprint": fingerprint}
        self.is_stale = False  # True if the file exists but cannot be resumed
        if path and path.exists():
            self.is_stale = True
            with suppress(Exception):  # With a corrupt checkpoint, training restarts.
                contents = torch.load(path, map_location="cpu", weights_only=True)
                if contents["fingerprint"] == fingerprint:
                    self._contents, self.is_stale = contents, False

    def get_state(self, network_name: str) -> Any:
        """Return the saved state of `network_name`, or `None`."""
        return self._contents.get(network_name)

    def save_state(self, network_name: str, state: dict[str, Any]) -> None:
        """Set the state of `network_name`, and replace the file atomically."""
        if self._path:
            self._contents[network_name] = state
            buffer = io.BytesIO()  # If a write fails inside torch.save, its exception hides the OSError.
            torch.save(self._contents, buffer)
            with open_atomic_output(self._path) as stream:
                stream.write(buffer.getbuffer())


def train_network[BatchT](
    name: str,
    network: nn.Module,
    config: TrainerConfig,
    *,
    make_batches: Callable[[int, np.random.Generator], Sequence[BatchT]],
    compute_loss: Callable[[BatchT, np.random.Generator], Tensor],
    compute_dev_score: Callable[[], float],
    seed: int,
    reporter: ProgressReporter,
    checkpoint: Checkpoint | None = None,
    example_arrays: Iterable[Array] = (),
) -> TrainingResult:
    """Train `network`, and leave it in evaluation mode with the weights of its best epoch.

    `name` identifies the network in the log and in `checkpoint`. `make_batches(epoch, rng)` returns the
    batches of one epoch, numbered from 1. `compute_loss(batch, rng)` returns a scalar tensor.
    `compute_dev_score()` is called after each epoch, and higher is better. `checkpoint` is resumed only if
    it was saved with the same `example_arrays`.
    """
    checkpoint = checkpoint or Checkpoint()
    torch.set_num_threads(min(torch.get_num_threads(), count_usable_cores()))
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.99), weight_decay=config.weight_decay, fused=True
    )
    scores: list[float] = []
    best_weights = {}
    network.eval()
    if config.is_fine_tuning:
        initial_score, initial_weights = compute_dev_score(), copy.deepcopy(network.state_dict())
    example_digest = _hash_arrays(example_arrays)
    saved_state = checkpoint.get_state(name)
    if saved_state and saved_state["examples"] != example_digest:
        reporter.log_message(
            f"Restarting the {name}: its training examples have changed since the checkpoint"
        )
    elif saved_state:
        scores, best_weights = saved_state["scores"], saved_state["best_weights"]
        network.load_state_dict(saved_state["weights"])
        optimizer.load_state_dict(saved_state["optimizer"])
        reporter.log_message(f"Resuming the {name} after epoch {len(scores)}")

    while (
        len(scores) < config.max_epoch_count
        and _count_epochs_without_improvement(scores) < config.early_stopping_epoch_count
    ):
        epoch = len(scores) + 1
        # Each epoch has its own seed, so a resumed run gives the same model as an uninterrupted one.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(rng.integers(1 << 62)))
        network.train()
        epoch_batches = make_batches(epoch, rng)
        with reporter.track_stage(
            f"{name}, epoch {epoch} of {config.max_epoch_count}", len(epoch_batches)
        ) as advance:
            for step, batch in enumerate(epoch_batches, 1):
                learning_rate = _compute_learning_rate(config, scores, step / len(epoch_batches))
                optimizer.param_groups[0]["lr"] = learning_rate
                optimizer.zero_grad()
                compute_loss(batch, rng).backward()
                if config.max_gradient_norm:
                    nn.utils.clip_grad_norm_(network.parameters(), config.max_gradient_norm)
                optimizer.step()
                advance(1)
        network.eval()
        if not all(parameter.isfinite().all() for parameter in network.parameters()):
            raise LexlemError(
                f"the {name} diverged in epoch {epoch}; lower its learning rate or weight decay"
            )
        scores.append(compute_dev_score())
        is_best_epoch = _find_best_epoch(scores, config) == epoch
        if is_best_epoch:
            best_weights = copy.deepcopy(network.state_dict())
        state = {
            "weights": network.state_dict(),
            "optimizer": optimizer.state_dict(),
            "scores": scores,
            "best_weights": best_weights,
            "examples": example_digest,
        }
        checkpoint.save_state(name, state)
        reporter.log_message(
            f"{name} epoch {epoch}: dev {scores[-1]:.2f}{' (best)' if is_best_epoch else ''}"
        )
    network.eval()
    if config.is_fine_tuning and initial_score > max(scores):
        network.load_state_dict(initial_weights)
        return TrainingResult(0, initial_score)
    network.load_state_dict(best_weights)
    best_epoch = _find_best_epoch(scores, config)
    return TrainingResult(best_epoch, scores[best_epoch - 1])


def _hash_arrays(arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _count_epochs_without_improvement(scores: list[float]) -> int:
    return len(scores) - 1 - scores.index(max(scores)) if scores else 0


def _find_best_epoch(scores: list[float], config: TrainerConfig) -> int:
    """Return the last epoch with the top score: a small dev set reaches 100% while the network improves."""
    min_score = max(scores)
    if config.dev_word_count:
        min_score -= sqrt(min_score * (100 - min_score) / config.dev_word_count)
    return max(epoch for epoch, score in enumerate(scores, 1) if score >= min_score)


def _compute_learning_rate(config: TrainerConfig, scores: list[float], epoch_fraction: float) -> float:
    """Return the rate at `epoch_fraction` of the epoch that follows those in `scores`."""
    if config.rate_decay is not None:
        decay_count = sum(score <= max(scores[:index]) for index, score in enumerate(scores) if index)
        return config.learning_rate * config.rate_decay**decay_count
    progress = (len(scores) + epoch_fraction) / config.max_epoch_count
    return config.learning_rate * min(progress / _WARMUP_FRACTION, 1.02 - progress)
