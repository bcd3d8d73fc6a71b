"""Derives candidates and statistics from a dictionary that gives each form one lemma, called its entry.

A treebank and a dictionary differ in their conventions: one lists a participle under its verb, and the other
under itself. The forms that both have show how entries map to the treebank's lemmas. Two forms with the same
entry are siblings. Features hash the tags that this module writes, so they are part of the model format.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from math import log2
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexlem_cli.architectures.ranker.candidate_records import (
    GUESS,
    RULE,
    TAG_SEPARATOR,
    CandidateBatch,
    Spelling,
)
from lexlem_cli.architectures.ranker.hashing import StringArray, combine_hashes
from lexlem_cli.candidates.inflection_classes import format_edit
from lexlem_cli.candidates.lexicon import Lexicon, get_lemma_key
from lexlem_cli.candidates.rules import AffixRules
from lexlem_cli.candidates.source import GUESS_PREFIX
from lexlem_cli.core.arrays import Array, compute_segment_ids
from lexlem_cli.core.spelling import capitalize, normalize_text, transfer_case
from lexlem_cli.model_file.archive import ModelFile

if TYPE_CHECKING:
    from lexlem_cli.candidates.simplemma import Simplemma

type Counts = dict[str, dict[str, int]]  # context -> outcome -> count
type _CandidateRow = tuple[str, *tuple[int, ...]]

_MAPPINGS_PART = "simplemma/mappings.json"
_MAX_CLASS_ANALYSES = 4
_MAX_GUESSES = 3  # of each other kind
_MAX_NEIGHBOR_DISTANCE = 6  # in letters
_MAX_LISTED_NEIGHBOR_DISTANCE = 2  # for a form that has an entry
_MIN_STEM_LENGTH = 3
_MIN_MODIFIER_LENGTH = 2
_MIN_HEAD_LENGTH = 4
_MAX_HEAD_LENGTH = 7  # A longer head is no stronger evidence.
_ENTRY_SUFFIX_LENGTHS = (2, 4)
_MAX_SURPRISAL_BIN = 7
_MIN_TYPICAL_GRADE = 3
_PRIME = 2**31 - 1  # A sum of hashes below this is exact in floating point.


class FormStatistics(NamedTuple):
    """Arrays of shape (spellings,). The ids are those of `InflectionClasses`."""

    entry_class_ids: Array
    entry_edit_ids: Array  # the edit from the form to its entry, or -1 without one
    headword_class_ids: Array  # of the form itself as a headword
    is_name: Array  # whether the capitalized form is a headword
    # Of the entry, and of the candidates whose class typically has such a form.
    class_set_hashes: Array
    edit_set_hashes: Array


class CandidateStatistics(NamedTuple):
    """Arrays of shape (candidates,). A key is a lemma in lower case and without marks."""

    is_common_headword: Array  # whether the key is a headword
    is_name: Array  # whether the capitalized key is one
    class_ids: Array  # 0 if neither is
    log_form_counts: Array
    edit_grades: Array  # See `InflectionClasses`.
    mapping_hashes: Array  # of the edit from the entry to the key
    head_codes: Array  # See `_encode_head`.
    relations: Array  # 0 if the form has no entry, 1 if the key differs from it, and 2 if they are equal
    sibling_counts: Array  # the form's siblings in the lexicon that have this key
    sibling_totals: Array  # those that have any key
    neighbor_distances: Array  # See `DictionaryEntries.find_neighbor_lemmas`.
    mapping_surprisal_bins: Array  # of the edit from the entry to the key, given the entry's suffix


class DictionaryEvidence:
    def __init__(self, dictionary: Simplemma, origin: int, lexicon: Lexicon, rules: AffixRules) -> None:
        """`origin` is the origin bit of the source `dictionary`."""
        self.dictionary = dictionary
        self._origin, self._lexicon, self._rules = origin, lexicon, rules
        self._headword_ids = dictionary.classes.id_by_headword

    @cached_property
    def _mappings(self) -> tuple[Counts, Counts]:
        """The counts of lexicon keys by entry, and of the edits from entry to key by the entry's suffix."""
        keys_by_entry: dict[str, Counter[str]] = defaultdict(Counter)
        for form in self._lexicon.strings.forms[1:]:
            if entry := self.dictionary.get_entry(form):
                keys = map(get_lemma_key, self._lexicon.get_lemmas(form))
                keys_by_entry[get_lemma_key(entry)].update(dict.fromkeys(keys, 1))
        edits_by_suffix: dict[str, Counter[str]] = defaultdict(Counter)
        for entry, key_counts in keys_by_entry.items():
            for suffix in _get_entry_suffixes(entry):
                edits_by_suffix[suffix].update(format_edit(entry, key) for key in key_counts)
        return _sort_counts(keys_by_entry), _sort_counts(edits_by_suffix)

    def store_mappings(self, file: ModelFile) -> None:
        """Write the counts that take a lookup of every lexicon form into `file`."""
        file.write_json(_MAPPINGS_PART, self._mappings)

    def load_mappings(self, file: ModelFile) -> None:
        """Read what `store_mappings` wrote."""
        self._mappings = file.read_json(_MAPPINGS_PART)

    def add_candidates(self, spelling: Spelling) -> None:
        """Add the headwords that the form may belong to, and the lemmas to which its entry may map."""
        form, origins, tags = spelling.lower_form, spelling.origins, spelling.tags
        entry = self.dictionary.get_entry(form)
        guess_tags: dict[str, str] = defaultdict(str)
        for lemma, tag in self._iter_guesses(spelling, entry):
            guess_tags[normalize_text(lemma)] += tag
        for lemma, tag in guess_tags.items():
            if not origins.get(lemma, 0) & self._origin:
                origins[lemma] = origins.get(lemma, 0) | self._origin | GUESS
                tags[lemma] = f"{TAG_SEPARATOR}{GUESS_PREFIX}{tag}{tags.get(lemma, '')}"
        entry_key = get_lemma_key(entry)
        sibling_keys = self._mappings[0].get(entry_key, {})
        lemmas = [*islice(sibling_keys, _MAX_GUESSES), *self._find_rule_headwords(form)]
        if entry and entry_key not in sibling_keys:
            lemmas += self._find_rule_headwords(entry_key)[:2]
        for lemma in lemmas:
            origins.setdefault(lemma, RULE)

    def compute_statistics(self, batch: CandidateBatch) -> tuple[FormStatistics, CandidateStatistics]:
        """Return the inputs of the features in dictionary_features.py."""
        classes, ids = self.dictionary.classes, self._headword_ids
        keys = map(get_lemma_key, batch.lemmas)
        form_rows = []
        candidate_rows: list[_CandidateRow] = []
        for spelling in batch.spellings:
            form, count = spelling.lower_form, len(spelling.origins)
            entry = self.dictionary.get_entry(form)
            edit_id = classes.id_by_edit.get(format_edit(form, entry), 0) if entry else -1
            form_rows.append((count, ids.get(entry, 0), edit_id, ids.get(form, 0), capitalize(form) in ids))
            candidate_rows += self._iter_candidate_rows(form, get_lemma_key(entry), islice(keys, count))
        counts, entry_ids, entry_edit_ids, form_ids, is_name = np.array(form_rows).T
        mappings, *columns = zip(*candidate_rows, strict=True)
        lower_ids, name_ids, edit_ids, *other_columns = np.array(columns)
        headword_ids = np.where(lower_ids > 0, lower_ids, name_ids)
        class_ids = classes.class_ids[headword_ids]
        candidates = CandidateStatistics(
            lower_ids > 0,
            name_ids > 0,
            class_ids,
            classes.log_form_counts[headword_ids],
            classes.edit_grades[class_ids, edit_ids],
            StringArray(mappings).hash_substring(),
            *other_columns,
        )
        is_typical = (candidates.edit_grades >= _MIN_TYPICAL_GRADE) | (candidates.relations == 2)
        set_hashes = [
            np.bincount(
                compute_segment_ids(counts),
                combine_hashes(values, values) ** 2 % _PRIME * is_typical,
                len(counts),
            ).astype(np.int64)
            for values in (class_ids, edit_ids)
        ]
        forms = FormStatistics(
            classes.class_ids[entry_ids], entry_edit_ids, classes.class_ids[form_ids], is_name, *set_hashes
        )
        return forms, candidates

    def _iter_candidate_rows(self, form: str, entry_key: str, keys: Iterator[str]) -> Iterator[_CandidateRow]:
        """For each of `keys`, yield the mapping, three ids, and the statistics from `head_codes` on."""
        ids, id_by_edit = self._headword_ids, self.dictionary.classes.id_by_edit
        keys_by_entry, edits_by_suffix = self._mappings
        sibling_counts = keys_by_entry.get(entry_key, {})
        sibling_total = sum(sibling_counts.values())
        distances = self.dictionary.entries.find_neighbor_lemmas(form)
        short_counts, long_counts = (
            edits_by_suffix.get(suffix, {}) for suffix in _get_entry_suffixes(entry_key)
        )
        short_total, long_total = sum(short_counts.values()), sum(long_counts.values())
        for key in keys:
            lower_id, name_id = ids.get(key, 0), ids.get(capitalize(key), 0)
            mapping, surprisal_bin = "", -1
            if entry_key:
                mapping = format_edit(entry_key, key)
                prior = (short_counts.get(mapping, 0) + 0.01) / (short_total + 1)
                probability = (long_counts.get(mapping, 0) + 2 * prior) / (long_total + 2)
                surprisal_bin = min(int((-4 * log2(probability)) ** 0.5), _MAX_SURPRISAL_BIN)
            yield (
                mapping,
                lower_id,
                name_id,
                id_by_edit.get(format_edit(form, key), 0),
                0 if lower_id or name_id else self._encode_head(key),
                bool(entry_key) + (key == entry_key),
                sibling_counts.get(key, 0),
                sibling_total,
                min(distances.get(key, _MAX_NEIGHBOR_DISTANCE + 1), _MAX_NEIGHBOR_DISTANCE + 1),
                surprisal_bin,
            )

    def _iter_guesses(self, spelling: Spelling, entry: str) -> Iterator[tuple[str, str]]:
        """Yield lemmas, tagged by their evidence: the entry, its entry, a class, a neighbour, or a head."""
        form, entries = spelling.lower_form, self.dictionary.entries
        if entry:
            yield entry, "d"  # The source misses it if the language has its own rules of case.
            if lemma := entries.get(entry):
                yield lemma, "e"
        analyses = sorted(self.dictionary.classes.iter_analyses(form), key=itemgetter(1), reverse=True)
        for lemma, grade in analyses[:_MAX_CLASS_ANALYSES]:
            yield lemma, f"p{grade // 3}"
        max_distance = _MAX_LISTED_NEIGHBOR_DISTANCE if entry else _MAX_NEIGHBOR_DISTANCE
        for lemma, distance in sorted(entries.find_neighbor_lemmas(form).items(), key=itemgetter(1))[
            :_MAX_GUESSES
        ]:
            if distance <= min(max_distance, len(form) - _MIN_STEM_LENGTH):
                yield lemma, f"n{distance}"
        for start in () if entry else range(_MIN_MODIFIER_LENGTH, len(form) - _MIN_HEAD_LENGTH + 1):
            if head := entries.get(form[start:]):
                lemma = form[:start] + head
                tag = f"{'C' if form[:start] in self._headword_ids else 'c'}{min(len(head), 8) // 2}"
                for cased_lemma in dict.fromkeys([lemma, transfer_case(lemma, spelling.form)]):
                    yield cased_lemma, tag
                return

    def _find_rule_headwords(self, form: str) -> list[str]:
        is_headword = self._headword_ids.__contains__
        return list(filter(is_headword, self._rules.generate_candidates(form, is_headword, _MAX_GUESSES)))

    def _encode_head(self, key: str) -> int:
        """Encode the length of the longest headword that ends `key`, and whether the rest is one too."""
        ids = self._headword_ids
        for start in range(_MIN_MODIFIER_LENGTH, len(key) - _MIN_STEM_LENGTH + 1):
            if key[start:] in ids:
                return 2 * min(len(key) - start, _MAX_HEAD_LENGTH) + (key[:start] in ids)
        return 0


def _get_entry_suffixes(entry: str) -> list[str]:
    return [f"{length}{entry[-length:]}" for length in _ENTRY_SUFFIX_LENGTHS]


def _sort_counts(counters: dict[str, Counter[str]]) -> Counts:
    return {context: dict(counter.most_common()) for context, counter in counters.items()}
