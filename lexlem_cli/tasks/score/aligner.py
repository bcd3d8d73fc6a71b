"""Streaming alignment of a system's words with the gold words, by character offsets.

The rules are those of the CoNLL 2018 shared task, which the official UD scorer follows.
"""

import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import eq
from typing import NamedTuple

from lexlem_cli.core.errors import InputError, LexlemError
from lexlem_cli.formats.conllu import ConlluSentence

# Aligning the words of overlapping multiword tokens takes quadratic time.
_MAX_MULTIWORD_SPAN_WORDS = 1000

type _Span = tuple[int, int]  # start and end offsets in the file's text without spaces


class AlignedPrediction(NamedTuple):
    """A system's output for one gold sentence."""

    lemmas: list[str | None]  # one per gold word; `None` if no system word is aligned with it
    word_count: int  # the number of system words that start in the gold sentence


@dataclass(slots=True)
class MatchCounts:
    """The number of tokens, sentences or words in each file, and the number that match."""

    gold: int = 0
    system: int = 0
    matched: int = 0

    def add_counts(self, gold: int, system: int, matched: int) -> None:
        """Add the numbers of `gold` units, `system` units and units that are `matched` in both."""
        self.gold += gold
        self.system += system
        self.matched += matched


class _Word(NamedTuple):
    start: int  # `start`, `end` and `is_multiword` describe the token that contains the word.
    end: int
    is_multiword: bool
    form: str
    lemma: str
    aligned_lemmas: list[str | None]  # shared by the words of a sentence
    word_index: int  # in `aligned_lemmas`


class _FileCursor:
    """The read position in one file, with the buffered items that are not yet compared with the other."""

    def __init__(self, sentences: Iterator[ConlluSentence], name: str) -> None:
        self.sentences = sentences
        self.name = name
        self.end = 0  # the length of the text read so far
        self.words: deque[_Word] = deque()
        self.texts: deque[tuple[int, str, ConlluSentence]] = deque()  # start offset, text, sentence
        self.token_spans: deque[_Span] = deque()
        self.sentence_spans: deque[_Span] = deque()

    def buffer_sentence(self, sentence: ConlluSentence) -> list[_Word]:
        """Append `sentence` to the buffers, and return its words."""
        forms, lemmas = sentence.get_column("FORM"), sentence.get_column("LEMMA")
        aligned_lemmas: list[str | None] = [None] * len(forms)
        sentence_start, texts, words = self.end, [], []
        for text, word_indices, is_multiword in _iter_tokens(sentence):
            texts.append(text := _remove_spaces(text))
            start, self.end = self.end, self.end + len(text)
            self.token_spans.append((start, self.end))
            for index in word_indices:
                form = forms[index] if is_multiword else text
                words.append(_Word(start, self.end, is_multiword, form, lemmas[index], aligned_lemmas, index))
        self.words += words
        self.sentence_spans.append((sentence_start, self.end))
        self.texts.append((sentence_start, "".join(texts), sentence))
        return words

    def find_token(self, offset: int) -> tuple[str, int]:
        """Return the form and line number of the token at `offset`, in the first buffered sentence."""
        end, _, sentence = self.texts[0]
        for form, word_indices, is_multiword in _iter_tokens(sentence):
            if (end := end + len(_remove_spaces(form))) > offset:
                return form, sentence.get_word_line_numbers()[word_indices[0]] - is_multiword
        raise AssertionError(f"offset {offset} is past the first buffered sentence, which ends at {end}")


