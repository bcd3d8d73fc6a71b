"""The features of a model that has a dictionary. They follow the rules at the top of features.py."""

from collections.abc import Callable
from dataclasses import replace

from lexlem_cli.architectures.ranker.dictionary_evidence import CandidateStatistics
from lexlem_cli.architectures.ranker.feature_data import CandidateData, SpellingData, bin_fraction
from lexlem_cli.architectures.ranker.hashing import combine_hashes
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.candidates.simplemma import SIMPLEMMA
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.errors import LexlemError, format_option

_SLOT_COUNT = 60  # enough for these with the default, analogy and raw-text features

# The context layers read these, so they tell a word's neighbours about its possible parts of speech.
DICTIONARY_FORM_FEATURES: dict[str, Callable[[SpellingData], Array]] = {
    "entry_class": lambda data: data.dictionary.entry_class_ids,
    "entry_edit": lambda data: data.dictionary.entry_edit_ids,
    "entry_class_and_edit": lambda data: combine_hashes(
        data.dictionary.entry_class_ids, data.dictionary.entry_edit_ids
    ),
    "headword_class": lambda data: data.dictionary.headword_class_ids,
    "headword_name": lambda data: combine_hashes(
        data.dictionary.is_name,
        data.dictionary.entry_class_ids > 0,
        data.case_patterns,
        data.is_mid_sentence_capital,
        data.form_ids > 0,
    ),
    "possible_classes": lambda data: data.dictionary.class_set_hashes,
    "possible_edits": lambda data: data.dictionary.edit_set_hashes,
}
DICTIONARY_CANDIDATE_FEATURES: dict[str, Callable[[CandidateData], Array]] = {
    # Whether the candidate is a headword, or a compound that ends in one.
    "headword": lambda data: combine_hashes(
        data.dictionary.log_form_counts, data.dictionary.relations, data.is_known
    ),
    "headword_case": lambda data: combine_hashes(
        data.dictionary.is_common_headword,
        data.dictionary.is_name,
        data.case_changes,
        data.is_mid_sentence_capital,
        data.is_known,
    ),
    "headword_head": lambda data: combine_hashes(data.dictionary.head_codes, data.dictionary.class_ids > 0),
    # Whether the headword's other forms look like this one.
    "headword_class": lambda data: combine_hashes(
        data.dictionary.class_ids, data.stem_lengths == data.forms.lengths
    ),
    "class_has_edit": lambda data: _combine_with_status(
        data.dictionary, (data.dictionary.edit_grades + 2) // 3, data.is_known
    ),
    "neighbor_distance": lambda data: _combine_with_status(
        data.dictionary, data.dictionary.neighbor_distances
    ),
    # Whether the treebank maps this entry, or entries like it, to the candidate.
    "siblings": lambda data: combine_hashes(
        bin_fraction(data.dictionary.sibling_counts, data.dictionary.sibling_totals),
        data.dictionary.relations,
    ),
    "entry_mapping": lambda data: data.dictionary.mapping_hashes,
    "entry_mapping_surprisal": lambda data: _combine_with_status(
        data.dictionary, data.dictionary.mapping_surprisal_bins
    ),
}


def add_dictionary_features(settings: RankerSettings) -> RankerSettings:
    """Return a copy of `settings` that also has the features of this module."""
    return replace(
        settings,
        form_features=(*settings.form_features, *DICTIONARY_FORM_FEATURES),
        candidate_features=(*settings.candidate_features, *DICTIONARY_CANDIDATE_FEATURES),
        slots=max(settings.slots, _SLOT_COUNT),
    )


def reject_dictionary_features(settings: RankerSettings) -> None:
    """Raise `LexlemError` if `settings`, which are for a model without a dictionary, name such a feature."""
    names = DICTIONARY_FORM_FEATURES.keys() | DICTIONARY_CANDIDATE_FEATURES.keys()
    if used_names := names & {*settings.form_features, *settings.candidate_features}:
        raise LexlemError(f"the feature {min(used_names)} needs {format_option('candidates', SIMPLEMMA)}")


def _combine_with_status(statistics: CandidateStatistics, *values: Array) -> Array:
    return combine_hashes(statistics.class_ids > 0, statistics.relations, *values)
