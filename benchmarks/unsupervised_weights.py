"""Fits the eleven weights of `--arch unsupervised` to the Latin and Estonian dev sets.

    python benchmarks/unsupervised_weights.py DATA [--every N] [--steps N]

Starting from zero, it maximizes the likelihood of the gold lemmas of ambiguous words by Fisher scoring, with
both languages weighted equally. The derivatives are finite differences of training and predicting again, so
they include each weight's effect on the training iterations. The result is printed, not saved.
"""

import argparse
from dataclasses import astuple, fields
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from common import format_markdown_table, log_progress
from unsupervised import Dataset, prepare_dataset

from lexlem_cli.architectures.rawtext import FormIdSequence, RawText
from lexlem_cli.architectures.unsupervised.counts import build_form_table
from lexlem_cli.architectures.unsupervised.fitting import ScoreFitter
from lexlem_cli.architectures.unsupervised.model import IDENTITY_PROBABILITY_PART, UnsupervisedModel
from lexlem_cli.architectures.unsupervised.settings import DEFAULT_ITERATION_COUNT, EvidenceWeights
from lexlem_cli.candidates.cached import MemoizedSource
from lexlem_cli.candidates.registry import open_sources
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.formats.treebank import build_treebank_batch, read_treebank
from lexlem_cli.model_file.archive import ModelFile, ModelInfo

LANGUAGES = ("Latin", "Estonian")
FINITE_DIFFERENCE_STEP = 0.05  # A smaller step would vanish when the model rounds its scores.
DAMPING = 0.001


class SampledText(RawText):
    """Keeps every `every`th sentence."""

    every = 1

    def iter_sentences(self):
        return islice(super().iter_sentences(), 0, None, self.every)


class DevSet:
    """One language's ambiguous dev words whose gold lemma is a candidate, and the text to train on."""

    def __init__(self, dataset: Dataset, every: int) -> None:
        self.sources = [MemoizedSource(source) for source in open_sources([dataset.source])]
        text = SampledText([dataset.raw_path], dataset.input_format, "utf-8")
        text.every = every
        with TemporaryFile() as stream:
            word_order = FormIdSequence(stream)
            table = build_form_table(
                text.count_forms(ProgressReporter(), word_order), self.sources, ProgressReporter()
            )
            self.fitter = ScoreFitter(table, word_order)
        sentences = read_treebank(dataset.directory / "dev.conllu.xz", "utf-8")
        self.batch = build_treebank_batch(sentences)
        gold = [lemma for sentence in sentences for lemma in sentence.lemmas]
        distributions = self._predict_distributions(EvidenceWeights())
        self.word_indices = [
            index for index, lemmas in enumerate(distributions) if len(lemmas) > 1 and gold[index] in lemmas
        ]
        self.pairs = [(index, lemma) for index in self.word_indices for lemma in distributions[index]]
        self.is_gold = np.array([lemma == gold[index] for index, lemma in self.pairs])
        self.gold = gold

    def compute_log_probabilities(self, weights: Array) -> Array:
        """Return the log probability of each of `pairs` under `weights`."""
        distributions = self._predict_distributions(EvidenceWeights(*weights))
        return np.log([distributions[index][lemma] for index, lemma in self.pairs])

    def compute_accuracy(self, weights: Array) -> float:
        """Return the accuracy in per cent with the evidence `weights`."""
        distributions = self._predict_distributions(EvidenceWeights(*weights))
        return 100 * np.mean(
            [next(iter(distributions[index])) == self.gold[index] for index in self.word_indices]
        )

    def compute_gradient_and_information(self, weights: Array) -> tuple[Array, Array]:
        """Return the gradient and the Fisher information matrix of the mean log likelihood."""
        log_probabilities = self.compute_log_probabilities(weights)
        perturbed = [
            self.compute_log_probabilities(weights + FINITE_DIFFERENCE_STEP * axis)
            for axis in np.eye(len(weights))
        ]
        jacobian = (np.array(perturbed) - log_probabilities) / FINITE_DIFFERENCE_STEP
        log_progress(f"  log loss {-log_probabilities[self.is_gold].mean():.4f}")
        information = (jacobian * np.exp(log_probabilities)) @ jacobian.T / len(self.word_indices)
        return jacobian[:, self.is_gold].mean(axis=1), information

    def _predict_distributions(self, weights: EvidenceWeights) -> list[dict[str, float]]:
        file = ModelFile(ModelInfo("unsupervised"))
        file.write_json(IDENTITY_PROBABILITY_PART, 0.5)  # It only affects words without candidates.
        self.fitter.fit(weights, DEFAULT_ITERATION_COUNT, ProgressReporter()).store(file)
        prediction = UnsupervisedModel(file, self.sources, "cpu").predict(self.batch, include_n_best=True)
        return [{option.lemma: option.probability for option in ranking} for ranking in prediction.n_best]


def main(data: Path, every: int, steps: int) -> None:
    dev_sets = {language: DevSet(prepare_dataset(language, data), every) for language in LANGUAGES}
    default_weights = np.array(astuple(EvidenceWeights()))
    weights = np.zeros(len(default_weights))
    for step in range(1, steps + 1):
        log_progress(f"Step {step}")
        gradients, information = zip(
            *(dev_set.compute_gradient_and_information(weights) for dev_set in dev_sets.values()), strict=True
        )
        weights += np.linalg.solve(sum(information) + DAMPING * np.eye(len(weights)), sum(gradients))
    names = [f"`{field.name}`" for field in fields(EvidenceWeights)]
    rows = [*zip(names, default_weights.round(2), weights.round(2), strict=True)]
    for language, dev_set in dev_sets.items():
        title = f"{language}: accuracy on {len(dev_set.word_indices):,} ambiguous words"
        rows.append(
            (title, *(f"{dev_set.compute_accuracy(values):.2f}" for values in (default_weights, weights)))
        )
    print(format_markdown_table(["", "default", "fitted"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--every", type=int, default=1, help="train on every Nth sentence of the raw text")
    parser.add_argument("--steps", type=int, default=6)
    main(**vars(parser.parse_args()))
