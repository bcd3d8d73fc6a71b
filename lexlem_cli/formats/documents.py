"""The data that every input format is parsed into: documents, whose sentences are stored as columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Protocol

from lexlem_cli.core.errors import InputError
from lexlem_cli.core.records import Option

if TYPE_CHECKING:
    from lexlem_cli.formats.conllu import ConlluSentence, Row
    from lexlem_cli.formats.outputs import OutputOptions


class CompoundParts(NamedTuple):
    """The parts of a lemma, without marks. Unless it is a compound, each field has only the lemma."""

    parts: tuple[str, ...]  # As they are written in the lemma.
    part_lemmas: tuple[str, ...]  # Their dictionary forms. An ambiguous part has two.


@dataclass(slots=True)
class ColumnarSentence:
    """A sentence as columns, each with one entry per word. An unknown column is empty."""

    id: str
    forms: list[str]
    starts: Sequence[int] = ()  # Character offsets, relative to the document's `offset`.
    ends: Sequence[int] = ()
    next_start: int = -1  # The offset of the next sentence, which may follow without a space.
    starts_paragraph: bool = False
    multiword: dict[int, tuple[str, int]] | None = None  # As in `Tokens`.
    explicit_word_ids: Sequence[str] = ()  # Set if the ids are not 1, 2, 3 and so on.
    lemmas: Sequence[str] = ()
    upos: Sequence[str] = ()
    feats: Sequence[str] = ()
    n_best: Sequence[list[Option]] = ()  # Each word's scored lemmas, best first.
    compound_parts: Sequence[CompoundParts] = ()
    rows: Sequence[Row] = ()  # For CoNLL-U input, the row that each word was read from.

    def get_word_ids(self) -> Sequence[str]:
        """Return the CoNLL-U ID of each word."""
        return self.explicit_word_ids or _get_default_word_ids(len(self.forms))

    def keep_words_with_upos(self, tags: Collection[str]) -> None:
        """Remove the words whose UPOS is not in `tags`. The other words keep their ids and offsets."""
        is_kept = [upos in tags for upos in self.upos]
        self.explicit_word_ids = self.get_word_ids()
        for name in _WORD_COLUMN_NAMES:
            if column := getattr(self, name):
                setattr(self, name, list(compress(column, is_kept)))


_WORD_COLUMN_NAMES = (
    "forms starts ends explicit_word_ids lemmas upos feats n_best compound_parts rows".split()
)


@lru_cache
def _get_default_word_ids(word_count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, word_count + 1)))


class Record(Protocol):
    """A table row, a JSON object or a line of text, which can be written back with its lemmas."""

    @property
    def field_names(self) -> Collection[str]: ...

    def format_json(self) -> str:
        """Return the record's fields as one JSON object."""

    def format_with_lemmas(self, lemmas: str, options: OutputOptions) -> str:
        """Return the record in its input format, with `lemmas` as its last field."""


@dataclass(slots=True)
class Document:
    """A record, or the part of a document that is in one block. A malformed document has no sentences."""

    name: str
    line: int
    text: str = ""  # The original text. For a malformed record, the whole raw record.
    offset: int = 0  # The offset of `text` in the whole document.
    needs_newdoc: bool = False  # Whether its CoNLL-U output starts with a `newdoc` comment.
    record: Record | None = None
    error: InputError | None = None
    sentences: list[ColumnarSentence] = field(default_factory=list)
    # For CoNLL-U input, all the original lines, including malformed and comment-only sentences.
    conllu_sentences: list[ConlluSentence] = field(default_factory=list)


def collect_sentences(documents: Sequence[Document]) -> list[ColumnarSentence]:
    """Return the sentences of all `documents`, in order."""
    return [sentence for document in documents for sentence in document.sentences]
