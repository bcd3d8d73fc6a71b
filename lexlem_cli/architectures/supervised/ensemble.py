"""Combines the generator's scores with the ranker's, for the words on which the ranker has low confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from typing import NamedTuple

from lexlem_cli.architectures.generator.generator import SOURCE_NAME, Generator, Hypothesis
from lexlem_cli.architectures.generator.vocabulary import Query
from lexlem_cli.architectures.ranker.ranker import EncodedBatch, Ranker, Ranking
from lexlem_cli.architectures.supervised.queries import QueryBuilder
from lexlem_cli.core.records import Option
from lexlem_cli.model_file.schema import Schema

MAX_SCORED_CONFIDENCE = 0.99  # The generator's dev score is computed on the words below this.

_RESCORED_LEMMA_COUNT = 4
# The generator is slow, so it must correct at least this fraction of the words on which it runs.
_MIN_CORRECTION_RATE = 0.01
_MIN_Z_SCORE = 1.5


class LowConfidenceWord(NamedTuple):
    """An out-of-vocabulary word on which the generator runs."""

    word_index: int  # in the batch
    query: Query
    n_best: list[Option]  # the ranker's lemmas, in descending order of probability


@dataclass(frozen=True)
class EnsembleWeights:
    """When the generator runs, and how much its scores count."""

    # The generator runs on an out-of-vocabulary word whose best candidate has a probability below this.
    threshold: float = 0.0
    # Multiplies the generator's log probability, which is added to the ranker's.
    generator_weight: float = 0.4
    # Multiplies the ranker's probability that no candidate is correct, for a lemma that is not a candidate.
    novel_lemma_weight: float = 1.0

    def rescore_lemmas(self, word: LowConfidenceWord, hypothesis: Hypothesis) -> list[Option]:
        """Return the n-best list of `word` after combining it with the generator's `hypothesis`."""
        top_lemmas, other_lemmas = word.n_best[:_RESCORED_LEMMA_COUNT], word.n_best[_RESCORED_LEMMA_COUNT:]
        weights = [
            candidate.probability * exp(self.generator_weight * score)
            for candidate, score in zip(top_lemmas, hypothesis.candidate_scores, strict=True)
        ]
        if hypothesis.lemma and all(candidate.lemma != hypothesis.lemma for candidate in word.n_best):
            residual = max(1 - sum(candidate.probability for candidate in word.n_best), 1e-9)
            top_lemmas.append(Option(hypothesis.lemma, residual * hypothesis.probability, SOURCE_NAME))
            score = log(hypothesis.probability + 1e-30)
            weights.append(residual * self.novel_lemma_weight * exp(self.generator_weight * score))
        scale = sum(candidate.probability for candidate in top_lemmas) / (sum(weights) or 1)
        rescored_lemmas = [
            candidate._replace(probability=weight * scale)
            for candidate, weight in zip(top_lemmas, weights, strict=True)
        ]
        return sorted(rescored_lemmas + other_lemmas, key=lambda candidate: -candidate.probability)


_ENABLED_WEIGHTS = EnsembleWeights(threshold=0.8, generator_weight=0.3, novel_lemma_weight=0.3)

ENSEMBLE_PART = "blend.json"
ENSEMBLE_SCHEMA = Schema(
    EnsembleWeights, "threshold", generator_weight="weight", novel_lemma_weight="novelty"
)


def collect_low_confidence_words(
    ranker: Ranker,
    encoded_batch: EncodedBatch,
    ranking: Ranking,
    query_builder: QueryBuilder,
    threshold: float,
) -> list[LowConfidenceWord]:
    """Return the out-of-vocabulary words whose best candidate has a probability below `threshold`."""
    indices = ranking.find_low_confidence_oov_words(threshold)
    if not len(indices):
        return []
    tags = ranker.predict_tags(encoded_batch, indices, correct_upos=True)
    return [
        LowConfidenceWord(index, query_builder.build_query(encoded_batch.batch.forms[index], tag), n_best)
        for index, tag, n_best in zip(indices.tolist(), tags, ranking.get_n_best(indices), strict=True)
    ]


def run_generator(generator: Generator, words: Sequence[LowConfidenceWord]) -> list[Hypothesis]:
    """Return a hypothesis for each of `words`, with its top lemmas scored. Equal inputs are run once."""
    inputs = [
        (word.query, tuple(candidate.lemma for candidate in word.n_best[:_RESCORED_LEMMA_COUNT]))
        for word in words
    ]
    distinct_inputs = list(dict.fromkeys(inputs))
    hypotheses = generator.generate_lemmas(
        [query for query, _ in distinct_inputs], [lemmas for _, lemmas in distinct_inputs]
    )
    hypothesis_by_input = dict(zip(distinct_inputs, hypotheses, strict=True))
    return [hypothesis_by_input[key] for key in inputs]


def choose_ensemble_weights(
    words: Sequence[LowConfidenceWord],
    hypotheses: Sequence[Hypothesis],
    gold_lemmas: Sequence[str],
    *,
    is_gain_expected: bool,
) -> EnsembleWeights:
    """Return the weights that enable the generator, or else weights with threshold 0, which disable it.

    `hypotheses` has an item for each of `words`, and `gold_lemmas` has one for every dev word. The result
    follows `is_gain_expected` unless a sign test on the dev words contradicts it. The weights are not tuned,
    because a small dev set would select them by chance.
    """
    gains = [
        (_ENABLED_WEIGHTS.rescore_lemmas(word, hypothesis)[0].lemma == gold_lemmas[word.word_index])
        - (word.n_best[0].lemma == gold_lemmas[word.word_index])
        for word, hypothesis in zip(words, hypotheses, strict=True)
        if word.n_best[0].probability < _ENABLED_WEIGHTS.threshold
    ]
    net_gain = sum(gains) - _MIN_CORRECTION_RATE * len(gains)
    margin = _MIN_Z_SCORE * sqrt(sum(map(abs, gains)))
    return _ENABLED_WEIGHTS if net_gain > (-margin if is_gain_expected else margin) else EnsembleWeights()
