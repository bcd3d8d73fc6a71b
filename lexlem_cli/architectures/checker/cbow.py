"""Trains CBOW word vectors with negative sampling, as word2vec does, in torch on the CPU.

The text is cut into segments of equal length. The context windows of a segment are then one constant banded
matrix, and its tokens share their negative samples, so that a step is a few matrix products. The gradients
are computed directly and added only to the rows in use, without autograd.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import IO

import numpy as np
import torch
from torch import Tensor

from lexlem_cli.architectures.checker.records import is_checkable
from lexlem_cli.architectures.checker.vectors import WordVectors
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.progress import ProgressReporter

VECTOR_SIZE = 300
WINDOW_SIZE = 5
MIN_FREQUENCY = 5

_EPOCH_COUNT = 5
_LEARNING_RATE = 0.05
_SUBSAMPLING_THRESHOLD = 1e-3
_NEGATIVES_PER_TOKEN = 5  # the total weight of a segment's negative samples
_NEGATIVES_PER_SEGMENT = 10
_SEGMENT_LENGTH = 32
_BATCH_SEGMENTS = 32
# The updates to one row in a batch are summed, so a smaller vocabulary diverges at the full learning rate.
_FULL_RATE_VOCABULARY_SIZE = 1000
_BLOCK_LENGTH = 1024  # The text is shuffled in blocks of this many tokens.
_CHUNK_BLOCKS = 512  # the number of blocks in memory at a time


class TokenCorpus:
    """A text as token ids, which are kept in the temporary file `stream` to limit memory use."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.id_by_token: dict[str, int] = defaultdict(count().__next__)
        self.count_by_id: Counter[int] = Counter()
        self._stream = stream

    def add_tokens(self, tokens: Iterable[str]) -> None:
        """Append the IDs of `tokens` to the corpus stream, and count them."""
        ids = array("i", map(self.id_by_token.__getitem__, tokens))
        self.count_by_id.update(ids)
        self._stream.write(ids)

    def iter_shuffled_chunks(self, rng: np.random.Generator) -> Iterator[Array]:
        """Yield all token ids once, in chunks that consist of randomly chosen contiguous blocks."""
        self._stream.flush()
        ids = np.memmap(self._stream, np.intc, "r")
        starts = rng.permutation(np.arange(0, len(ids), _BLOCK_LENGTH))
        for chunk_starts in np.split(starts, range(_CHUNK_BLOCKS, len(starts), _CHUNK_BLOCKS)):
            yield np.concatenate([ids[start : start + _BLOCK_LENGTH] for start in chunk_starts])


class _CbowModel:
    """The input and output embeddings, each with shape (vocabulary_size, VECTOR_SIZE)."""

    def __init__(self, vocabulary_size: int, rng: np.random.Generator) -> None:
        uniform = torch.from_numpy(rng.random((vocabulary_size, VECTOR_SIZE), np.float32))
        self.input_embeddings = (2 * uniform - 1) / VECTOR_SIZE
        self._output_embeddings = torch.zeros_like(uniform)
        # word2vec samples each window size uniformly. These are the resulting expected weights.
        distances = (torch.arange(_SEGMENT_LENGTH)[:, None] - torch.arange(_SEGMENT_LENGTH)).abs()
        self._window_weights = (1 - (distances - 1) / WINDOW_SIZE).clamp(min=0).fill_diagonal_(0)
        self._window_means = self._window_weights / self._window_weights.sum(1, keepdim=True)

    def train_batch(self, target_ids: Tensor, negative_ids: Tensor, learning_rate: float) -> None:
        """Take one SGD step. `target_ids` and `negative_ids` have one row per segment."""
        contexts = self._window_means @ torch.embedding(self.input_embeddings, target_ids)
        targets = torch.embedding(self._output_embeddings, target_ids)
        negatives = torch.embedding(self._output_embeddings, negative_ids)
        negative_rate = learning_rate * _NEGATIVES_PER_TOKEN / _NEGATIVES_PER_SEGMENT
        target_steps = learning_rate * torch.sigmoid(-(contexts * targets).sum(2, keepdim=True))
        negative_steps = -negative_rate * torch.sigmoid(contexts @ negatives.mT)
        # As in word2vec, a context's update is not divided among its tokens.
        input_updates = self._window_weights @ torch.baddbmm(
            target_steps * targets, negative_steps, negatives
        )
        for embeddings, ids, updates in (
            (self.input_embeddings, target_ids, input_updates),
            (self._output_embeddings, target_ids, target_steps * contexts),
            (self._output_embeddings, negative_ids, negative_steps.mT @ contexts),
        ):
            embeddings.index_add_(0, ids.flatten(), updates.flatten(0, 1))


def train_cbow(corpus: TokenCorpus, stage_name: str, seed: int, reporter: ProgressReporter) -> WordVectors:
    """Return unit vectors for the checkable tokens that occur at least `MIN_FREQUENCY` times in `corpus`."""
    counts = np.array([corpus.count_by_id[token_id] for token_id in corpus.id_by_token.values()])
    is_frequent = counts >= MIN_FREQUENCY
    row_by_id = np.cumsum(is_frequent) - 1
    row_by_token = {
        token: row_by_id[token_id]
        for token, token_id in corpus.id_by_token.items()
        if is_frequent[token_id] and is_checkable(token)
    }
    if not row_by_token:
        raise LexlemError(f"the raw text is too short for word vectors: no word occurs {MIN_FREQUENCY} times")

    rng = np.random.default_rng(seed)
    vocabulary_size = int(is_frequent.sum())
    model = _CbowModel(vocabulary_size, rng)
    threshold_ratios = _SUBSAMPLING_THRESHOLD * counts[is_frequent].sum() / counts
    keep_probabilities = (np.sqrt(threshold_ratios) + threshold_ratios) * is_frequent
    noise_table = np.repeat(np.arange(vocabulary_size), np.rint(counts[is_frequent] ** 0.75).astype(int))
    initial_rate = _LEARNING_RATE * min(1, vocabulary_size / _FULL_RATE_VOCABULARY_SIZE)
    read_count, total_count = 0, _EPOCH_COUNT * int(counts.sum())
    with reporter.track_stage(stage_name, total_count) as advance:
        for _ in range(_EPOCH_COUNT):
            for ids in corpus.iter_shuffled_chunks(rng):
                rows = row_by_id[ids[rng.random(len(ids)) < keep_probabilities[ids]]]
                segments = rows[len(rows) % _SEGMENT_LENGTH :].reshape(-1, _SEGMENT_LENGTH)
                target_ids = torch.from_numpy(rng.permutation(segments))
                negative_ids = torch.from_numpy(
                    rng.choice(noise_table, (len(segments), _NEGATIVES_PER_SEGMENT))
                )
                for start in range(0, len(segments), _BATCH_SEGMENTS):
                    batch = slice(start, start + _BATCH_SEGMENTS)
                    progress = (read_count + len(ids) * start / len(segments)) / total_count
                    model.train_batch(target_ids[batch], negative_ids[batch], initial_rate * (1 - progress))
                read_count += len(ids)
                advance(len(ids))
    table = model.input_embeddings.numpy()[list(row_by_token.values())]
    return WordVectors(list(row_by_token), table / np.linalg.norm(table, axis=1, keepdims=True))
