"""The features of the `combined` checker, from a treebank's words and a raw text's form counts.

The order of the dense features and the text of the sparse features are part of the model file format.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lexlem_cli.architectures.checker.records import TaggedLemma, WordCounts
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.edits import Edit
from lexlem_cli.core.records import UPOS_TAGS
from lexlem_cli.core.spelling import capitalize, get_case_pattern, lower

_SUFFIX_LENGTHS = range(1, 9)
_MIN_PART_LENGTH = 3  # of a stem, or of a compound's head
_PARADIGM_SIZE = 40  # The most frequent edits of a UPOS approximate its paradigm.
_CONTINUATION_WINDOW = 12
_MAX_EDIT_LENGTH = 6
_UPOS_TAGS = sorted(UPOS_TAGS)
_MAX_CHARACTER = "\U0010ffff"


class Features(NamedTuple):
    """The features of one `TaggedLemma`."""

    dense: Array  # log(1 + count) values, with the same length for every pair
    sparse: list[str]  # the names of the active binary features


class _PrefixIndex:
    """Sorted strings, for prefix queries."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = sorted(strings)

    def count_matches(self, prefix: str) -> int:
        return bisect_left(self._strings, prefix + _MAX_CHARACTER) - bisect_left(self._strings, prefix)

    def get_neighbors(self, text: str, before_count: int, after_count: int) -> list[str]:
        """Return the strings on either side of the insertion point of `text`."""
        index = bisect_left(self._strings, text)
        return self._strings[max(0, index - before_count) : index + after_count]


class _Vocabulary:
    """Lower-cased strings with their frequencies, indexed by prefix and by suffix."""

    def __init__(self, counts: Iterable[tuple[str, int]] = ()) -> None:
        self.counts: Counter[str] = Counter()
        for text, count in counts:
            self.counts[lower(text)] += count
        self.prefix_index = _PrefixIndex(self.counts)
        self._suffix_index = _PrefixIndex(text[::-1] for text in self.counts)

    def count_suffix_matches(self, text: str) -> list[int]:
        """Return the number of strings that share a suffix with `text`, for each of `_SUFFIX_LENGTHS`."""
        reversed_text = text[::-1]
        match_counts: list[int] = []
        for length in _SUFFIX_LENGTHS:
            may_match = length <= len(text) and (not match_counts or match_counts[-1])
            match_counts.append(self._suffix_index.count_matches(reversed_text[:length]) if may_match else 0)
        return match_counts

    def find_head(self, text: str) -> str:
        """Return the longest suffix of `text` that is in the vocabulary, or an empty string."""
        suffixes = (text[start:] for start in range(len(text) - _MIN_PART_LENGTH + 1))
        return next(filter(self.counts.__contains__, suffixes), "")


