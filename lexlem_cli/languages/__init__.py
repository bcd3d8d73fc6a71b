"""Language-specific data. To add a language, write a module here and list it in `_LANGUAGE_BY_CODE`."""

import re

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.languages.estonian import ESTONIAN
from lexlem_cli.languages.language import Language

_LANGUAGE_BY_CODE = {
    "et": ESTONIAN,
}


def find_language(code: str) -> Language:
    """Return the language of `code`. An unknown or empty code gives the language-independent defaults."""
    return _LANGUAGE_BY_CODE.get(code.partition("-")[0]) or Language(code)


def resolve_language_code(requested_code: str | None, analyser_codes: set[str]) -> str:
    """Return the normalized code to record in a model, or "" if there is none.

    It is `requested_code`, or else the analysers' language. A conflict between them raises `LexlemError`.
    """
    if requested_code and not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w{2,8})*", requested_code):
        raise LexlemError(
            f"{format_option('language')} takes a code such as et, hu or sme, not {requested_code!r}"
        )
    code = (requested_code or min(analyser_codes, default="")).lower().replace("_", "-")
    if conflicting_codes := analyser_codes - {code.partition("-")[0]}:
        raise LexlemError(
            f"{format_option('candidates')} names an analyser of {min(conflicting_codes)!r}, "
            f"but the language is {code!r}"
        )
    return code