class Aligner:
    """Iterates over one system's `AlignedPrediction` for each gold sentence."""

    def __init__(
        self,
        gold: Iterator[ConlluSentence],
        gold_name: str,
        system: Iterator[ConlluSentence],
        system_name: str,
    ) -> None:
        self.token_counts, self.sentence_counts = MatchCounts(), MatchCounts()
        self._gold, self._system = _FileCursor(gold, gold_name), _FileCursor(system, system_name)
        self._compared_length = 0  # in characters
        self._pending_last_words: deque[_Word] = deque()  # one per gold sentence that is not yet yielded
        self._uncounted_starts: deque[int] = deque()  # of the system words that are in no `word_count` yet

    def __iter__(self) -> Iterator[AlignedPrediction]:
        gold, system = self._gold, self._system
        while True:
            if gold.words or system.words or gold.end != system.end:
                self._align_next_words()
            else:
                gold_sentence, system_sentence = next(gold.sentences, None), next(system.sentences, None)
                if not gold_sentence and not system_sentence:
                    return
                if (
                    gold_sentence
                    and system_sentence
                    and (prediction := self._match_identical_words(gold_sentence, system_sentence))
                ):
                    yield prediction
                    continue
                self._add_sentence(gold, gold_sentence)
                self._add_sentence(system, system_sentence)
            while self._pending_last_words and self._is_sentence_aligned(self._pending_last_words[0]):
                last_word = self._pending_last_words.popleft()
                word_count = 0
                while self._uncounted_starts and self._uncounted_starts[0] < last_word.end:
                    self._uncounted_starts.popleft()
                    word_count += 1
                yield AlignedPrediction(last_word.aligned_lemmas, word_count)

    def _is_sentence_aligned(self, last_word: _Word) -> bool:
        buffered = self._gold.words
        has_buffered_words = buffered and buffered[0].aligned_lemmas is last_word.aligned_lemmas
        return last_word.end <= self._system.end and not has_buffered_words

    def _match_identical_words(
        self, gold: ConlluSentence, system: ConlluSentence
    ) -> AlignedPrediction | None:
        """Skip the alignment if both sentences have the same words, even if one lacks its range lines."""
        if gold.get_column("FORM") != system.get_column("FORM"):
            return None
        word_count = len(gold.words)
        token_counts = word_count, word_count, word_count
        if gold.has_non_word_tokens() or system.has_non_word_tokens():
            gold_tokens, system_tokens = set(_iter_tokens(gold)), set(_iter_tokens(system))
            if gold_tokens != system_tokens and max(len(gold_tokens), len(system_tokens)) < word_count:
                return None
            token_counts = len(gold_tokens), len(system_tokens), len(gold_tokens & system_tokens)
        system.get_column_index("LEMMA")  # Raises if the column is missing, which would otherwise score 0.
        self.token_counts.add_counts(*token_counts)
        self.sentence_counts.add_counts(1, 1, 1)
        return AlignedPrediction([*system.get_column("LEMMA")], word_count)

    def _peek_word(self, cursor: _FileCursor) -> _Word | None:
        """Return the first unaligned word of `cursor`, or `None` at the end of its file."""
        if not cursor.words:
            self._add_sentence(cursor, next(cursor.sentences, None))
        return cursor.words[0] if cursor.words else None

    def _align_next_words(self) -> None:
        gold_words, system_words = self._gold.words, self._system.words
        gold, system = self._peek_word(self._gold), self._peek_word(self._system)
        if not gold or not system:
            (gold_words or system_words).clear()
        elif gold.is_multiword or system.is_multiword:
            if not system.is_multiword and system.start < gold.start:
                system_words.popleft()
            elif not gold.is_multiword and gold.start < system.start:
                gold_words.popleft()
            _align_by_forms(*self._pop_multiword_span(gold.end if gold.is_multiword else system.end))
        elif gold.start == system.start and gold.end == system.end:
            gold.aligned_lemmas[gold.word_index] = system_words.popleft().lemma
            gold_words.popleft()
        else:
            (gold_words if gold.start <= system.start else system_words).popleft()

    def _pop_multiword_span(self, end: int) -> tuple[list[_Word], list[_Word]]:
        """Pop the gold and system words up to offset `end`, extended over overlapping multiword tokens."""
        span_words: tuple[list[_Word], list[_Word]] = [], []
        while True:
            gold, system = self._peek_word(self._gold), self._peek_word(self._system)
            if not any(
                word and (word.start < end if word.is_multiword else word.end <= end)
                for word in (gold, system)
            ):
                return span_words
            is_gold = gold and (not system or gold.start <= system.start)
            word = (self._gold if is_gold else self._system).words.popleft()
            span_words[not is_gold].append(word)
            if word.is_multiword:
                end = max(end, word.end)
            if max(map(len, span_words)) > _MAX_MULTIWORD_SPAN_WORDS:
                raise LexlemError(
                    f"{self._system.name} and {self._gold.name} have a chain of overlapping multiword tokens "
                    f"that exceeds the limit of {_MAX_MULTIWORD_SPAN_WORDS:,} words"
                )

    def _add_sentence(self, cursor: _FileCursor, sentence: ConlluSentence | None) -> None:
        """Buffer the next `sentence` of `cursor`, and check its text. `None` is the end of the file."""
        gold, system = self._gold, self._system
        if not sentence:
            other_cursor = system if cursor is gold else gold
            if other_cursor.end > cursor.end:
                form, line = other_cursor.find_token(self._compared_length)
                message = f"{cursor.name} has ended before the word {_quote_form(form)}"
                raise InputError(other_cursor.name, line, message)
            return
        words = cursor.buffer_sentence(sentence)
        if cursor is gold:
            self._pending_last_words.append(words[-1])
        else:
            sentence.get_column_index("LEMMA")
            self._uncounted_starts += [word.start for word in words]
        self._compare_texts()
        _match_spans(self.token_counts, gold.token_spans, system.token_spans)
        _match_spans(self.sentence_counts, gold.sentence_spans, system.sentence_spans)

    def _compare_texts(self) -> None:
        """Raise `InputError` if the text that is buffered from both files differs."""
        buffers = self._gold.texts, self._system.texts
        while all(buffers):
            heads, offset = [buffer[0] for buffer in buffers], self._compared_length
            end = min(start + len(text) for start, text, _ in heads)
            gold_text, system_text = (text[offset - start : end - start] for start, text, _ in heads)
            if gold_text != system_text:
                offset += [*map(eq, gold_text, system_text, strict=False)].index(False)
                raise self._build_mismatch_error(offset)
            self._compared_length = end
            for buffer, (start, text, _) in zip(buffers, heads, strict=True):
                if start + len(text) == end:
                    buffer.popleft()

    def _build_mismatch_error(self, offset: int) -> InputError:
        (form, line), (gold_form, gold_line) = self._system.find_token(offset), self._gold.find_token(offset)
        is_equivalent = unicodedata.normalize("NFC", form) == unicodedata.normalize("NFC", gold_form)
        message = (
            f"the word is {_quote_form(form)}, but {self._gold.name}, line {gold_line} has "
            f"{_quote_form(gold_form)}{' in another Unicode normalization' if is_equivalent else ''}; "
            "the files must have the same text"
        )
        return InputError(self._system.name, line, message)


