"""The record of language-specific data. Its defaults suit any language."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lexlem_cli.candidates.normalization import Substitutions
from lexlem_cli.candidates.registry import open_analyser
from lexlem_cli.core.spelling import normalize_text

_MIN_SAMPLE_SIZE = 40  # distinct words
# Vabamorf's dictionary has 80% or more of the words of an Estonian sample, and under 20% in other languages.
_MIN_KNOWN_FRACTION = 0.35


@dataclass(frozen=True)
class Language:
    code: str = ""
    name: str = ""
    substitutions: Substitutions = field(default_factory=dict)  # nonstandard spellings of its letters
    analyser_name: str = ""  # the default analyser of training, and the one that `is_foreign` consults
    abbreviations: tuple[str, ...] = ()  # in lower case; a full stop after one seldom ends a sentence

    def is_foreign(self, forms: Iterable[str]) -> bool:
        """Return whether `forms` are clearly in another language. Too small a sample gives `False`."""
        words = set(filter(_is_language_specific, map(normalize_text, forms)))
        if not self.analyser_name or len(words) < _MIN_SAMPLE_SIZE:
            return False
        entries = map(open_analyser(self.analyser_name).get_entries, words)
        return sum(map(bool, entries)) < _MIN_KNOWN_FRACTION * len(words)


def _is_language_specific(form: str) -> bool:
    """Return `False` for names, numbers, URLs and very short words, which occur in any language."""
    if form[0].islower():
        return len(form) > 2 and form.isalpha() and form.islower()
    return form[0].isalpha() and form[0] == form[0].lower()  # a script without case
