"""Fits the unsupervised model with an EM-like iteration.

Each form has a posterior distribution over its candidates, initialized as in the frequency model. An
iteration scores every candidate from the expected counts that the other forms give to its lemma and its slot,
and then recomputes the posteriors.
"""

from dataclasses import dataclass

import numpy as np

from lexlem_cli.architectures.rawtext import FormIdSequence
from lexlem_cli.architectures.unsupervised import features
from lexlem_cli.architectures.unsupervised.counts import ContextCounts, FormTable, count_contexts
from lexlem_cli.architectures.unsupervised.features import SIDES
from lexlem_cli.architectures.unsupervised.settings import MAX_SLOT_ROWS, EvidenceWeights
from lexlem_cli.architectures.unsupervised.tables import ScoreTables, get_pair_key
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.progress import ProgressReporter

_SLOT_PRIOR = 0.3  # the mean posterior of a slot without observations
_SMOOTHING = 40  # pseudo-count of neighbors for each group, distributed as in the whole text
_SHRINKAGE = 5  # pseudo-count of occurrences with a log likelihood ratio of 0, for each form
_COUNT_EXPONENT = 0.75  # makes a frequent form weigh only slightly more in its group than a rare one
_POSTERIOR_EXPONENT = 2  # makes an uncertain member of a group weigh less than its posterior


@dataclass
class _CandidatePairs:
    """All (form, candidate) pairs of the text. Each array has one entry per pair, sorted by form id."""

    form_ids: Array
    lemma_ids: Array  # indices in `lemmas`
    slot_ids: Array  # indices in `slots`
    form_counts: Array
    is_headword: Array
    is_ambiguous: Array  # The form has several candidates.
    spelling_features: list[Array]  # one array per value of `extract_spelling_features`
    lemmas: list[str]
    slots: list[str]

    def normalize_per_form(self, weights: Array) -> Array:
        """Return `weights`, scaled to sum to 1 over the pairs of each form."""
        return weights / np.bincount(self.form_ids, weights)[self.form_ids]


class ScoreFitter:
    """Counts the text once, so that `fit` can be called with different weights."""

    def __init__(self, table: FormTable, word_order: FormIdSequence) -> None:
        self._table = table
        self._contexts = count_contexts(table, word_order)
        self._pairs = _build_pairs(table, self._contexts)
        self._context_scorer = _ContextScorer(self._pairs, self._contexts)

    def fit(self, weights: EvidenceWeights, iteration_count: int, reporter: ProgressReporter) -> ScoreTables:
        """Run `iteration_count` iterations with the fixed `weights`, and return the model's tables."""
        pairs = self._pairs
        posteriors = pairs.normalize_per_form(
            np.bincount(pairs.lemma_ids, pairs.form_counts)[pairs.lemma_ids]
        )
        spelling_scores = weights.score_spelling(*pairs.spelling_features)
        with reporter.track_stage("Estimating lemma probabilities", iteration_count) as advance:
            for _ in range(iteration_count):
                slot_similarities = self._context_scorer.compute_slot_similarities(posteriors)
                scores = (
                    _score_counts(weights, pairs, posteriors)
                    + weights.like_slot * slot_similarities
                    + weights.like_lemma * self._context_scorer.compute_lemma_similarities(posteriors)
                )
                # Prediction computes the last two terms for each occurrence. Training uses their mean.
                logits = scores + spelling_scores + weights.this_sentence * slot_similarities
                posteriors = pairs.normalize_per_form(np.exp(logits))
                advance(1)
        return self._build_tables(weights, scores, posteriors)

    def _build_tables(self, weights: EvidenceWeights, scores: Array, posteriors: Array) -> ScoreTables:
        """Return the `scores` of the ambiguous forms, with the tables that score new forms and contexts."""
        table, contexts, pairs = self._table, self._contexts, self._pairs
        expected_counts = np.bincount(pairs.slot_ids, posteriors)
        candidate_counts = np.bincount(pairs.slot_ids)
        frequent_slots = np.argsort(-candidate_counts, kind="stable")[:MAX_SLOT_ROWS]
        slot_rows = np.zeros(len(candidate_counts), np.int64)
        slot_rows[frequent_slots] = 1 + np.arange(len(frequent_slots))
        log_ratios = self._context_scorer.compute_slot_table(slot_rows[pairs.slot_ids], posteriors)
        context_scores = weights.this_sentence * log_ratios
        context_scores[0] = 0
        unambiguous_counts = np.bincount(pairs.lemma_ids, pairs.form_counts * ~pairs.is_ambiguous)
        lemma_scores = _score_lemmas(weights, unambiguous_counts, _count_headwords(pairs))
        slot_scores = _score_slots(
            weights, np.r_[0, expected_counts[frequent_slots]], np.r_[0, candidate_counts[frequent_slots]]
        )
        form_rows = zip(table.forms, contexts.mid_sentence_counts.tolist(), table.candidates, strict=True)
        return ScoreTables(
            weights=weights,
            classes=contexts.classes,
            mid_sentence_counts={
                form: count for form, count, candidates in form_rows if count and candidates
            },
            pair_scores=_build_pair_scores(table, pairs, scores),
            lemma_scores=dict(zip(pairs.lemmas, _round_scores(lemma_scores), strict=True)),
            row_by_slot={pairs.slots[slot_id]: row for row, slot_id in enumerate(frequent_slots.tolist(), 1)},
            slot_scores=_round_scores(slot_scores),
            context_scores=context_scores,
        )


