"""Splits text into atoms: runs of letters, runs of digits, and single signs. A token is one or more atoms.

Each atom has a one-character symbol. The symbols of a text form its shape string, which the rules match:

    l  one lower-case letter         I  one upper-case letter    1  one or two digits
    s  two or three, in lower case   A  a Capitalized word       3  three digits
    a  four or more, in lower case   U  an UPPER-CASE word       4  four digits
    o  a word without case           w  www                      5  five or more digits
    b  a listed abbreviation before a full stop; B if it is capitalized
    H  an ideograph or hiragana      K  a letter of another script that is written without spaces
    ☺  a pictograph, such as an emoji    ²  a superscript, subscript or fraction    $  a currency sign

Any other sign is its own symbol, a run of white space is one space, and line feeds separate paragraphs.
"""

import sys
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import INVISIBLE, LIGATURE_EXPANSIONS, lower

WINDOW_SIZE = 3  # The number of atoms that a feature may read on each side of a gap.
PADDING = "\n" * WINDOW_SIZE  # It separates paragraphs, so that no feature reads a neighboring paragraph.
_FORM_TRANSLATION = str.maketrans("", "", INVISIBLE) | LIGATURE_EXPANSIONS

# Character sets for patterns on the shape string.
LOWER = "[lsabw]"
LETTER = "[lsabwIAUBo]"
NUMBER = "[1345]"
ALPHANUMERIC = "[lsabwIAUBo1345]"

