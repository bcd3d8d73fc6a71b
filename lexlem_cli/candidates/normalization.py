"""Spelling normalization: look-alike characters, accents, letter substitutions and typos."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, Self

from lexlem_cli.core.spelling import LOOK_ALIKE_GROUPS, MARKS, lower
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema

# Nonstandard letters -> {standard letters: probability}, such as {"y": {"ü": 0.9}}.
Substitutions = Mapping[str, Mapping[str, float]]

# A number or a single letter, as in `y-telg`, is never a substitution.
_LITERAL_PATTERN = re.compile(r"(?<!\w)(?:\d+|\w)(?!\w)")
_REPEATED_LETTER_PATTERN = re.compile(r"(.)\1{2,}")
_MAX_RARE_LOOK_ALIKE_RATIO = 0.1  # relative to the most frequent character of the group
_MAX_RARE_LETTER_FRACTION = 0.001
_MAX_EXPANSIONS = 8
_MIN_SUBSTITUTION_FRACTION = 0.003  # of the distinct pairs; a rarer substitution is a typo


def learn_substitutions(
    pairs: Collection[tuple[str, str]], has_lemma: Callable[[str, str], bool]
) -> Substitutions:
    """Return the systematic letter substitutions in the (form, lemma) `pairs`.

    The pairs are in lower case and without marks. `has_lemma(form, lemma)` tests a pair against the standard
    spelling. A difference between an unknown form and its lemma counts if reverting it gives a known pair.
    """
    unknown_pairs = [(form, lemma) for form, lemma in pairs if form.isalpha() and not has_lemma(form, lemma)]
    substitution_counts: Counter[tuple[str, str]] = Counter()
    for form, lemma in unknown_pairs:
        changes = {(index, index + 1, letter * 2) for index, letter in enumerate(form)}
        for operation, start, end, lemma_start, lemma_end in SequenceMatcher(None, form, lemma).get_opcodes():
            if operation == "replace":
                changes |= {
                    (start, end, lemma[lemma_start:lemma_end]),
                    (start, start + 1, lemma[lemma_start]),
                }
            elif operation != "equal" and start and lemma_start:
                # An insertion or deletion is treated as a replacement that includes the preceding letter.
                changes.add((start - 1, end, lemma[lemma_start - 1 : lemma_end]))
        substitution_counts.update(
            (form[start:end], corrected)
            for start, end, corrected in sorted(changes)
            if max(end - start, len(corrected)) <= 2
            and has_lemma(form[:start] + corrected + form[end:], lemma)
        )
    substitutions: dict[str, dict[str, float]] = {}
    for (original, corrected), count in substitution_counts.most_common():
        if count >= max(3, _MIN_SUBSTITUTION_FRACTION * len(pairs)):
            original_count = sum(form.count(original) for form, _ in unknown_pairs)
            substitutions.setdefault(original, {})[corrected] = round(count / (original_count + 1), 3)
    return substitutions


def collapse_repeated_letters(form: str) -> list[str]:
    """Return `form` with each run of three or more equal letters cut to one letter, and to two.

    `vääääga` gives `väga` and `vääga`. A form without such a run gives an empty list.
    """
    if not _REPEATED_LETTER_PATTERN.search(form):
        return []
    return [_REPEATED_LETTER_PATTERN.sub(replacement, form) for replacement in (r"\1", r"\1\1")]


@dataclass
class SpellingNormalizer:
    """Maps forms to the treebank's spelling. With the default fields it changes nothing."""

    letters: str = ""  # all letters of the treebank's lower-case forms
    common_letters: str = ""
    look_alikes: dict[str, str] = field(default_factory=dict)  # character -> the treebank's equivalent
    substitutions: Substitutions = field(default_factory=dict)

    @classmethod
    def from_form_counts(cls, form_counts: Mapping[str, int], substitutions: Substitutions) -> Self:
        """Learn the alphabet and the preferred look-alike characters from the treebank's `form_counts`."""
        character_counts: Counter[str] = Counter()
        for form, count in form_counts.items():
            if len(form) > 1 and any(map(str.isalpha, form)):
                character_counts.update(dict.fromkeys(form, count))
        look_alikes: dict[str, str] = {}
        for group in LOOK_ALIKE_GROUPS:
            preferred = max(group, key=character_counts.__getitem__)
            max_count = _MAX_RARE_LOOK_ALIKE_RATIO * character_counts[preferred]
            for character in group:
                if character != preferred and character_counts[character] <= max_count:
                    look_alikes[character] = preferred
        lower_counts = Counter("".join(form for form in form_counts if form == lower(form)))
        letters = sorted(letter for letter in lower_counts if unicodedata.category(letter)[0] in "LM")
        max_rare_count = _MAX_RARE_LETTER_FRACTION * sum(lower_counts[letter] for letter in letters)
        common_letters = [letter for letter in letters if lower_counts[letter] > max_rare_count]
        return cls("".join(letters), "".join(common_letters), look_alikes, substitutions)

    @classmethod
    def from_dict(cls, file: ModelFile, values: Mapping[str, Any]) -> SpellingNormalizer:
        """Build the instance from the `values` that `to_dict` gave and `file` stores."""
        return _SCHEMA.load(file, values)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by their keys in a model file."""
        return _SCHEMA.dump(self)

    def normalize_form(self, form: str) -> str:
        """Return `form` with the treebank's apostrophe and hyphen, and without accents that it never uses."""
        if not self._unusual_character_pattern.search(form):
            return form
        letter_count = sum(map(str.isalpha, form))
        if letter_count > 1 and not any(map(str.isdigit, form)):  # A single letter keeps its accent.
            form = "".join(map(self._remove_accents, form))
        if letter_count or form[-1].isdigit():
            return "".join(map(self.look_alikes.get, form, form, strict=True))
        return form

    def restore_accents(self, lemma: str, original_form: str) -> str:
        """Return `lemma` with the accents of `original_form`, over the prefix that they have in common.

        `lemma` is a lemma of `normalize_form(original_form)`.
        """
        accented = list(lemma)
        original_letters = iter(original_form)
        for index, letter in enumerate(lemma):
            if letter not in MARKS:
                original = next(original_letters, "")
                # An analyser may also drop an accent that is rare in the treebank.
                is_rare = original not in self.common_letters and lower(original) not in self.substitutions
                if letter == self._remove_accents(original) or (
                    is_rare and letter == unicodedata.normalize("NFD", original)[:1]
                ):
                    accented[index] = original
                elif lower(letter) != lower(self.look_alikes.get(original, original)):
                    break
        return "".join(accented)

    def expand_substitutions(self, lower_form: str) -> list[str]:
        """Return the other spellings that `substitutions` give for `lower_form`, most probable first."""
        if (
            not self.substitutions
            or not self._substitution_pattern.search(lower_form)
            or _LITERAL_PATTERN.search(lower_form)
        ):
            return []
        beam = {"": 1.0}
        for segment in filter(None, self._substitution_pattern.split(lower_form)):
            corrections = self.substitutions.get(segment, {})
            choices = {**corrections, segment: max(1 - sum(corrections.values()), 0.01)}
            extended = {
                prefix + choice: probability * choices[choice]
                for prefix, probability in beam.items()
                for choice in choices
            }
            beam = dict(Counter(extended).most_common(_MAX_EXPANSIONS))
        return [spelling for spelling in beam if spelling != lower_form]

    def _remove_accents(self, letter: str) -> str:
        """Return `letter` without the fewest accents that make it a treebank letter, or else unchanged."""
        if not self.letters or lower(letter) in self.letters or lower(letter) in self.substitutions:
            return letter
        if "\u0300" <= letter <= "\u036f":  # a combining accent that NFC could not compose
            return ""
        decomposed = unicodedata.normalize("NFD", letter)
        bases = (unicodedata.normalize("NFC", decomposed[:end]) for end in range(len(decomposed) - 1, 0, -1))
        is_accented = "\u0300" <= decomposed[-1] <= "\u036f"
        return next((base for base in bases if is_accented and lower(base) in self.letters), letter)

    @cached_property
    def _unusual_character_pattern(self) -> re.Pattern[str]:
        usual = {*map(chr, range(32, 127)), *self.letters, *self.letters.upper()} - set(self.look_alikes)
        return re.compile(f"[^{re.escape(''.join(sorted(usual)))}]")

    @cached_property
    def _substitution_pattern(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join(map(re.escape, sorted(self.substitutions, key=len, reverse=True)))})")


_SCHEMA = Schema(SpellingNormalizer, "letters common_letters look_alikes", substitutions="stand_ins")