class _ContextScorer:
    """Compares the neighbors of a form with those of a group that it may belong to: a lemma or a slot.

    An entry is a pair with one context of its form. The `posteriors` arguments have one value per pair.
    """

    def __init__(self, pairs: _CandidatePairs, contexts: ContextCounts) -> None:
        self._pairs = pairs
        self._class_count = len(contexts.classes)
        cooccurrences = contexts.cooccurrences
        start_indices = np.searchsorted(cooccurrences.form_ids, pairs.form_ids)
        lengths = np.searchsorted(cooccurrences.form_ids, pairs.form_ids, "right") - start_indices
        self._pair_ids = arrays.compute_segment_ids(lengths).astype(np.int32)
        entries = arrays.concatenate_ranges(start_indices, lengths)
        self._context_ids = cooccurrences.context_ids.astype(np.int16)[entries]
        self._counts = cooccurrences.counts.astype(np.float32)[entries]
        totals = (
            np.bincount(cooccurrences.context_ids, cooccurrences.counts, len(SIDES) * self._class_count) + 1
        )
        self._context_priors = totals / totals.sum()
        self._slot_cell_ids = self._compute_cell_ids(pairs.slot_ids)
        self._lemma_cell_ids = self._compute_cell_ids(pairs.lemma_ids)

    def compute_slot_similarities(self, posteriors: Array) -> Array:
        """Return each pair's mean log likelihood ratio of the form's neighbors: slot against the text."""
        return self._compute_similarities(self._pairs.slot_ids, self._slot_cell_ids, posteriors)

    def compute_lemma_similarities(self, posteriors: Array) -> Array:
        """Return each pair's mean log likelihood ratio of the form's neighbors: lemma against the text."""
        return self._compute_similarities(self._pairs.lemma_ids, self._lemma_cell_ids, posteriors)

    def compute_slot_table(self, pair_rows: Array, posteriors: Array) -> Array:
        """Return the log likelihood ratios of single neighbors: shape (rows, sides, classes).

        `pair_rows` has the row of each pair's slot.
        """
        counts = np.zeros((pair_rows.max() + 1, len(self._context_priors)))
        weighted_counts = self._compute_weights(posteriors)[self._pair_ids] * self._counts
        np.add.at(counts, (pair_rows[self._pair_ids], self._context_ids), weighted_counts)
        log_ratios = _compute_log_ratios(counts, counts.sum(axis=1, keepdims=True), self._context_priors)
        return log_ratios.reshape(-1, len(SIDES), self._class_count)

    def _compute_cell_ids(self, group_ids: Array) -> Array:
        """Return an id for the (group, context) of each entry, given the `group_ids` of the pairs."""
        keys = group_ids[self._pair_ids] * len(self._context_priors) + self._context_ids
        return np.unique(keys, return_inverse=True)[1].astype(np.int32)

    def _compute_weights(self, posteriors: Array) -> Array:
        """Return the weight of one occurrence of each pair in its group."""
        return posteriors**_POSTERIOR_EXPONENT / (self._pairs.form_counts + 1) ** _COUNT_EXPONENT

    def _compute_similarities(self, group_ids: Array, cell_ids: Array, posteriors: Array) -> Array:
        weights, form_counts = self._compute_weights(posteriors), self._pairs.form_counts
        context_counts = _sum_leave_one_out(cell_ids, weights[self._pair_ids] * self._counts)
        group_counts = _sum_leave_one_out(group_ids, weights * form_counts * len(SIDES))
        log_ratios = _compute_log_ratios(
            context_counts, group_counts[self._pair_ids], self._context_priors[self._context_ids]
        )
        return np.bincount(self._pair_ids, log_ratios * self._counts) / (form_counts + _SHRINKAGE)


