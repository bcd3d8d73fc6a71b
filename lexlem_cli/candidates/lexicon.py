"""The lexicon: the forms and lemmas of the training data, with their counts and tags."""

import itertools
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress, repeat
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import COMPOUND_MARK, get_case_pattern, lower, remove_all_marks
from lexlem_cli.model_file.archive import ModelFile

_NEIGHBOR_WINDOW = 6  # forms on each side, in alphabetical order
_MAX_NEIGHBOR_LEMMAS = 4
_MAX_PREFIX_MATCHES = 32  # Higher counts carry no more information.


class Observation(NamedTuple):
    """A training word. Its `lemma` is empty if it must not be learned."""

    form: str
    lemma: str
    upos: str
    tag_id: int  # identifies the pair of UPOS and FEATS


class LexiconStrings(NamedTuple):
    """The lexicon's strings, by id. Id 0 is the empty string, which represents an unknown value."""

    forms: list[str]  # in lower case, sorted
    lemmas: list[str]  # sorted by key
    keys: list[str]  # `get_lemma_key` of each lemma
    upos: list[str]


class LexiconArrays(NamedTuple):
    """The lexicon's integer columns.

    An entry is a distinct (form, case pattern, lemma, UPOS). Entries are sorted by form, and then by
    descending count. The entry columns end with a row of zeros for unknown forms.
    """

    entry_offsets: Array  # by form id: the index of its first entry; the last item is the entry count
    # By entry:
    entry_lemma_ids: Array
    entry_case_patterns: Array  # `ord(get_case_pattern(form))`
    entry_upos_ids: Array
    entry_tag_ids: Array  # the most frequent tag
    entry_counts: Array
    # By lemma id:
    lemma_upos_ids: Array  # the most frequent UPOS
    lemma_counts: Array
    lemma_form_counts: Array  # the number of distinct forms
    key_counts: Array  # the total count of all lemmas with the same key
    key_compound_counts: Array | None = (
        None  # the number of compounds whose head has this key; absent in format 1
    )


# The stored names of the fields of `LexiconStrings` and `LexiconArrays`, in field order.
_STRING_PARTS = ("lexicon/forms.txt", "lexicon/lemmas.txt", "lexicon/keys.txt", "lexicon/upos.txt")
_ARRAY_KEYS = """
    form_entries entry_lemma entry_shape entry_upos entry_tag entry_times
    lemma_upos lemma_times lemma_forms key_times key_heads
""".split()
_ARRAYS_PART = "lexicon/counts.safetensors"
_SPELLINGS_PART = "lexicon/spellings.txt"


def get_lemma_key(lemma: str) -> str:
    """Return `lemma` in lower case and without marks."""
    return lower(lemma if lemma.isalpha() else remove_all_marks(lemma))


def _get_head_key(lemma: str) -> str:
    """Return the key of the last part of the compound `lemma`."""
    return get_lemma_key(lemma.rpartition(COMPOUND_MARK)[2])


