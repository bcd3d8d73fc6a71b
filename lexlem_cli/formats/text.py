"""The plain-text formats: running text, and one tokenized sentence per line. Each file is one document."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from lexlem_cli.core.errors import InputError, format_option
from lexlem_cli.core.records import Tokens
from lexlem_cli.formats.blocks import (
    MAX_LINE_CHARACTERS,
    Block,
    BlockDelimiter,
    IdScheme,
    find_length_error,
    find_line_error,
    make_boundary_finder,
    number_blocks,
    split_into_blocks,
)
from lexlem_cli.formats.documents import ColumnarSentence, Document
from lexlem_cli.formats.input_format import InputFormat
from lexlem_cli.formats.paragraphs import PARAGRAPH_END, UP_TO_LAST_PARAGRAPH_END
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.reading import find_encoding_error

_LONE_CR = re.compile(r"\r(?!\n)")
_SURROGATE_PAIR_CHARACTER = re.compile("[\U00010000-\U0010ffff]")  # It takes two code units in UTF-16.
_NON_BLANK_LINE = re.compile(r"[^\s\ufeff].*")
_WORD_SEPARATOR = re.compile(r"([\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+)")
_CONLLU_LINE = re.compile(
    r"\ufeff?(?:# ?(?:sent_id|newdoc id|global\.columns) ?="
    r"|1(?:-\d+)?\t[^\t]++\t[^\t]*+\t[A-Z_]++\t(?:[^\t]*+\t){2}[\d_]++(?:\t[^\t]*+){3}$)"
)


class TextFormat(InputFormat):
    """Running text. Its unit, the smallest part that can be tokenized independently, is the paragraph."""

    _unit_name = "paragraph"
    _unit_end = PARAGRAPH_END
    _up_to_last_unit_end = UP_TO_LAST_PARAGRAPH_END
    _writes_newdoc = True

    def read_blocks(self, path: StrPath) -> Iterator[Block]:
        find_last_boundary = make_boundary_finder(self._up_to_last_unit_end)
        delimiter = BlockDelimiter(
            lambda text, start: find_last_boundary(_replace_lone_cr(text), start),
            f"in one {self._unit_name}{self._get_length_hint()}",
            keep_cr=True,
        )
        blocks = split_into_blocks(path, delimiter, self.options.encoding)
        offset = 0
        for block in number_blocks(
            (block._replace(text=_replace_lone_cr(block.text)) for block in blocks),
            lambda block: len(_NON_BLANK_LINE.findall(block.text)),
        ):
            yield block._replace(offset=offset)
            offset += self._measure_length(block.text)

    def parse_documents(self, block: Block) -> list[Document]:
        document = self._parse_document(block)
        # An error affects only its own unit, so that the output does not depend on the block boundaries.
        return list(map(self._parse_document, self._split_units(block))) if document.error else [document]

    def _get_length_hint(self) -> str:
        return f"; text with one sentence per line is read with {format_option('input_format', 'words')}"

    def _measure_length(self, text: str) -> int:
        """Return the length of `text` in the unit of offsets."""
        return len(text) + (len(_SURROGATE_PAIR_CHARACTER.findall(text)) if self.options.utf16_offsets else 0)

    def _parse_document(self, block: Block) -> Document:
        name, needs_newdoc = (
            block.id_scheme.format_document_id(),
            self._writes_newdoc and block.first_number == 1,
        )
        document = Document(name, block.first_line, block.text, block.offset, needs_newdoc)
        document.error = find_text_error(block.text, block)
        if document.error:
            return document
        [tokens] = self._tokenize([block.text])
        if message := find_length_error(max(tokens.sentence_lengths, default=0)):
            document.error = InputError(block.source, block.first_line, message + self._get_length_hint())
        else:
            line_ends = [line.end() for line in _NON_BLANK_LINE.finditer(block.text)]
            document.sentences = build_sentences(tokens, block.id_scheme, block.first_number, line_ends)
            if self.options.utf16_offsets:
                convert_offsets_to_utf16(document)
        return document

    def _split_units(self, block: Block) -> Iterator[Block]:
        ends = [match.end() for match in self._unit_end.finditer(block.text)]
        line, number, offset = block.first_line, block.first_number, block.offset
        for start, end in pairwise([0, *ends, len(block.text)]):
            text = block.text[start:end]
            yield block._replace(text=text, first_line=line, first_number=number, offset=offset)
            offset += self._measure_length(text)
            line += text.count("\n")
            number += len(_NON_BLANK_LINE.findall(text))


class WordsFormat(TextFormat):
    """One sentence per line, with spaces between its words. It has no paragraphs."""

    _unit_name = "line"
    _unit_end = re.compile(r"\n")
    _up_to_last_unit_end = re.compile(r"(?s:.*)\n")
    _writes_newdoc = False

    def _get_length_hint(self) -> str:
        return ""

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return list(map(_split_at_spaces, texts))


def find_text_error(text: str, block: Block) -> InputError | None:
    """Return the error for the first line of `text` that is not plain text, counting lines as in `block`."""
    if len(text) > MAX_LINE_CHARACTERS or "\t" in text or "#" in text or find_encoding_error(text):
        for number, line in enumerate(text.split("\n"), block.first_line):
            if _CONLLU_LINE.match(line):
                message = f"this is CoNLL-U, not plain text; omit {format_option('input_format')}"
                return InputError(block.source, number, message)
            if line_error := find_line_error(line, block.encoding):
                return InputError(block.source, number, line_error)
    return None


def build_sentences(
    tokens: Tokens, id_scheme: IdScheme, first_number: int, line_ends: Sequence[int] = ()
) -> list[ColumnarSentence]:
    """Return the sentences of `tokens`. `line_ends` are the end offsets of the text's non-blank lines.

    A sentence's id is the number of its record or of its paragraph's first line, counted from
    `first_number`, and then its position in that record or paragraph.
    """
    forms, starts, ends = tokens.forms, tokens.start_offsets, tokens.end_offsets
    paragraph_starts = (
        set(accumulate(tokens.paragraph_lengths, initial=0)) if tokens.paragraph_lengths else None
    )
    sentences: list[ColumnarSentence] = []
    base_id, base_line_index, position = "", -1, 0
    for start, stop in pairwise(accumulate(tokens.sentence_lengths, initial=0)):
        starts_paragraph = paragraph_starts is not None and len(sentences) in paragraph_starts
        if starts_paragraph or paragraph_starts is None:
            line_index = bisect_right(line_ends, starts[start])
            if line_index != base_line_index:
                base_id = id_scheme.format_sentence_id(first_number + line_index)
                base_line_index, position = line_index, 0
        position += 1
        sentence_id = f"{base_id}-{position}" if paragraph_starts else base_id
        next_start = starts[stop] if stop < len(starts) else -1
        columns = forms[start:stop], starts[start:stop], ends[start:stop]
        sentences.append(ColumnarSentence(sentence_id, *columns, next_start, starts_paragraph))
        if tokens.multiword_tokens:
            indices = filter(tokens.multiword_tokens.__contains__, range(start, stop))
            sentences[-1].multiword = {index - start: tokens.multiword_tokens[index] for index in indices}
    return sentences


def convert_offsets_to_utf16(document: Document) -> None:
    """Convert the offsets of the words of `document` from characters to UTF-16 code units."""
    pair_offsets = [match.start() for match in _SURROGATE_PAIR_CHARACTER.finditer(document.text)]
    for sentence in document.sentences if pair_offsets else ():
        sentence.starts = [offset + bisect_left(pair_offsets, offset) for offset in sentence.starts]
        sentence.ends = [offset + bisect_left(pair_offsets, offset) for offset in sentence.ends]
        sentence.next_start += bisect_left(pair_offsets, sentence.next_start)


def _split_at_spaces(text: str) -> Tokens:
    parts = _WORD_SEPARATOR.split(f"\n{text}\n")[1:-1]  # Separators alternate with words.
    offsets = list(accumulate(map(len, parts), initial=-1))
    forms = parts[1::2]
    if not unicodedata.is_normalized("NFC", text):
        forms = [unicodedata.normalize("NFC", form) for form in forms]
    sentence_starts = [index for index, separator in enumerate(parts[::2]) if "\n" in separator]
    lengths = [stop - start for start, stop in pairwise(sentence_starts)]
    return Tokens(forms, offsets[1:-1:2], offsets[2::2], lengths, [], {})


def _replace_lone_cr(text: str) -> str:
    """Replace each CR that no LF follows with LF. CRLF is kept, so every character keeps its offset."""
    return _LONE_CR.sub("\n", text) if "\r" in text else text
