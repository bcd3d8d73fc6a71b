"""Overwrites the escapes that would split a word or stay on it: HTML entities and terminal colour codes."""

import re
import unicodedata

_ENTITY = re.compile(r"&#?\w{2,8};")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")


def overwrite_escapes(paragraph: str) -> str:
    """Return `paragraph` without colour codes, and with the entities of accented letters decoded.

    Soft hyphens, which are removed from forms, pad each replacement, so that all offsets are kept.
    """
    paragraph = _COLOUR_CODE.sub(lambda match: "\xad" * len(match[0]), paragraph)
    return _ENTITY.sub(_replace_entity, paragraph)


def _replace_entity(match: re.Match[str]) -> str:
    import html  # Its table of entities takes milliseconds to load.

    decoded = html.unescape(match[0])
    decomposed = unicodedata.normalize("NFD", decoded)
    if not decoded.isalpha() or len(decomposed) == 1:
        return match[0]
    # With the padding between the letter and its accents, a word's offsets include the whole entity.
    return decomposed[0] + decomposed[1:].rjust(len(match[0]) - 1, "\xad")
