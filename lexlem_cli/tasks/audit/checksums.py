"""Per-line checksums, with which the review page finds the word of a decision in a changed file.

page/matching.js computes the same checksums. Saved decisions contain them, so the algorithm must not change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_SENTENCE_BOUNDARY = b"."


@dataclass
class FileChecksums:
    """The checksums of one file, indexed by line number. A line without a word is padded."""

    forms: bytearray = field(default_factory=bytearray)  # 1 character per line, of FORM
    words: bytearray = field(default_factory=bytearray)  # 3 characters per line, of FORM and LEMMA
    fingerprint: int = 0  # the CRC of all forms

    def add_sentence(self, forms: Sequence[str], lemmas: Iterable[str], line_numbers: Iterable[int]) -> None:
        """Append a sentence, given the form, lemma and line number of each of its words."""
        padding = _SENTENCE_BOUNDARY
        for form, lemma, line_number in zip(forms, lemmas, line_numbers, strict=True):
            if gap := line_number - len(self.forms):
                self.forms += padding * gap
                self.words += b"   " * gap
            form_checksum, word_checksum = _compute_form_and_word_checksums(form, lemma)
            # A lemma list has no lines between its one-word sentences, so each is its own boundary.
            self.forms += form_checksum if len(forms) > 1 else _SENTENCE_BOUNDARY
            self.words += word_checksum
            padding = b" "
        self.fingerprint = crc32("\t".join(forms).encode(), self.fingerprint)


@lru_cache(maxsize=2**16)
def _compute_form_and_word_checksums(form: str, lemma: str) -> tuple[bytes, bytes]:
    """Return the 6-bit checksum of `form`, and the 18-bit checksum of `form` and `lemma`."""
    crc = crc32(f"{form}\t{lemma}".encode())
    word_checksum = bytes((_ALPHABET[crc & 63], _ALPHABET[crc >> 6 & 63], _ALPHABET[crc >> 12 & 63]))
    return bytes((_ALPHABET[crc32(form.encode()) & 63],)), word_checksum
