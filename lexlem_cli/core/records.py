"""The input and output records of a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

BLANK = "_"  # CoNLL-U's value for a missing field
UPOS_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
)
BATCH_WORDS = 6000


@dataclass(slots=True)
class Batch:
    """The concatenated words of several sentences. A missing tag is `BLANK`."""

    forms: list[str] = field(default_factory=list)
    upos: list[str] = field(default_factory=list)
    feats: list[str] = field(default_factory=list)
    sentence_lengths: list[int] = field(default_factory=list)  # in words
    trust_tags: bool = False  # If false, the context can override a tag.

    def append_sentence(
        self, forms: Sequence[str], upos: Sequence[str] | None = None, feats: Sequence[str] | None = None
    ) -> None:
        """Append one sentence. `upos` and `feats` have one entry per form, and default to `BLANK`."""
        self.forms += forms
        self.upos += upos or [BLANK] * len(forms)
        self.feats += feats or [BLANK] * len(forms)
        self.sentence_lengths.append(len(forms))

    def drop_placeholder_tags(self) -> Batch:
        """Return the batch with `BLANK` as the UPOS of each sentence that has only X tags and no FEATS.

        Tools without a tagger write X as a placeholder. With `trust_tags`, the tags are kept.
        """
        if self.trust_tags or "X" not in self.upos:
            return self
        upos = self.upos.copy()
        for span in self.iter_sentence_slices():
            if set(upos[span]) == {"X"} and set(self.feats[span]) == {BLANK}:
                upos[span] = self.feats[span]
        return replace(self, upos=upos)

    def iter_sentence_slices(self) -> Iterator[slice]:
        """Yield each sentence's slice of `forms`, `upos` and `feats`."""
        return iter_slices(self.sentence_lengths)


def iter_slices(lengths: Iterable[int]) -> Iterator[slice]:
    """Yield consecutive slices of the given `lengths`, starting at index 0."""
    return (slice(start, end) for start, end in pairwise(accumulate(lengths, initial=0)))


def estimate_word_count(text: str) -> int:
    """Return a rough word count of the untokenized `text`, for sizing batches."""
    return len(text) // 8


def iter_batches[T](sentences: Iterable[T], get_length: Callable[[T], int]) -> Iterator[list[T]]:
    """Yield lists of `sentences` with about `BATCH_WORDS` words. `get_length` counts a sentence's words."""
    batch: list[T] = []
    word_count = 0
    for sentence in sentences:
        batch.append(sentence)
        word_count += get_length(sentence) or 1
        if word_count >= BATCH_WORDS:
            yield batch
            batch, word_count = [], 0
    if batch:
        yield batch


@dataclass(slots=True)
class Tokens:
    """A tokenized text. The first three lists have one entry per syntactic word."""

    forms: list[str]  # in NFC, without soft hyphens or the line breaks of wrapped text
    start_offsets: list[int]  # in the input text; the words of a multiword token share its span
    end_offsets: list[int]
    sentence_lengths: list[int]  # in words
    paragraph_lengths: list[int]  # in sentences
    multiword_tokens: dict[int, tuple[str, int]]  # index of the first word -> (token form, word count)


class Option(NamedTuple):
    """A possible lemma of a word in its sentence, with the name of the source that proposed it."""

    lemma: str
    probability: float
    source: str


class Tag(NamedTuple):
    upos: str
    feats: str


@dataclass(slots=True)
class Prediction:
    """A model's output, with one entry per word of the batch. Only `lemmas` is filled by default."""

    lemmas: list[str]
    n_best: list[list[Option]] = field(default_factory=list)  # each non-empty, most probable first
    tags: list[Tag] = field(default_factory=list)  # the input tag if there is one, otherwise predicted


@dataclass(frozen=True, slots=True)
class Analysis:
    """A model's full output for one word."""

    form: str
    lemma: str
    confidence: float
    source: str
    alternatives: tuple[Option, ...]
    upos: str
    feats: str
