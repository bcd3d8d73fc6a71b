"""The records that hold the candidate lemmas of forms.

Features hash the origin bits and the correction kinds, so their values are part of the model format.
"""

from dataclasses import dataclass, field
from itertools import accumulate, islice, repeat

import numpy as np

from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.core.arrays import Array

MAX_CANDIDATES = 24  # per form
# It follows a capitalized form inside a sentence, which is cached apart from the same form at the start.
MID_SENTENCE_MARKER = "\t"
TAG_SEPARATOR = "|"  # precedes each of a candidate's tags

# A candidate's origin is the union of these bits.
LEXICON = 1 << 0  # The training data has this lemma for the form.
FORM = 1 << 1  # It is the form itself.
RULE = 1 << 2  # It comes from a suffix rule, a paradigm guess or a prefix neighbour.
LEXICON_VARIANT = 1 << 3  # It is a lexicon lemma that differs from another candidate in marks or case.
DERIVED_VARIANT = 1 << 4  # It is such a variant, but is not in the lexicon.
GUESS = 1 << 5  # An analyser guessed it.
ANALYSER = 1 << 6  # The first analyser proposed it. Each further analyser has the next bit.
TYPO = 1 << 30  # It belongs to the correction of a typo. Only the cache sets it, so no feature reads it.

# The kinds of error that a corrected spelling undoes.
NO_CORRECTION = 0
SUBSTITUTION = 1  # a conventional replacement of a letter, as in `v2ga` for `väga`
WRONG_LETTER = 2
INSERTION_OR_DELETION = 3
TRANSPOSITION = 4
DOUBLING = 5
MISSING_CAPITAL = 6
REMOVED_PREFIX = 7  # no error, but an inflectional prefix: see rewrites.py

# Training data has far more typos than real text, so these amounts are subtracted from the logits.
_TYPO_PENALTIES = np.zeros(REMOVED_PREFIX + 1, np.float32)
_TYPO_PENALTIES[[WRONG_LETTER, INSERTION_OR_DELETION, TRANSPOSITION]] = 2, 1, 1
_MAX_CORRECTED_CANDIDATES = 8


def is_attested[Origins: (int, Array)](origins: Origins) -> Origins:
    """Return whether each candidate is in the lexicon or in an analyser's dictionary, given its origin."""
    return (origins & LEXICON > 0) | (origins >= ANALYSER) & (origins & GUESS == 0)


@dataclass(slots=True)
class Spelling:
    """The original or the corrected spelling of a form, with its candidates."""

    form: str
    lower_form: str
    correction: int  # one of the correction kinds
    is_oov: bool  # It looks like a word, but is not in the lexicon.
    # The candidates, by lemma. Only `origins` has an entry for every candidate.
    origins: dict[str, int]
    tags: dict[str, str]
    rule_probabilities: dict[str, float]
    is_analysed: bool = False  # It is in an analyser's dictionary.
    joined_tags: str = ""  # the tags of all candidates except the variants


@dataclass
class CandidateBatch:
    """The candidates of several forms, in flat lists.

    A form's spellings are adjacent, with the original one last. So are the candidates of a spelling.
    """

    spellings: list[Spelling] = field(default_factory=list)
    # One entry per form.
    spelling_counts: list[int] = field(default_factory=list)
    candidate_counts: list[int] = field(default_factory=list)
    is_oov: list[bool] = field(default_factory=list)
    is_mid_sentence_capital: list[bool] = field(default_factory=list)
    # One entry per candidate.
    lemmas: list[str] = field(default_factory=list)  # normalized, as the features read them
    output_lemmas: list[str] = field(default_factory=list)  # as the user receives them
    origins: list[int] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    rule_probabilities: list[float] = field(default_factory=list)

    def add_spellings(self, spellings: list[Spelling]) -> list[str]:
        """Append the `spellings` of one form, and return the lemmas of that form's candidates.

        Duplicates, and candidates beyond the limit, are removed from each spelling's `origins`. The caller
        extends `is_oov` and `output_lemmas`.
        """
        lemmas: list[str] = []
        for spelling in spellings:
            origins = spelling.origins
            is_original = spelling.correction == NO_CORRECTION
            limit = MAX_CANDIDATES - len(lemmas) if is_original else _MAX_CORRECTED_CANDIDATES
            if lemmas or len(origins) > limit:
                distinct = (item for item in origins.items() if item[0] not in lemmas)
                origins = spelling.origins = dict(islice(distinct, limit))
            lemmas += origins
            self.origins += origins.values()
            self.tags += map(spelling.tags.get, origins, repeat(""))
            self.rule_probabilities += map(spelling.rule_probabilities.get, origins, repeat(0.0))
        self.lemmas += lemmas
        self.spellings += spellings
        self.spelling_counts.append(len(spellings))
        self.candidate_counts.append(len(lemmas))
        return lemmas

    def compute_typo_penalties(self) -> Array:
        """Return the amount to subtract from each candidate's logit, with shape (candidates,)."""
        return _TYPO_PENALTIES[self._repeat_corrections()]

    def compute_name_bonuses(self, settings: RankerSettings) -> Array:
        """Return the amount to add to each candidate's logit, with shape (candidates,).

        Only a capitalized candidate of a form that no dictionary has can get one.
        """
        bonuses = np.zeros(len(self.lemmas), np.float32)
        ends = zip(accumulate(self.spelling_counts), accumulate(self.candidate_counts), strict=True)
        for (spelling_end, end), count in zip(ends, self.candidate_counts, strict=True):
            original = self.spellings[spelling_end - 1]
            if original.is_analysed:
                continue
            for index in range(end - count, end):
                if not (lemma := self.lemmas[index])[0].isupper():
                    continue
                if original.form.islower():
                    bonuses[index] = settings.name_capital_bonus
                elif lemma == original.form and original.is_oov:
                    bonuses[index] = settings.whole_name_bonus
        return bonuses

    def find_typo_candidates(self) -> Array:
        """Return whether each candidate is a lemma of a corrected typo, with shape (candidates,)."""
        corrections = self._repeat_corrections()
        return (corrections >= WRONG_LETTER) & (corrections <= DOUBLING)

    def _repeat_corrections(self) -> Array:
        corrections = [spelling.correction for spelling in self.spellings]
        return np.array(corrections).repeat([len(spelling.origins) for spelling in self.spellings])
