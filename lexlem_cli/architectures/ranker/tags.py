"""Assigns ids to tags, and to the parts from which a tag's embedding is summed."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import count

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import BLANK, Tag

_MAX_PART_COUNT = 12  # per tag


class TagSet:
    """The pairs of UPOS and FEATS in the training data, most frequent first. A tag's id is its index."""

    def __init__(self, tags: Iterable[Sequence[str]]) -> None:
        self.tags = [Tag(*tag) for tag in tags]
        self.id_by_tag = dict(zip(self.tags, count()))
        self.ids_by_upos: dict[str, list[int]] = {}
        for tag_id, tag in enumerate(self.tags):
            self.ids_by_upos.setdefault(tag.upos, []).append(tag_id)
        self._encode_tag_cached = lru_cache(maxsize=10_000)(self._encode_tag)

    @cached_property
    def _id_by_part(self) -> dict[str, int]:
        parts = dict.fromkeys(part for tag in self.tags for part in _split_tag(*tag))
        return dict(zip(parts, count(1)))

    @property
    def part_vocabulary_size(self) -> int:
        """The number of part ids, including 0, which is padding."""
        return len(self._id_by_part) + 1

    def normalize_upos(self, upos: str) -> str:
        """Return `upos` in upper case if the training data has it only in that spelling."""
        return upos.upper() if upos not in self.ids_by_upos and upos.upper() in self.ids_by_upos else upos

    def encode_tags(self, tags: Iterable[tuple[str, str]]) -> Array:
        """Return the part ids of each (UPOS, FEATS) pair, padded with 0 to shape (tags, 12)."""
        index_by_tag: dict[tuple[str, str], int] = {}
        indices = [index_by_tag.setdefault(tag, len(index_by_tag)) for tag in tags]
        rows = [self._encode_tag_cached(*tag) for tag in index_by_tag]
        return np.array(rows, np.int64).reshape(-1, _MAX_PART_COUNT)[indices]

    def find_nearest_tag(self, upos: str, feats: str) -> Tag:
        """Return the known tag with this `upos` that shares most of `feats`, or `upos` alone if none does."""
        features = set(feats.split("|"))
        tags = (
            self.tags if upos == BLANK else [self.tags[tag_id] for tag_id in self.ids_by_upos.get(upos, ())]
        )
        overlaps = {tag: len(features.intersection(tag.feats.split("|"))) for tag in tags}
        return max(overlaps, key=overlaps.__getitem__) if any(overlaps.values()) else Tag(upos, BLANK)

    def _encode_tag(self, upos: str, feats: str) -> list[int]:
        upos = self.normalize_upos(upos)
        # Another tagger may combine features in ways on which the network was not trained.
        if feats != BLANK and (upos, feats) not in self.id_by_tag:
            upos, feats = self.find_nearest_tag(upos, feats)
        part_ids = [self._id_by_part[part] for part in _split_tag(upos, feats) if part in self._id_by_part]
        return (part_ids + [0] * _MAX_PART_COUNT)[:_MAX_PART_COUNT]


def _split_tag(upos: str, feats: str) -> list[str]:
    """Return a tag's parts, except blank ones: the UPOS, the whole tag, and each feature."""
    features = sorted(feats.split("|"))
    return [part for part in (upos, f"{upos} {'|'.join(features)}", *features) if part not in (BLANK, "_ _")]
