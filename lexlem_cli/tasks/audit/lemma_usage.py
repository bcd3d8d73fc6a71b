"""Combines a fold model's probabilities with the way in which the rest of the treebank uses its lemmas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import exp, log, log1p

from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.core.edits import Edit
from lexlem_cli.core.records import Option
from lexlem_cli.core.spelling import lower, normalize_text
from lexlem_cli.tasks.audit.concordance import Annotation

_BIAS = -4.0
_MIN_PROBABILITY = 1e-6
_STEM_LENGTH = 3  # Two forms of a lemma are related if they share a prefix of this length.


class LemmaUsage:
    """The forms of each lemma, and the lemmas of each form-to-lemma edit, over all `annotations`."""

    def __init__(self, annotations: Iterable[Annotation]) -> None:
        self._form_counts_by_lemma: dict[str, Counter[str]] = defaultdict(Counter)
        self._lemmas_by_inflection: dict[tuple[Edit, str, str], set[str]] = defaultdict(set)
        for annotation, count in Counter(annotations).items():
            word = _normalize_annotation(annotation)
            self._form_counts_by_lemma[word.lemma][word.form] += count
            self._lemmas_by_inflection[_get_inflection(word)].add(word.lemma)

    def estimate_lemma_probability(self, annotation: Annotation, n_best: Sequence[Option]) -> float:
        """Return the probability that the lemma of `annotation` is correct.

        `annotation` is one of the constructor's. `n_best` comes from a model that was not trained on it, and
        starts with another lemma.
        """
        word, suggestion = _normalize_annotation(annotation), n_best[0]
        probabilities = {option.lemma: option.probability for option in n_best}
        lemma_probability = probabilities.get(word.lemma, max(0.0, 1 - sum(probabilities.values())))
        lemma_forms = self._form_counts_by_lemma[word.lemma]
        suggestion_forms = self._form_counts_by_lemma[suggestion.lemma]
        # Without the shared prefix, a lemma that was copied from another word would support itself.
        stem = word.form[:_STEM_LENGTH]
        has_related_form = any(form != word.form and form.startswith(stem) for form in lemma_forms)
        # The rounded weights of a logistic regression. docs/audit.md names its training data.
        error_log_odds = (
            _BIAS
            - 0.4 * log(lemma_probability + _MIN_PROBABILITY)
            + 1.7 * log(suggestion.probability + _MIN_PROBABILITY)
            + 1.7 * (word.lemma not in probabilities)
            + 1.9 * (get_lemma_key(word.lemma) == word.form)
            - 3.3 * has_related_form
            - 2.0 * (len(self._lemmas_by_inflection[_get_inflection(word)]) > 1)
            - 0.5 * log(lemma_forms[word.form])
            + 0.3 * log1p(suggestion_forms[word.form])
            + 0.7 * any(form != word.form for form in suggestion_forms)
        )
        return 1 / (1 + exp(error_log_odds))


def _normalize_annotation(annotation: Annotation) -> Annotation:
    form, lemma = lower(normalize_text(annotation.form)), normalize_text(annotation.lemma)
    return annotation._replace(form=form, lemma=lemma)


def _get_inflection(word: Annotation) -> tuple[Edit, str, str]:
    """Return the edit from the form of `word` to its lemma, with its UPOS and FEATS."""
    return Edit.from_pair(word.form, get_lemma_key(word.lemma)), word.upos, word.feats
