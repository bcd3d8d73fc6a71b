"""Trains the `svm` checker: first its word vectors, then a one-versus-rest SVM for each class."""

from random import Random
from tempfile import TemporaryFile

import numpy as np
import safetensors.numpy
from sklearn.svm import SVC

from lexlem_cli.architectures.checker.cbow import VECTOR_SIZE, WINDOW_SIZE, TokenCorpus, train_cbow
from lexlem_cli.architectures.checker.examples import (
    CheckerExample,
    CheckerJob,
    get_smallest_class_size,
    sample_balanced_examples,
)
from lexlem_cli.architectures.checker.model import compute_rbf_kernel, encode_vectors
from lexlem_cli.architectures.checker.records import Label, TreebankWord, compute_accuracy
from lexlem_cli.architectures.checker.suffix_models import build_suffix_tagger
from lexlem_cli.architectures.checker.training import create_model_file, record_results
from lexlem_cli.architectures.checker.vectors import PairVectors, format_lemma_token
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import Batch, iter_batches
from lexlem_cli.core.spelling import lower, normalize_text
from lexlem_cli.model_file.archive import ModelFile

_MAX_CLASS_SIZE = 3000  # per stratum; the kernel matrix grows with the square of this
_GAMMA = 1.0
_COST = 4.0
_LOGIT_SCALES = np.geomspace(0.25, 16, 49)


def train_svm(job: CheckerJob) -> ModelFile:
    """Train an `SvmChecker`, and return its unsaved model file."""
    examples, file = job.examples, create_model_file("svm", job)
    _train_vectors(job).store_tables(file)
    vectors = PairVectors.from_file(file)  # Train on the quantized values that inference will use.
    sample = _sample_examples(examples.train, vectors, Random(job.seed))
    points = encode_vectors([example.pair for example in sample], vectors, examples.tags)
    labels = np.array([example.label for example in sample])
    # Pairs without vectors differ only in their UPOS, so duplicates are merged into one weighted point.
    _, indices, counts = np.unique(np.c_[points, labels], axis=0, return_index=True, return_counts=True)
    points, labels = points[indices], labels[indices]

    weights, bias = np.zeros((len(points), len(Label))), np.zeros(len(Label))
    with job.reporter.track_stage("Training the SVM", len(Label)) as advance:
        kernel_matrix = compute_rbf_kernel(points, points, _GAMMA).astype(np.float64)
        for label in Label:
            svm = SVC(kernel="precomputed", C=_COST).fit(kernel_matrix, labels == label, counts)
            weights[svm.support_, label], bias[label] = svm.dual_coef_[0], svm.intercept_[0]
            advance(1)

    dev_points = encode_vectors([example.pair for example in examples.dev], vectors, examples.tags)
    dev_margins = compute_rbf_kernel(dev_points, points, _GAMMA) @ weights + bias
    dev_labels = [example.label for example in examples.dev]
    # Temperature scaling turns margins into logits without changing the predicted class.
    scale = min(_LOGIT_SCALES, key=lambda scale: _compute_cross_entropy(scale * dev_margins, dev_labels))
    is_support = weights.any(axis=1)
    file.write_json("support.json", [sample[index].pair for index in indices[is_support]])
    file.parts["svm.safetensors"] = safetensors.numpy.save(
        {"weights": scale * weights[is_support], "bias": scale * bias}
    )
    file.info.settings |= {"width": VECTOR_SIZE, "window": WINDOW_SIZE, "gamma": _GAMMA, "cost": _COST}
    record_results(file, job, compute_accuracy(dev_margins, dev_labels))
    return file


def _train_vectors(job: CheckerJob) -> PairVectors:
    tag_batch = job.tagger or build_suffix_tagger(job.examples.words)
    with TemporaryFile() as string_stream, TemporaryFile() as lemma_stream:
        string_corpus, lemma_corpus = TokenCorpus(string_stream), TokenCorpus(lemma_stream)
        with job.reporter.track_stage("Lemmatizing the raw text"):
            for sentences in iter_batches(job.raw.iter_sentences(), len):
                batch = Batch()
                for forms in sentences:
                    batch.append_sentence(list(map(normalize_text, forms)))
                string_corpus.add_tokens(batch.forms)
                lemma_corpus.add_tokens(
                    token for word in tag_batch(batch) for token in _get_lemma_tokens(word)
                )
        return PairVectors(
            train_cbow(string_corpus, "Training string vectors", job.seed, job.reporter),
            train_cbow(lemma_corpus, "Training lemma vectors", job.seed, job.reporter),
        )


def _get_lemma_tokens(word: TreebankWord) -> list[str]:
    """Return the token of the tagged lemma, followed by a token for FEATS if `word` is inflected."""
    lemma_token = format_lemma_token(word.lemma, word.upos)
    return [lemma_token] if lower(word.form) == lower(word.lemma) else [lemma_token, f"[{word.feats}]"]


def _sample_examples(
    examples: list[CheckerExample], vectors: PairVectors, rng: Random
) -> list[CheckerExample]:
    """Sample two class-balanced strata: the examples with a string vector, and those without.

    Most examples have no vector, and their class distribution differs, so one sample would be skewed in both.
    """
    sample = []
    for has_vector in (True, False):
        stratum = [
            example
            for example in examples
            if (example.pair.lemma in vectors.strings.row_by_token) == has_vector
        ]
        # A stratum that lacks a class cannot be balanced.
        class_size = min(_MAX_CLASS_SIZE, get_smallest_class_size(stratum) or _MAX_CLASS_SIZE)
        sample += sample_balanced_examples(stratum, class_size, rng)
    return sample


def _compute_cross_entropy(logits: Array, labels: list[Label]) -> float:
    return float(np.mean(np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(labels)), labels]))
