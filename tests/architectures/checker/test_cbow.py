"""The CBOW word vectors of the `svm` checker."""

from random import Random
from tempfile import TemporaryFile

import numpy as np
import pytest

from lexlem_cli.architectures.checker.cbow import VECTOR_SIZE, TokenCorpus, train_cbow
from lexlem_cli.core.progress import ProgressReporter


def train_vectors(tokens, seed=1):
    """Return the CBOW vectors trained on `tokens`."""
    with TemporaryFile() as stream:
        corpus = TokenCorpus(stream)
        corpus.add_tokens(tokens)
        return train_cbow(corpus, "Training", seed, ProgressReporter())


def generate_topic_text(topic_count, topic_size, passage_count):
    """Return passages of 20 tokens. Each passage uses the words of one topic, and `w3_7` is in topic 3."""
    rng = Random(1)
    topics = rng.choices(range(topic_count), k=passage_count)
    return [f"w{topic}_{rng.randrange(topic_size)}" for topic in topics for _ in range(20)]


def test_nearest_neighbor_has_the_same_contexts():
    vectors = train_vectors(generate_topic_text(100, 10, 3000))
    similarities = vectors.table @ vectors.table.T
    np.fill_diagonal(similarities, -1)
    topics = np.array([token.partition("_")[0] for token in vectors.tokens])
    assert np.mean(topics[similarities.argmax(axis=1)] == topics) > 0.95


def test_seed_determines_the_vectors():
    tokens = generate_topic_text(10, 10, 100)
    first, second, third = (train_vectors(tokens, seed).table for seed in (1, 1, 2))
    assert np.array_equal(first, second) and not np.array_equal(first, third)


def test_only_frequent_checkable_tokens_have_vectors():
    vectors = train_vectors(["word", ",", "12"] * 5 + ["rare"] * 4)
    assert vectors.tokens == ["word"]
    assert np.linalg.norm(vectors.get_vectors(["word", "rare"]), axis=1) == pytest.approx([1, 0])


@pytest.mark.parametrize("vocabulary_size", [1, 30])
def test_small_vocabulary_does_not_diverge(vocabulary_size):
    table = train_vectors(generate_topic_text(vocabulary_size, 1, 10_000)).table
    assert table.shape == (vocabulary_size, VECTOR_SIZE)
    assert np.linalg.norm(table, axis=1) == pytest.approx(1, abs=1e-4)
