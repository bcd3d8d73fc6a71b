"""Learns the suffixes of a treebank's names, and generates inflected names that are not in the lexicon."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from lexlem_cli.candidates.lexicon import Observation
from lexlem_cli.core.records import Tag
from lexlem_cli.core.spelling import capitalize, is_plain_name
from lexlem_cli.formats.treebank import TaggedWord

_VOWELS = frozenset("aeiouyıæøаеиоуыэюяαεηιουω")
_MIN_SUFFIX_SAMPLE_SIZE = 8  # With fewer names that end in a letter, its whole class is used.
_MIN_SUFFIX_COUNT = 3  # of distinct names with that suffix
_SUFFIX_VOTE_COUNT = 5  # A vote favours the regular suffix, which is the one that a new name takes.
_SPLICE_RATE = 0.3
_COMMON_WORD_RATE = 0.15  # of surnames
_NOUN_RATE = 0.06  # of all names; surnames have twice this rate
_COMMON_WORD_LENGTHS = range(3, 8)
_COMMON_SUFFIX_COUNT = 8


def find_name_suffixes(observations: Iterable[Observation]) -> tuple[str, ...]:
    """Return the suffixes that the treebank's names take, including the empty one."""
    pairs = {(word.form, word.lemma) for word in observations if word.upos == "PROPN"}
    counts = Counter(form.removeprefix(lemma) for form, lemma in pairs if _is_suffixed_name(form, lemma))
    return tuple(sorted(suffix for suffix, count in counts.items() if count >= _MIN_SUFFIX_COUNT))


class NameGenerator:
    """Samples names, and inflects them with the suffixes that the treebank's names take."""

    def __init__(self, names: Sequence[str], word_counts: Mapping[TaggedWord, int], rng: Random) -> None:
        """`names` are in their dictionary form. `word_counts` counts the treebank's (form, lemma, tag)."""
        self._rng = rng
        self._suffixes: dict[tuple[Tag, str | bool], list[str]] = defaultdict(list)
        self._common_words = []
        self._nouns_by_feats: dict[str, list[tuple[str, str]]] = defaultdict(list)
        treebank_names: dict[str, None] = {}
        for (form, lemma, tag), count in word_counts.items():
            if tag.upos == "NOUN" and form.islower() and form.isalpha() and lemma.isalpha():
                self._nouns_by_feats[tag.feats].append((capitalize(form), capitalize(lemma)))
            if tag.upos == "PROPN" and _is_suffixed_name(form, lemma):
                treebank_names[lemma] = None
                for name_class in lemma[-1], _ends_in_vowel(lemma):
                    self._suffixes[tag, name_class].append(form.removeprefix(lemma))
            elif form == lemma and form.islower() and len(form) in _COMMON_WORD_LENGTHS and form.isalpha():
                # A frequent word has the strongest prior against being a name.
                self._common_words += [capitalize(form)] * count.bit_length() ** 2
        suffix_counts = Counter(
            suffix for suffixes in self._suffixes.values() for suffix in suffixes if suffix
        )
        self._names = [*names, *treebank_names]
        # Such a name looks inflected when it is not, so the dictionary form needs more examples of it.
        self._uninflected_names = self._names.copy()
        for suffix, _ in suffix_counts.most_common(_COMMON_SUFFIX_COUNT):
            self._uninflected_names += [name for name in names if name.endswith(suffix)]
        self._prefixes_by_bigram: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            for index in range(1, len(name) - 1):
                self._prefixes_by_bigram[name[index : index + 2]].append(name[:index])

    def generate_name(
        self, tag: Tag, *, is_first_word: bool = False, is_surname: bool = False
    ) -> TaggedWord | None:
        """Return a random name with `tag`, or `None` if its suffix is unknown."""
        rng = self._rng
        # A name that is also a noun keeps the noun's inflection, including any change of its stem.
        # As a first word, nothing would distinguish it from the noun.
        nouns = None if is_first_word else self._nouns_by_feats.get(tag.feats)
        if nouns and rng.random() < _NOUN_RATE * (1 + is_surname):
            return *rng.choice(nouns), tag
        is_uninflected = self._sample_suffix((tag, False)) == ""
        name = rng.choice(self._uninflected_names if is_uninflected else self._names)
        if is_surname and self._common_words and rng.random() < _COMMON_WORD_RATE:
            name = rng.choice(self._common_words)
        elif rng.random() < _SPLICE_RATE:  # The start of another name prevents memorization.
            index = max(len(name) - rng.randint(3, 5), 1)
            name = (
                rng.choice(self._prefixes_by_bigram.get(name[index : index + 2], [name[:index]]))
                + name[index:]
            )
        is_letter_common = len(self._suffixes.get((tag, name[-1]), [])) >= _MIN_SUFFIX_SAMPLE_SIZE
        suffix = self._sample_suffix((tag, name[-1] if is_letter_common else _ends_in_vowel(name)))
        return None if suffix is None else (name + suffix, name, tag)

    def _sample_suffix(self, key: tuple[Tag, str | bool]) -> str | None:
        """Return a suffix for `key`, which is a tag with a last letter or with whether that is a vowel."""
        if not (suffixes := self._suffixes.get(key)):
            return None
        [(suffix, _)] = Counter(self._rng.choices(suffixes, k=_SUFFIX_VOTE_COUNT)).most_common(1)
        return suffix


def _is_suffixed_name(form: str, lemma: str) -> bool:
    return is_plain_name(lemma) and form.isalpha() and form.startswith(lemma)


def _ends_in_vowel(name: str) -> bool:
    return unicodedata.normalize("NFD", name[-1])[0] in _VOWELS
