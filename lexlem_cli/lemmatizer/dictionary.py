"""A user's dictionary, which overrides the model."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

from lexlem_cli.core.errors import InputError, LexlemError
from lexlem_cli.core.records import BLANK, UPOS_TAGS
from lexlem_cli.core.spelling import LOOK_ALIKE_GROUPS, lower, normalize_text
from lexlem_cli.formats.tsv import parse_upos, read_table
from lexlem_cli.streams.paths import StrPath, get_source_name

# The path of a table, or a mapping from form or (form, UPOS) to lemma.
DictionarySpec = StrPath | Mapping[Any, str]

_CANONICAL_SIGNS = {ord(sign): group[0] for group in LOOK_ALIKE_GROUPS for sign in group[1:]}
_VARIANT_SIGN_PATTERN = re.compile(f"[{re.escape(''.join(map(chr, _CANONICAL_SIGNS)))}]")


def get_dictionary_path(dictionary: DictionarySpec | None) -> StrPath | None:
    """Return the path of `dictionary`, or `None` if it is not a file."""
    return None if isinstance(dictionary, Mapping) else dictionary


class Dictionary:
    """Lemmas by form and UPOS, read from a table or a mapping."""

    def __init__(self, dictionary: DictionarySpec) -> None:
        # {lookup key: {(form, UPOS or `_`): lemma}}
        self._entries: dict[str, dict[tuple[str, str], str]] = {}
        self._multiword_forms: list[tuple[str, int]] = []  # each with its line number
        self.needs_tags = False
        if isinstance(dictionary, Mapping):
            for key, lemma in dictionary.items():
                if conflict := self._add_entry(*_parse_mapping_entry(key, lemma)):
                    raise LexlemError(f"in the dictionary, {conflict}")
        else:
            source = get_source_name(dictionary)
            for line_number, (form, lemma, upos) in read_table(dictionary, ("form", "lemma", "upos")):
                if conflict := self._add_entry(
                    form, lemma, parse_upos(upos, source, line_number), line_number
                ):
                    raise InputError(
                        source, line_number, f"{conflict}; add a UPOS column to distinguish them"
                    )
        if self._multiword_forms:
            self._warn_about_multiword_forms(get_dictionary_path(dictionary))

    def find_lemma(self, form: str, upos: str) -> str | None:
        """Return the lemma for a word with `form` and `upos`, or `None` if no row matches.

        The exact form wins, then the form with other hyphens or apostrophes, then a row with a UPOS, then
        the row with the fewest capitals.
        """
        form = normalize_text(form)
        entries = self._entries.get(get_lookup_key(form))
        if not entries:
            return None
        matches = [
            (
                row_form != form,
                _normalize_signs(row_form) != _normalize_signs(form),
                row_upos == BLANK,
                sum(map(str.isupper, row_form)),
                lower(row_form) != lower(form),
                lemma,
            )
            for (row_form, row_upos), lemma in entries.items()
            if row_upos in (BLANK, upos.upper()) and is_match(row_form, form)
        ]
        return min(matches)[-1] if matches else None

    def get_rows(self) -> list[tuple[str, str, str]]:
        """Return (form, lemma, UPOS or `_`) for each row."""
        return [
            (form, lemma, upos)
            for entries in self._entries.values()
            for (form, upos), lemma in entries.items()
        ]

    def _add_entry(self, form: str, lemma: str, upos: str, line_number: int = 0) -> str | None:
        """Add a row, and return an error message if it contradicts an earlier one."""
        form, lemma = normalize_text(form), normalize_text(lemma)
        earlier_lemma = self._entries.setdefault(get_lookup_key(form), {}).setdefault((form, upos), lemma)
        self.needs_tags |= upos != BLANK
        if " " in form:
            self._multiword_forms.append((form, line_number))
        return f"{form!r} already has the lemma {earlier_lemma!r}" if earlier_lemma != lemma else None

    def _warn_about_multiword_forms(self, path: StrPath | None) -> None:
        from multiprocessing import parent_process

        if parent_process():  # A spawned worker would repeat its parent's warning.
            return
        form, line_number = self._multiword_forms[0]
        row_count = len(self._multiword_forms)
        location = f"{get_source_name(path)}, line {line_number}" if path else "in the dictionary"
        warnings.warn(
            f"{location}: {form!r} contains a space, so it matches only a single token with that space, "
            f"never separate words; give each word its own row (rows with a space: {row_count:,})",
            stacklevel=1,
        )


def get_lookup_key(form: str) -> str:
    """Return a key that is equal for forms that differ only in case, hyphens or apostrophes."""
    return lower(_normalize_signs(form)).upper()  # Upper case also merges ı with i, ς with σ, and ß with ss.


def is_match(row_form: str, form: str) -> bool:
    """Return whether the row for `row_form` applies to the word `form`.

    The word may have more capitals than the row, as at the start of a sentence, but never fewer.
    """
    row_form, form = _normalize_signs(row_form), _normalize_signs(form)
    return form == row_form.upper() or (
        len(row_form) == len(form)
        and all(
            letter in (row_letter, row_letter.upper()) or lower(letter) == row_letter
            for row_letter, letter in zip(row_form, form, strict=True)
        )
    )


def _normalize_signs(form: str) -> str:
    """Return `form` with ASCII hyphens and apostrophes. As in the model, bare punctuation is unchanged."""
    if not _VARIANT_SIGN_PATTERN.search(form):
        return form
    normalized = form.translate(_CANONICAL_SIGNS)
    return normalized if any(map(str.isalnum, normalized)) else form


def _parse_mapping_entry(key: object, lemma: object) -> tuple[str, str, str]:
    """Validate one item of a mapping, and return (form, lemma, UPOS or `_`)."""
    form, upos = key if isinstance(key, tuple) and len(key) == 2 else (key, BLANK)
    if not (isinstance(form, str) and isinstance(lemma, str) and form.strip() and lemma.strip()):
        raise LexlemError(f"a dictionary maps a form, or (form, UPOS), to a lemma, not {key!r} to {lemma!r}")
    if not isinstance(upos, str) or upos.upper() not in (BLANK, *UPOS_TAGS):
        raise LexlemError(f"in the dictionary, {upos!r} is not a UPOS tag, such as NOUN")
    return form, lemma, upos.upper()