def _iter_tokens(sentence: ConlluSentence) -> Iterator[tuple[str, range, bool]]:
    """Yield each token's form, the indices of its words, and whether it is a multiword token."""
    form_column, words = sentence.columns["FORM"], sentence.words
    return (
        (row[form_column], indices, row is not words[indices[0]]) for row, indices in sentence.iter_tokens()
    )


def _match_spans(counts: MatchCounts, gold_spans: deque[_Span], system_spans: deque[_Span]) -> None:
    """Pop spans and add them to `counts`, until one of the two queues is empty."""
    while gold_spans and system_spans:
        gold, system = gold_spans[0], system_spans[0]
        counts.matched += gold == system
        if gold[1] <= system[1]:
            gold_spans.popleft()
            counts.gold += 1
        if system[1] <= gold[1]:
            system_spans.popleft()
            counts.system += 1


def _align_by_forms(gold: list[_Word], system: list[_Word]) -> None:
    """Set `aligned_lemmas` along a case-insensitive longest common subsequence (LCS) of the forms."""
    gold_forms, system_forms = ([word.form.lower() for word in words] for words in (gold, system))
    # lengths[i][j] is the LCS length of gold_forms[i:] and system_forms[j:].
    lengths = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(system))):
            is_equal = gold_forms[i] == system_forms[j]
            lengths[i][j] = (
                1 + lengths[i + 1][j + 1] if is_equal else max(lengths[i + 1][j], lengths[i][j + 1])
            )
    i = j = 0
    while i < len(gold) and j < len(system):
        if gold_forms[i] == system_forms[j]:
            gold[i].aligned_lemmas[gold[i].word_index] = system[j].lemma
            i, j = i + 1, j + 1
        elif lengths[i][j] == lengths[i + 1][j]:
            i += 1
        else:
            j += 1


def _remove_spaces(form: str) -> str:
    """Remove whitespace, as the official scorer does. An all-whitespace `form` is kept, to have a span."""
    return "".join(form.split()) or form


def _quote_form(form: str) -> str:
    return repr(form[:40])
