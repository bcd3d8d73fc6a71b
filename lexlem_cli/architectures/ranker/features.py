"""The categorical features of forms and of candidates. None of them depends on the sentence.

A model file lists the names of its features. Adding a feature is safe, but renaming one, or changing what
it computes, breaks released models. feature_data.py defines the terms entry, key and stem.
"""

from collections.abc import Callable

import numpy as np

from lexlem_cli.architectures.ranker.candidate_records import (
    FORM,
    GUESS,
    LEXICON,
    TAG_SEPARATOR,
    CandidateBatch,
)
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.dictionary_features import (
    DICTIONARY_CANDIDATE_FEATURES,
    DICTIONARY_FORM_FEATURES,
)
from lexlem_cli.architectures.ranker.feature_data import (
    CandidateData,
    SpellingData,
    bin_fraction,
    bin_surprisal,
    compute_bit_lengths,
)
from lexlem_cli.architectures.ranker.hashing import combine_hashes
from lexlem_cli.candidates.corpus_statistics import (
    CAPITALIZED_COLUMN,
    FREQUENCY_COLUMN,
    OTHER_FORMS_COLUMN,
    UNAMBIGUOUS_COLUMN,
)
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array

# Added to every feature value of an unknown name, if training had a list of names. The values then have
# embeddings of their own, because a final `s` or `l` means something else in a name than in a common word.
_NAME_OFFSET = 0x5851F42D4C957F2D

