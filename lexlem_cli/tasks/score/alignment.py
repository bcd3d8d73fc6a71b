"""Reads a gold file in step with one or more system files, and normalizes their lemmas for comparison."""

from collections.abc import Iterator, Sequence
from itertools import tee
from typing import NamedTuple

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import lower, remove_all_marks
from lexlem_cli.formats.conllu import ConlluSentence
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.paths import STDIN, StrPath, get_source_name
from lexlem_cli.tasks.score.aligner import AlignedPrediction, Aligner


class NormalizationOptions(NamedTuple):
    """The differences to ignore when two lemmas are compared."""

    ignore_marks: bool
    ignore_case: bool

    def normalize_lemma(self, lemma: str) -> str:
        """Return `lemma` without marks if `ignore_marks`, and in lower case if `ignore_case`."""
        lemma = remove_all_marks(lemma) if self.ignore_marks else lemma
        return lower(lemma) if self.ignore_case else lemma

    @property
    def ignored_names(self) -> list[str]:
        """The value of the JSON key `ignored`."""
        return ["marks"] * self.ignore_marks + ["case"] * self.ignore_case


class AlignedSentence(NamedTuple):
    """A gold sentence with each system's prediction. All lemmas are normalized."""

    gold: ConlluSentence
    gold_lemmas: list[str]
    # Any lemma is correct where the gold lemma is `_`, so an aligned prediction is `_` there too.
    predictions: list[AlignedPrediction]


class Alignment:
    """Iterates over `AlignedSentence`s. After the iteration, `aligners` hold each system's match counts."""

    def __init__(
        self, systems: Sequence[StrPath], gold: StrPath, normalization: NormalizationOptions, encoding: str
    ) -> None:
        check_single_stdin([*systems, gold])
        self._normalize_lemma = normalization.normalize_lemma if any(normalization) else None
        self._gold, *gold_copies = tee(_read_gold(gold, encoding), 1 + len(systems))
        self.aligners = [
            Aligner(gold_copy, get_source_name(gold), read_sentences(path, encoding), get_source_name(path))
            for path, gold_copy in zip(systems, gold_copies, strict=True)
        ]

    def __iter__(self) -> Iterator[AlignedSentence]:
        for sentence, *predictions in zip(self._gold, *self.aligners, strict=True):
            gold_lemmas = sentence.get_column("LEMMA")
            if self._normalize_lemma or BLANK in gold_lemmas:
                normalize_lemma = self._normalize_lemma or str
                for prediction in predictions:
                    prediction.lemmas[:] = [
                        predicted and (BLANK if gold == BLANK else normalize_lemma(predicted))
                        for predicted, gold in zip(prediction.lemmas, gold_lemmas, strict=True)
                    ]
                gold_lemmas = list(map(normalize_lemma, gold_lemmas))
            yield AlignedSentence(sentence, gold_lemmas, predictions)


def check_single_stdin(paths: Sequence[StrPath]) -> None:
    """Raise `LexlemError` if more than one of `paths` is standard input."""
    if (stdin_count := paths.count(STDIN)) > 1:
        raise LexlemError(f"only one file can be standard input ({STDIN}), got {stdin_count}")


def _read_gold(path: StrPath, encoding: str) -> Iterator[ConlluSentence]:
    has_lemmas = False
    for sentence in read_sentences(path, encoding):
        has_lemmas = has_lemmas or set(sentence.get_column("LEMMA")) != {BLANK}
        yield sentence
    if not has_lemmas:
        raise LexlemError(f"{get_source_name(path)} has no lemmas to score against; the gold file comes last")
