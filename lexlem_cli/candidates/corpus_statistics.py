"""Statistics from raw text: how often a string occurs as a form, and how many forms support it as a lemma."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import starmap
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import safetensors.numpy

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.edits import Edit
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.spelling import lower
from lexlem_cli.model_file.archive import ModelFile

# The columns of a string's row:
FREQUENCY_COLUMN = 0  # log count of the string as a form
CAPITALIZED_COLUMN = 1  # fraction of its occurrences that are capitalized, in quarters
OTHER_FORMS_COLUMN = 2  # log expected number of its forms as a lemma, apart from the most confident one
UNAMBIGUOUS_COLUMN = 3  # log count of the occurrences of forms that have no other likely lemma
_COLUMN_COUNT = 4

# The stored names: parts of the model file, and keys of their arrays.
_TABLE_PART, _CHECKSUMS_KEY, _ROWS_KEY = "raw/attestation.safetensors", "checksums", "rows"
_GUESSES_PART, _GUESSES_KEY = "raw/guesses.safetensors", "guesses"
_LETTER_MAP_PART = "raw/letters.json"
_EDITS_PART = "raw/edits.json"

_GUESSES_PER_FORM = 3
_BUCKET_THRESHOLDS = (0, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)  # the lowest probability of buckets 1 to 8
_ITERATION_COUNT = 3
_SUPPORT_SMOOTHING = 0.3  # a pseudo-count of forms for every lemma
_MAX_ROW_COUNT = 220_000  # of 8 bytes each
_MAX_FORM_COUNT = 400_000


class WordFrequencies(NamedTuple):
    """The most frequent alphabetic words of a raw text, in lower case."""

    counts: dict[str, int]
    capitalized_counts: Counter[str]
    letter_map: dict[str, str]  # treebank letter -> the raw text's letter where they differ, as Latin v -> u

    @classmethod
    def from_counts(cls, form_counts: Mapping[str, int], treebank_forms: list[str]) -> Self:
        """Fold the case of the raw text's `form_counts`. `treebank_forms` are in lower case."""
        lower_counts: Counter[str] = Counter()
        capitalized_counts: Counter[str] = Counter()
        for form, count in form_counts.items():
            lower_counts[lower(form)] += count
            capitalized_counts[lower(form)] += count * form[0].isupper()
        word_counts = {
            form: count for form, count in lower_counts.most_common(_MAX_FORM_COUNT) if form.isalpha()
        }
        if not word_counts:
            raise LexlemError("the raw text has no words, only numbers and symbols")
        return cls(word_counts, capitalized_counts, _learn_letter_map(treebank_forms, lower_counts))


