"""Finds the known words that are one edit from a form, without building the hundreds of other edits."""

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np

from lexlem_cli.candidates.corpus_statistics import CorpusStatistics

MAX_FORM_LENGTH = 19

_FILTER_MASK = (1 << 22) - 1  # With 200,000 words, one unknown string in twenty passes the filter.
_MAX_CHARACTER_BYTES = 4


class SingleEditSearch:
    """Filters the edits of a form by their CRC-32, which is all that `CorpusStatistics` stores of a word.

    CRC-32 is linear: writing a letter over zero bytes changes it by a value that depends only on the letter
    and on the number of bytes after it. One checksum and a table therefore give those of all letters.
    """

    def __init__(self, letters: str, forms: Sequence[str], statistics: CorpusStatistics | None) -> None:
        """An edit adds one of `letters`. The known words are the lower-case `forms` and the raw text's."""
        self._letters = letters
        self._encode = encode = statistics.encode_string if statistics else str.encode
        self._filter = np.zeros(_FILTER_MASK + 1, np.bool_)
        self._filter[np.fromiter(map(crc32, map(encode, forms)), np.int64) & _FILTER_MASK] = True
        if statistics:
            self._filter[statistics.get_form_checksums() & _FILTER_MASK] = True
        blanks = [bytes(len(encode(letter))) for letter in letters]
        self._blanks = sorted(set(blanks))
        self._blank_indices = np.fromiter(map(self._blanks.index, blanks), np.int64)
        self._differences = np.array(
            [
                [
                    crc32(encode(letter) + end) ^ crc32(blank + end)
                    for letter, blank in zip(letters, blanks, strict=True)
                ]
                for end in map(bytes, range(MAX_FORM_LENGTH * _MAX_CHARACTER_BYTES))
            ],
            np.int64,
        )

    def find_neighbors(self, form: str) -> list[str]:
        """Return the known words that are one edit from `form`, among a few other strings, by position.

        An edit is a deletion, transposition, insertion or replacement. The first letter is never edited,
        because it is seldom mistyped. `form` has at most `MAX_FORM_LENGTH` letters.
        """
        gaps: list[tuple[str, str]] = []
        edits_by_position = []
        for index in range(1, len(form) + 1):
            prefix, suffix, next_suffix = form[:index], form[index:], form[index + 1 :]
            gaps += (prefix, suffix), (prefix, next_suffix)
            edits_by_position.append(
                [prefix + next_suffix, prefix + next_suffix[:1] + suffix[:1] + next_suffix[1:]]
            )
        encoded_gaps = [(self._encode(prefix), self._encode(end)) for prefix, end in gaps]
        blank_checksums = np.array(
            [[crc32(prefix + blank + end) for prefix, end in encoded_gaps] for blank in self._blanks],
            np.int64,
        ).reshape(-1, len(gaps))
        checksums = (
            blank_checksums[self._blank_indices].T ^ self._differences[[len(end) for _, end in encoded_gaps]]
        )
        for gap_index, letter_index in np.argwhere(self._filter[checksums & _FILTER_MASK]).tolist():
            prefix, end = gaps[gap_index]
            edits_by_position[gap_index // 2].append(prefix + self._letters[letter_index] + end)
        return list(chain.from_iterable(edits_by_position))
