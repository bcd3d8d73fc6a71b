"""String functions for forms and lemmas: normalization, case, and the marks that treebanks add to lemmas."""

import re
import unicodedata
from difflib import SequenceMatcher

from lexlem_cli.core.records import BLANK

MARKS = "_=+"  # between a compound's parts, before a derivational suffix, and at an inner ending or prefix
COMPOUND_MARK = "_"
MAX_WORD_LENGTH = 100  # A longer token is not analyzed, and is its own lemma.
_LIGATURES = "ﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ"  # typographic ligatures, as in text from a PDF
LOOK_ALIKE_GROUPS = ("'’ʼ‘´`′", "-‐‑")  # apostrophes and hyphens that are typed for one another
# Soft hyphens, direction marks, word joiners and byte-order marks.
INVISIBLE = "\xad\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"

# It also matches control characters, the zero-width space and lone surrogates.
_INVISIBLE_PATTERN = re.compile(f"[{INVISIBLE}\x00-\x1f\x7f-\x9f\u200b\ud800-\udfff]")
_VERBATIM_PATTERN = re.compile(
    r"(?i:[a-z][a-z0-9+.-]*://|www\.)|[\w.+-]+@[\w-]+\.\w"
    r"|[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{2,7}[0-9]?(?::\d+)?(?:/|$)"  # a domain or a file name
    r"|(?:~|\.\.?)?/[\w.-]+/\w|[A-Z]:\\"  # a path
    r"|&#?\w+;$|[:;=]-?[^\W\d]$"  # an HTML entity or an emoticon
)
LIGATURE_PATTERN = re.compile(f"[{_LIGATURES}]")
LIGATURE_EXPANSIONS = {ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in _LIGATURES}
_NUMBER_PATTERN = re.compile(r"[\d²³¹¼-¾⁰⁴-⁹₀-₉⅐-⅞]+")
_THOUSANDS_SEPARATOR_PATTERN = re.compile(r"(?<=\d)[ _]+(?=\d{3})")


def normalize_text(text: str) -> str:
    """Return `text` as a valid LEMMA value: NFC, not empty, without ligatures, controls or extra spaces."""
    if not text or " " in text or not text.isprintable():
        text = " ".join(_INVISIBLE_PATTERN.sub("", " ".join(text.split())).split()) or BLANK
    if not text.isascii() and LIGATURE_PATTERN.search(text):
        text = text.translate(LIGATURE_EXPANSIONS)
    return unicodedata.normalize("NFC", text)


def lower(text: str) -> str:
    """Return `text` in lower case with the same length. `str.lower` would turn İ into two characters."""
    return text.replace("İ", "i").lower()


def capitalize(text: str) -> str:
    """Return `text` with its first letter in title case and the other letters unchanged."""
    return text[:1].title() + text[1:]


def transfer_case(lemma: str, form: str) -> str:
    """Return the lower-case `lemma` with the case of `form`, over the prefix that they have in common."""
    letters = list(lemma)
    form_index = 0
    for index, letter in enumerate(lemma):
        form_letter = form[form_index : form_index + 1]
        # Greek ς and Turkish ı match only in upper case.
        if letter == lower(form_letter) or letter.upper() == form_letter:
            letters[index] = form_letter
            form_index += 1
        elif letter not in MARKS:
            break
    return "".join(letters)


def get_case_pattern(text: str) -> str:
    """Return a one-character code for the case of `text`.

    The codes are l (`word`), U (`WORD`), I (`W`), T (`Word`), M (`McCoy`), m (`iPhone`) and - (no case).
    """
    if text.islower():
        return "l"
    if text.isupper():
        return "U" if len(text) > 1 else "I"
    if text[:1].isupper():
        return "T" if text[1:].islower() else "M"
    return "m" if text != text.lower() else "-"


def get_common_prefix_length(first: str, second: str) -> int:
    """Return the length of the longest common prefix of `first` and `second`."""
    length = min(len(first), len(second))
    while not first.startswith(second[:length]):
        length -= 1
    return length


def is_plain_name(text: str) -> bool:
    """Return whether `text` is a capital followed by at least two lower-case letters."""
    return len(text) > 2 and text.isalpha() and text.istitle()


def is_verbatim(form: str) -> bool:
    """Return whether `form` is its own lemma: an address, a path, an entity, an emoticon, or overlong."""
    return len(form) > MAX_WORD_LENGTH or (not form.isalpha() and _VERBATIM_PATTERN.match(form) is not None)


def has_same_numbers(form: str, lemma: str) -> bool:
    """Return whether `lemma` contains exactly the numbers of `form`, ignoring thousands separators."""
    if lemma == form or (form.isalpha() and lemma.isalpha()):
        return True
    return _find_numbers(form) == _find_numbers(lemma)


def _find_numbers(text: str) -> list[str]:
    return _NUMBER_PATTERN.findall(_THOUSANDS_SEPARATOR_PATTERN.sub("", text))


def remove_all_marks(lemma: str) -> str:
    """Return `lemma` without any of `MARKS`, or unchanged if it consists only of marks."""
    return lemma.replace("_", "").replace("=", "").replace("+", "") or lemma


def remove_added_marks(lemma: str, form: str) -> str:
    """Return `lemma` without the marks that the annotation added. Marks that occur in `form` are kept."""
    unmarked = remove_all_marks(lemma)
    if unmarked == lemma or not any(mark in form for mark in MARKS):
        return unmarked
    if lemma == form or is_verbatim(form):
        return lemma
    blocks = SequenceMatcher(None, lower(lemma), lower(form), autojunk=False).get_matching_blocks()
    shared_indices = {index for start, _, size in blocks for index in range(start, start + size)}
    kept = (letter for index, letter in enumerate(lemma) if letter not in MARKS or index in shared_indices)
    return "".join(kept) or lemma
