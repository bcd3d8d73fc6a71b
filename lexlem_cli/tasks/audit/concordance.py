"""An index of the input's words, which gives their locations and finds inconsistent lemmas."""

import hashlib
import sys
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import normalize_text, remove_all_marks
from lexlem_cli.tasks.audit.checksums import FileChecksums
from lexlem_cli.tasks.audit.report import Inconsistency, Location, Occurrence, Variant


class Annotation(NamedTuple):
    """The input's columns for one word."""

    form: str
    lemma: str
    upos: str
    feats: str


class _Entry(NamedTuple):
    annotation: Annotation
    predicted_lemma: str | None


class Concordance:
    """Identifies each word by its index in the whole input, so that a large input takes little memory."""

    def __init__(self) -> None:
        self._sentences: list[tuple[str, str | None, tuple[str, ...]]] = []  # file, sent_id and forms
        self._sentence_offsets = array("Q")  # the index of each sentence's first word
        self._line_numbers = array("Q")  # by word index
        self._word_indices_by_entry: dict[_Entry, array[int]] = defaultdict(lambda: array("Q"))
        self._digest = hashlib.sha256()
        self.checksums: dict[str, FileChecksums] = defaultdict(FileChecksums)  # by file

    def __len__(self) -> int:
        """Return the number of words in all sentences, checked or not."""
        return len(self._line_numbers)

    @property
    def checked_word_count(self) -> int:
        """The number of words recorded by `add_checked_word`."""
        return sum(map(len, self._word_indices_by_entry.values()))

    @property
    def fingerprint(self) -> str:
        """The hexadecimal SHA-256 digest of the forms added so far."""
        return self._digest.hexdigest()

    def add_sentence(
        self,
        file: str,
        sent_id: str | None,
        forms: Iterable[str],
        lemmas: Iterable[str],
        line_numbers: Sequence[int],
    ) -> None:
        """Append a sentence of `file`, given the form, lemma and line number of each of its words."""
        sentence = tuple(map(sys.intern, forms))
        self._sentences.append((file, sent_id, sentence))
        self._sentence_offsets.append(len(self))
        self._line_numbers.extend(line_numbers)
        self._digest.update("\t".join(sentence).encode())
        self.checksums[file].add_sentence(sentence, lemmas, line_numbers)

    def add_checked_word(
        self, word_index: int, annotation: Annotation, predicted_lemma: str | None = None
    ) -> None:
        """Record that the word at `word_index` was checked."""
        self._word_indices_by_entry[_Entry(annotation, predicted_lemma)].append(word_index)

    def get_location(self, word_index: int) -> Location:
        """Return the file, line and sentence of the word at `word_index`."""
        sentence_index = bisect_right(self._sentence_offsets, word_index) - 1
        file, sent_id, forms = self._sentences[sentence_index]
        index_in_sentence = word_index - self._sentence_offsets[sentence_index]
        return Location(file, self._line_numbers[word_index], sent_id, forms, index_in_sentence)

    def find_inconsistencies(self, ignored_marks: str) -> list[Inconsistency]:
        """Return the words with several lemmas, most frequent first. Suggestions omit `ignored_marks`."""
        inconsistencies = [
            Inconsistency(word, upos, criterion, self._build_variants(entries, ignored_marks))
            for word, upos, criterion, entries in self._iter_conflicts()
        ]
        return sorted(
            inconsistencies,
            key=lambda inconsistency: -sum(variant.times for variant in inconsistency.variants),
        )

    def _iter_conflicts(self) -> Iterator[tuple[str, str, str, list[_Entry]]]:
        """Yield the word, UPOS, criterion and entries of each group whose lemmas differ.

        A group is either one lemma with different marks, or one reading of one form.
        """
        entries_by_lemma, entries_by_reading = defaultdict(list), defaultdict(list)
        # In input order, which is not the order in which folds are checked.
        for entry, _ in sorted(self._word_indices_by_entry.items(), key=lambda item: min(item[1])):
            form, _, upos, feats = entry.annotation
            entries_by_lemma[_get_unmarked_lemma(entry), upos].append(entry)
            # Without tags, only the predicted lemma distinguishes the readings of a form.
            reading = entry.predicted_lemma if upos == BLANK else feats
            entries_by_reading[normalize_text(form), upos, reading].append(entry)
        for (unmarked_lemma, upos), entries in entries_by_lemma.items():
            if len(entries) > 1 and len({normalize_text(entry.annotation.lemma) for entry in entries}) > 1:
                yield unmarked_lemma, upos, "the lemma but for marks", entries
        for (form, upos, reading), entries in entries_by_reading.items():
            if len(entries) > 1 and len(set(map(_get_unmarked_lemma, entries))) > 1:
                criterion = f"the model's choice, {reading}" if upos == BLANK else str(reading)
                yield form, upos, "the form" if criterion == BLANK else criterion, entries

    def _build_variants(self, entries: Iterable[_Entry], ignored_marks: str) -> tuple[Variant, ...]:
        occurrences_by_lemma: dict[str, dict[int, Occurrence]] = defaultdict(dict)
        for entry in entries:
            form, lemma, upos, _ = entry.annotation
            suggestion = entry.predicted_lemma and remove_marks(entry.predicted_lemma, form, ignored_marks)
            occurrences_by_lemma[normalize_text(lemma)] |= {
                word_index: Occurrence(self.get_location(word_index), form, lemma, upos, suggestion)
                for word_index in self._word_indices_by_entry[entry]
            }
        variants = [
            Variant(lemma, tuple(map(occurrence_by_index.__getitem__, sorted(occurrence_by_index))))
            for lemma, occurrence_by_index in occurrences_by_lemma.items()
        ]
        return tuple(sorted(variants, key=lambda variant: -variant.times))


def remove_marks(lemma: str, form: str, marks: str) -> str:
    """Return `lemma` without those of `marks` that do not occur in `form`."""
    for mark in marks:
        if mark not in form:
            lemma = lemma.replace(mark, "")
    return lemma


def _get_unmarked_lemma(entry: _Entry) -> str:
    """Return the lemma without marks, unless the form contains mark characters too, as `C++` does."""
    form, lemma = entry.annotation.form, normalize_text(entry.annotation.lemma)
    return remove_all_marks(lemma) if remove_all_marks(form) == form else lemma
