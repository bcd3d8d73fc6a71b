"""The records that make up the result of an audit."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lexlem_cli.tasks.audit.checksums import FileChecksums

MODEL_THRESHOLD = 0.5  # More likely wrong than right. On dev, a higher threshold only lowers F1.
CHECKER_THRESHOLD = 0.9
FOLDS_THRESHOLD = 0.05  # Errors are rare in a treebank, so this lists only up to 2% of the words.
CONTEXT_WINDOW_SIZE = 40  # words on each side of the reported word


class ErrorType(StrEnum):
    LEFT_INFLECTED = "left_inflected"
    BAD_ANALYSIS = "bad_analysis"
    WRONG_IN_CONTEXT = "wrong_in_context"
    MARKS_OR_CASE = "marks_or_case"
    DOUBTFUL = "doubtful"  # The model predicts this lemma too, but with a low probability.

    @property
    def label(self) -> str:
        """The value with spaces for underscores, for display."""
        return self.replace("_", " ")


class Context(NamedTuple):
    """A word with the forms that precede and follow it in its sentence."""

    before: tuple[str, ...]
    word: str
    after: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((*self.before, self.word, *self.after))


@dataclass(frozen=True, slots=True)
class Location:
    """The location of a word in the input. A row of a lemma list has no `sent_id` and no context."""

    file: str
    line: int
    sent_id: str | None
    sentence: tuple[str, ...]  # the forms of the sentence
    word_index: int  # in `sentence`

    @property
    def context(self) -> Context:
        """The word, with up to `CONTEXT_WINDOW_SIZE` forms on each side."""
        forms, index = self.sentence, self.word_index
        before = forms[max(0, index - CONTEXT_WINDOW_SIZE) : index]
        return Context(before, forms[index], forms[index + 1 : index + 1 + CONTEXT_WINDOW_SIZE])


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A word of the input, with the input's lemma and UPOS."""

    place: Location
    form: str
    lemma: str
    upos: str
    suggestion: str | None  # the predicted lemma; a checker predicts none


@dataclass(frozen=True, slots=True)
class Finding(Occurrence):
    """An occurrence whose lemma is probably wrong."""

    confidence: float  # the probability that the lemma is wrong
    fault: ErrorType

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that `audit --jsonl` prints and `apply` reads."""
        return {
            "file": self.place.file,
            "line": self.place.line,
            "sent_id": self.place.sent_id,
            "form": self.form,
            "lemma": self.lemma,
            "upos": self.upos,
            "suggestion": self.suggestion,
            "confidence": self.confidence,
            "class": self.fault,
            "sentence": str(self.place.context),
        }


@dataclass(frozen=True, slots=True)
class Variant:
    """One lemma of an inconsistently lemmatized word, and all occurrences that have it."""

    lemma: str
    occurrences: tuple[Occurrence, ...]

    @property
    def times(self) -> int:
        """The number of occurrences."""
        return len(self.occurrences)

    @property
    def first_location(self) -> Location:
        """The location of the variant's first occurrence."""
        return self.occurrences[0].place


@dataclass(frozen=True, slots=True)
class Inconsistency:
    """A word that the input lemmatizes in several ways."""

    word: str
    upos: str
    criterion: str  # what the occurrences have in common: FEATS, the predicted lemma, or the spelling
    variants: tuple[Variant, ...]  # by descending frequency


@dataclass(frozen=True)
class Audit:
    """The result of `audit_lemmas`, `audit_folds` or `check_lemmas`."""

    files: list[str]
    word_count: int  # the number of words that were checked
    findings: list[Finding]  # by descending confidence
    inconsistencies: list[Inconsistency]  # by descending frequency
    threshold: float
    fingerprint: str  # a hash of the input's forms
    checksums: dict[str, FileChecksums] = field(repr=False)  # by file
    ignored_marks: str = ""  # the marks that the model writes and the input does not
    language: str = ""  # the model's language code, if it has one

    def group_findings(self) -> list[list[Finding]]:
        """Return the findings grouped by form, lemma, UPOS, suggestion and error type, in their order."""
        groups = defaultdict(list)
        for finding in self.findings:
            key = finding.form, finding.lemma, finding.upos, finding.suggestion, finding.fault
            groups[key].append(finding)
        return list(groups.values())

    def format_location(self, location: Location) -> str:
        """Return the line number of `location`, prefixed with its file name if there are several files."""
        return f"{location.file}:{location.line}" if len(self.files) > 1 else str(location.line)

    def format_summary(self) -> str:
        """Return one line with the counts of checked words, findings and inconsistencies."""
        summary = (
            f"Words checked: {self.word_count:,}. Suspect lemmas: {len(self.findings):,}. "
            f"Words lemmatized in several ways: {len(self.inconsistencies):,}."
        )
        if self.ignored_marks:
            summary += f" Marks that the input does not use were ignored: {' '.join(self.ignored_marks)}"
        return summary
