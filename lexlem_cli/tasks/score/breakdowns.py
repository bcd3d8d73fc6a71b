"""Error analysis: accuracy by group of words, and the classification of wrong lemmas."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import COMPOUND_MARK, MARKS, lower, normalize_text, remove_all_marks
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.paths import StrPath

_NO_CANDIDATE, _ONE_CANDIDATE, _SEVERAL_CANDIDATES = range(3)
_CANDIDATE_CACHE_SIZE = 50_000


@dataclass(frozen=True)
class Score:
    """The word count, correct count and accuracy of a group of words."""

    words: int
    correct: int
    accuracy: float | None  # in per cent; `None` for an empty group


class AccuracyCounter[Group]:
    """Counts correct and wrong lemmas by group."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[Group, bool]] = Counter()

    def add_words(self, groups: Iterable[Group], is_correct: Iterable[bool]) -> None:
        """Count words, given the group of each word and whether its lemma is correct."""
        self._counts.update(zip(groups, is_correct, strict=True))

    def compute_score(self, group: Group) -> Score:
        """Return the word count, correct count and accuracy of `group`."""
        correct_count = self._counts[group, True]
        word_count = correct_count + self._counts[group, False]
        return Score(word_count, correct_count, _compute_percentage(correct_count, word_count))

    def compute_scores(self) -> dict[Group, Score]:
        """Return the score of every group, by decreasing word count."""
        scores = {group: self.compute_score(group) for group, _ in self._counts}
        return dict(sorted(scores.items(), key=lambda item: -item[1].words))


def build_seen_predicate(train: list[StrPath], encoding: str) -> Callable[[str], bool]:
    """Return a function that tells whether a form occurs in the CoNLL-U files `train`."""
    forms = {
        normalize_text(form)
        for sentence in read_sentences(train, encoding)
        for form in sentence.get_column("FORM")
    }
    return lambda form: normalize_text(form) in forms


def _compute_percentage(count: float, total: int) -> float | None:
    return 100 * count / total if total else None


@dataclass(frozen=True)
class ChoiceScore(Score):
    """A score with two baselines, in per cent. A form without candidates counts as its own candidate."""

    random: float | None  # the expected accuracy of a uniformly random choice among the candidates
    perfect: float | None  # oracle accuracy: how often the gold lemma is among the candidates


@dataclass(frozen=True)
class AmbiguityScores:
    """The scores of the words with no candidate, one candidate and several candidates."""

    none: ChoiceScore
    one: ChoiceScore
    several: ChoiceScore
    # The accuracy on all words, if every word with fewer than two candidates is counted as correct.
    assuming_unambiguous_right: float


class AmbiguityCounter:
    """Counts correct lemmas by the number of candidates that `get_candidates` returns for each form."""

    def __init__(self, get_candidates: Callable[[str], list[str]]) -> None:
        self._get_candidates = lru_cache(_CANDIDATE_CACHE_SIZE)(get_candidates)
        self._system_counter = AccuracyCounter[int]()
        self._oracle_counter = AccuracyCounter[int]()
        self._random_correct_counts = [0.0, 0.0, 0.0]  # expected values, by group

    def add_words(self, forms: Sequence[str], gold_lemmas: Sequence[str], is_correct: Sequence[bool]) -> None:
        """Count words, given each word's form, its gold lemma and whether the system's lemma is correct."""
        groups, is_candidate = [], []
        for form, lemma in zip(forms, gold_lemmas, strict=True):
            candidates = self._get_candidates(form)
            group = min(len(candidates), _SEVERAL_CANDIDATES)
            choices = [BLANK] if lemma == BLANK else candidates or [form]
            groups.append(group)
            is_candidate.append(lemma in choices)
            self._random_correct_counts[group] += choices.count(lemma) / len(choices)
        self._system_counter.add_words(groups, is_correct)
        self._oracle_counter.add_words(groups, is_candidate)

    def compute_scores(self) -> AmbiguityScores:
        """Return the scores of the words with no candidate, one candidate and several candidates."""
        none, one, several = map(self._compute_score, (_NO_CANDIDATE, _ONE_CANDIDATE, _SEVERAL_CANDIDATES))
        unambiguous_count = none.words + one.words
        assumed_accuracy = 100 * (unambiguous_count + several.correct) / (unambiguous_count + several.words)
        return AmbiguityScores(none, one, several, assumed_accuracy)

    def _compute_score(self, group: int) -> ChoiceScore:
        score = self._system_counter.compute_score(group)
        random_accuracy = _compute_percentage(self._random_correct_counts[group], score.words)
        oracle_accuracy = self._oracle_counter.compute_score(group).accuracy
        return ChoiceScore(score.words, score.correct, score.accuracy, random_accuracy, oracle_accuracy)


class ErrorClass(StrEnum):
    """How a wrong lemma differs from the gold lemma."""

    MISSING_COMPOUND_MARK = "missing_compound_mark"
    MISSING_DERIVATION_MARK = "missing_derivation_mark"
    MISPLACED_COMPOUND_MARK = "misplaced_compound_mark"
    MISPLACED_DERIVATION_MARK = "misplaced_derivation_mark"
    CASE = "case"
    OTHER = "other"


def classify_error(predicted: str, gold: str) -> ErrorClass | None:
    """Return how the `predicted` lemma differs from the `gold` lemma, or `None` if they are equal.

    If several marks are wrong, a misplaced mark takes precedence over a missing one, and then `_` takes
    precedence over `=` and `+`.
    """
    if predicted == gold:
        return None
    if remove_all_marks(predicted) != remove_all_marks(gold):
        return ErrorClass.CASE if lower(predicted) == lower(gold) else ErrorClass.OTHER
    predicted_marks, gold_marks = _locate_marks(predicted), _locate_marks(gold)
    if predicted_marks < gold_marks:
        is_compound = _has_compound_mark(gold_marks - predicted_marks)
        return ErrorClass.MISSING_COMPOUND_MARK if is_compound else ErrorClass.MISSING_DERIVATION_MARK
    is_compound = _has_compound_mark(predicted_marks - gold_marks)
    return ErrorClass.MISPLACED_COMPOUND_MARK if is_compound else ErrorClass.MISPLACED_DERIVATION_MARK


def _locate_marks(lemma: str) -> Counter[tuple[int, str]]:
    """Return the multiset of (offset in `lemma` without its marks, mark)."""
    offsets = (offset for offset, character in enumerate(lemma) if character in MARKS)
    return Counter((offset - mark_index, lemma[offset]) for mark_index, offset in enumerate(offsets))


def _has_compound_mark(marks: Counter[tuple[int, str]]) -> bool:
    return any(mark == COMPOUND_MARK for _, mark in marks)