class CorpusStatistics:
    """A row of statistics for each lower-case string.

    The strings are stored only as CRC-32 checksums, so that loading needs no parsing.
    """

    def __init__(self, checksums: Array, rows: Array, letter_map: dict[str, str]) -> None:
        self._checksums = checksums  # sorted
        self._rows = rows  # one per checksum, and a last row of zeros for unknown strings
        self._letter_map = letter_map
        self._translation = str.maketrans(letter_map)
        # Gives the bytes of a string in the raw text's spelling.
        self.encode_string: Callable[[str], bytes] = (
            (lambda string: string.translate(self._translation).encode()) if letter_map else str.encode
        )
        self._edits: list[Edit] = []
        self._guesses = np.zeros(0, np.uint16)  # (rows, ranks, 2): index in `_edits`, probability bucket

    @classmethod
    def from_frequencies(
        cls,
        frequencies: WordFrequencies,
        get_lemma_weights: Callable[[str], Mapping[str, float]],
        guesses: Mapping[str, Mapping[Edit, float]],
    ) -> Self:
        """Compute the statistics of the forms in `frequencies` and of their possible lemmas.

        `get_lemma_weights` returns {lemma: weight} for a form. `guesses` is {form: {edit: probability}}, and
        is kept for `get_guesses`.
        """
        form_counts, capitalized_counts, letter_map = frequencies
        form_ids: list[int] = []
        lemmas: list[str] = []
        weights: list[float] = []
        for form_id, (form, count) in enumerate(form_counts.items()):
            lemma_weights = get_lemma_weights(
                form.capitalize() if 2 * capitalized_counts[form] > count else form
            )
            form_ids += [form_id] * len(lemma_weights)
            lemmas += lemma_weights
            weights += lemma_weights.values()
        all_checksums = cls(np.zeros(0), np.zeros(0), letter_map)._compute_checksums([*form_counts, *lemmas])
        checksums = np.unique(all_checksums)
        form_rows, lemma_rows = np.split(np.searchsorted(checksums, all_checksums), [len(form_counts)])
        counts = np.array(list(form_counts.values()))
        other_forms, unambiguous_counts = _estimate_lemma_support(
            np.array(form_ids, np.int64), lemma_rows, np.array(weights), counts, len(checksums)
        )
        rows = np.zeros((len(checksums), _COLUMN_COUNT), np.uint8)
        rows[form_rows, FREQUENCY_COLUMN] = np.log2(counts) + 1
        rows[form_rows, CAPITALIZED_COLUMN] = np.rint(
            4 * np.array([capitalized_counts[form] for form in form_counts]) / counts
        )
        rows[:, OTHER_FORMS_COLUMN] = np.rint(2 * np.log2(1 + 2 * other_forms))
        rows[:, UNAMBIGUOUS_COLUMN] = np.log2(1 + unambiguous_counts)
        priorities = rows[:, [FREQUENCY_COLUMN, OTHER_FORMS_COLUMN, UNAMBIGUOUS_COLUMN]].sum(axis=1)
        row_count = min(_MAX_FORM_COUNT if guesses else _MAX_ROW_COUNT, np.count_nonzero(priorities))
        kept_rows = np.sort(np.argsort(-priorities.astype(np.int64), kind="stable")[:row_count])
        unknown_row = np.zeros((1, _COLUMN_COUNT), np.uint8)
        statistics = cls(checksums[kept_rows], np.vstack([rows[kept_rows], unknown_row]), letter_map)
        statistics._set_guesses(guesses)
        return statistics

    @classmethod
    def load(cls, file: ModelFile) -> Self | None:
        """Return the statistics in `file`, or `None` if it was trained without raw text."""
        if _TABLE_PART not in file.parts:
            return None
        table = safetensors.numpy.load(file.parts[_TABLE_PART])
        statistics = cls(table[_CHECKSUMS_KEY], table[_ROWS_KEY], file.read_json(_LETTER_MAP_PART))
        if _GUESSES_PART in file.parts:
            statistics._edits = list(starmap(Edit, file.read_json(_EDITS_PART)))
            statistics._guesses = safetensors.numpy.load(file.parts[_GUESSES_PART])[_GUESSES_KEY]
        return statistics

    def store(self, file: ModelFile) -> None:
        """Write the statistics into `file`."""
        file.parts[_TABLE_PART] = safetensors.numpy.save(
            {_CHECKSUMS_KEY: self._checksums, _ROWS_KEY: self._rows}
        )
        file.write_json(_LETTER_MAP_PART, self._letter_map)
        if self._edits:
            file.parts[_GUESSES_PART] = safetensors.numpy.save({_GUESSES_KEY: self._guesses})
            file.write_json(_EDITS_PART, self._edits)

    def get_rows(self, strings: Iterable[str]) -> Array:
        """Return the statistics of the lower-case `strings`: shape (strings, 4), zeros for an unknown one."""
        return self._rows.take(self._find_row_indices(strings), 0).astype(np.int64)

    def get_guesses(self, form: str) -> dict[str, int]:
        """Return the lemmas guessed from the paradigm of `form`, each with its probability bucket, 1 to 8."""
        guesses = self._guesses[self._find_row_indices([form])[0]].tolist() if self._edits else []
        edits = ((self._edits[edit_id], bucket) for edit_id, bucket in guesses if bucket)
        raw_spelling = form.translate(self._translation)
        # After a checksum collision the edits are another form's, so check that they apply.
        return {
            edit.apply(form): bucket for edit, bucket in edits if raw_spelling.endswith(edit.removed_suffix)
        }

    def is_lemma(self, string: str) -> bool:
        """Return whether several forms support `string` as their lemma."""
        return crc32(self.encode_string(string)) in self._lemma_checksums

    def get_form_checksums(self) -> Array:
        """Return the CRC-32 of `encode_string` for each string that occurs as a form."""
        return self._checksums[self._rows[:-1, FREQUENCY_COLUMN] > 0]

    @cached_property
    def _lemma_checksums(self) -> set[int]:
        return set(self._checksums[self._rows[:-1, OTHER_FORMS_COLUMN] >= 3].tolist())

    def _set_guesses(self, guesses: Mapping[str, Mapping[Edit, float]]) -> None:
        edit_ids: dict[Edit, int] = {}
        self._guesses = np.zeros((len(self._rows), _GUESSES_PER_FORM, 2), np.uint16)
        for row_index, edits in zip(self._find_row_indices(guesses).tolist(), guesses.values(), strict=True):
            if row_index >= 0:
                for rank, (edit, probability) in enumerate(Counter(edits).most_common(_GUESSES_PER_FORM)):
                    edit_id = edit_ids.setdefault(edit, len(edit_ids))
                    self._guesses[row_index, rank] = edit_id, bisect(_BUCKET_THRESHOLDS, probability)
        self._edits = list(edit_ids)

    def _find_row_indices(self, strings: Iterable[str]) -> Array:
        """Return the row index of each string, or -1 for an unknown one."""
        checksums = self._compute_checksums(strings)
        indices = self._checksums.searchsorted(checksums)
        return np.where(self._checksums.take(indices, mode="clip") == checksums, indices, -1)

    def _compute_checksums(self, strings: Iterable[str]) -> Array:
        return np.fromiter(map(crc32, map(self.encode_string, strings)), np.uint32)


