"""Splits a compound's lemma into its parts, and finds the dictionary form of each part.

A compound inflects only its last part, so the lemma `käibe_maksu_seadus` still has the genitives of `käive`
and `maks`. The rules here are those of Estonian, in Vabamorf's tags.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from lexlem_cli.architectures.model import Model
from lexlem_cli.candidates.corpus_statistics import OTHER_FORMS_COLUMN
from lexlem_cli.candidates.registry import open_analyser
from lexlem_cli.candidates.source import GUESS_PREFIX, Candidate, get_dictionary_analyses
from lexlem_cli.core.records import Option
from lexlem_cli.core.spelling import (
    COMPOUND_MARK,
    MAX_WORD_LENGTH,
    lower,
    remove_added_marks,
    remove_all_marks,
)
from lexlem_cli.formats.documents import CompoundParts

_ANALYSER_NAME = "vabamorf"
_BOUNDARY = re.compile("[-‐‑_]+")
_PART = re.compile(r"\w+(?:['’]\w+)*")
# The first part of a compound is nearly always a singular nominative, a genitive or an uninflected word.
_USUAL_PART_TAG = re.compile(r"[^VI] (?:sg n|sg g|pl g|\?|)")
_NAME_TAG, _ADJECTIVE_TAG, _VERB_TAG = "H", "A", "V"
_GENITIVE_ATTRIBUTE_TAG = "G"  # a word such as `eesti` in `eesti keel`
# A shortened stem's suffix, and the suffix of its dictionary form: nais-naine, inim-inimene, andme-andmed.
_STEM_SUFFIXES = (("s", "ne"), ("", "d"), ("m", "mene"), ("", "as"), ("", "ne"), ("", "e"))
_MIN_STEM_LENGTH = 4
_MIN_RELATIVE_FREQUENCY = 0.2  # of a part's second lemma, compared with its first
_MIN_ALTERNATIVE_PROBABILITY = 0.02  # for an alternative lemma to add parts to a compound
_MIN_SPLIT_PROBABILITY = 0.2  # for an alternative lemma to split a word whose best lemma has one part
# These sources derive a lemma from the form's letters, so it may lack compound marks.
_UNMARKED_SOURCES = ("rule", "form", "generator")
_CACHE_SIZE = 1 << 16


def supports_part_lemmas(model: Model) -> bool:
    """Return whether the parts of `model`'s lemmas can be lemmatized, which is true for Estonian."""
    return model.language.analyser_name == _ANALYSER_NAME


