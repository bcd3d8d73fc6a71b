"""Clusters a dictionary's headwords by the edits that their forms have.

A dictionary that gives each form one lemma hides the others: Latin `puellis` is listed under `puellus` alone.
The class of `puella` shows that it has such a form too. A class also implies a part of speech.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
import safetensors.numpy

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import get_common_prefix_length

_MAX_EDIT_COUNT = 1500
_MAX_CLASS_COUNT = 96
_MIN_CLASS_SIZE = 15  # headwords
_SAMPLE_SIZE = 3000  # the headwords from which the classes' prototypes are chosen
_MIN_SIMILARITY = 0.7  # the Jaccard similarity at which two paradigms are in one class
_CHUNK_SIZE = 4096  # headwords whose paradigms are in one dense matrix
_PROBABILITY_SCALE = 10


@dataclass
class InflectionClasses:
    """Headword id 0 and edit id 0 mean unknown. Class 0 is that of an unknown headword."""

    headwords: list[str]
    edits: list[str]  # "removed suffix\tadded suffix", from a form to its lemma; most frequent first
    class_ids: Array  # by headword id
    log_form_counts: Array  # by headword id: the bit length of its number of forms
    edit_grades: Array  # (classes, edits): the tenths, rounded up, of the class's headwords with that edit

    @classmethod
    def from_entries(cls, entries: Iterable[tuple[str, str]]) -> Self:
        """Learn the classes of the (form, lemma) pairs `entries`."""
        edits_by_headword: dict[str, list[str]] = defaultdict(list, {"": []})
        interned_edits: dict[str, str] = {}
        for form, lemma in entries:
            edit = format_edit(form, lemma)
            edits_by_headword[lemma].append(interned_edits.setdefault(edit, edit))
        edit_counts = Counter(edit for edits in edits_by_headword.values() for edit in edits)
        del edit_counts["\t"]
        edits = ["", *(edit for edit, _ in edit_counts.most_common(_MAX_EDIT_COUNT))]
        id_by_edit = dict(zip(edits, count()))
        headwords = sorted(edits_by_headword)
        paradigms = [list(filter(None, map(id_by_edit.get, edits_by_headword[word]))) for word in headwords]
        class_ids = _cluster_paradigms(paradigms, len(edits))
        class_ids[0] = 0
        counts = np.zeros((class_ids.max() + 1, len(edits)))
        for class_id, paradigm in zip(class_ids.tolist(), paradigms, strict=True):
            counts[class_id, paradigm] += 1
        fractions = counts / np.maximum(np.bincount(class_ids), 1)[:, None]
        return cls(
            headwords,
            edits,
            class_ids.astype(np.uint8),
            np.array([len(edits_by_headword[word]).bit_length() for word in headwords], np.uint8),
            np.ceil(fractions * _PROBABILITY_SCALE - 0.1).astype(np.uint8),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read the result of `to_bytes`."""
        arrays = safetensors.numpy.load(content)
        headwords, edits = (arrays[key].tobytes().decode().split("\n") for key in ("headwords", "edits"))
        return cls(headwords, edits, arrays["class_ids"], arrays["log_form_counts"], arrays["edit_grades"])

    def to_bytes(self) -> bytes:
        """Return the fields in the safetensors format."""
        return safetensors.numpy.save(
            {
                "headwords": np.frombuffer("\n".join(self.headwords).encode(), np.uint8),
                "edits": np.frombuffer("\n".join(self.edits).encode(), np.uint8),
                "class_ids": self.class_ids,
                "log_form_counts": self.log_form_counts,
                "edit_grades": self.edit_grades,
            }
        )

    @cached_property
    def id_by_headword(self) -> dict[str, int]:
        return dict(zip(self.headwords, count()))

    @cached_property
    def id_by_edit(self) -> dict[str, int]:
        return dict(zip(self.edits, count()))

    def iter_analyses(self, form: str) -> Iterator[tuple[str, int]]:
        """Yield each headword whose class has an edit that fits `form`, with that edit's grade."""
        id_by_headword, additions_by_suffix = self.id_by_headword, self._additions_by_suffix
        for stem_length in range(1, len(form) + 1):
            stem = form[:stem_length]
            for addition, edit_id in additions_by_suffix.get(form[stem_length:], ()):
                if (headword_id := id_by_headword.get(stem + addition)) and (
                    grade := self.edit_grades.item(self.class_ids.item(headword_id), edit_id)
                ):
                    yield stem + addition, grade

    @cached_property
    def _additions_by_suffix(self) -> dict[str, list[tuple[str, int]]]:
        additions = defaultdict(list)
        for edit_id, edit in enumerate(self.edits[1:], 1):
            suffix, addition = edit.split("\t")
            additions[suffix].append((addition, edit_id))
        return dict(additions)


def format_edit(form: str, lemma: str) -> str:
    """Return the edit from `form` to `lemma`, in the format of `InflectionClasses.edits`."""
    length = len(lemma) if form.startswith(lemma) else get_common_prefix_length(form, lemma)
    return f"{form[length:]}\t{lemma[length:]}"


def _cluster_paradigms(paradigms: list[list[int]], edit_count: int) -> Array:
    """Return a class id for each list of edit ids. Class 1 has the paradigms that resemble no prototype.

    Each prototype is the sampled paradigm that is similar to the most paradigms that have no class yet.
    """

    def build_matrix(rows: list[list[int]]) -> Array:
        matrix = np.zeros((len(rows), edit_count), np.float32)
        for matrix_row, row in zip(matrix, rows, strict=True):
            matrix_row[row] = 1
        return matrix

    def compute_similarities(first: Array, second: Array) -> Array:
        shared_counts = first @ second.T
        return shared_counts / np.maximum(first.sum(1)[:, None] + second.sum(1) - shared_counts, 1)

    inflected = list(filter(None, paradigms))
    stride = len(inflected) // _SAMPLE_SIZE + 1
    sample = build_matrix(inflected[::stride])
    is_similar = compute_similarities(sample, sample) >= _MIN_SIMILARITY
    prototype_indices: list[int] = []
    sizes = is_similar.sum(1)
    while len(prototype_indices) < _MAX_CLASS_COUNT and sizes.max(initial=0) * stride >= _MIN_CLASS_SIZE:
        prototype_indices.append(index := int(sizes.argmax()))
        members = is_similar[index].copy()
        sizes -= is_similar[:, members].sum(1)
        is_similar[:, members] = False
    prototypes = np.concatenate([np.zeros((1, edit_count), np.float32), sample[prototype_indices]])
    return 1 + np.concatenate(
        [
            compute_similarities(build_matrix(paradigms[start : start + _CHUNK_SIZE]), prototypes).argmax(1)
            for start in range(0, len(paradigms), _CHUNK_SIZE)
        ]
    )