def get_raw_rows(corpus_statistics: CorpusStatistics | None, texts: list[str]) -> Array:
    """Return the raw-text statistics of `texts` with shape (texts, 4), which are 0 without raw text."""
    return (
        corpus_statistics.get_rows(texts)
        if corpus_statistics
        else np.zeros((len(texts), _COLUMN_COUNT), np.int64)
    )


def _estimate_lemma_support(
    form_ids: Array, lemma_ids: Array, weights: Array, form_counts: Array, lemma_count: int
) -> tuple[Array, Array]:
    """Return two arrays by lemma id: the expected number of other forms, and the unambiguous occurrences.

    The first three arguments have one entry per (form, possible lemma) pair. Each iteration reweights a
    form's lemmas by their number of other forms. The result leaves out each lemma's most confident form.
    """
    posteriors = weights / np.bincount(form_ids, weights)[form_ids]
    unambiguous_counts = np.bincount(lemma_ids, form_counts[form_ids] * (posteriors > 0.9), lemma_count)
    for _ in range(_ITERATION_COUNT):
        scores = weights * (_SUPPORT_SMOOTHING + np.bincount(lemma_ids, posteriors)[lemma_ids] - posteriors)
        posteriors = scores / np.bincount(form_ids, scores)[form_ids]
    max_posteriors = np.zeros(lemma_count)
    np.maximum.at(max_posteriors, lemma_ids, posteriors)
    return np.bincount(lemma_ids, posteriors, lemma_count) - max_posteriors, unambiguous_counts


def _learn_letter_map(treebank_forms: list[str], raw_counts: Mapping[str, int]) -> dict[str, str]:
    """Map each treebank letter that the raw text almost never uses to the letter that it uses instead."""
    letters = Counter(filter(str.isalpha, "".join(treebank_forms)))
    letter_map = {}
    for letter in letters:
        forms = [form for form in treebank_forms if letter in form]
        if len(forms) >= 20 and sum(form in raw_counts for form in forms) < len(forms) / 20:
            match_counts = {
                replacement: sum(form.replace(letter, replacement) in raw_counts for form in forms)
                for replacement in letters
            }
            if max(match_counts.values()) > len(forms) / 3:
                letter_map[letter] = max(match_counts, key=match_counts.__getitem__)
    return letter_map
