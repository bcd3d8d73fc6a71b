"""Suffix-based lemmatizers: a weak one generates wrong lemmas for training, and another tags raw text."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from lexlem_cli.architectures.checker.records import (
    TaggedLemma,
    Tagger,
    TreebankWord,
    WordCounts,
    is_checkable,
)
from lexlem_cli.core.edits import Edit
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import lower

_WEAK_SUFFIX_LENGTH = 5  # With a shorter suffix, the weak lemmatizer's errors are often real forms.
_TAGGER_SUFFIX_LENGTH = 6
# Rarer words are tagged by suffix, as unseen words are. Otherwise only training examples get good vectors.
_MIN_LEXICON_FREQUENCY = 5


class _SuffixClassifier[T: Hashable]:
    """Predicts the most frequent label of the training words that share a word's longest known suffix."""

    def __init__(self, max_suffix_length: int, examples: Iterable[tuple[str, T, int]]) -> None:
        """Each example is a word, its label, and the minimum suffix length to which the label applies."""
        self._max_suffix_length = max_suffix_length
        counts = Counter(
            (word[len(word) - length :], label)
            for word, label, min_length in examples
            for length in range(min_length, min(max_suffix_length, len(word)) + 1)
        )
        self._label_by_suffix = {suffix: label for (suffix, label), _ in reversed(counts.most_common())}

    def predict_label(self, word: str) -> T | None:
        for start in range(max(0, len(word) - self._max_suffix_length), len(word) + 1):
            if word[start:] in self._label_by_suffix:
                return self._label_by_suffix[word[start:]]
        return None


def generate_wrong_lemmas(words: WordCounts, training_words: WordCounts) -> Iterator[TaggedLemma]:
    """Train a weak lemmatizer on `training_words`, and yield its errors on `words`, given gold UPOS."""
    examples_by_upos = defaultdict(list)
    for form, lemma, upos in dict.fromkeys(word[:3] for word in training_words):
        gold_edit = Edit.from_pair(form, lemma)
        examples_by_upos[upos].append((form, gold_edit, len(gold_edit.removed_suffix)))
    classifiers = {
        upos: _SuffixClassifier(_WEAK_SUFFIX_LENGTH, examples) for upos, examples in examples_by_upos.items()
    }
    for form, lemma, upos, _ in words:
        edit = classifiers[upos].predict_label(form) if upos in classifiers else None
        if edit and (predicted := edit.apply(form)) != lemma and is_checkable(predicted):
            yield TaggedLemma(predicted, upos)


class _Analysis(NamedTuple):
    edit: Edit
    upos: str
    feats: str


def build_suffix_tagger(words: WordCounts) -> Tagger:
    """Return a tagger that looks up the frequent forms of `words`, and tags all other forms by suffix."""
    lexicon = {
        word.form: word for word, count in reversed(words.most_common()) if count >= _MIN_LEXICON_FREQUENCY
    }
    examples_by_casing = defaultdict(list)
    for form, lemma, upos, feats in words:
        edit = Edit.from_pair(form, lemma)
        examples_by_casing[form[0].isupper()].append(
            (form, _Analysis(edit, upos, feats), len(edit.removed_suffix))
        )
    classifiers = {
        is_capitalized: _SuffixClassifier(_TAGGER_SUFFIX_LENGTH, examples_by_casing[is_capitalized])
        for is_capitalized in (False, True)
    }

    @lru_cache(maxsize=1 << 20)
    def tag_form(form: str, is_sentence_initial: bool) -> TreebankWord:
        if word := lexicon.get(form) or lexicon.get(lower(form)):
            return word
        form = lower(form) if is_sentence_initial else form
        analysis = classifiers[form[0].isupper()].predict_label(form) if is_checkable(form) else None
        if not analysis:
            return TreebankWord(form, form, BLANK, BLANK)
        return TreebankWord(form, analysis.edit.apply(form), analysis.upos, analysis.feats)

    return lambda batch: [
        tag_form(form, index == 0)
        for span in batch.iter_sentence_slices()
        for index, form in enumerate(batch.forms[span])
    ]
