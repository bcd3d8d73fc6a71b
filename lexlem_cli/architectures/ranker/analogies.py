"""Compares a candidate with the lexicon entries whose form or lemma has the same suffix.

A small treebank has most suffixes too seldom for the network to learn an embedding for each, but statistics
computed from their counts generalise.
"""

from typing import NamedTuple

import numpy as np

from lexlem_cli.architectures.ranker.hashing import CountMinSketch, StringArray, combine_hashes
from lexlem_cli.candidates.lexicon import Lexicon
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array

# Lengths in characters. They are column vectors, so each length gives one row of hashes.
_SUFFIX_LENGTHS = np.arange(10)[:, None]
_HEAD_LENGTHS = np.arange(13)[:, None]
_NGRAM_CONTEXT_LENGTHS = np.arange(5)[:, None]
_MAX_INFLECTION_SUFFIX_LENGTH = 4  # A longer suffix of a lemma predicts its inflection no better.


class AnalogyStatistics(NamedTuple):
    """Arrays of shape (candidates,). A surprisal is in bits. An edit turns the form into the lemma."""

    edit_count: Array  # the number of lexicon entries with the same edit
    form_suffix_length: Array  # 1 + the length of the longest suffix shared with a lexicon form
    form_suffix_length_with_edit: Array  # the same, among the lexicon entries with the same edit
    edit_surprisal_by_form: Array  # of the edit, given the form's suffix
    edit_surprisal_by_lemma: Array  # of the edit, given the lemma's suffix
    lemma_suffix_length: Array  # 1 + the length of the longest suffix shared with a lexicon lemma
    head_length: Array  # of the longest lexicon lemma that is a proper suffix of the lemma
    spelling_surprisal: Array  # of the lemma, under a character n-gram model of the lexicon's lemmas
    base_form_surprisal: Array  # of the identity edit, for a form with the lemma's suffix


class Analogies:
    """Counts of the suffixes, edits and character n-grams in a lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        forms = StringArray(lexicon.strings.forms).take(
            arrays.compute_segment_ids(np.diff(lexicon.arrays.entry_offsets))
        )
        keys = StringArray(lexicon.strings.keys).take(lexicon.arrays.entry_lemma_ids[:-1])
        pair_hashes = combine_hashes(forms.hash_substring(), keys.hash_substring())
        _, distinct_indices = np.unique(pair_hashes, return_index=True)
        forms, keys = forms.take(distinct_indices), keys.take(distinct_indices)
        edits = _hash_edits(forms, keys)
        self._edits_by_form_suffix = _ConditionalCounts(_hash_suffixes(forms), edits)
        self._edits_by_lemma_suffix = _ConditionalCounts(_hash_suffixes(keys), edits)
        lemmas = StringArray(list(dict.fromkeys(lexicon.strings.keys)))
        self._lemmas = CountMinSketch(lemmas.hash_substring())
        self._ngrams = _ConditionalCounts(*_hash_ngrams(lemmas))

    def compute_statistics(self, forms: StringArray, keys: StringArray) -> AnalogyStatistics:
        """Return the statistics of each pair of a lower-case form and a candidate's lemma key."""
        by_form, by_lemma = self._edits_by_form_suffix, self._edits_by_lemma_suffix
        edits, key_suffixes = _hash_edits(forms, keys), _hash_suffixes(keys)
        edit_counts, suffix_counts = by_form.get_counts(_hash_suffixes(forms), edits)
        lemma_counts = by_lemma.get_counts(key_suffixes[: _MAX_INFLECTION_SUFFIX_LENGTH + 1], edits)
        identity_counts = by_form.get_counts(key_suffixes, _hash_edits(keys, keys))
        ngram_counts = self._ngrams.get_counts(*_hash_ngrams(keys))
        character_surprisals = _compute_surprisal(*ngram_counts, prior=0.02, smoothing_strength=6)
        is_head = (self._lemmas.get_counts(keys.hash_suffix(_HEAD_LENGTHS)) > 0) & (
            keys.lengths > _HEAD_LENGTHS
        )
        return AnalogyStatistics(
            edit_count=edit_counts[0],
            form_suffix_length=np.count_nonzero(suffix_counts, 0),
            form_suffix_length_with_edit=np.count_nonzero(edit_counts, 0),
            edit_surprisal_by_form=_compute_surprisal(
                edit_counts, suffix_counts, prior=1e-4, smoothing_strength=2
            ),
            edit_surprisal_by_lemma=_compute_surprisal(*lemma_counts, prior=1e-4, smoothing_strength=10),
            lemma_suffix_length=np.count_nonzero(by_lemma.contexts.get_counts(key_suffixes), 0),
            head_length=(_HEAD_LENGTHS * is_head).max(0),
            spelling_surprisal=np.bincount(
                arrays.compute_segment_ids(keys.lengths + 1), character_surprisals
            ),
            base_form_surprisal=_compute_surprisal(*identity_counts, prior=0.3, smoothing_strength=2),
        )


class _ConditionalCounts:
    """Counts of outcomes by context. `contexts` has shape (context lengths, n), and `outcomes` (n,)."""

    def __init__(self, contexts: Array, outcomes: Array) -> None:
        self.contexts = CountMinSketch(contexts)
        self._pairs = CountMinSketch(combine_hashes(contexts, outcomes))

    def get_counts(self, contexts: Array, outcomes: Array) -> tuple[Array, Array]:
        """Return the count of each context with its outcome, and its count with any outcome."""
        return self._pairs.get_counts(combine_hashes(contexts, outcomes)), self.contexts.get_counts(contexts)


def _hash_edits(forms: StringArray, keys: StringArray) -> Array:
    stem_lengths = forms.compute_common_prefix_lengths(keys)
    return combine_hashes(forms.hash_substring(stem_lengths), keys.hash_substring(stem_lengths))


def _hash_suffixes(texts: StringArray) -> Array:
    return combine_hashes(texts.hash_suffix(_SUFFIX_LENGTHS), _SUFFIX_LENGTHS)


def _hash_ngrams(texts: StringArray) -> tuple[Array, Array]:
    """Return the hashes of each character's left contexts and of itself, with an end-of-text character."""
    repeated = texts.take(arrays.compute_segment_ids(texts.lengths + 1))
    positions = arrays.concatenate_ranges(np.zeros_like(texts.lengths), texts.lengths + 1)
    contexts = repeated.hash_substring(positions - _NGRAM_CONTEXT_LENGTHS, positions)
    return combine_hashes(contexts, _NGRAM_CONTEXT_LENGTHS), repeated.hash_substring(positions, positions + 1)


def _compute_surprisal(
    pair_counts: Array, context_counts: Array, *, prior: float, smoothing_strength: int
) -> Array:
    """Return -log2 P(outcome | context), from counts that have one row per context length.

    Each row is smoothed towards the estimate of the row before, which counts as `smoothing_strength`
    observations. The first row is smoothed towards `prior`.
    """
    probability: Array | float = prior
    for pair_count, context_count in zip(pair_counts, context_counts, strict=True):
        probability = (pair_count + smoothing_strength * probability) / (context_count + smoothing_strength)
    return np.maximum(-np.log2(probability), 0)
