"""The inputs, labels and accuracy metric of the checkers."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import Batch
from lexlem_cli.core.spelling import is_verbatim


class TaggedLemma(NamedTuple):
    """A checker's input: a string that may or may not be a lemma of this UPOS."""

    lemma: str
    upos: str


class TreebankWord(NamedTuple):
    """An annotated word, without compound and derivation marks."""

    form: str  # in its lemma's casing, because a sentence-initial capital would reveal that it is a form
    lemma: str
    upos: str
    feats: str


WordCounts = Counter[TreebankWord]
type Tagger = Callable[[Batch], list[TreebankWord]]  # predicts the lemma and tags of each word


class Label(IntEnum):
    """A checker's output classes."""

    CORRECT = 0
    INFLECTED = 1  # an inflected form that was not lemmatized, with the correct UPOS
    BAD = 2  # a non-word, or a lemma with the wrong UPOS


def is_checkable(lemma: str) -> bool:
    """Return whether checkers handle `lemma`. Numbers, punctuation and addresses are excluded."""
    return not is_verbatim(lemma) and any(map(str.isalpha, lemma))


class Accuracy(NamedTuple):
    """Accuracy in per cent."""

    three_class: float
    binary: float  # `Label.CORRECT` against the other two classes


def compute_accuracy(scores: Array, labels: Sequence[Label]) -> Accuracy:
    """Score the argmax of `scores`, with shape (len(labels), len(Label)), against the gold `labels`."""
    predicted, gold = scores.argmax(axis=1), np.array(labels)
    is_binary_match = (predicted == Label.CORRECT) == (gold == Label.CORRECT)
    return Accuracy(100 * float(np.mean(predicted == gold)), 100 * float(np.mean(is_binary_match)))