# Character classes. Adjacent characters of one class, up to _SPACE, form a run.
_UNCLASSIFIED, _LETTER, _DIGIT, _SPACE, _SIGN, _MARK, _JOINER, _FLAG, _INVISIBLE = range(9)
_CANONICAL_SIGNS = {"‐": "-", "‑": "-", "’": "'", "ʼ": "'", "—": "–", "−": "–", "‒": "–", "―": "–"}
_IDEOGRAPHIC_SCRIPTS = ("CJK", "HIRAGANA", "IDEOGRAPHIC")
_UNSPACED_SCRIPTS = ("KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
# Characters outside category M that never start a grapheme: UAX #29's other Extend, SpacingMark, V and T.
_EXTENDING_RANGES = (
    *((0xE33, 0xE33), (0xEB3, 0xEB3), (0x1160, 0x11FF), (0x200C, 0x200C), (0xFF9E, 0xFF9F)),
    *((0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F)),  # emoji modifiers and tags
)
_VIRAMA_COMBINING_CLASS = 9
_HASH_BASE = 0x9E3779B1
_INVERSE_HASH_BASE = pow(_HASH_BASE, -1, 1 << 32)

# Lookup tables by code point, filled lazily. Memory pages that are never written are not allocated.
_class_table = np.zeros(sys.maxunicode + 1, np.uint8)
_symbol_table = np.zeros(sys.maxunicode + 1, np.uint32)
_hash_table = np.zeros(sys.maxunicode + 1, np.uint32)


def _build_run_symbol_table(*rows: str) -> Array:
    """Return the symbol of a run, indexed by its first character's symbol and its length (at most 5)."""
    table = np.repeat(np.arange(128, dtype=np.uint32)[:, None], 6, axis=1)
    for row in rows:
        table[ord(row[0]), 1:] = list(row.encode())
    return table


_RUN_SYMBOLS = _build_run_symbol_table("lssaa", "IAAAA", "11345")


class Atoms(NamedTuple):
    """The atoms of some paragraphs. Each array except `invisible_offsets` has one element per atom."""

    text: str
    shape_string: str  # It includes white space, which is not an atom.
    shape_indices: Array  # the index of each atom in `shape_string`
    symbols: Array
    starts: Array  # character offsets in the text
    ends: Array
    has_space_before: Array  # also true at a paragraph boundary
    lengths: Array  # in graphemes
    word_hashes: Array  # independent of case and normal form
    suffix_hashes: Array  # the same hash, of the last three graphemes
    invisible_offsets: Array  # the offsets of the text's `INVISIBLE` characters

    def get_text(self, start: int, end: int) -> str:
        """Return the text of `shape_string[start:end]`, in NFC and without invisible characters."""
        first_atom, end_atom = self.shape_indices.searchsorted((start, end)).tolist()
        text = self.text[self.starts[first_atom] : self.ends[end_atom - 1]]
        return text if text.isascii() else normalize_form(text)


def normalize_form(text: str) -> str:
    """Return `text` in NFC, with invisible characters removed and typographic ligatures expanded."""
    return unicodedata.normalize("NFC", text.translate(_FORM_TRANSLATION))


def join_paragraphs(paragraphs: Sequence[str]) -> str:
    """Return the input for `find_atoms`: each paragraph on one line, with `PADDING` on both sides."""
    return PADDING.join(["", *(paragraph.replace("\n", " ") for paragraph in paragraphs), ""])


def hash_words(words: Collection[str]) -> Array:
    """Return the sorted values that `words` have in `Atoms.word_hashes`."""
    if not words:
        return np.zeros(0, np.uint32)
    atoms = find_atoms(join_paragraphs(list(words)), np.zeros(0, np.uint32))
    return np.sort(atoms.word_hashes[atoms.symbols != ord("\n")])


def search_sorted_keys(keys: Array, queries: Array) -> tuple[Array, Array]:
    """Return an index in the sorted, non-empty `keys` for each of `queries`, and whether that key matches."""
    indices = np.minimum(keys.searchsorted(queries), len(keys) - 1)
    return indices, keys[indices] == queries


def find_atoms(text: str, abbreviation_hashes: Array) -> Atoms:
    """Return the atoms of `text`, from `join_paragraphs`. `abbreviation_hashes` comes from `hash_words`."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    classes = _class_table[codes]
    if not classes.all():
        for code in set(codes[classes == _UNCLASSIFIED].tolist()):
            # The class is written last, because other threads take it to mean that the entry is complete.
            _symbol_table[code], _hash_table[code], _class_table[code] = _compute_table_entry(chr(code))
        classes = _class_table[codes]
    hashes = _hash_table[codes]
    grapheme_starts = grapheme_ends = None
    invisible_offsets = codes[:0]
    if classes.max() > _SIGN:
        invisible_offsets = np.flatnonzero(classes == _INVISIBLE)
        grapheme_starts, grapheme_ends, hashes = _find_graphemes(codes, classes, hashes)
        codes, classes = codes[grapheme_starts], classes[grapheme_starts]

    starts_run = np.ones(len(classes) + 1, bool)
    starts_run[1:-1] = (classes[1:] != classes[:-1]) | (classes[1:] > _SPACE)
    bounds = starts_run.nonzero()[0]
    starts, ends = bounds[:-1], bounds[1:]
    symbols: Array = _symbol_table[codes[starts]]
    symbols = np.where(symbols < 128, _RUN_SYMBOLS[symbols & 127, np.minimum(ends - starts, 5)], symbols)
    symbols[(symbols == ord("A")) & (_symbol_table[codes[ends - 1]] == ord("I"))] = ord("U")
    indices = (symbols != ord(" ")).nonzero()[0]
    starts, ends = starts[indices], ends[indices]

    # The polynomial hash of any substring is a difference of two prefix sums.
    prefix_sums = np.zeros(len(hashes) + 1, np.uint32)
    (hashes * _compute_powers(_HASH_BASE, len(hashes))).cumsum(dtype=np.uint32, out=prefix_sums[1:])
    inverse_powers = _compute_powers(_INVERSE_HASH_BASE, len(hashes))
    word_hashes, suffix_hashes = (
        (prefix_sums[ends] - prefix_sums[offsets]) * inverse_powers[offsets]
        for offsets in (starts, np.maximum(starts, ends - 3))
    )
    symbols[indices[word_hashes == _WWW_HASH]] = ord("w")
    before_stop = (symbols[1:] == ord("."))[indices[:-1]].nonzero()[0]
    if len(abbreviation_hashes) and len(before_stop):
        _, is_listed = search_sorted_keys(abbreviation_hashes, word_hashes[before_stop])
        listed = indices[before_stop[is_listed]]
        symbols[listed] = np.where(symbols[listed] < ord("a"), ord("B"), ord("b"))

    previous_symbols, atom_symbols = symbols[indices - 1], symbols[indices]
    has_space_before = (previous_symbols == ord(" ")) | (previous_symbols == ord("\n"))
    has_space_before |= atom_symbols == ord("\n")
    lengths = ends - starts
    if grapheme_starts is not None and grapheme_ends is not None:
        starts, ends = grapheme_starts[starts], grapheme_ends[ends - 1]
    return Atoms(
        text,
        symbols.tobytes().decode("utf-32-le", "surrogatepass"),
        indices,
        atom_symbols,
        starts,
        ends,
        has_space_before,
        lengths,
        word_hashes,
        suffix_hashes,
        invisible_offsets,
    )


def _find_graphemes(codes: Array, classes: Array, hashes: Array) -> tuple[Array, Array, Array]:
    """Return the start offset, end offset and hash of each grapheme, skipping invisible characters."""
    visible = np.flatnonzero(classes != _INVISIBLE)
    classes, symbols = classes[visible], _symbol_table[codes[visible]]
    current_class, previous_class = classes[1:], classes[:-1]
    extends = (current_class == _MARK) | (current_class == _JOINER)
    # A joiner connects the parts of an emoji, and the consonants of a cluster.
    extends |= (previous_class == _JOINER) & ((symbols[1:] == ord("☺")) | (symbols[1:] == ord("K")))
    is_flag = classes == _FLAG
    flag_counts = is_flag.cumsum()
    extends |= (is_flag & ((flag_counts - np.maximum.accumulate(flag_counts * ~is_flag)) % 2 == 0))[1:]
    extends &= (previous_class != _SPACE) & (symbols[:-1] != ord("\n"))
    first_indices = np.flatnonzero(np.append(True, ~extends))
    last_indices = np.append(first_indices[1:], len(visible)) - 1
    grapheme_hashes = np.add.reduceat(hashes[visible], first_indices, dtype=np.uint32)
    return visible[first_indices], visible[last_indices] + 1, grapheme_hashes


def _compute_powers(base: int, count: int) -> Array:
    return np.full(count, base, np.uint32).cumprod(dtype=np.uint32)


def _compute_table_entry(character: str) -> tuple[int, int, int]:
    """Return the symbol's code point, the hash and the class of `character`."""
    canonical = _CANONICAL_SIGNS.get(character, character)
    character_class, symbol = _classify_character(canonical)
    # The hash is a sum, so that a composed letter equals its base plus its accents.
    parts = unicodedata.normalize("NFD", lower(canonical))
    total = sum(crc32(part.encode("utf-32-le", "surrogatepass")) for part in parts)
    return ord(symbol), total % (1 << 32), character_class


def _classify_character(character: str) -> tuple[int, str]:
    """Return the class and the symbol of `character`."""
    code, category = ord(character), unicodedata.category(character)
    if character == "\n":
        return _SIGN, character
    if character in INVISIBLE:
        return _INVISIBLE, " "
    if character.isspace() or category == "Cc" or character == "\u200b":
        return _SPACE, " "
    if character == "\u200d" or unicodedata.combining(character) == _VIRAMA_COMBINING_CLASS:
        return _JOINER, "*"
    if category[0] == "M" or any(first <= code <= last for first, last in _EXTENDING_RANGES):
        return _MARK, "*"
    if 0x1F1E6 <= code <= 0x1F1FF:
        return _FLAG, "☺"
    if category[0] == "L":
        name = unicodedata.name(character, "")
        if name.startswith(_IDEOGRAPHIC_SCRIPTS + _UNSPACED_SCRIPTS):
            return _SIGN, "H" if name.startswith(_IDEOGRAPHIC_SCRIPTS) else "K"
        return _LETTER, "l" if character.islower() else "I" if category in ("Lu", "Lt") else "o"
    if category == "Nd":
        return _DIGIT, "1"
    # Testing the block also covers emoji that are newer than Python's Unicode tables.
    if (
        0x1F000 <= code <= 0x1FAFF
        or 0x2600 <= code <= 0x27BF
        or (category == "So" and code >= 0x2190)
        or character == "↔"
    ):
        return _SIGN, "☺"
    return _SIGN, {"No": "²", "Nl": "U", "Sc": "$"}.get(category, unicodedata.normalize("NFC", character)[0])


_WWW_HASH = sum(_compute_table_entry("w")[1] * _HASH_BASE**power for power in range(3)) % (1 << 32)
