"""Expands multiword tokens into their syntactic words: French `du`, Latin `virumque`, Turkish `evdeki`."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lexlem_cli.core.spelling import MAX_WORD_LENGTH, capitalize, get_case_pattern, lower
from lexlem_cli.formats.treebank import SurfaceToken

_MIN_MULTIWORD_FRACTION = 1 / 10_000  # Rarer multiword tokens are treated as annotation noise.
_EPOCH_COUNT = 8
_MARGIN = 5
_STEM = "*"


class _Expansion(NamedTuple):
    words: list[str]
    form_features: list[str]  # the features that do not depend on the context
    name: str


class _Example(NamedTuple):
    choice_features: list[list[str]]  # The first choice is to leave the token unexpanded.
    gold_index: int


@dataclass
class Expander:
    """Generates the possible expansions of a form, and selects one or none with a perceptron.

    The feature strings are the keys of `weights` in model files, so their text must not change.
    """

    words_by_form: dict[str, list[str]]  # in lower case
    clitic_patterns: list[list[str]]  # the words around a stem, such as `["*", "que"]`
    known_words: list[str]  # from the treebank
    weights: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._known_word_set = frozenset(self.known_words)
        self._patterns_by_affixes: dict[tuple[str, str], list[list[str]]] = {}
        for pattern in self.clitic_patterns:
            stem_index = pattern.index(_STEM)
            affixes = "".join(pattern[:stem_index]), "".join(pattern[stem_index + 1 :])
            self._patterns_by_affixes.setdefault(affixes, []).append(pattern)
        self._affix_lengths = sorted({tuple(map(len, affixes)) for affixes in self._patterns_by_affixes})
        self._get_scored_expansions = lru_cache(1 << 16)(self._score_expansions)

    def expand_tokens(self, forms: Sequence[str]) -> dict[int, list[str]]:
        """Return {token index: words} for the multiword tokens among the `forms` of one sentence."""
        words_by_index = {}
        for index, form in enumerate(forms):
            if len(form) <= MAX_WORD_LENGTH and (scored_expansions := self._get_scored_expansions(form)):
                best_score = 0.0
                for expansion, score in scored_expansions:
                    score += self._sum_weights(_extract_context_features(expansion, forms, index))
                    if score > best_score:
                        best_score, words_by_index[index] = score, expansion.words
        return words_by_index

    def _score_expansions(self, form: str) -> list[tuple[_Expansion, float]]:
        expansions = self._iter_expansions(form)
        return [(expansion, self._sum_weights(expansion.form_features)) for expansion in expansions]

    def _sum_weights(self, features: list[str]) -> float:
        return sum(filter(None, map(self.weights.get, features)))

    def _iter_expansions(self, form: str) -> Iterator[_Expansion]:
        key = _normalize_word(form)
        if words := self.words_by_form.get(key):
            if "".join(words) == key:
                words = _split_by_word_lengths(form, words)
            elif form.isupper() and len(form) > 1:
                words = [words[0].upper(), *words[1:]]
            elif form[0].isupper():
                words = [capitalize(words[0]), *words[1:]]
            yield _Expansion(words, ["listed", f"form {key}", f"form {key} {get_case_pattern(form)}"], key)
        for prefix_length, suffix_length in self._affix_lengths:
            if prefix_length < (stem_end := len(key) - suffix_length):
                stem = key[prefix_length:stem_end]
                for pattern in self._patterns_by_affixes.get((key[:prefix_length], key[stem_end:]), ()):
                    if stem == stem.strip():
                        yield self._build_clitic_expansion(form, key, stem, pattern)

    def _build_clitic_expansion(self, form: str, key: str, stem: str, pattern: list[str]) -> _Expansion:
        name = "+".join(pattern)
        known = f"{stem in self._known_word_set} {key in self._known_word_set}"
        suffixes = (stem[-length:] for length in (1, 2, 3, 4))
        pattern_features = ["", known, get_case_pattern(form), f"={stem}", f"#{min(len(stem), 6)}", *suffixes]
        shared_features = [f"stem {stem}", f"known {known}", f"ending {stem[-3:]}", f"start {stem[:4]}"]
        words = _split_by_word_lengths(form, [stem if word == _STEM else word for word in pattern])
        return _Expansion(
            words, [f"{name} {feature}" for feature in pattern_features] + shared_features, name
        )


def _normalize_word(word: str) -> str:
    return lower(word).replace("’", "'")


def _normalize_words(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(_normalize_word, words))


def _split_by_word_lengths(form: str, words: list[str]) -> list[str]:
    letters = iter(form)
    return ["".join(next(letters) for _ in word) for word in words]


def _extract_context_features(expansion: _Expansion, forms: Sequence[str], index: int) -> list[str]:
    previous = lower(forms[index - 1]) if index else ""
    second_previous = lower(forms[index - 2]) if index > 1 else ""
    following = lower(forms[index + 1]) if index + 1 < len(forms) else ""
    features = [f"<{previous}", f"<-{previous[-2:]}", f"<-{previous[-3:]}", f"<-{previous[-1:]}"]
    features += [f">{following}", f"<<{second_previous}"]
    return [f"{expansion.name} {feature}" for feature in features] + [f"next {following}"]


def train_expander(sentences: Sequence[Sequence[SurfaceToken]]) -> Expander | None:
    """Return an expander trained on `sentences`, or None if they have too few multiword tokens."""
    tokens = [token for sentence in sentences for token in sentence]
    multiword_tokens = [token for token in tokens if len(token.words) > 1]
    if len(multiword_tokens) <= _MIN_MULTIWORD_FRACTION * len(tokens):
        return None
    expansion_counts = Counter(
        (_normalize_word(token.form), _normalize_words(token.words)) for token in multiword_tokens
    )
    # The stem is the word that occurs in the fewest distinct tokens.
    type_counts = Counter(word for _, words in expansion_counts for word in words)
    patterns = {
        (form, words): tuple(
            _STEM if index == words.index(stem) else word for index, word in enumerate(words)
        )
        for form, words in expansion_counts
        if "".join(words) == form and _STEM not in words
        for stem in [min(words, key=lambda word: (type_counts[word], -len(word)))]
    }
    clitic_patterns = {pattern: None for pattern, count in Counter(patterns.values()).items() if count > 1}
    words_by_form = {
        form: list(words)
        for (form, words), _ in reversed(expansion_counts.most_common())
        if patterns.get((form, words)) not in clitic_patterns and all(words)
    }
    word_counts = Counter(lower(word) for token in tokens for word in token.words) if clitic_patterns else {}
    # Words that occur once are omitted, or the stem of every training token would be known.
    known_words = [word for word, count in word_counts.items() if count > 1]
    expander = Expander(words_by_form, list(map(list, clitic_patterns)), known_words)
    expander.weights = _train_perceptron(list(_iter_examples(expander, sentences)))
    return expander


def _iter_examples(expander: Expander, sentences: Sequence[Sequence[SurfaceToken]]) -> Iterator[_Example]:
    for sentence in sentences:
        forms = [token.form for token in sentence]
        for index, token in enumerate(sentence):
            if expansions := list(expander._iter_expansions(token.form)):
                gold_words = _normalize_words(token.words)
                is_gold = [_normalize_words(expansion.words) == gold_words for expansion in expansions]
                choice_features = [
                    expansion.form_features + _extract_context_features(expansion, forms, index)
                    for expansion in expansions
                ]
                yield _Example([[], *choice_features], is_gold.index(True) + 1 if any(is_gold) else 0)


def _train_perceptron(examples: list[_Example]) -> dict[str, float]:
    """Return the non-zero weights of an averaged perceptron with a margin."""
    weights: dict[str, int] = defaultdict(int)
    weighted_updates: dict[str, int] = defaultdict(int)  # the sum of update * step, for averaging
    rng = random.Random(0)
    step = 0
    for _ in range(_EPOCH_COUNT):
        rng.shuffle(examples)
        for choice_features, gold_index in examples:
            step += 1
            scores = [sum(filter(None, map(weights.get, features))) for features in choice_features]
            scores[gold_index] -= _MARGIN
            best_index = scores.index(max(scores))
            if best_index != gold_index:
                for index, update in (gold_index, 1), (best_index, -1):
                    for feature in choice_features[index]:
                        weights[feature] += update
                        weighted_updates[feature] += update * step
    averages = {name: round(weight - weighted_updates[name] / step, 1) for name, weight in weights.items()}
    return {name: weight for name, weight in averages.items() if weight}