class CompoundSplitter:
    """Uses the analyser and the lemma frequencies of a model. Not thread-safe."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._is_supported = supports_part_lemmas(model)
        self._get_parts = lru_cache(_CACHE_SIZE)(self._find_parts)
        self._get_compound_lemmas = lru_cache(_CACHE_SIZE)(self._find_compound_lemmas)
        self._get_part_lemmas = lru_cache(_CACHE_SIZE)(self._find_part_lemmas)
        # Only the models that have a ranker have these. Its sources have stored analyses.
        generator = getattr(getattr(model, "ranker", None), "candidate_generator", None)
        self._lexicon = generator and generator.lexicon
        self._statistics = generator and generator.corpus_statistics
        self._sources = [
            source for source in (generator.sources if generator else ()) if source.name == _ANALYSER_NAME
        ]
        if self._is_supported and not self._sources:
            self._sources = [open_analyser(_ANALYSER_NAME)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model,)

    def split_lemma(self, lemma: str, form: str) -> CompoundParts:
        """Return the parts of `lemma`, which has its marks, and is the lemma of `form`."""
        if len(form) > MAX_WORD_LENGTH:  # It is its own lemma, and is too large for the cache.
            whole_lemma = (remove_added_marks(lemma, form),)
            return CompoundParts(whole_lemma, whole_lemma)
        # Only the marks in a form matter, so all the ordinary forms of a lemma share a cache entry.
        return self._get_parts(lemma, "" if form.isalpha() else form)

    def split_candidates(self, candidates: Sequence[Option], form: str) -> CompoundParts:
        """Return the parts of the first of `candidates`, which are the lemmas of `form` by probability.

        The part lemmas include those of the other likely candidates.
        """
        best = candidates[0]
        result = self.split_lemma(best.lemma, form)
        has_alternative = len(candidates) > 1 and candidates[1].probability >= _MIN_ALTERNATIVE_PROBABILITY
        if not (has_alternative or best.source in _UNMARKED_SOURCES) or not self._is_supported:
            return result
        is_compound = len(result.part_lemmas) > 1
        alternatives: list[str] = []
        if not is_compound and best.source in _UNMARKED_SOURCES and len(form) <= MAX_WORD_LENGTH:
            alternatives += self._get_compound_lemmas(form)
        min_probability = _MIN_ALTERNATIVE_PROBABILITY if is_compound else _MIN_SPLIT_PROBABILITY
        for lemma, probability, _ in candidates[1:]:
            if probability < min_probability:
                break
            alternatives.append(lemma)
        if not alternatives:
            return result
        part_lemmas = list(result.part_lemmas) if is_compound else []
        for alternative in alternatives:
            if len(lemmas := self.split_lemma(alternative, form).part_lemmas) > 1:
                keys = set(map(lower, part_lemmas))
                part_lemmas += [lemma for lemma in lemmas if lower(lemma) not in keys]
        return CompoundParts(result.parts, tuple(part_lemmas) or result.part_lemmas)

    def _find_compound_lemmas(self, form: str) -> list[str]:
        """Return the dictionary lemmas of `form`, or nothing if it has an analysis as a simple word."""
        analyses = [analysis for source in self._sources for analysis in source.get_candidates_safely(form)]
        if not all(COMPOUND_MARK in lemma for lemma, _ in analyses):  # This includes a guessed name.
            return []
        return [lemma for lemma, tag in analyses if not tag.startswith(GUESS_PREFIX)]

    def _find_parts(self, lemma: str, form: str) -> CompoundParts:
        whole_lemma = (remove_added_marks(lemma, form),)
        if COMPOUND_MARK in form:  # The mark is part of the word, as in `@mari_k`.
            return CompoundParts(whole_lemma, whole_lemma)
        parts = tuple([remove_added_marks(part, form) for part in lemma.split(COMPOUND_MARK) if part])
        parts = parts or whole_lemma
        if not self._is_supported:
            return CompoundParts(parts, parts)
        is_formula = "=" in form or "+" in form
        return CompoundParts(
            parts, whole_lemma if is_formula else self._lemmatize_parts(lemma) or whole_lemma
        )

    def _lemmatize_parts(self, lemma: str) -> tuple[str, ...]:
        """Return the lemmas of the parts of `lemma`, or nothing if it is not a compound."""
        parts = [remove_all_marks(part) for part in _BOUNDARY.split(lemma) if part]
        # This excludes addresses, ranges such as 2019-2020, and codes such as COVID-19.
        if len(parts) < 2 or not all(map(_PART.fullmatch, parts)) or not parts[-1].isalpha():
            return ()
        if lemma[0].isupper() and not any(map(self._is_common_word, parts)):
            return ()  # a foreign or personal name
        return (*(part_lemma for part in parts[:-1] for part_lemma in self._get_part_lemmas(part)), parts[-1])

    def _is_common_word(self, part: str) -> bool:
        """Return whether `part` is a common word or a place name, and not a personal name such as `Anne`."""
        categories = {tag[0] for _, tag in self._analyze(part)}
        if part[0].isupper() and _NAME_TAG in categories and _GENITIVE_ATTRIBUTE_TAG not in categories:
            return False
        return any(
            tag[0] != _NAME_TAG and "?" not in tag and _USUAL_PART_TAG.fullmatch(tag)
            for _, tag in self._analyze(lower(part))
        )

    def _find_part_lemmas(self, part: str) -> list[str]:
        """Return one or two lemmas for `part`, which is not the last part of its compound."""
        if not part.isalpha() or part.isupper():
            return [part]
        analyses = self._analyze(part)
        if any(tag[0] == _NAME_TAG for _, tag in analyses):  # `Tartu_maa` has `Tartu`, not `tartu`.
            analyses = [analysis for analysis in analyses if analysis.tag[0] != _GENITIVE_ATTRIBUTE_TAG]
        if lemmas := [lemma for lemma, tag in analyses if _USUAL_PART_TAG.fullmatch(tag)]:
            return self._select_frequent_lemmas(lemmas)
        if lemmas := self._restore_shortened_stem(lower(part)):
            return lemmas
        lemmas = [lemma for lemma, tag in analyses if tag[0] != _VERB_TAG]
        if analyses and not lemmas:  # A prefix can look like a verb form: `anti` is a form of `andma`.
            verb = self._select_frequent_lemmas([lemma for lemma, _ in analyses])[0]
            return [part] if verb == part else [part, verb]
        return self._select_frequent_lemmas(lemmas or self._guess_lemmas(part)) or [part]

    def _analyze(self, form: str) -> list[Candidate]:
        return [
            Candidate(remove_all_marks(lemma), tag)
            for lemma, tag in get_dictionary_analyses(self._sources, form)
        ]

    def _restore_shortened_stem(self, stem: str) -> list[str]:
        """Return the dictionary word that `stem` is shortened from, if there is one."""
        for stem_suffix, lemma_suffix in _STEM_SUFFIXES if len(stem) >= _MIN_STEM_LENGTH else ():
            if stem.endswith(stem_suffix):
                word = stem.removesuffix(stem_suffix) + lemma_suffix
                # The analyser accepts accidental compounds, such as `kolm_aas` for the stem `kolma`.
                if tags := {
                    tag[0]
                    for lemma, tag in get_dictionary_analyses(self._sources, word)
                    if remove_all_marks(lemma) == word and COMPOUND_MARK not in lemma
                }:
                    # Dictionaries list an adjective's stem as a word of its own, such as välis- or kõrg-.
                    return [stem, word] if _ADJECTIVE_TAG in tags else [word]
        return []

    def _guess_lemmas(self, part: str) -> list[str]:
        """Return the guesses that make the unknown `part` the genitive of a lemma of the model's raw text."""
        return [
            remove_all_marks(lemma)
            for lemma, tag in self._sources[0].get_candidates_safely(part)
            if tag.endswith("sg g") and self._statistics and self._statistics.is_lemma(lower(lemma))
        ]

    def _select_frequent_lemmas(self, lemmas: list[str]) -> list[str]:
        """Return the most frequent of `lemmas`, and the next one if it is likely too."""
        # A name is dropped if it is also a common word: the first part of `Lõuna-Eesti` is `lõuna`.
        lemmas = [lemma for lemma in lemmas if lemma == lower(lemma) or lower(lemma) not in lemmas]
        ranked = Counter({lemma: self._estimate_frequency(lower(lemma)) for lemma in lemmas}).most_common(2)
        return [lemma for lemma, frequency in ranked if frequency >= _MIN_RELATIVE_FREQUENCY * ranked[0][1]]

    def _estimate_frequency(self, key: str) -> int:
        """Return 1 plus the count of the lemma `key` in training, plus its number of forms in raw text."""
        frequency = 1
        if lexicon := self._lexicon:
            frequency += lexicon.arrays.key_counts.item(lexicon.last_lemma_id_by_key.get(key, 0))
        if statistics := self._statistics:
            frequency += round(2 ** (statistics.get_rows([key]).item(OTHER_FORMS_COLUMN) / 2 - 1))
        return frequency
