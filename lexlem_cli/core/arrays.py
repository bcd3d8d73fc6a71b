"""Operations on segmented arrays.

A segmented array concatenates segments of unequal length, such as the words of several sentences or the
candidates of several words. `lengths` is a one-dimensional array with the length of each segment.

Array methods are used instead of NumPy's functions, whose dispatch doubles the cost for a short input.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def build_context_windows(sentence_lengths: Sequence[int] | Array, dilations: Sequence[int]) -> Array:
    """Return the indices of each word's left neighbor, itself and its right neighbor at each dilation.

    The shape is (dilations, words, 3). Indices start at 1, and 0 is a position outside the sentence.
    """
    lengths = np.asarray(sentence_lengths)
    sentence_ends = lengths.cumsum().repeat(lengths)
    sentence_starts = sentence_ends - lengths.repeat(lengths)
    indices = np.arange(1, len(sentence_ends) + 1)
    dilation_column = np.array(dilations)[:, None]
    left, right = indices - dilation_column, indices + dilation_column
    context_windows = np.empty((len(dilations), len(indices), 3), np.int64)
    context_windows[:, :, 0] = left * (left > sentence_starts)
    context_windows[:, :, 1] = indices
    context_windows[:, :, 2] = right * (right <= sentence_ends)
    return context_windows


def compute_segment_offsets(lengths: Array) -> Array:
    """Return the start index of each segment: `lengths` [2, 1] gives [0, 2]."""
    return lengths.cumsum() - lengths


def compute_segment_ids(lengths: Array) -> Array:
    """Return the segment index of each element: `lengths` [2, 1] gives [0, 0, 1]."""
    return np.arange(len(lengths)).repeat(lengths)


def concatenate_ranges(start_indices: Array, lengths: Array) -> Array:
    """Return the concatenation of `range(start, start + length)` over all segments."""
    shifts = (start_indices - compute_segment_offsets(lengths)).repeat(lengths)
    return np.arange(len(shifts)) + shifts


def build_padded_indices(lengths: Array, width: int) -> Array:
    """Return the element indices of each segment as one row, padded with -1: shape (segments, `width`)."""
    columns = np.arange(width)
    return np.where(columns < lengths[:, None], compute_segment_offsets(lengths)[:, None] + columns, -1)


def pad_rows(rows: Sequence[Sequence[int]]) -> Array:
    """Return `rows` as a matrix with at least one column, padded with zeros on the right."""
    matrix = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
    for matrix_row, row in zip(matrix, rows, strict=True):
        matrix_row[: len(row)] = row
    return matrix


def compute_segment_softmax(logits: Array, lengths: Array) -> Array:
    """Return the softmax of each segment of `logits`.

    Each segment also has an implicit "none of these" class with logit 0, so its probabilities sum to under 1.
    """
    weights = np.exp(np.minimum(np.maximum(logits, -200), 200), dtype=np.float64)
    return weights / (1 + np.add.reduceat(weights, compute_segment_offsets(lengths))).repeat(lengths)


def compute_segment_argmax(values: Array, lengths: Array) -> Array:
    """Return the index in `values` of each segment's first maximum. All `lengths` must be positive."""
    offsets = compute_segment_offsets(lengths)
    is_maximum = values == np.maximum.reduceat(values, offsets).repeat(lengths)
    return np.minimum.reduceat(np.where(is_maximum, np.arange(len(values)), len(values) - 1), offsets)
