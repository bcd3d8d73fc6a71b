"""Finds the known word that a form may be a misspelling of. The network decides whether to accept it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from lexlem_cli.architectures.ranker.candidate_records import (
    DOUBLING,
    INSERTION_OR_DELETION,
    MISSING_CAPITAL,
    SUBSTITUTION,
    TRANSPOSITION,
    WRONG_LETTER,
    Spelling,
)
from lexlem_cli.candidates.corpus_statistics import FREQUENCY_COLUMN, CorpusStatistics
from lexlem_cli.candidates.lexicon import Lexicon
from lexlem_cli.candidates.normalization import SpellingNormalizer, collapse_repeated_letters
from lexlem_cli.candidates.single_edits import MAX_FORM_LENGTH, SingleEditSearch
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.spelling import capitalize

MIN_RELIABLE_FREQUENCY = 5  # A form that the lexicon has this often is no typo, and needs no guesses.

_NUMBER_WITH_SUFFIX = re.compile(r"\d+\D{1,2}")  # a case ending or a unit, as in `6le` and `2h`
_MIN_FREQUENCY_TO_REPLACE_NUMBER = 100  # Such a form is corrected only to a frequent word: `2ra` to `ära`.
_TYPO_LENGTHS = range(4, MAX_FORM_LENGTH + 1)
_MIN_RAW_TEXT_TYPO_LENGTH = 6  # A shorter form is often one edit from a rare word by chance.


class CorrectedSpelling(NamedTuple):
    form: str
    kind: int  # one of the correction kinds in candidate_records.py


@dataclass
class SpellingCorrector:
    sources: Sequence[Source]
    lexicon: Lexicon
    normalizer: SpellingNormalizer
    corpus_statistics: CorpusStatistics | None
    correct_typos: bool  # Letter substitutions are undone in any case.

    @cached_property
    def _edit_search(self) -> SingleEditSearch:
        return SingleEditSearch(
            self.normalizer.common_letters, self.lexicon.strings.forms, self.corpus_statistics
        )

    def find_correction(self, original: Spelling) -> CorrectedSpelling | None:
        """Return `original` with its letter substitutions undone, or else with one typo corrected."""
        form = original.lower_form
        if not form.islower():
            return None
        is_unknown = not (original.is_analysed and form.isalpha())
        for corrected in self.normalizer.expand_substitutions(form):
            frequency, corrected_frequency = (
                self.lexicon.count_occurrences(form),
                self.lexicon.count_occurrences(corrected),
            )
            if any(map(str.isdigit, corrected)):
                continue
            if _NUMBER_WITH_SUFFIX.fullmatch(form) and corrected_frequency < _MIN_FREQUENCY_TO_REPLACE_NUMBER:
                continue
            if corrected_frequency > frequency or (
                is_unknown and frequency < MIN_RELIABLE_FREQUENCY and self._is_attested(corrected, original)
            ):
                if form != original.form:
                    corrected = corrected.upper() if original.form.isupper() else capitalize(corrected)
                return CorrectedSpelling(corrected, SUBSTITUTION)
        # An unknown form with a capital letter is more often a name than a typo.
        if is_unknown and original.is_oov and self.correct_typos and form == original.form and form.isalpha():
            return self._correct_typo(form)
        return None

    def _correct_typo(self, form: str) -> CorrectedSpelling | None:
        if len(form) > 2 and self._is_in_dictionary(capitalize(form)):
            return CorrectedSpelling(capitalize(form), MISSING_CAPITAL)
        corrected = self._find_nearest_word(form)
        return CorrectedSpelling(corrected, _classify_typo(form, corrected)) if corrected else None

    def _find_nearest_word(self, form: str) -> str | None:
        """Return the most frequent word one edit from `form`, in the lexicon or else in the raw text."""
        if len(form) not in _TYPO_LENGTHS:
            return None
        lexicon = self.lexicon
        neighbors = self._edit_search.find_neighbors(form) + collapse_repeated_letters(form)
        nearest = max(lexicon.filter_known_forms(neighbors), key=lexicon.count_occurrences, default=None)
        if nearest or not self.corpus_statistics or len(form) < _MIN_RAW_TEXT_TYPO_LENGTH:
            return nearest
        log_frequencies = self.corpus_statistics.get_rows([form, *neighbors])[:, FREQUENCY_COLUMN]
        nearest = neighbors[log_frequencies[1:].argmax()]
        is_more_frequent = log_frequencies.max() > log_frequencies[0] + 1
        return nearest if is_more_frequent and self._is_in_dictionary(nearest) else None

    def _is_attested(self, corrected: str, original: Spelling) -> bool:
        """Return whether the dictionary has the lower-case `corrected`, as a common word or as a likely name.

        It has so many names that one may match by chance if several letters are new: `Wessex`, `Vesseks`.
        """
        statistics = self.corpus_statistics
        may_be_name = original.form != original.lower_form and (
            len(set(corrected) - set(original.lower_form)) == 1
            or (statistics and statistics.get_rows([corrected])[0, FREQUENCY_COLUMN])
        )
        return self._is_in_dictionary(capitalize(corrected) if may_be_name else corrected)

    def _is_in_dictionary(self, form: str) -> bool:
        return any(source.get_entries(form) for source in self.sources)


def _classify_typo(original: str, corrected: str) -> int:
    """Return the correction kind, which is a feature because some kinds are much more probable."""
    if len(original) == len(corrected):
        return TRANSPOSITION if sorted(original) == sorted(corrected) else WRONG_LETTER
    original_runs, corrected_runs = (
        [letter for letter, _ in groupby(text)] for text in (original, corrected)
    )
    return DOUBLING if original_runs == corrected_runs else INSERTION_OR_DELETION
