"""Inference with the three checkers, which needs neither torch nor scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy

from lexlem_cli.architectures import registry
from lexlem_cli.architectures.checker.features import FeatureExtractor, Features, RawVocabulary
from lexlem_cli.architectures.checker.records import Label, TaggedLemma, TreebankWord, WordCounts
from lexlem_cli.architectures.checker.vectors import PairVectors
from lexlem_cli.core.arrays import Array, pad_rows
from lexlem_cli.core.spelling import normalize_text, remove_all_marks
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.runner import OnnxRunner
from lexlem_cli.streams.paths import StrPath

_BATCH_SIZE = 1000


class Checker(ABC):
    """Classifies (lemma, UPOS) pairs without context. Compound and derivation marks are ignored."""

    def __init__(self, file: ModelFile) -> None:
        self.info = file.info
        self.tags: list[str] = file.read_json("tags.json")  # the UPOS tags of the training treebank

    @staticmethod
    def load(checker: StrPath | ModelFile) -> Checker:
        """Load the model file `checker`, which `train_checker` wrote."""
        return registry.load_checker(checker)

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """Return the class probabilities of (lemma, UPOS) `pairs`, with shape (len(pairs), 3).

        The columns are: correct, left inflected, and bad analysis.
        """
        normalized_pairs = [
            TaggedLemma(remove_all_marks(normalize_text(lemma)), upos if upos in self.tags else upos.upper())
            for lemma, upos in pairs
        ]
        logits = np.empty((len(pairs), len(Label)))
        for start in range(0, len(pairs), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            logits[batch] = self._compute_logits(normalized_pairs[batch])
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    @abstractmethod
    def _compute_logits(self, pairs: Sequence[TaggedLemma]) -> Array:
        """Return logits with shape (len(pairs), len(Label))."""


class CombinedChecker(Checker):
    """The default checker: a small network over spelling, treebank and raw text `Features`."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        words = WordCounts({TreebankWord(*fields): count for fields, count in file.read_json("words.json")})
        self._extractor = FeatureExtractor(words, RawVocabulary(file.read_json("raw.json")))
        self._feature_ids: dict[str, int] = file.read_json("clues.json")
        self._runner = OnnxRunner(file, "combined")

    def _compute_logits(self, pairs: Sequence[TaggedLemma]) -> Array:
        features = list(map(self._extractor.extract_features, pairs))
        return self._runner("forward", *encode_features(features, self._feature_ids))[0]


def encode_features(features: Sequence[Features], feature_ids: Mapping[str, int]) -> list[Array]:
    """Return the dense features and the zero-padded sparse feature ids, with one row per pair.

    Sparse features that are not in `feature_ids` are dropped.
    """
    rows = [[feature_ids[name] for name in sparse if name in feature_ids] for _, sparse in features]
    return [np.stack([dense for dense, _ in features]), pad_rows(rows)]


class RnnChecker(Checker):
    """The published RNN, which reads one-hot characters and then the UPOS as one symbol."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._symbol_ids: dict[str, int] = file.read_json("symbols.json")
        self._runner = OnnxRunner(file, "rnn")

    def _compute_logits(self, pairs: Sequence[TaggedLemma]) -> Array:
        return self._runner("forward", *encode_symbols(pairs, self._symbol_ids))[0]


def get_symbols(pair: TaggedLemma) -> list[str]:
    """Return the RNN's input sequence for `pair`."""
    return [*pair.lemma, f"[{pair.upos}]"]


def encode_symbols(pairs: Sequence[TaggedLemma], symbol_ids: Mapping[str, int]) -> list[Array]:
    """Return a zero-padded row of symbol ids per pair (0 is unknown), and each row's last symbol index."""
    rows = [[symbol_ids.get(symbol, 0) for symbol in get_symbols(pair)] for pair in pairs]
    return [pad_rows(rows), np.array([len(row) - 1 for row in rows], np.int64)]


class SvmChecker(Checker):
    """The published SVM: an RBF kernel over the string's vector, the tagged lemma's and a one-hot UPOS."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._gamma = file.info.settings["gamma"]
        self._vectors = PairVectors.from_file(file)
        support_pairs = [TaggedLemma(*fields) for fields in file.read_json("support.json")]
        self._support_vectors = encode_vectors(support_pairs, self._vectors, self.tags)
        parameters = safetensors.numpy.load(file.parts["svm.safetensors"])
        self._weights, self._bias = parameters["weights"], parameters["bias"]

    def _compute_logits(self, pairs: Sequence[TaggedLemma]) -> Array:
        points = encode_vectors(pairs, self._vectors, self.tags)
        return compute_rbf_kernel(points, self._support_vectors, self._gamma) @ self._weights + self._bias


def encode_vectors(pairs: Sequence[TaggedLemma], vectors: PairVectors, tags: Sequence[str]) -> Array:
    """Return the SVM's input, with one row per pair: its two `vectors`, then a one-hot over `tags`."""
    one_hot = np.array([[pair.upos == tag for tag in tags] for pair in pairs], np.float32)
    return np.hstack([vectors.get_vectors(pairs), one_hot])


def compute_rbf_kernel(rows: Array, columns: Array, gamma: float) -> Array:
    """Return the matrix whose element [i, j] is exp(-gamma * |rows[i] - columns[j]|²)."""
    exponents = rows @ (2 * gamma * columns.T)
    exponents -= gamma * np.square(rows).sum(axis=1, keepdims=True)
    exponents -= gamma * np.square(columns).sum(axis=1)
    return np.exp(exponents, out=exponents)
