"""Affix rules that derive a lemma from a form, learned from the training data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import filterfalse, islice
from typing import Any, Self

from lexlem_cli.core.edits import Edit
from lexlem_cli.core.spelling import get_common_prefix_length
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema

_MAX_SUFFIX_LENGTH = 7
_MAX_REMOVED_LENGTH = 14
_EDITS_PER_SUFFIX = 6
_ADDITIONS_PER_BOUNDARY = 8
_BOUNDARY_LENGTH = 2  # A boundary is the start of a removed suffix. It predicts the added suffix.
_BOUNDARY_WEIGHT = 0.2
_BARE_STEM_PROBABILITY = 1e-4
_MIN_PRODUCTIVE_PROBABILITY = 0.85


@lru_cache(maxsize=1 << 18)
def _find_edit(form: str, lemma: str) -> Edit | None:
    """Return the edit from `form` to `lemma`, or `None` if they have no stem in common."""
    prefix_length = get_common_prefix_length(form, lemma)
    if prefix_length < 2 and form != lemma:
        form_start, lemma_start, length = SequenceMatcher(None, form, lemma).find_longest_match()
        if lemma_start == 0 and length > 2:
            return Edit.from_pair(form, lemma, form_start)
    return Edit.from_pair(form, lemma) if prefix_length else None


@dataclass
class AffixRules:
    """Edits indexed by the form's suffix. All forms and lemmas are in lower case and without marks.

    The values of both tables are rows in the format of `_pack_rows`, most probable first.
    """

    last_letters: str  # the final letters of the training forms; a form with another one is foreign
    edits_by_suffix: dict[str, str]  # rows of (removed prefix, removed suffix, added suffix, probability)
    additions_by_boundary: dict[str, str]  # rows of (added suffix, probability), for unseen suffixes

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Learn the rules from distinct (form, lemma) `pairs`.

        Types are counted instead of tokens, because unseen words behave like rare words.
        """
        edits = [(form, edit) for form, lemma in pairs if (edit := _find_edit(form, lemma))]
        suffix_counts = Counter(suffix for form, _ in edits for suffix in _get_suffixes(form))
        min_count = 2 if len(edits) < 30_000 else 6  # limits the model file's size for a large treebank
        edits_by_suffix: dict[str, Counter[Edit]] = defaultdict(Counter)
        additions_by_boundary: dict[str, Counter[str]] = defaultdict(Counter)
        for form, edit in edits:
            removed = edit.removed_suffix
            for suffix in _get_suffixes(form):
                if len(suffix) >= len(removed) and (suffix_counts[suffix] >= min_count or suffix == removed):
                    edits_by_suffix[suffix][edit] += 1
            additions_by_boundary[removed[:_BOUNDARY_LENGTH]][edit.added_suffix] += 1
        return cls(
            "".join(sorted({form[-1] for form, _ in edits})),
            {
                suffix: _pack_rows(
                    (
                        edit.removed_prefix,
                        edit.removed_suffix,
                        edit.added_suffix,
                        f"{count / (suffix_counts[suffix] + 2):.2g}",
                    )
                    for edit, count in edit_counts.most_common(_EDITS_PER_SUFFIX)
                )
                for suffix, edit_counts in sorted(edits_by_suffix.items())
            },
            {
                boundary: _pack_rows(
                    (addition, f"{count / len(edits):.2g}")
                    for addition, count in addition_counts.most_common(_ADDITIONS_PER_BOUNDARY)
                )
                for boundary, addition_counts in sorted(additions_by_boundary.items())
            },
        )

    @classmethod
    def from_dict(cls, file: ModelFile, values: Mapping[str, Any]) -> AffixRules:
        """Build the instance from the `values` that `to_dict` gave and `file` stores."""
        return _SCHEMA.load(file, values)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by their keys in a model file."""
        return _SCHEMA.dump(self)

    def generate_candidates(
        self, form: str, is_known: Callable[[str], bool], max_count: int
    ) -> dict[str, float]:
        """Return {lemma: approximate probability} for `form`.

        It has the `max_count` most probable lemmas that satisfy `is_known`, and then as many that do not.
        """
        scores: dict[str, float] = defaultdict(float)
        weight = 1.0
        for suffix in reversed(_get_suffixes(form)):
            if packed := self.edits_by_suffix.get(suffix):
                for prefix, removed, addition, probability in _unpack_rows(packed):
                    if form.startswith(prefix) and len(prefix) + len(removed) < len(form):
                        scores[form[len(prefix) : len(form) - len(removed)] + addition] += (
                            weight * probability
                        )
                weight *= 0.5
        for stem_length in range(max(2, len(form) - _MAX_REMOVED_LENGTH), len(form) + 1):
            stem = form[:stem_length]
            if packed := self.additions_by_boundary.get(form[stem_length : stem_length + _BOUNDARY_LENGTH]):
                for rank, (addition, probability) in enumerate(_unpack_rows(packed)):
                    if rank == 0 or is_known(stem + addition):
                        scores[stem + addition] += _BOUNDARY_WEIGHT * probability
            if is_known(stem):
                scores[stem] += _BARE_STEM_PROBABILITY
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        known, unknown = filter(is_known, ranked), filterfalse(is_known, ranked)
        return {lemma: scores[lemma] for lemma in [*islice(known, max_count), *islice(unknown, max_count)]}

    def find_productive_lemma(self, form: str, min_suffix_length: int) -> str | None:
        """Return the lemma of `form` by a nearly exceptionless rule, or `None` if no such rule applies.

        Only rules for suffixes of at least `min_suffix_length` letters are tried, longest first.
        """
        for length in range(min(len(form) - 2, _MAX_SUFFIX_LENGTH), min_suffix_length - 1, -1):
            if packed := self.edits_by_suffix.get(form[-length:]):
                prefix, removed, addition, probability = _unpack_rows(packed)[0]
                if probability >= _MIN_PRODUCTIVE_PROBABILITY and not prefix:
                    return Edit(removed, addition).apply(form)
        return None


_SCHEMA = Schema(AffixRules, "last_letters", edits_by_suffix="by_suffix", additions_by_boundary="by_joint")


def _get_suffixes(form: str) -> list[str]:
    return [form[-length:] for length in range(1, min(len(form), _MAX_SUFFIX_LENGTH) + 1)]


def _pack_rows(rows: Iterable[Iterable[object]]) -> str:
    """Return `rows` as one TSV string. Strings load from JSON several times faster than lists."""
    return "\n".join(["\t".join(map(str, row)) for row in rows])


@lru_cache(maxsize=1 << 14)
def _unpack_rows(packed: str) -> list[tuple[Any, ...]]:
    rows = (row.split("\t") for row in packed.split("\n"))
    return [(*strings, float(probability)) for *strings, probability in rows]
