"""Vectorized hashing of substrings, and approximate counting of hashes.

Model files contain these hashes, so changing a constant here requires a new model format.
"""

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Self

import numpy as np

from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array

FIBONACCI_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # distributes the upper bits of a product evenly
_POLYNOMIAL_BASE = 0x100000001B3  # It is odd, so it has an inverse modulo 2**64.
# As arrays, because NumPy takes longer to convert an integer than to add a short array.
_ONE, _COMBINE_MULTIPLIER = np.array(1), np.array(0x2545F4914F6CDD1D)
_MAX_SKETCH_COUNT = 0xFFFF


class StringArray:
    """Strings in one array of code points, with the prefix sums of a polynomial hash.

    Each method returns an array of shape (strings,), or the shape to which its arguments broadcast with that.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self._offsets = arrays.compute_segment_offsets(self.lengths)
        self._code_points = np.frombuffer("".join(texts).encode("utf-32-le") + bytes(4), np.uint32)
        size = len(self._code_points)
        powers, self._inverse_powers = _compute_powers(size.bit_length())
        self._prefix_sums = np.zeros(size + 1, np.int64)
        (self._code_points * powers[:size]).cumsum(out=self._prefix_sums[1:])

    def take(self, indices: Array) -> Self:
        """Return a view of the strings at `indices`, which may repeat, as `numpy.take` does."""
        view = copy(self)
        view._offsets, view.lengths = self._offsets[indices], self.lengths[indices]
        return view

    def hash_substring(self, start: Array | int | None = None, end: Array | int | None = None) -> Array:
        """Return the hash of each `text[start:end]`, with bounds clamped to the text, or 0 if empty."""
        start_offsets = self._offsets
        if start is not None:
            start_offsets = start_offsets + np.minimum(np.maximum(start, 0), self.lengths)
        end_offsets = self._offsets + (self.lengths if end is None else np.minimum(end, self.lengths))
        sums = self._prefix_sums[end_offsets] - self._prefix_sums[start_offsets]
        return sums * self._inverse_powers[start_offsets]

    def hash_suffix(self, length: Array | int) -> Array:
        """Return the hash of each string's last `length` characters."""
        return self.hash_substring(self.lengths - length)

    def count_character(self, character: str) -> Array:
        """Return the number of occurrences of `character` in each string."""
        matches = (self._code_points == ord(character)).nonzero()[0]
        return matches.searchsorted(self._offsets + self.lengths) - matches.searchsorted(self._offsets)

    def find_index_after_last(self, character: str) -> Array:
        """Return `text.rfind(character) + 1` for each string."""
        matches = np.concatenate([[-1], (self._code_points == ord(character)).nonzero()[0]])
        last_matches = matches[matches.searchsorted(self._offsets + self.lengths) - 1]
        return np.maximum(last_matches + 1 - self._offsets, 0)

    def compute_common_prefix_lengths(self, other: StringArray) -> Array:
        """Return the length of the prefix that each string shares with the one at its index in `other`."""
        sizes = np.minimum(self.lengths, other.lengths) + 1
        positions = arrays.concatenate_ranges(np.zeros_like(sizes), sizes)
        left, right = (
            texts._code_points[texts._offsets.repeat(sizes) + positions] for texts in (self, other)
        )
        mismatch_positions = np.where(left != right, positions, (sizes - 1).repeat(sizes))
        return np.minimum.reduceat(mismatch_positions, arrays.compute_segment_offsets(sizes))


class CountMinSketch:
    """Approximate counts of 64-bit hashes, capped at 65,535. Below that cap, a count is never too low."""

    def __init__(self, hashes: Array) -> None:
        hashes, counts = np.unique(hashes, return_counts=True)
        self._bit_count = max((8 * len(hashes)).bit_length(), 16)
        self._tables = np.zeros((2, 1 << self._bit_count), np.uint16)
        for table, buckets in zip(self._tables, self._compute_buckets(hashes), strict=True):
            np.maximum.at(table, buckets, np.minimum(counts, _MAX_SKETCH_COUNT).astype(np.uint16))

    def get_counts(self, hashes: Array) -> Array:
        """Return the count of each of `hashes`, in an array of the same shape."""
        buckets = self._compute_buckets(hashes)
        return np.minimum(*map(np.take, self._tables, buckets, strict=True)).astype(np.int64)

    def _compute_buckets(self, hashes: Array) -> list[Array]:
        first = hashes.view(np.uint64) * FIBONACCI_MULTIPLIER
        second = (first ^ first >> np.uint64(32)) * FIBONACCI_MULTIPLIER
        return [get_upper_bits(first, self._bit_count), get_upper_bits(second, self._bit_count)]


def combine_hashes(first: Array, *others: Array) -> Array:
    """Return an int64 hash of each element-wise tuple of the integer arrays, which are broadcast."""
    combined = first.astype(np.int64)
    for values in others:
        combined = (combined + _ONE) * _COMBINE_MULTIPLIER + values
    return combined


def get_upper_bits(hashes: Array, bit_count: int) -> Array:
    """Return the upper `bit_count` bits of the uint64 `hashes`, as indices into a hash table."""
    return (hashes >> np.uint64(64 - bit_count)).view(np.int64)


@cache
def _compute_powers(bit_count: int) -> tuple[Array, Array]:
    """Return the first `2**bit_count` powers of the polynomial's base, and those of its inverse."""
    bases = _POLYNOMIAL_BASE, pow(_POLYNOMIAL_BASE, -1, 1 << 64)
    powers, inverse_powers = (np.cumprod(np.full(1 << bit_count, base, np.uint64)) for base in bases)
    return powers.view(np.int64), inverse_powers.view(np.int64)
