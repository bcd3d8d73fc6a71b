"""Counts from the raw text: the frequency of each form, its positions and its neighbors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lexlem_cli.architectures.rawtext import SENTENCE_BOUNDARY_ID, FormIdSequence
from lexlem_cli.architectures.unsupervised.features import (
    BOUNDARY_CLASS,
    LEFT,
    OTHER_CLASS,
    RIGHT,
    SIDES,
    LemmaCandidate,
    NeighborClasses,
    collect_candidates,
    get_signature,
    may_precede_sentence_start,
)
from lexlem_cli.architectures.unsupervised.settings import MAX_SIGNATURE_CLASSES, MAX_WORD_CLASSES
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.spelling import lower

_FORMS_PER_PROGRESS_UPDATE = 5000


@dataclass
class FormTable:
    """The text's distinct forms, by form id. Id 0 is the sentence boundary: an empty form, count 0."""

    forms: list[str]
    counts: list[int]
    candidates: list[list[LemmaCandidate]]


@dataclass
class CooccurrenceTable:
    """A sparse matrix with one entry per (form, context) pair that occurs, sorted by form id."""

    form_ids: Array
    context_ids: Array  # side * class count + the neighbor's class
    counts: Array


@dataclass
class ContextCounts:
    """The counts of forms in context.

    At a sentence start, a form counts as its lower-case spelling if that is more frequent in mid-sentence.
    """

    form_counts: Array  # by form id
    mid_sentence_counts: Array  # by form id: the occurrences that cannot start a sentence
    classes: NeighborClasses
    cooccurrences: CooccurrenceTable


def build_form_table(
    form_counts: Counter[str], sources: Sequence[Source], reporter: ProgressReporter
) -> FormTable:
    """Return the table of `form_counts`, with each form's candidates from `sources`."""
    table = FormTable(["", *form_counts], [0, *form_counts.values()], [[]])
    with reporter.track_stage("Looking up candidates", len(form_counts)) as advance:
        for start in range(1, len(table.forms), _FORMS_PER_PROGRESS_UPDATE):
            forms = table.forms[start : start + _FORMS_PER_PROGRESS_UPDATE]
            table.candidates += [collect_candidates(sources, form) for form in forms]
            advance(len(forms))
    return table


def count_contexts(table: FormTable, word_order: FormIdSequence) -> ContextCounts:
    """Count the positions and neighbors of the forms in `table`, in two passes over `word_order`."""
    form_count = len(table.forms)
    precedes_start = np.array(list(map(may_precede_sentence_start, table.forms)))
    mid_sentence_counts = np.zeros(form_count, np.int64)
    for ids in map(np.asarray, word_order):
        previous_ids, word_ids = ids[:-1], ids[1:]
        is_mid_sentence = ~precedes_start[previous_ids]
        np.add.at(mid_sentence_counts, word_ids[is_mid_sentence], 1)
    truecased_ids = _compute_truecased_ids(table, mid_sentence_counts)
    classes, class_ids = _classify_neighbors(table)
    context_count = len(SIDES) * len(classes)

    def iter_cooccurrences() -> Iterator[Array]:
        """Yield arrays of `form id * context_count + context id`."""
        for ids in map(np.asarray, word_order):
            left_ids, form_ids, right_ids = ids[:-2], ids[1:-1], ids[2:]
            form_ids = np.where(precedes_start[left_ids], truecased_ids[form_ids], form_ids)
            for side, neighbor_ids in (LEFT, left_ids), (RIGHT, right_ids):
                yield (form_ids * context_count + side * len(classes) + class_ids[neighbor_ids])[
                    form_ids != SENTENCE_BOUNDARY_ID
                ]

    keys, counts = _count_distinct_keys(iter_cooccurrences())
    cooccurrences = CooccurrenceTable(keys // context_count, keys % context_count, counts)
    form_counts = np.bincount(cooccurrences.form_ids, counts, form_count) / len(SIDES)
    return ContextCounts(form_counts, mid_sentence_counts, classes, cooccurrences)


def _compute_truecased_ids(table: FormTable, mid_sentence_counts: Array) -> Array:
    """Map each form id to that of its lower-case spelling, if that is more frequent in mid-sentence."""
    id_by_form = {form: form_id for form_id, form in enumerate(table.forms) if table.candidates[form_id]}
    lower_ids = np.array([id_by_form.get(lower(form), form_id) for form_id, form in enumerate(table.forms)])
    return np.where(
        mid_sentence_counts[lower_ids] > mid_sentence_counts, lower_ids, np.arange(len(lower_ids))
    )


def _classify_neighbors(table: FormTable) -> tuple[NeighborClasses, Array]:
    """Return the neighbor classes, and the class id of each form id."""
    word_counts: Counter[str] = Counter()
    for form, count in zip(table.forms, table.counts, strict=True):
        word_counts[lower(form)] += count
    class_by_word = _assign_ids(word_counts, MAX_WORD_CLASSES, OTHER_CLASS + 1)
    signatures = list(map(get_signature, table.forms, table.candidates, strict=True))
    signature_counts: Counter[str] = Counter()
    for form, signature, count in zip(table.forms, signatures, table.counts, strict=True):
        signature_counts[signature] += 0 if lower(form) in class_by_word else count
    class_by_signature = _assign_ids(
        signature_counts, MAX_SIGNATURE_CLASSES, OTHER_CLASS + 1 + len(class_by_word)
    )
    classes = NeighborClasses(class_by_word, class_by_signature)
    class_ids = np.array(list(map(classes.get_class, table.forms, signatures, strict=True)))
    class_ids[SENTENCE_BOUNDARY_ID] = BOUNDARY_CLASS
    return classes, class_ids


def _assign_ids(counts: Counter[str], max_count: int, first_id: int) -> dict[str, int]:
    """Return consecutive ids from `first_id` for the `max_count` most frequent keys with a positive count."""
    return {key: key_id for key_id, (key, _) in enumerate((+counts).most_common(max_count), first_id)}


def _count_distinct_keys(chunks: Iterable[Array]) -> tuple[Array, Array]:
    """Return the sorted distinct keys of `chunks` and their counts, in memory proportional to the result."""
    keys, counts = np.zeros(0, np.int64), np.zeros(0)
    for chunk in chunks:
        chunk_keys, chunk_counts = np.unique(chunk, return_counts=True)
        indices = np.searchsorted(keys, chunk_keys)
        is_known = np.searchsorted(keys, chunk_keys, "right") > indices
        counts[indices[is_known]] += chunk_counts[is_known]
        keys = np.insert(keys, indices[~is_known], chunk_keys[~is_known])
        counts = np.insert(counts, indices[~is_known], chunk_counts[~is_known])
    return keys, counts
