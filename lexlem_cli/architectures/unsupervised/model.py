"""The two models that are trained on raw text. Both only select among the sources' candidates."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import exp, log
from operator import attrgetter
from typing import NamedTuple

from lexlem_cli.architectures.model import Model
from lexlem_cli.architectures.unsupervised import features
from lexlem_cli.architectures.unsupervised.features import (
    BOUNDARY_CLASS,
    LEFT,
    RIGHT,
    LemmaCandidate,
    collect_candidates,
)
from lexlem_cli.architectures.unsupervised.tables import ScoreTables, get_pair_key
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.records import Batch, Option, Prediction
from lexlem_cli.core.spelling import MAX_WORD_LENGTH, is_verbatim, lower, normalize_text
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors

FORMS_PART = "forms.json"
IDENTITY_PROBABILITY_PART = "own-lemma-share.json"
LEMMA_COUNTS_PART = "lemma-counts.json"

_CACHE_SIZE = 100_000  # forms
_UNSEEN_LEMMA_COUNT = 0.5  # lower than the count of any seen lemma, but above zero
_CAPITALIZED_SMOOTHING = 0.1  # added to a capitalized form's count, so that its own lemmas stay possible


class SelectionModel[Encoding](Model):
    """Encodes each form without context, caches the `Encoding`, and ranks candidates sentence by sentence."""

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        self._identity_probability = float(file.read_json(IDENTITY_PROBABILITY_PART))
        self._encode_cached = lru_cache(_CACHE_SIZE)(self._encode_input_form)

    @abstractmethod
    def _encode_form(self, form: str, candidates: list[LemmaCandidate]) -> Encoding:
        """Return everything about the normalized `form` that does not depend on its context."""

    @abstractmethod
    def _rank_candidates(self, sentence: list[Encoding]) -> list[list[Option]]:
        """Return the scored lemmas of each word of `sentence`, most probable first."""

    def predict(
        self, batch: Batch, *, include_n_best: bool = False, include_tags: bool = False
    ) -> Prediction:
        # Overlong tokens bypass the cache, so that its size in bytes is bounded too.
        encodings = [
            self._encode_cached(form) if len(form) <= MAX_WORD_LENGTH else self._encode_input_form(form)
            for form in batch.forms
        ]
        rankings = [
            ranking
            for span in batch.iter_sentence_slices()
            for ranking in self._rank_candidates(encodings[span])
        ]
        return Prediction(
            [ranking[0].lemma for ranking in rankings], list(map(list, rankings)) if include_n_best else []
        )

    def has_seen_form(self, form: str) -> bool:
        return normalize_text(form) in self._seen_forms

    def get_candidate_lemmas(self, form: str) -> list[str]:
        return [candidate.lemma for candidate in collect_candidates(self.sources, normalize_text(form))]

    @cached_property
    def _seen_forms(self) -> frozenset[str]:
        with wrap_load_errors(self.file.name):
            return frozenset(self.file.read_json(FORMS_PART))

    def _encode_input_form(self, form: str) -> Encoding:
        form = normalize_text(form)
        return self._encode_form(form, collect_candidates(self.sources, form))

    def _get_identity_ranking(self, form: str) -> list[Option]:
        """Return `form` as its own lemma, with probability 1 for a symbol, a number or an address."""
        is_word = any(map(str.isalpha, form)) and not is_verbatim(form)
        return [Option(form, self._identity_probability if is_word else 1.0, "form")]


class FrequencyModel(SelectionModel[list[Option]]):
    """The published model. It selects the lemma that is a candidate of the most training words."""

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        self._lemma_counts: dict[str, int] = file.read_json(LEMMA_COUNTS_PART)

    def _encode_form(self, form: str, candidates: list[LemmaCandidate]) -> list[Option]:
        counts = [self._lemma_counts.get(candidate.lemma, _UNSEEN_LEMMA_COUNT) for candidate in candidates]
        return _rank_by_weight(candidates, counts) or self._get_identity_ranking(form)

    def _rank_candidates(self, sentence: list[list[Option]]) -> list[list[Option]]:
        return sentence


class _Ambiguity(NamedTuple):
    """The candidates of an ambiguous form. Each list has one entry per candidate."""

    candidates: list[LemmaCandidate]
    slot_rows: list[int]
    mid_sentence_scores: list[float]
    sentence_start_scores: list[float]


class _FormEncoding(NamedTuple):
    neighbor_class: int
    may_precede_sentence_start: bool
    lemmas: _Ambiguity | list[Option]  # already ranked if the form is unambiguous


_BOUNDARY = _FormEncoding(BOUNDARY_CLASS, True, [])


class UnsupervisedModel(SelectionModel[_FormEncoding]):
    """Scores a candidate by its form, plus the likelihood of the word's neighbors given its slot."""

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        self._tables = ScoreTables.load(file)

    def _rank_candidates(self, sentence: list[_FormEncoding]) -> list[list[Option]]:
        windows = zip([_BOUNDARY, *sentence], sentence, [*sentence[1:], _BOUNDARY], strict=False)
        return [
            self._rank_in_context(word.lemmas, left, right)
            if isinstance(word.lemmas, _Ambiguity)
            else word.lemmas
            for left, word, right in windows
        ]

    def _rank_in_context(
        self, ambiguity: _Ambiguity, left: _FormEncoding, right: _FormEncoding
    ) -> list[Option]:
        get_score = self._tables.context_scores.item
        may_be_start = left.may_precede_sentence_start
        scores = ambiguity.sentence_start_scores if may_be_start else ambiguity.mid_sentence_scores
        weights = [
            exp(
                score
                + get_score(row, LEFT, left.neighbor_class)
                + get_score(row, RIGHT, right.neighbor_class)
            )
            for score, row in zip(scores, ambiguity.slot_rows, strict=True)
        ]
        return _rank_by_weight(ambiguity.candidates, weights)

    def _encode_form(self, form: str, candidates: list[LemmaCandidate]) -> _FormEncoding:
        lemmas: _Ambiguity | list[Option]
        if len(candidates) > 1:
            lemmas = _Ambiguity(
                candidates,
                self._get_slot_rows(form, candidates),
                self._score_candidates(form, candidates, is_mid_sentence=True),
                self._score_candidates(form, candidates, is_mid_sentence=False),
            )
        else:
            lemmas = _rank_by_weight(candidates, [1.0] * len(candidates)) or self._get_identity_ranking(form)
        neighbor_class = self._tables.classes.get_class(form, features.get_signature(form, candidates))
        return _FormEncoding(neighbor_class, features.may_precede_sentence_start(form), lemmas)

    def _get_slot_rows(self, form: str, candidates: list[LemmaCandidate]) -> list[int]:
        return [
            self._tables.row_by_slot.get(features.get_slot(form, candidate), 0) for candidate in candidates
        ]

    def _score_candidates(
        self, form: str, candidates: list[LemmaCandidate], *, is_mid_sentence: bool
    ) -> list[float]:
        """Return the unnormalized log probability of each candidate, without the word's neighbors.

        Capitalization is uninformative at a sentence start, and where it adds no candidate. There the
        distributions of `form` and of its lower-case spelling are mixed, weighted by mid-sentence count.
        """
        probabilities = self._compute_probabilities(form, candidates, is_mid_sentence)
        lower_form, counts = lower(form), self._tables.mid_sentence_counts
        if lower_form != form and lower_form in counts:
            lower_candidates = collect_candidates(self.sources, lower_form)
            lower_probabilities = self._compute_probabilities(lower_form, lower_candidates, is_mid_sentence)
            if not is_mid_sentence or lower_probabilities.keys() == probabilities.keys():
                form_count = counts.get(form, 0) + _CAPITALIZED_SMOOTHING
                return [
                    log(form_count * probability + counts[lower_form] * lower_probabilities.get(lemma, 0))
                    for lemma, probability in probabilities.items()
                ]
        return list(map(log, probabilities.values()))

    def _compute_probabilities(
        self, form: str, candidates: list[LemmaCandidate], is_mid_sentence: bool
    ) -> dict[str, float]:
        """Return {lemma: probability} for this exact spelling of `form`."""
        tables = self._tables
        weights = {}
        for candidate, row in zip(candidates, self._get_slot_rows(form, candidates), strict=True):
            backoff_score = tables.lemma_scores.get(candidate.lemma, 0) + tables.slot_scores[row]
            score = tables.pair_scores.get(get_pair_key(form, candidate.lemma), backoff_score)
            spelling_features = features.extract_spelling_features(form, candidate, is_mid_sentence)
            weights[candidate.lemma] = exp(score + tables.weights.score_spelling(*spelling_features))
        total = sum(weights.values())
        return {lemma: weight / total for lemma, weight in weights.items()}


def _rank_by_weight(candidates: Sequence[LemmaCandidate], weights: Sequence[float]) -> list[Option]:
    """Return `candidates` with normalized `weights`, most probable first. Ties keep the sources' order."""
    total = sum(weights)
    pairs = zip(candidates, weights, strict=True)
    ranking = [Option(candidate.lemma, weight / total, candidate.source) for candidate, weight in pairs]
    return sorted(ranking, key=attrgetter("probability"), reverse=True)