def _build_pairs(table: FormTable, contexts: ContextCounts) -> _CandidatePairs:
    id_by_lemma: dict[str, int] = {}
    id_by_slot: dict[str, int] = {}
    form_ids, lemma_ids, slot_ids, is_headword, spelling_features = [], [], [], [], []
    for form_id in np.flatnonzero(contexts.form_counts).tolist():
        form, count = table.forms[form_id], contexts.form_counts.item(form_id)
        mid_sentence_fraction = (contexts.mid_sentence_counts.item(form_id) + 0.5) / (count + 1)
        for candidate in table.candidates[form_id]:
            form_ids.append(form_id)
            lemma_ids.append(id_by_lemma.setdefault(candidate.lemma, len(id_by_lemma)))
            slot_ids.append(id_by_slot.setdefault(features.get_slot(form, candidate), len(id_by_slot)))
            is_headword.append(features.is_headword(form, candidate.lemma))
            spelling_features.append(
                features.extract_spelling_features(form, candidate, mid_sentence_fraction)
            )
    return _CandidatePairs(
        form_ids=np.array(form_ids),
        lemma_ids=np.array(lemma_ids),
        slot_ids=np.array(slot_ids),
        form_counts=contexts.form_counts[form_ids],
        is_headword=np.array(is_headword),
        is_ambiguous=np.bincount(form_ids)[form_ids] > 1,
        spelling_features=list(np.array(spelling_features).T),
        lemmas=list(id_by_lemma),
        slots=list(id_by_slot),
    )


def _score_counts(weights: EvidenceWeights, pairs: _CandidatePairs, posteriors: Array) -> Array:
    """Return the weighted sum of the count features of each pair."""
    log_counts = np.log1p(pairs.form_counts)
    log_other_counts = np.log1p(_sum_leave_one_out(pairs.lemma_ids, pairs.form_counts * posteriors))
    inflected_form_counts = np.bincount(pairs.lemma_ids, ~pairs.is_headword)[pairs.lemma_ids]
    unambiguous_counts = _sum_leave_one_out(pairs.lemma_ids, pairs.form_counts * ~pairs.is_ambiguous)
    other_candidate_counts = np.bincount(pairs.slot_ids)[pairs.slot_ids] - 1
    return (
        weights.excess * np.maximum(log_counts - log_other_counts, 0) * ~pairs.is_headword
        + weights.uninflected * log_counts * (inflected_form_counts == 0)
        + _score_lemmas(weights, unambiguous_counts, _count_headwords(pairs)[pairs.lemma_ids])
        + _score_slots(weights, _sum_leave_one_out(pairs.slot_ids, posteriors), other_candidate_counts)
    )


def _count_headwords(pairs: _CandidatePairs) -> Array:
    """Return how often each lemma occurs as a form, by lemma id."""
    return np.bincount(pairs.lemma_ids, pairs.form_counts * pairs.is_headword)


def _score_lemmas(weights: EvidenceWeights, unambiguous_counts: Array, headword_counts: Array) -> Array:
    return weights.unambiguous * np.log1p(unambiguous_counts) + weights.headword * np.log1p(headword_counts)


def _score_slots(weights: EvidenceWeights, expected_counts: Array, candidate_counts: Array) -> Array:
    return weights.slot_record * np.log((expected_counts + _SLOT_PRIOR) / (candidate_counts + 1))


def _build_pair_scores(table: FormTable, pairs: _CandidatePairs, scores: Array) -> dict[str, float]:
    mask = pairs.is_ambiguous
    rows = zip(
        pairs.form_ids[mask].tolist(),
        pairs.lemma_ids[mask].tolist(),
        _round_scores(scores[mask]),
        strict=True,
    )
    return {
        get_pair_key(table.forms[form_id], pairs.lemmas[lemma_id]): score for form_id, lemma_id, score in rows
    }


def _round_scores(scores: Array) -> list[float]:
    return scores.round(2).tolist()


def _sum_leave_one_out(group_ids: Array, values: Array) -> Array:
    """Return each element's sum of the other `values` in its group, so that no form supports itself."""
    return np.maximum(np.bincount(group_ids, values)[group_ids] - values, 0)


def _compute_log_ratios(context_counts: Array, total_counts: Array, priors: Array) -> Array:
    """Return the smoothed log of P(context | group) / P(context), where `priors` is P(context)."""
    return np.log((context_counts / priors + _SMOOTHING) / (total_counts + _SMOOTHING))
