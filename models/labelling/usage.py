"""Vabamorf's analyses without context, and how often raw text uses each of their lemmas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from ud_tags import AnalyzedWord

from lexlem_cli.candidates.source import GUESS_PREFIX, Candidate
from lexlem_cli.candidates.vabamorf import Vabamorf
from lexlem_cli.core.spelling import remove_all_marks

_ANALYSER = Vabamorf("vabamorf")
# A capital letter after one of these tokens does not imply a name.
_SENTENCE_OPENERS = frozenset('" „ “ « ( : – - — … ... . ! ? •'.split())
_MIN_RELIABLE_ODDS = 1.25  # Above these odds, a choice between lemmas is reliable.


def mark_sentence_starts(forms: Sequence[str]) -> list[bool]:
    """Return whether each of `forms` is in a position where any word would be capitalized."""
    first_word_index = next((index for index, form in enumerate(forms) if form[0].isalpha()), 0)
    return [index <= first_word_index or forms[index - 1] in _SENTENCE_OPENERS for index in range(len(forms))]


@cache
def get_analyses(form: str) -> list[AnalyzedWord]:
    """Return every analysis of `form`, without context."""
    return convert_candidates(form, _ANALYSER.get_candidates_safely(form))


def convert_candidates(form: str, candidates: Iterable[Candidate]) -> list[AnalyzedWord]:
    """Return `candidates` as analyses. A lemma keeps `_` (compound) and `=` (suffix), but not `+`."""
    words = []
    for lemma, tag in candidates:
        pos, _, inflection = tag.removeprefix(GUESS_PREFIX).partition(" ")
        lemma = lemma.replace("+", "").replace("’", "'")
        words.append(AnalyzedWord(form, lemma, pos, inflection, is_guessed=tag.startswith(GUESS_PREFIX)))
    return words


def get_known_analyses(form: str) -> list[AnalyzedWord]:
    """Return the analyses of `form` that come from Vabamorf's dictionary and are not guessed."""
    return [word for word in get_analyses(form) if not word.is_guessed]


def get_lemma_key(word: AnalyzedWord) -> str:
    return remove_all_marks(word.lemma).lower()


def get_compound_head(word: AnalyzedWord) -> AnalyzedWord:
    """Return `word` with its lemma reduced to the last part of the compound."""
    return word._replace(lemma=word.lemma.rpartition("_")[2])


def _find_supported_keys(form: str) -> set[str]:
    """Return the keys of the lemmas for which `form` is evidence.

    The particle `küll` is no evidence for the rare noun `küll`, which would then take `külla` from `küla`.
    """
    words = convert_candidates(form, _ANALYSER.get_candidates_safely(form))
    is_homonym = {"D", "S"} <= {word.pos for word in words if word.lemma == form}
    return set() if is_homonym else set(map(get_lemma_key, words))


class UsageStatistics:
    """Form counts and estimated paradigms from unlabelled text."""

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self.form_counts: Counter[str] = Counter()  # excluding sentence starts
        for forms in sentences:
            self.form_counts.update(
                form
                for form, is_sentence_start in zip(forms, mark_sentence_starts(forms), strict=True)
                if not is_sentence_start
            )
        lemma_keys_by_form = {
            form: keys
            for form, count in self.form_counts.items()
            if count > 1 and form.isalpha() and form.islower() and (keys := _find_supported_keys(form))
        }
        unambiguous_weights: defaultdict[str, float] = defaultdict(lambda: 1)
        for form, keys in lemma_keys_by_form.items():
            if len(keys) == 1:
                unambiguous_weights[min(keys)] += self.form_counts[form] ** 0.5
        # An ambiguous form's weight is divided among its lemmas in proportion to their unambiguous forms.
        self._paradigms: dict[str, dict[str, float]] = {}
        for form, keys in lemma_keys_by_form.items():
            total = sum(unambiguous_weights[key] for key in sorted(keys))
            for key in keys:
                self._paradigms.setdefault(key, {})[form] = (
                    self.form_counts[form] ** 0.5 * unambiguous_weights[key] / total
                )

    def compute_support(self, word: AnalyzedWord, competitor: AnalyzedWord | None = None) -> float:
        """Return the total weight of the forms of `word`'s lemma, excluding those of `competitor`'s lemma.

        For example, `lõikes` and `lõiget` are evidence for `lõige`.
        """
        shared_forms = self._paradigms.get(get_lemma_key(competitor), {}) if competitor else {}
        return sum(
            weight
            for form, weight in self._paradigms.get(get_lemma_key(word), {}).items()
            if form not in shared_forms
        )

    def compute_odds(self, word: AnalyzedWord, competitor: AnalyzedWord) -> float:
        """Return the smoothed ratio of the support for `word` to that for `competitor`."""
        if "_" in word.lemma and word.lemma.rpartition("_")[0] == competitor.lemma.rpartition("_")[0]:
            word, competitor = get_compound_head(word), get_compound_head(competitor)
        return (self.compute_support(word, competitor) + 0.5) / (self.compute_support(competitor, word) + 0.5)

    def select_most_frequent(self, analyses: Sequence[AnalyzedWord]) -> AnalyzedWord:
        """Return the analysis whose lemma has the most support. A small margin makes it unreliable."""
        best, *competitors = analyses
        if all(competitor.lemma == best.lemma for competitor in competitors):
            return best
        best = next((word for word in analyses if word.lemma == word.form), best)
        for competitor in analyses:
            if self.compute_odds(competitor, best) > 1:
                best = competitor
        has_margin = all(
            self.compute_odds(best, analysis) > _MIN_RELIABLE_ODDS
            for analysis in analyses
            if get_lemma_key(analysis) != get_lemma_key(best)
        )
        return best._replace(
            is_reliable=has_margin or (best.lemma == best.form and bool(self.compute_support(best)))
        )