FORM_FEATURES: dict[str, Callable[[SpellingData], Array]] = {
    # An out-of-vocabulary form has no embedding of its own, in training as in prediction.
    "identity": lambda data: data.forms.hash_substring() * (data.form_ids > 0),
    "suffix1": lambda data: data.forms.hash_suffix(1),
    "suffix2": lambda data: data.forms.hash_suffix(2),
    "suffix3": lambda data: data.forms.hash_suffix(3),
    "suffix4": lambda data: data.forms.hash_suffix(4),
    "case": lambda data: combine_hashes(data.case_patterns, data.hash_symbols()),
    "length": lambda data: np.minimum(data.forms.lengths, 15),
    "frequency": lambda data: combine_hashes(compute_bit_lengths(data.frequencies), data.is_analysed),
    "analyses": SpellingData.hash_analyses,
    "known_upos": SpellingData.compute_upos_mask,
    "first_tag": lambda data: data.get_entry_tag(0),
    "second_tag": lambda data: data.get_entry_tag(1),
    "correction": lambda data: data.combine_with_correction(data.case_patterns),
    "position": lambda data: combine_hashes(
        data.case_patterns, data.is_mid_sentence_capital, data.is_analysed, data.form_ids > 0
    ),
    "raw_capitals": lambda data: combine_hashes(
        np.minimum(data.raw_rows[:, FREQUENCY_COLUMN] // 2, 4),
        data.raw_rows[:, CAPITALIZED_COLUMN],
        data.case_patterns,
    ),
    **DICTIONARY_FORM_FEATURES,
}
# The lemma itself is not a feature, because the network would memorize the training words.
CANDIDATE_FEATURES: dict[str, Callable[[CandidateData], Array]] = {
    # The candidate's sources, and the tags that they gave it.
    "origin": lambda data: combine_hashes(data.origins, data.is_analysed),
    "origin_and_case": lambda data: combine_hashes(data.origins, data.case_changes),
    "analyses": lambda data: data.tags.hash_substring(),
    "last_analysis": lambda data: data.tags.hash_substring(data.tags.find_index_after_last(TAG_SEPARATOR)),
    "analysis_start": lambda data: data.tags.hash_substring(1, 3),
    "rule_probability": lambda data: compute_bit_lengths(data.rule_probabilities**2 * 1e12),
    "correction": CandidateData.hash_correction,
    "corrected_to": CandidateData.hash_correction_target,
    # The lemma's spelling, and the edit from the form to the lemma.
    "suffix2": lambda data: data.keys.hash_suffix(2),
    "suffix3": lambda data: data.keys.hash_suffix(3),
    "marks": CandidateData.hash_marks,
    "edit": lambda data: data.edits,
    "edit_and_stem": lambda data: combine_hashes(
        data.edits, data.forms.hash_substring(data.stem_lengths - 1, data.stem_lengths)
    ),
    "joint": lambda data: combine_hashes(data.hash_form_after_stem(2), data.added_suffixes),
    "lengths": lambda data: combine_hashes(
        np.minimum(data.forms.lengths - data.stem_lengths, 10), np.minimum(data.keys.lengths, 15)
    ),
    # Whether the form is a name, and how a name's dictionary form ends.
    "position": lambda data: combine_hashes(
        data.case_changes,
        data.is_mid_sentence_capital,
        data.is_analysed,
        data.origins & (LEXICON | FORM | GUESS),
    ),
    "name_suffix4": lambda data: data.is_new_name * data.keys.hash_suffix(4),
    "name_edit": lambda data: data.is_new_name * combine_hashes(data.edits, data.keys.hash_suffix(2)),
    # Counts and tags from the lexicon.
    "upos_and_edit": lambda data: combine_hashes(data.upos_ids, data.edits),
    "upos_and_ending": lambda data: combine_hashes(data.upos_ids, data.hash_form_after_stem(3)),
    "upos_and_case": lambda data: combine_hashes(data.upos_ids, data.case_changes),
    "known_tag": CandidateData.find_most_frequent_tag,
    "share": lambda data: data.bin_lemma_fraction(match_case=False),
    "share_in_case": lambda data: data.bin_lemma_fraction(match_case=True),
    "share_of_key": lambda data: bin_fraction(
        data.lexicon_counts.lemma_counts[data.lemma_ids], data.key_frequencies
    ),
    "lemma_frequency": lambda data: combine_hashes(
        data.tags.hash_substring(1, 3), compute_bit_lengths(data.key_frequencies)
    ),
    "paradigm": lambda data: combine_hashes(
        np.minimum(compute_bit_lengths(data.lexicon_counts.lemma_form_counts[data.lemma_ids]), 5),
        np.minimum(data.keys.lengths, 9),
    ),
    "relatives": CandidateData.hash_stem_form_count,
    "head": CandidateData.hash_compound_head,
    # Analogies with the lexicon, for a model without a trusted analyser.
    "likelihood": lambda data: data.bin_likelihood(favor_known_lemmas=False),
    "likelihood_if_known": lambda data: combine_hashes(
        data.bin_likelihood(favor_known_lemmas=True), data.is_known
    ),
    "edit_by_form": lambda data: bin_surprisal(data.analogies.edit_surprisal_by_form),
    "edit_by_lemma": lambda data: bin_surprisal(data.analogies.edit_surprisal_by_lemma),
    "edit_frequency": lambda data: combine_hashes(
        compute_bit_lengths(data.analogies.edit_count) // 2, data.is_known
    ),
    "ending_support": CandidateData.hash_suffix_support,
    "lemma_ending": lambda data: (
        ~data.is_known
        * combine_hashes(
            np.minimum(data.analogies.lemma_suffix_length, 8), np.minimum(data.analogies.head_length, 6) // 2
        )
    ),
    "base_form": lambda data: ~data.is_known * bin_surprisal(data.analogies.base_form_surprisal),
    # Statistics of the key in raw text.
    "raw_lemma": lambda data: combine_hashes(
        data.raw_rows[:, FREQUENCY_COLUMN] // 2,
        data.raw_rows[:, FREQUENCY_COLUMN] > 0,
        data.stem_lengths == data.forms.lengths,
    ),
    "raw_capitals": lambda data: combine_hashes(
        data.raw_rows[:, CAPITALIZED_COLUMN],
        np.minimum(data.raw_rows[:, FREQUENCY_COLUMN], 3),
        data.case_changes,
    ),
    "raw_forms": lambda data: combine_hashes(
        data.raw_rows[:, OTHER_FORMS_COLUMN],
        np.minimum(data.compute_gap_to_best(data.raw_rows[:, OTHER_FORMS_COLUMN]), 4),
    ),
    "raw_share": lambda data: combine_hashes(
        np.minimum(data.compute_gap_to_best(data.raw_rows[:, UNAMBIGUOUS_COLUMN]), 8),
        data.raw_rows[:, UNAMBIGUOUS_COLUMN] // 3,
    ),
    "raw_ending": lambda data: combine_hashes(
        data.keys.hash_suffix(2),
        data.raw_rows[:, FREQUENCY_COLUMN] > 0,
        data.raw_rows[:, OTHER_FORMS_COLUMN] // 4,
    ),
    **DICTIONARY_CANDIDATE_FEATURES,
}


def extract_features(batch: CandidateBatch, candidate_generator: CandidateGenerator) -> tuple[Array, Array]:
    """Return the feature values of `batch`, with shapes (forms, form features) and (candidates, features).

    `candidate_generator.settings` selects the columns. A form's row is that of its corrected spelling if it
    has one, so the neighbouring words see the corrected word. If dictionary words are pruned, most forms have
    a single candidate, whose features are not computed and are 0.
    """
    settings = candidate_generator.settings
    spellings = SpellingData(batch, candidate_generator)
    spelling_features = np.array([FORM_FEATURES[name](spellings) for name in settings.form_features])
    name_offset = _NAME_OFFSET if settings.name_suffixes else 0
    spelling_features = (spelling_features + name_offset * spellings.is_new_name).T
    candidate_features = np.zeros((len(batch.lemmas), len(settings.candidate_features)), np.int64)
    is_form_selected = np.array(batch.candidate_counts) > int(candidate_generator.prunes_dictionary_words)
    if is_form_selected.any():
        candidates = CandidateData(batch, is_form_selected, spellings, candidate_generator)
        columns = [CANDIDATE_FEATURES[name](candidates) for name in settings.candidate_features]
        offsets = name_offset * candidates.is_new_name
        candidate_features[candidates.is_selected] = (np.array(columns) + offsets).T
    first_spelling_indices = arrays.compute_segment_offsets(np.array(batch.spelling_counts))
    return spelling_features[first_spelling_indices], candidate_features
