"""Generates training sentences with names that are not in the lexicon."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from lexlem_cli.architectures.ranker.name_generator import NameGenerator
from lexlem_cli.candidates.source import Source, get_dictionary_analyses
from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import is_plain_name, lower
from lexlem_cli.formats.treebank import TaggedWord

_SUBSTITUTION_RATE = 0.8  # of proper nouns
_COORDINATION_RATE = 0.15  # of the substituted names that are next to no other name
# These two match a UPOS, a space and FEATS.
_PLURAL_SUBJECT_PATTERN = re.compile(r"(NOUN|PRON(?=.*Person=3)) .*Case=Nom.*Number=Plur")
_PLURAL_VERB_PATTERN = re.compile(r"(VERB|AUX) .*Number=Plur.*Person=3")
_PHRASE_BOUNDARIES = (BLANK, "ADV", "AUX", "SCONJ", "VERB")  # A noun after one of these has no attribute.
_QUERY_RATE = 0.1  # of the sentences in which an uninflected name precedes a verb
_SPEAKER_RATE = 0.012  # of all sentences
_LOWERCASE_RATE = 0.6  # of the proper nouns that are kept
_UPPERCASE_RATE = 0.1  # of the same


class NameAugmenter:
    """Replaces the proper nouns of a sentence."""

    def __init__(
        self,
        names: Sequence[str],
        word_counts: Mapping[TaggedWord, int],
        sources: Sequence[Source],
        rng: Random,
    ) -> None:
        """`sources` are the model's analysers. The other arguments are those of `NameGenerator`."""
        self._rng, self._sources = rng, sources
        self._generator = NameGenerator(names, word_counts, rng)
        conjunctions = (word for word in word_counts if word[2].upos == "CCONJ")
        self._conjunction = max(conjunctions, key=word_counts.__getitem__, default=None)
        self._colon = next((word for word in word_counts if word[0] == ":"), None)
        tag_counts = Counter(tag for form, lemma, tag in word_counts if tag.upos == "PROPN" and form == lemma)
        self._uninflected_tag = max(tag_counts, key=tag_counts.__getitem__, default=Tag("PROPN", BLANK))

    def substitute_names(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Return `words` with new names of the same tags. Sometimes return only one name, as a query."""
        rng, generate_name = self._rng, self._generator.generate_name
        new_words: list[TaggedWord] = []
        query: list[TaggedWord] = []
        has_lemmas = any(lemma for _, lemma, _ in words)
        for index, (form, lemma, tag) in enumerate(words):
            new_words.append(words[index])
            # If only this word lacks a lemma, its tag is not reliable either.
            if tag.upos != "PROPN" or not is_plain_name(form) or bool(lemma) != has_lemmas:
                continue
            if rng.random() >= _SUBSTITUTION_RATE:
                new_words[-1] = (self._change_case(form, is_first_word=index == 0), lemma, tag)
                continue
            is_surname = index > 0 and words[index - 1][2].upos == "PROPN"
            next_upos = words[index + 1][2].upos if index + 1 < len(words) else ""
            if not (name := generate_name(tag, is_first_word=index == 0, is_surname=is_surname)):
                continue
            new_words[-1] = name
            if name[0] == name[1] and next_upos in ("VERB", "AUX"):
                query = new_words[-1 - is_surname :]
            # Conjuncts agree in case, so the words after the second name also decide the first.
            if not is_surname and next_upos != "PROPN" and rng.random() < _COORDINATION_RATE:
                new_words += self._generate_conjunct(tag)
        return query if query and rng.random() < _QUERY_RATE else new_words

    def substitute_plural_subject(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Return `words` with two coordinated names for a plural subject, or [] if they have none.

        Otherwise a plural verb would seldom be next to a name, and would not show that it is uninflected.
        """
        tags = [Tag(BLANK, BLANK), *(tag for _, _, tag in words), Tag(BLANK, BLANK)]
        for index, (previous, tag, following) in enumerate(zip(tags, tags[1:], tags[2:], strict=False)):
            is_subject = _PLURAL_SUBJECT_PATTERN.match(" ".join(tag)) and previous.upos in _PHRASE_BOUNDARIES
            neighbors = " ".join(previous), " ".join(following)
            if is_subject and any(map(_PLURAL_VERB_PATTERN.match, neighbors)):
                name = self._generator.generate_name(self._uninflected_tag, is_first_word=index == 0)
                if name and (conjunct := self._generate_conjunct(self._uninflected_tag)):
                    return [*words[:index], name, *conjunct, *words[index + 1 :]]
        return []

    def add_speaker(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Sometimes return `words` after a name and a colon, as in chat or an interview. Else return []."""
        if not self._colon or self._rng.random() >= _SPEAKER_RATE:
            return []
        name = self._generator.generate_name(self._uninflected_tag, is_first_word=True)
        return [name, self._colon, *words] if name else []

    def _generate_conjunct(self, tag: Tag) -> list[TaggedWord]:
        """Return a conjunction and a name with `tag`, or [] if either is unknown."""
        name = self._generator.generate_name(tag)
        return [self._conjunction, name] if self._conjunction and name else []

    def _change_case(self, form: str, *, is_first_word: bool) -> str:
        """Return the name `form`, sometimes as chat or a heading would write it."""
        # Without its case, a name differs from an acronym or a typo only by being in the dictionary.
        if not get_dictionary_analyses(self._sources, form):
            return form
        if self._rng.random() < _UPPERCASE_RATE:
            return form.upper()
        if is_first_word or self._rng.random() >= _LOWERCASE_RATE:
            return form
        return form if get_dictionary_analyses(self._sources, lower(form)) else lower(form)