class RawVocabulary(_Vocabulary):
    """The forms of the raw text, with their case-sensitive frequencies as well."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        super().__init__(counts.items())
        self.cased_counts = counts


class _UposLexicon:
    """The lemmas, inflected forms and edits of the treebank words that have one UPOS."""

    def __init__(self, words: WordCounts) -> None:
        self.cased_lemmas = {word.lemma for word in words}
        self.lemmas = _Vocabulary((word.lemma, count) for word, count in words.items())
        inflected_words = {word: count for word, count in words.items() if word.form != word.lemma}
        self.inflected_forms = _Vocabulary((word.form, count) for word, count in inflected_words.items())
        edit_counts = Counter(Edit.from_pair(lower(word.form), lower(word.lemma)) for word in inflected_words)
        self._paradigm = [
            Edit(edit.added_suffix, edit.removed_suffix)
            for edit, _ in edit_counts.most_common(_PARADIGM_SIZE)
        ]
        self._edits_by_suffix: dict[str, list[Edit]] = defaultdict(list)
        for edit, count in edit_counts.items():
            if count > 2:
                self._edits_by_suffix[edit.removed_suffix].append(edit)

    def generate_forms(self, lemma: str) -> list[str]:
        """Return the forms that the most frequent edits would give to `lemma`."""
        return [edit.apply(lemma) for edit in self._paradigm if lemma.endswith(edit.removed_suffix)]

    def find_edits(self, form: str) -> list[Edit]:
        """Return the edits that could turn `form` into its lemma."""
        suffixes = (form[start:] for start in range(2, len(form) + 1))
        return [edit for suffix in suffixes for edit in self._edits_by_suffix.get(suffix, ())]


class FeatureExtractor:
    """Indexes the treebank's `words` and the `raw_forms`, and computes `Features` from them."""

    def __init__(self, words: WordCounts, raw_forms: RawVocabulary) -> None:
        words_by_upos: dict[str, WordCounts] = defaultdict(WordCounts)
        for word, count in words.items():
            words_by_upos[word.upos][word] = count
        self._lexicon_by_upos = {upos: _UposLexicon(words_by_upos[upos]) for upos in sorted(words_by_upos)}
        self._empty_lexicon = _UposLexicon(WordCounts())
        self._lemmas = _Vocabulary((word.lemma, count) for word, count in words.items())
        self._forms = _Vocabulary((word.form, count) for word, count in words.items())
        self._raw_forms = raw_forms

    def extract_features(self, pair: TaggedLemma) -> Features:
        """Return the features of `pair`, computed from the lexicon of its UPOS and from the raw text."""
        text, lexicon = lower(pair.lemma), self._lexicon_by_upos.get(pair.upos, self._empty_lexicon)
        counts = [len(text), pair.lemma in lexicon.cased_lemmas, *(pair.upos == upos for upos in _UPOS_TAGS)]
        counts += [self._raw_forms.cased_counts.get(spelling, 0) for spelling in (text, capitalize(text))]
        for vocabulary in lexicon.lemmas, lexicon.inflected_forms, self._lemmas, self._forms, self._raw_forms:
            head = vocabulary.find_head(text)
            counts += [vocabulary.counts[text], len(head), vocabulary.counts[head]]
            counts += [vocabulary.prefix_index.count_matches(text), *vocabulary.count_suffix_matches(text)]
        # If `text` is a lemma, its forms should be attested. If it is a form, its lemma should be.
        forms, edits = lexicon.generate_forms(text), lexicon.find_edits(text)
        lemmas = [edit.apply(text) for edit in edits]
        for strings in (forms, lemmas):
            for vocabulary in (lexicon.lemmas, lexicon.inflected_forms, self._forms, self._raw_forms):
                frequencies = [vocabulary.counts[string] for string in strings if string in vocabulary.counts]
                counts += [len(frequencies), max(frequencies, default=0)]
        counts.append(max((len(lexicon.lemmas.find_head(lemma)) for lemma in lemmas), default=0))
        sparse = [*_iter_spelling_features(pair.lemma), *self._iter_lexicon_features(text, lexicon, edits)]
        sparse += [f"{pair.upos} {name}" for name in sparse]
        return Features(np.log1p(np.array(counts, np.float32)), sparse)

    def _iter_lexicon_features(self, text: str, lexicon: _UposLexicon, edits: list[Edit]) -> Iterator[str]:
        """Yield the sparse features that relate `text` to known lemmas and forms."""
        for edit in edits:
            if edit.apply(text) in lexicon.lemmas.counts:
                yield f"form of a lemma -{edit.removed_suffix} +{edit.added_suffix}"
        head = self._lemmas.find_head(text)
        for upos, upos_lexicon in self._lexicon_by_upos.items():
            if head in upos_lexicon.lemmas.counts:
                yield f"{'is' if head == text else 'ends with'} {upos}"
        for scope, vocabulary in (("own", lexicon.lemmas), ("any", self._lemmas)):
            for lemma in vocabulary.prefix_index.get_neighbors(text, 2, 2):
                removed, added, _ = Edit.from_pair(text, lemma)
                if len(removed + added) <= _MAX_EDIT_LENGTH and len(text) - len(removed) >= _MIN_PART_LENGTH:
                    yield f"near {scope} lemma -{removed} +{added}"
        neighbors = {
            form
            for vocabulary in (self._raw_forms, self._forms)
            for form in vocabulary.prefix_index.get_neighbors(text, 0, _CONTINUATION_WINDOW)
        }
        yield from sorted({f"goes on {form[len(text) :][:3]}" for form in neighbors if form.startswith(text)})


def _iter_spelling_features(lemma: str) -> Iterator[str]:
    text = lower(lemma)
    yield f"shape {get_case_pattern(lemma)} {lemma.isalpha():d}"
    yield from (f"ends {text[-length:]}" for length in range(1, 6) if length <= len(text))
    yield from (f"starts {text[:length]}" for length in range(2, 5) if length <= len(text))
