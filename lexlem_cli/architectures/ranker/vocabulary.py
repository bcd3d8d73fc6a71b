"""Maps feature values to rows of an embedding table. The constants here are part of the model format."""

from typing import Self

import numpy as np

from lexlem_cli.architectures.ranker.hashing import FIBONACCI_MULTIPLIER, get_upper_bits
from lexlem_cli.core.arrays import Array

_TABLE_BITS = 20
_MAX_SLOT_COUNT = 64


class FeatureVocabulary:
    """A hash table from a feature's slot (its column) and value to an id.

    Id 0 is padding. Ids 1 to `slot_count` stand for each slot's unknown values. The ids of `keys` follow.
    """

    def __init__(self, slot_count: int, keys: Array | None = None) -> None:
        self._slot_count = slot_count
        self.keys = keys = np.zeros(0, np.uint64) if keys is None else keys
        self.size = 1 + slot_count + len(keys)
        self._key_by_id = np.concatenate([np.zeros(1 + slot_count, np.uint64), keys])
        self._id_by_bucket = np.zeros(1 << _TABLE_BITS, np.int32)
        self._id_by_bucket[get_upper_bits(keys, _TABLE_BITS)] = np.arange(1 + slot_count, self.size)

    def build_extended(self, features: Array, min_count: int) -> Self:
        """Return a copy that also has the values found in `min_count` or more rows of `features`.

        Existing ids do not change. In a hash collision the existing key is kept, or else the more frequent.
        """
        keys, counts = np.unique(_compute_keys(features), return_counts=True)
        frequent_keys = keys[np.argsort(-counts, kind="stable")][: np.count_nonzero(counts >= min_count)]
        keys = np.concatenate([self.keys, frequent_keys])
        _, first_indices = np.unique(get_upper_bits(keys, _TABLE_BITS), return_index=True)
        return type(self)(self._slot_count, keys[np.sort(first_indices)])

    def get_ids(self, features: Array) -> Array:
        """Return the id of each value in `features`. Both arrays have shape (rows, slots in use)."""
        keys = _compute_keys(features)
        ids = self._id_by_bucket[get_upper_bits(keys, _TABLE_BITS)].astype(np.int64)
        return np.where(self._key_by_id[ids] == keys, ids, 1 + np.arange(features.shape[1]))


def _compute_keys(features: Array) -> Array:
    """Hash each value with its slot, so that equal values of different features get different keys."""
    slots = np.arange(1, features.shape[1] + 1)
    return (features * (_MAX_SLOT_COUNT + 1) + slots).view(np.uint64) * FIBONACCI_MULTIPLIER
