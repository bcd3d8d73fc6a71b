"""Generates sentences whose first word is spelt like an imperative: commands, and statements or headlines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import isqrt
from random import Random

from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.core.records import Tag
from lexlem_cli.core.spelling import capitalize, lower
from lexlem_cli.formats.treebank import TaggedWord

_IMPERATIVE_FEATURES = {"Mood=Imp", "Number=Sing", "Person=2"}
_SPEECH_PARTICIPANT_PATTERN = re.compile(r"Person=[12]")
_MAX_OBJECT_LENGTH = 3  # in words
_MIN_COMMON_READING_COUNT = 3
_RARE_READING_WEIGHT = 2
_PUNCTUATION_RATE = 0.8  # of commands
_COMMAND_EXCLAMATION_RATE = 0.4
_STATEMENT_EXCLAMATION_RATE = 0.2  # Without these, `!` alone would make any sentence a command.
_INTERJECTION_RATE = 0.2  # of commands: the verb has no object, as in `Look, it works`
_HEADLINE_RATE = 0.5  # of statements that start with two nouns


class ImperativeAugmenter:
    """Each public method returns an altered copy of a sentence's `words`, or [] if they do not suit it."""

    def __init__(
        self,
        word_counts: Mapping[TaggedWord, int],
        homonyms_by_tag: Mapping[Tag, Sequence[tuple[str, str]]],
        rng: Random,
    ) -> None:
        """`homonyms_by_tag` has the (form, lemma) pairs of ambiguous forms that each tag disambiguates."""
        self._rng = rng
        lemma_counts: Counter[tuple[str, str]] = Counter()
        tag_counts: Counter[Tag] = Counter()
        pair_counts: Counter[tuple[str, str]] = Counter()
        for (form, lemma, tag), count in word_counts.items():
            pair_counts[lower(form), lemma] += count
            lemma_counts[lemma, tag.upos] += count
            if tag.upos == "VERB" and _IMPERATIVE_FEATURES.issubset(tag.feats.split("|")):
                tag_counts[tag] += 1
        self._tag = max(tag_counts, key=tag_counts.__getitem__, default=Tag("VERB", ""))
        pairs = dict.fromkeys(homonyms_by_tag.get(self._tag, []))
        self._forms = {form for form, _ in pairs}
        # A frequent noun may be spelt like the imperative of a rare verb, so the lemma sets the weight.
        # A verb's longer imperatives have a clitic, and are rare.
        weights = {
            (form, lemma): isqrt(lemma_counts[lemma, "VERB"])
            for form, lemma in pairs
            if not any((form[:length], lemma) in pairs for length in range(len(form)))
        }
        self._imperatives = [
            (capitalize(form), lemma, self._tag) for form, lemma in Counter(weights).elements()
        ]
        # A frequent command needs as many counterexamples, or the network would not read its context.
        # A reading that the treebank seldom has for that form stays rare, however frequent its lemma is.
        command_weights = {form: weight for (form, _), weight in weights.items()}
        self._non_imperatives_by_tag = {
            tag: [
                (capitalize(form), lemma, tag)
                for form, lemma in dict.fromkeys(homonyms)
                if form in command_weights
                for _ in range(
                    isqrt(lemma_counts[lemma, tag.upos]) + command_weights[form]
                    if pair_counts[form, lemma] >= _MIN_COMMON_READING_COUNT
                    else _RARE_READING_WEIGHT
                )
            ]
            for tag, homonyms in homonyms_by_tag.items()
            if tag.upos != "VERB"
        }
        self._max_first_word_count = max(map(len, self._non_imperatives_by_tag.values()), default=0)

    def build_command(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Return an ambiguous imperative, followed by a part of `words`."""
        if not self._imperatives:
            return []
        rng = self._rng
        find_continuations = _find_clauses if rng.random() < _INTERJECTION_RATE else _find_objects
        if not (continuations := find_continuations(words)):
            return []
        command = [rng.choice(self._imperatives), *rng.choice(continuations)]
        if words[-1][2].upos == "PUNCT" and (len(command) == 1 or rng.random() < _PUNCTUATION_RATE):
            command.append(words[-1])
        return self._add_exclamation(command, 1 if len(command) == 2 else _COMMAND_EXCLAMATION_RATE)

    def start_at_imperative_form(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Return the sentence from a word that is spelt like an imperative, whether or not it is one."""
        indices = [
            index
            for index, (form, _, tag) in enumerate(words[:-1])
            if form in self._forms and (tag == self._tag or tag.upos not in ("VERB", "AUX"))
        ]
        if not indices:
            return []
        (form, lemma, tag), *remaining_words = words[self._rng.choice(indices) :]
        fragment = [(capitalize(form), lemma, tag), *remaining_words]
        return self._add_exclamation(fragment, _STATEMENT_EXCLAMATION_RATE * (len(fragment) > 2))

    def substitute_first_word(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Replace the first word of a statement by one with the same tag that is spelt like an imperative."""
        first_words = self._non_imperatives_by_tag.get(words[0][2])
        # If few such words have this tag, using every sentence would make them far too frequent.
        if not first_words or self._rng.random() ** 2 * self._max_first_word_count > len(first_words):
            return []
        words = [self._rng.choice(first_words), *words[1:]]
        if [tag.upos for _, _, tag in words[:2]] == ["NOUN", "NOUN"] and self._rng.random() < _HEADLINE_RATE:
            return words[:2]
        return self._add_exclamation(words, _STATEMENT_EXCLAMATION_RATE)

    def _add_exclamation(self, words: list[TaggedWord], rate: float) -> list[TaggedWord]:
        """With probability `rate`, replace the final punctuation of `words` by `!`."""
        tag = words[-1][2]
        return [*words[:-1], ("!", "!", tag)] if tag.upos == "PUNCT" and self._rng.random() < rate else words


def _is_speech_participant_verb(tag: Tag) -> bool:
    return tag.upos in ("VERB", "AUX") and bool(_SPEECH_PARTICIPANT_PATTERN.search(tag.feats))


def _find_objects(words: list[TaggedWord]) -> list[list[TaggedWord]]:
    """Return the phrases of `words` that can be the object of a command, repeated by their weights.

    These are the phrase from a verb to a noun, a noun in its base form with its adjective, and all that
    follows a verb in the first or second person.
    """
    upos = [tag.upos for _, _, tag in words]
    objects = []
    for word_index, (form, lemma, tag) in enumerate(words):
        if (tag.upos == "NOUN" and form.islower()) or (tag.upos == "PROPN" and word_index):
            verb_indices = [
                index
                for index in range(max(word_index - _MAX_OBJECT_LENGTH, 0), word_index)
                if upos[index] == "VERB" and "PUNCT" not in upos[index:word_index]
            ]
            objects += [words[index + 1 : word_index + 1] for index in verb_indices[-1:]]
            start = word_index - (word_index > 1 and upos[word_index - 1] == "ADJ")
            objects += [words[start : word_index + 1]] * 2 * (form == get_lemma_key(lemma))
        elif tag.upos == "VERB" and _is_speech_participant_verb(tag):
            objects += [words[word_index + 1 : -1]] * 2
    return objects


def _find_clauses(words: list[TaggedWord]) -> list[list[TaggedWord]]:
    """Return what can follow a command without an object: nothing, or the rest of `words` from some word.

    That word is a comma, or a verb in the first or second person, before which chat often omits the comma.
    """
    clauses = [
        words[index:-1]
        for index, (form, _, tag) in enumerate(words[:-1])
        if index and (form == "," or _is_speech_participant_verb(tag))
    ]
    return [[], *clauses * 3] if clauses else []
