"""The language-independent features of words and candidates, shared by training and prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.candidates.source import GUESS_PREFIX, Source
from lexlem_cli.candidates.table import TableSource
from lexlem_cli.core.spelling import get_common_prefix_length, has_same_numbers, is_verbatim, lower

BOUNDARY_CLASS, OTHER_CLASS = 0, 1
SIDES = LEFT, RIGHT = 0, 1

_LEMMA_SUFFIX_LENGTH = 2
_FORM_SUFFIX_LENGTH = 3


class LemmaCandidate(NamedTuple):
    """All analyses of a form that have the same lemma."""

    lemma: str
    source: str  # the name of the first source that proposed it
    tags: tuple[str, ...]  # empty if the sources give no tags


@dataclass
class NeighborClasses:
    """Classifies context words. A frequent word has its own class, and a rare word that of its signature."""

    class_by_word: dict[str, int]
    class_by_signature: dict[str, int]

    def __len__(self) -> int:
        return OTHER_CLASS + 1 + len(self.class_by_word) + len(self.class_by_signature)

    def get_class(self, form: str, signature: str) -> int:
        """Return the class id of `form`, whose `get_signature` is `signature`."""
        return self.class_by_word.get(lower(form)) or self.class_by_signature.get(signature, OTHER_CLASS)


def collect_candidates(sources: Sequence[Source], form: str) -> list[LemmaCandidate]:
    """Return the distinct lemmas of the normalized `form`, in the order of `sources`.

    A lemma that changes the form's digits is dropped, unless it comes from the user's table.
    """
    if is_verbatim(form):
        return []
    candidates: dict[str, LemmaCandidate] = {}
    for source in sources:
        for lemma, tag in source.get_candidates_safely(form):
            if not (has_same_numbers(form, lemma) or isinstance(source, TableSource)):
                continue
            candidate = candidates.setdefault(lemma, LemmaCandidate(lemma, source.name, ()))
            if tag:
                candidates[lemma] = candidate._replace(tags=(*candidate.tags, tag))
    return list(candidates.values())


def is_headword(form: str, lemma: str) -> bool:
    """Return whether `form` equals `lemma`, ignoring case and marks."""
    return lower(form) == get_lemma_key(lemma)


def get_slot(form: str, candidate: LemmaCandidate) -> str:
    """Return the paradigm cell of `form` under `candidate`: its tags, or else the suffixes that differ."""
    form, lemma = lower(form), get_lemma_key(candidate.lemma)
    tags = _join_tags(candidate.tags)
    # A purely alphabetic tag is only a part of speech, so it does not identify the inflection.
    if not all(tag.removeprefix(GUESS_PREFIX).isalpha() for tag in candidate.tags):
        return f"{tags}\t=" if form == lemma else tags
    stem_length = get_common_prefix_length(form, lemma)
    return (
        f"{tags}\t{lemma[stem_length:][-_LEMMA_SUFFIX_LENGTH:]}\t{form[stem_length:][-_FORM_SUFFIX_LENGTH:]}"
    )


def extract_spelling_features(
    form: str, candidate: LemmaCandidate, mid_sentence_fraction: float
) -> tuple[bool, float, bool]:
    """Return the features `name`, `lost_capital` and `idle_guess` of `EvidenceWeights`.

    `mid_sentence_fraction` is the fraction of the form's occurrences that cannot start a sentence. It is
    0 or 1 for a single occurrence.
    """
    is_name = candidate.lemma[0].isupper()
    lost_capital = mid_sentence_fraction if form[0].isupper() and not is_name else 0
    is_guess = bool(candidate.tags) and all(tag.startswith(GUESS_PREFIX) for tag in candidate.tags)
    return is_name, lost_capital, is_guess and is_headword(form, candidate.lemma)


def get_signature(form: str, candidates: list[LemmaCandidate]) -> str:
    """Return what represents a rare `form` as a neighbor: its possible tags, or else its suffix."""
    tags = _join_tags(tag for candidate in candidates for tag in candidate.tags)
    return tags or (lower(form)[-_FORM_SUFFIX_LENGTH:] if form.isalpha() else "")


def may_precede_sentence_start(form: str) -> bool:
    """Return whether a capital after `form` may only mark a start, as after a colon or a quotation mark."""
    return form != "," and not any(map(str.isalnum, form))


def _join_tags(tags: Iterable[str]) -> str:
    return "|".join(sorted(set(tags)))
