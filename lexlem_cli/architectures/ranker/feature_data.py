"""The arrays from which features.py computes its features, and the features that take several steps.

In the names here, an entry is a row of the lexicon: a form in one case pattern, with one lemma and UPOS.
A key is a lemma in lower case and without marks. The stem is the common prefix of a form and a key.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress

import numpy as np

from lexlem_cli.architectures.ranker.analogies import AnalogyStatistics
from lexlem_cli.architectures.ranker.candidate_records import GUESS, CandidateBatch
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.dictionary_evidence import CandidateStatistics
from lexlem_cli.architectures.ranker.hashing import StringArray, combine_hashes
from lexlem_cli.candidates.corpus_statistics import FREQUENCY_COLUMN, get_raw_rows
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import COMPOUND_MARK, get_case_pattern

_KNOWN_LEMMA_SURPRISAL = 12  # bits: about that of a rare word in the treebank


class SpellingData:
    """The inputs of the form features. Arrays and results have one row per spelling, unless noted."""

    def __init__(self, batch: CandidateBatch, candidate_generator: CandidateGenerator) -> None:
        lexicon, spellings = candidate_generator.lexicon, batch.spellings
        self._spellings, self._lexicon_counts = spellings, lexicon.arrays
        lower_forms = [spelling.lower_form for spelling in spellings]
        self.forms = StringArray(lower_forms)
        self.form_ids = lexicon.get_form_ids(lower_forms)  # 0 if not in the lexicon
        self.case_patterns = _encode_case_patterns([spelling.form for spelling in spellings])
        self.is_analysed = np.array([spelling.is_analysed for spelling in spellings])
        self.is_new_name = (self.case_patterns == ord("T")) & (self.form_ids == 0) & ~self.is_analysed
        self.raw_rows = get_raw_rows(candidate_generator.corpus_statistics, lower_forms)
        if evidence := candidate_generator.dictionary_evidence:
            self.dictionary, self.candidate_dictionary = evidence.compute_statistics(batch)
        self._corrections = np.array([spelling.correction for spelling in spellings])
        # The indices of the same form's corrected and original spellings, which are equal if it has only one.
        spelling_counts = np.array(batch.spelling_counts)
        self._corrected_indices = arrays.compute_segment_offsets(spelling_counts).repeat(spelling_counts)
        self._original_indices = self._corrected_indices + (spelling_counts - 1).repeat(spelling_counts)
        self.is_mid_sentence_capital = np.array(batch.is_mid_sentence_capital).repeat(spelling_counts)
        self.entry_offsets = lexicon.arrays.entry_offsets[self.form_ids]
        self.entry_counts = lexicon.arrays.entry_offsets[self.form_ids + 1] - self.entry_offsets
        # One row per pair of a spelling and one of its entries.
        self._pair_entries = arrays.concatenate_ranges(self.entry_offsets, self.entry_counts)
        self._pair_spellings = arrays.compute_segment_ids(self.entry_counts)

    def combine_with_correction(self, values: Array) -> Array:
        """Hash `values` with the correction kinds of the spelling and of its form. No correction gives 0."""
        hashes = combine_hashes(self._corrections, self._corrections[self._corrected_indices], values)
        return hashes * (self._corrected_indices != self._original_indices)

    @cached_property
    def frequencies(self) -> Array:
        """Each spelling's frequency in the training data."""
        entry_frequencies = self._lexicon_counts.entry_counts[self._pair_entries]
        return np.bincount(self._pair_spellings, entry_frequencies, len(self.form_ids))

    def bin_original_raw_frequency(self) -> Array:
        """Bin the original spelling's frequency in raw text: a frequent form is not a typo."""
        return np.minimum(self.raw_rows[self._original_indices, FREQUENCY_COLUMN], 3)

    def hash_corrected_word(self) -> Array:
        """Hash the corrected spelling's frequency and length: a frequent, long word is more plausible."""
        frequency_bins = compute_bit_lengths(self.frequencies) // 2
        return combine_hashes(frequency_bins, np.minimum(self.forms.lengths, 9) // 2)[self._corrected_indices]

    def hash_analyses(self) -> Array:
        """Hash the tags of all the spelling's candidates."""
        return StringArray([spelling.joined_tags for spelling in self._spellings]).hash_substring()

    def hash_symbols(self) -> Array:
        """Hash the set of characters in the spelling that are not letters."""
        return StringArray([_extract_symbols(spelling.form) for spelling in self._spellings]).hash_substring()

    def compute_upos_mask(self) -> Array:
        """Return a bit mask of the UPOS tags that the lexicon has for the spelling."""
        masks = np.zeros(len(self.form_ids), np.int64)
        upos_ids = self._lexicon_counts.entry_upos_ids[self._pair_entries]
        np.bitwise_or.at(masks, self._pair_spellings, np.int64(1) << upos_ids % 63)
        return masks

    def get_entry_tag(self, rank: int) -> Array:
        """Return the tag id of the spelling's entry at `rank` by frequency, from 0, or -1 if it has none."""
        tag_ids = self._lexicon_counts.entry_tag_ids.take(self.entry_offsets + rank, mode="clip")
        return np.where(self.entry_counts > rank, tag_ids, -1)


class CandidateData:
    """The inputs of the candidate features. Arrays and results have one row per candidate, unless noted."""

    def __init__(
        self,
        batch: CandidateBatch,
        is_form_selected: Array,
        spellings: SpellingData,
        candidate_generator: CandidateGenerator,
    ) -> None:
        """Only the candidates of the forms that `is_form_selected` marks get a row."""
        self._spellings, self._candidate_generator = spellings, candidate_generator
        counts = np.array(batch.candidate_counts)
        self._candidate_counts, self.is_selected = counts[is_form_selected], is_form_selected.repeat(counts)
        mask = self.is_selected.tolist()
        self._lemma_texts = lemmas = list(compress(batch.lemmas, mask))
        self._lexicon = lexicon = candidate_generator.lexicon
        self.lexicon_counts = lexicon.arrays
        spelling_indices = arrays.compute_segment_ids(
            np.array([len(spelling.origins) for spelling in batch.spellings])
        )[self.is_selected]
        self._spelling_indices = spelling_indices
        tags = list(compress(batch.tags, mask))
        self._key_texts = list(map(get_lemma_key, lemmas))
        self.raw_rows = get_raw_rows(candidate_generator.corpus_statistics, self._key_texts)
        self.forms = spellings.forms.take(spelling_indices)
        self._lemmas, self.keys, self.tags = map(StringArray, (lemmas, self._key_texts, tags))
        self.origins = np.array(batch.origins)[self.is_selected]
        self.is_analysed = spellings.is_analysed[spelling_indices]
        self.rule_probabilities = np.array(batch.rule_probabilities)[self.is_selected]
        self.stem_lengths = self.forms.compute_common_prefix_lengths(self.keys)
        self.added_suffixes = self.keys.hash_substring(self.stem_lengths)
        self.edits = combine_hashes(self.forms.hash_substring(self.stem_lengths), self.added_suffixes)
        form_case_patterns = spellings.case_patterns[spelling_indices]
        lemma_case_patterns = _encode_case_patterns(lemmas)
        self.case_changes = combine_hashes(form_case_patterns, lemma_case_patterns)
        self.is_mid_sentence_capital = spellings.is_mid_sentence_capital[spelling_indices]
        self.lemma_ids = lexicon.get_lemma_ids(lemmas)
        self.is_known = self.lemma_ids > 0
        self.is_new_name = (lemma_case_patterns == ord("T")) & ~self.is_known
        if candidate_generator.dictionary_evidence:
            self.dictionary = CandidateStatistics(
                *(column[self.is_selected] for column in spellings.candidate_dictionary)
            )
        self.upos_ids = lexicon.arrays.lemma_upos_ids[self.lemma_ids]

        # One row per pair of a candidate and an entry of its form.
        entry_counts = spellings.entry_counts[spelling_indices]
        self._pair_entries = entries = arrays.concatenate_ranges(
            spellings.entry_offsets[spelling_indices], entry_counts
        )
        self._pair_candidates = candidates = arrays.compute_segment_ids(entry_counts)
        self._is_same_lemma = lexicon.arrays.entry_lemma_ids[entries] == self.lemma_ids[candidates]
        self._is_same_case = lexicon.arrays.entry_case_patterns[entries] == form_case_patterns[candidates]

    @cached_property
    def key_frequencies(self) -> Array:
        """The total frequency of the lexicon lemmas with the candidate's key."""
        lemma_ids = [self._lexicon.last_lemma_id_by_key.get(key, 0) for key in self._key_texts]
        return self.lexicon_counts.key_counts[lemma_ids]

    @cached_property
    def analogies(self) -> AnalogyStatistics:
        return self._candidate_generator.analogies.compute_statistics(self.forms, self.keys)

    def hash_form_after_stem(self, length: int) -> Array:
        """Hash the first `length` characters that the edit removes from the form."""
        return self.forms.hash_substring(self.stem_lengths, self.stem_lengths + length)

    def bin_lemma_fraction(self, *, match_case: bool) -> Array:
        """Bin the fraction of the form's occurrences, optionally in its case pattern, with this lemma."""
        frequencies = self.lexicon_counts.entry_counts[self._pair_entries]
        if match_case:
            frequencies = frequencies * self._is_same_case
        lemma_totals, form_totals = (
            np.bincount(self._pair_candidates, weights, len(self.origins)).astype(np.int64)
            for weights in (frequencies * self._is_same_lemma, frequencies)
        )
        return bin_fraction(lemma_totals, form_totals)

    def compute_gap_to_best(self, values: Array) -> Array:
        """Return the maximum of `values` among the same form's candidates, minus each candidate's value."""
        counts = self._candidate_counts
        return np.maximum.reduceat(values, arrays.compute_segment_offsets(counts)).repeat(counts) - values

    def bin_likelihood(self, *, favor_known_lemmas: bool) -> Array:
        """Bin log P(lemma) + log P(edit | lemma), relative to the form's most likely candidate."""
        lemma_surprisals = self.analogies.spelling_surprisal
        if favor_known_lemmas:
            lemma_surprisals = np.where(self.is_known, _KNOWN_LEMMA_SURPRISAL, lemma_surprisals)
        gaps = self.compute_gap_to_best(-lemma_surprisals - self.analogies.edit_surprisal_by_lemma)
        return np.minimum(np.ceil(np.sqrt(gaps) / 0.6), 9).astype(np.int64)

    def hash_suffix_support(self) -> Array:
        """Hash how well the closest lexicon form with this edit matches the form.

        The two parts are its distance from the closest form with any edit, and its overlap with the stem.
        """
        length_with_edit = self.analogies.form_suffix_length_with_edit
        return combine_hashes(
            np.minimum(self.analogies.form_suffix_length - length_with_edit, 3),
            np.clip(length_with_edit - self.forms.lengths + self.stem_lengths, 0, 6),
        )

    def hash_correction(self) -> Array:
        """Hash the correction kind with the case pattern and the original spelling's raw frequency."""
        spellings = self._spellings
        values = combine_hashes(spellings.case_patterns, spellings.bin_original_raw_frequency())
        return spellings.combine_with_correction(values)[self._spelling_indices]

    def hash_correction_target(self) -> Array:
        """Hash the correction kind with the corrected spelling's frequency and length."""
        spellings = self._spellings
        return spellings.combine_with_correction(spellings.hash_corrected_word())[self._spelling_indices]

    def find_most_frequent_tag(self) -> Array:
        """Return the most frequent tag id of the form with this lemma, or -1 if there is none."""
        tag_ids = np.full(len(self.origins), -1)
        candidates, first_indices = np.unique(self._pair_candidates[self._is_same_lemma], return_index=True)
        tag_ids[candidates] = self.lexicon_counts.entry_tag_ids[
            self._pair_entries[self._is_same_lemma][first_indices]
        ]
        return tag_ids

    def hash_compound_head(self) -> Array:
        """Hash the number of lexicon compounds with the same head. A lemma that is no compound gives 0."""
        counts = np.full(len(self.origins), -1)
        for index in self._lemmas.count_character(COMPOUND_MARK).nonzero()[0].tolist():
            counts[index] = self._lexicon.count_compounds_with_same_head(self._lemma_texts[index])
        return combine_hashes(compute_bit_lengths(counts), self.origins & GUESS, self.is_known) * (
            counts >= 0
        )

    def hash_marks(self) -> Array:
        """Hash the lemma's counts of `_` and `+`, and its derivational suffix after `=`."""
        lemmas = self._lemmas
        suffix_starts = lemmas.find_index_after_last("=")
        suffixes = lemmas.hash_substring(suffix_starts) * (suffix_starts > 0)
        return combine_hashes(lemmas.count_character("_"), lemmas.count_character("+"), suffixes)

    def hash_stem_form_count(self) -> Array:
        """Hash the number of lexicon forms that start with the stem. A candidate without a rule gives 0."""
        counts = np.full(len(self.origins), -1)
        indices = self.rule_probabilities.nonzero()[0]
        for index, length in zip(
            indices.tolist(), np.maximum(self.stem_lengths[indices], 3).tolist(), strict=True
        ):
            counts[index] = self._lexicon.count_forms_with_prefix(self._key_texts[index][:length])
        return combine_hashes(compute_bit_lengths(counts), np.minimum(self.stem_lengths, 9)) * (counts >= 0)


def compute_bit_lengths(values: Array) -> Array:
    """Return `int.bit_length` of each of `values`, which serves as a logarithmic bin."""
    return np.frexp(values)[1].astype(np.int64)


def bin_surprisal(surprisals: Array) -> Array:
    """Return a bin for each surprisal. The bins are narrowest for probable events."""
    return np.sqrt(4 * surprisals).astype(np.int64)


def bin_fraction(counts: Array, totals: Array) -> Array:
    """Return a hash of the binned `totals` and the binned fractions `counts / totals`."""
    fraction_bins = (counts > 0) + counts * 6 // np.maximum(totals, 1)
    return combine_hashes(np.minimum(compute_bit_lengths(totals), 7), fraction_bins)


def _encode_case_patterns(texts: Iterable[str]) -> Array:
    return np.frombuffer("".join(map(get_case_pattern, texts)).encode(), np.uint8)


def _extract_symbols(form: str) -> str:
    """Return the sorted non-letters among the first 20 characters of `form`, with every digit as 0."""
    if form.isalpha():
        return ""
    symbols = {
        "0" if character.isdigit() else character for character in form[:20] if not character.isalpha()
    }
    return "".join(sorted(symbols))
