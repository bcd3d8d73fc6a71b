"""Rejoins words that were hyphenated at a line end."""

import re
import unicodedata
from collections.abc import Container

from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.paragraphs import HYPHENS

# A hyphen before one of these replaces the last part of a compound: `laste- ja noortekodu`.
CONJUNCTIONS = tuple(
    "ja ning või ega ehk kui tai sekä dahje and und oder bzw sowie och og eller és vagy и или".split()
)

_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\xad])"
_HYPHENATED_LINE_END = re.compile(
    # OCR programs and word processors write ¬ for an optional hyphen, and may remove the line end after it.
    rf"([{re.escape(HYPHENS)}])(?<=[\w\u0300-\u036f.§%].)"
    rf"(?:[^\S\r\n]*+(?:\r\n?|\n|(?<=\f))[^\S\r\n]*+|(?<=¬)[ ]?)(?=({_LETTER}++|\d)(.?))",
    re.DOTALL,
)
_ADDRESS_PART_LENGTH = 100  # It bounds the scan on each side, which keeps the running time linear.
_ADDRESS_MARKER = re.compile(r"://|www\.|@")
_WORD_PART = re.compile(rf"{_LETTER}{{0,40}}")


def dehyphenate(paragraph: str, known_words: Container[str]) -> str:
    """Return `paragraph` with each line break inside a word overwritten by soft hyphens.

    Soft hyphens are removed from forms, and overwriting keeps all offsets. `known_words` has lower-case
    words that decide an ambiguous break, such as `aeg-ajalt` and `õpetaja`.
    """

    def replace_break(match: re.Match[str]) -> str:
        hyphen, suffix, next_character = match.groups()
        reversed_prefix = _WORD_PART.match(paragraph[max(0, match.start() - 40) : match.start()][::-1])
        prefix = reversed_prefix[0][::-1] if reversed_prefix else ""
        prefix, suffix = (unicodedata.normalize("NFC", part.replace("\xad", "")) for part in (prefix, suffix))
        if hyphen == "\xad":
            return hyphen * len(match[0])
        # Typesetters hyphenate only between letters of the same case, and after at least two letters.
        is_hyphenated = len(prefix) > 1 and suffix.isalpha() and prefix[-1].isupper() == suffix[0].isupper()
        is_hyphenated &= suffix.isupper() or not suffix[:1].isupper()
        if hyphen == "¬":
            return "\xad" * len(match[0]) if is_hyphenated and len(suffix) > 1 else match[0]
        precedes_conjunction = lower(suffix) in CONJUNCTIONS and next_character.isspace()
        if precedes_conjunction and lower(prefix + suffix) not in known_words:
            return match[0]
        keeps_hyphen = (
            not is_hyphenated or lower(f"{prefix}-{suffix}") in known_words or _is_in_address(match)
        )
        return (hyphen if keeps_hyphen else "").ljust(len(match[0]), "\xad")

    return _HYPHENATED_LINE_END.sub(replace_break, paragraph)


def _is_in_address(line_break: re.Match[str]) -> bool:
    """Return whether the text on both sides of `line_break` is an address, whose hyphen is its own."""
    text, start, end = line_break.string, *line_break.span()
    before = text[max(0, start - _ADDRESS_PART_LENGTH) : start].rsplit(maxsplit=1)[-1]
    after = text[end : end + _ADDRESS_PART_LENGTH].split()[0]
    return _ADDRESS_MARKER.search(before + after) is not None