class Lexicon:
    """Holds columns of strings and integers, which load and are read several times faster than records."""

    def __init__(self, strings: LexiconStrings, arrays: LexiconArrays, spellings: bytes) -> None:
        self.strings = strings
        self.arrays = arrays
        self._spellings = spellings  # every training form in its original case, one per line
        self._form_ids = dict(zip(strings.forms, itertools.count()))
        self._lemma_ids = dict(zip(strings.lemmas, itertools.count()))
        self.last_lemma_id_by_key = dict(zip(strings.keys, itertools.count()))
        self._entry_offsets: list[int] = arrays.entry_offsets.tolist()
        self._entry_lemmas = list(map(strings.lemmas.__getitem__, arrays.entry_lemma_ids.tolist()))

    @classmethod
    def from_observations(
        cls, observation_counts: Mapping[Observation, int], upos_tags: Iterable[str]
    ) -> Self:
        """Build the lexicon of `observation_counts`.

        `upos_tags` get the same ids whatever was observed, because the ids are used as features.
        """
        # lower-case form -> (lemma, case pattern, UPOS) -> [tag id, count]
        entries: dict[str, dict[tuple[str, str, str], list[int]]] = defaultdict(dict, {"": {}})
        upos_counts: dict[str, Counter[str]] = defaultdict(Counter)
        forms_by_lemma: dict[str, set[str]] = defaultdict(set)
        for (form, lemma, upos, tag_id), count in sorted(
            observation_counts.items(), key=lambda item: -item[1]
        ):
            if lemma:
                entries[lower(form)].setdefault((lemma, get_case_pattern(form), upos), [tag_id, 0])[1] += (
                    count
                )
                upos_counts[lemma][upos] += count
                forms_by_lemma[lemma].add(lower(form))
        keys, lemmas = zip(
            *sorted((get_lemma_key(lemma), lemma) for lemma in ["", *upos_counts]), strict=True
        )
        all_upos = dict.fromkeys(["", *sorted(upos_tags), *(word.upos for word in observation_counts)])
        strings = LexiconStrings(sorted(entries), list(lemmas), list(keys), list(all_upos))
        lemma_ids, upos_ids = dict(zip(lemmas, itertools.count())), dict(zip(strings.upos, itertools.count()))
        rows = [
            (lemma_ids[lemma], ord(case), upos_ids[upos], tag_id, count)
            for form in strings.forms
            for (lemma, case, upos), (tag_id, count) in sorted(
                entries[form].items(), key=lambda row: -row[1][1]
            )
        ]
        lemma_counts = [upos_counts[lemma].total() for lemma in lemmas]
        head_counts = Counter(_get_head_key(lemma) for lemma in lemmas if COMPOUND_MARK in lemma[1:-1])
        key_ids = np.cumsum([False, *map(str.__ne__, keys[1:], keys, strict=False)])
        columns = [
            np.cumsum([0, *(len(entries[form]) for form in strings.forms)]),
            *zip(*rows, (0, 0, 0, 0, 0), strict=True),
            [
                upos_ids[max(counts := upos_counts[lemma], key=counts.__getitem__, default="")]
                for lemma in lemmas
            ],
            lemma_counts,
            [len(forms_by_lemma[lemma]) for lemma in lemmas],
            np.bincount(key_ids, lemma_counts)[key_ids],
            [head_counts[key] for key in keys],
        ]
        spellings = "\n".join(sorted({word.form for word in observation_counts})).encode()
        return cls(strings, LexiconArrays(*(np.array(column, np.int32) for column in columns)), spellings)

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        """Read the lexicon from `file`."""
        strings = LexiconStrings(*(file.parts[part].decode().split("\n") for part in _STRING_PARTS))
        columns = safetensors.numpy.load(file.parts[_ARRAYS_PART])
        file.check_supported_names("lexicon column", columns, _ARRAY_KEYS)
        # Format 1 lacks the last column.
        arrays = LexiconArrays(*(columns[key].astype(np.int32) for key in _ARRAY_KEYS[: len(columns)]))
        return cls(strings, arrays, file.parts[_SPELLINGS_PART])

    def store(self, file: ModelFile) -> None:
        """Write the lexicon into `file`, each column in the smallest signed type that holds it."""
        for part, lines in zip(_STRING_PARTS, self.strings, strict=True):
            file.parts[part] = "\n".join(lines).encode()
        file.parts[_ARRAYS_PART] = safetensors.numpy.save(
            {
                key: column.astype(np.min_scalar_type(-1 - column.max()))
                for key, column in zip(_ARRAY_KEYS, self.arrays, strict=True)
                if column is not None
            }
        )
        file.parts[_SPELLINGS_PART] = self._spellings

    def to_observations(self) -> Counter[Observation]:
        """Return the counts from which `from_observations` would rebuild this lexicon."""
        spellings = {(lower(form), ord(get_case_pattern(form))): form for form in sorted(self.seen_forms)}
        observation_counts = Counter({Observation(form, "", "", -1): 1 for form in sorted(self.seen_forms)})
        arrays = self.arrays
        form_ids = np.repeat(np.arange(len(self.strings.forms)), np.diff(arrays.entry_offsets))
        columns = (
            form_ids,
            arrays.entry_case_patterns,
            arrays.entry_upos_ids,
            arrays.entry_tag_ids,
            arrays.entry_counts,
        )
        for lemma, form_id, case, upos_id, tag_id, count in zip(
            self._entry_lemmas, *map(np.ndarray.tolist, columns), strict=False
        ):
            form = spellings[self.strings.forms[form_id], case]
            observation_counts[Observation(form, lemma, self.strings.upos[upos_id], tag_id)] = count
        return observation_counts

    def get_form_ids(self, lower_forms: Iterable[str]) -> Array:
        """Return the id of each form, or 0 for an unknown one."""
        return np.fromiter(map(self._form_ids.get, lower_forms, repeat(0)), np.int64)

    def get_lemma_ids(self, lemmas: Iterable[str]) -> Array:
        """Return the id of each lemma, or 0 for an unknown one."""
        return np.fromiter(map(self._lemma_ids.get, lemmas, repeat(0)), np.int64)

    def get_lemma_count(self, lemma: str) -> int:
        """Return how often `lemma` occurred."""
        return self.arrays.lemma_counts.item(self._lemma_ids.get(lemma, 0))

    def filter_known_forms(self, lower_forms: Iterable[str]) -> Iterator[str]:
        """Yield those of `lower_forms` that are in the lexicon."""
        return filter(self._form_ids.__contains__, lower_forms)

    def get_lemmas(self, lower_form: str) -> list[str]:
        """Return the lemma of each entry of `lower_form`, most frequent first. Lemmas may repeat."""
        form_id = self._form_ids.get(lower_form, 0)
        return self._entry_lemmas[self._entry_offsets[form_id] : self._entry_offsets[form_id + 1]]

    def count_occurrences(self, lower_form: str, lemma_filter: Callable[[str], bool] = bool) -> int:
        """Return how often `lower_form` occurred with a lemma that satisfies `lemma_filter`."""
        if lower_form not in self._form_ids:
            return 0
        counts = self.arrays.entry_counts[self._get_entry_slice(lower_form)].tolist()
        return sum(compress(counts, map(lemma_filter, self.get_lemmas(lower_form))))

    def count_compounds_with_same_head(self, lemma: str) -> int:
        """Return the number of known compounds that have the same head as `lemma`."""
        counts = self.arrays.key_compound_counts
        return 0 if counts is None else counts.item(self.last_lemma_id_by_key.get(_get_head_key(lemma), 0))

    def get_lemmas_with_key(self, key: str) -> list[str]:
        """Return the lemmas whose `get_lemma_key` is `key`."""
        end = start = self.last_lemma_id_by_key.get(key, 0)
        while start and self.strings.keys[start] == key:
            start -= 1
        return self.strings.lemmas[start + 1 : end + 1]

    def look_up_lemmas(self, form: str, upos: str) -> list[str]:
        """Return the distinct lemmas of `form`, as LexEnLem looks them up.

        The entries are narrowed to the form's case pattern and then to `upos`, each only if some match.
        """
        span, arrays = self._get_entry_slice(lower(form)), self.arrays
        entries = list(range(span.start, span.stop))
        entries = [
            entry for entry in entries if arrays.entry_case_patterns[entry] == ord(get_case_pattern(form))
        ] or entries
        entries = [
            entry for entry in entries if self.strings.upos[arrays.entry_upos_ids[entry]] == upos
        ] or entries
        return list(dict.fromkeys(self._entry_lemmas[entry] for entry in entries))

    def count_forms_with_prefix(self, prefix: str) -> int:
        """Return the number of forms that start with `prefix`, up to `_MAX_PREFIX_MATCHES`."""
        forms = self.strings.forms
        start = bisect_left(forms, prefix)
        end = min(start + _MAX_PREFIX_MATCHES, len(forms))
        return bisect_left(forms, prefix + "\U0010ffff", start, end) - start

    def find_prefix_neighbor_lemmas(self, lower_form: str) -> dict[str, str]:
        """Return {lemma: form} for the lexicon forms that share the longest prefixes with `lower_form`."""
        forms = self.strings.forms
        index = bisect_left(forms, lower_form)
        following = forms[index : index + _NEIGHBOR_WINDOW]
        preceding = forms[max(index - _NEIGHBOR_WINDOW, 1) : index][::-1]
        neighbors = []
        for side in (following, preceding):
            prefix = lower_form
            for form in side:  # The common prefix can only shrink with distance, so it is reused.
                while not form.startswith(prefix):
                    prefix = prefix[:-1]
                if len(prefix) >= max(2, len(form) - 5, len(lower_form) - 7):
                    neighbors.append((len(prefix), form))
        form_by_lemma: dict[str, str] = {}
        for _, form in sorted(neighbors, reverse=True):
            if len(form_by_lemma) < _MAX_NEIGHBOR_LEMMAS:
                form_by_lemma = dict.fromkeys(self.get_lemmas(form), form) | form_by_lemma
        return form_by_lemma

    @cached_property
    def seen_forms(self) -> set[str]:
        """All training forms in their original case, including those whose lemma was not learned."""
        return set(self._spellings.decode().split("\n"))

    def _get_entry_slice(self, lower_form: str) -> slice:
        form_id = self._form_ids.get(lower_form, 0)
        return slice(self._entry_offsets[form_id], self._entry_offsets[form_id + 1])
