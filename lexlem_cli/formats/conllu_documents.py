"""CoNLL-U as an input format: converts sentences to columns, and writes annotations back to their rows."""

import re
from collections.abc import Iterator, Sequence

from lexlem_cli.core.errors import format_option
from lexlem_cli.core.records import BLANK
from lexlem_cli.formats.blocks import Block, BlockDelimiter, make_boundary_finder, split_into_blocks
from lexlem_cli.formats.conllu import (
    COLUMNS_DECLARATION,
    GOESWITH,
    ConlluSentence,
    Row,
    parse_block,
    serialize_sentences,
)
from lexlem_cli.formats.documents import ColumnarSentence, Document
from lexlem_cli.formats.input_format import InputFormat, Layout
from lexlem_cli.formats.outputs import OutputOptions, append_misc_parts, append_misc_probabilities
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.reading import BYTE_ORDER_MARK

_UP_TO_LAST_BLANK_LINE = re.compile(r"(?s:.*)\n[^\S\n]*\n")
# Without an id the line must have no tab, because in CoNLL-U Plus a word line may start with a hashtag.
_NEWDOC = re.compile(r"# ?newdoc\b(?: *id *=([^\t\n]*)|[^\t\n]*$)", re.MULTILINE)
_TOKEN_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})")


class ConlluFormat(InputFormat):
    def read_blocks(self, path: StrPath) -> Iterator[Block]:
        """Each block carries the `global.columns` line and the `newdoc id` that apply at its start."""
        delimiter = BlockDelimiter(
            make_boundary_finder(_UP_TO_LAST_BLANK_LINE),
            "without the blank line that ends a CoNLL-U sentence; "
            f"other formats are named with {format_option('input_format')}",
            chunk_size=1 << 16,
        )
        header = document_id = ""
        for block in split_into_blocks(path, delimiter, self.options.encoding):
            yield block._replace(header=header, document_id=document_id)
            if newdoc_comments := list(_iter_newdoc_comments(block)):
                _, document_id = newdoc_comments[-1]
            if "global.columns" in block.text:
                lines = (line.lstrip(BYTE_ORDER_MARK) for line in reversed(block.text.split("\n")))
                header = next(filter(COLUMNS_DECLARATION.match, lines), header)

    def parse_documents(self, block: Block) -> list[Document]:
        """A malformed sentence is a document by itself. A missing `sent_id` defaults to the line number."""
        name = block.id_scheme.format_document_id(block.document_id)
        document = Document(name, block.first_line)
        documents = [document]
        newdoc_comments = list(_iter_newdoc_comments(block))[::-1]
        has_offsets = self.options.include_positions and "TokenRange=" in block.text
        for sentence in parse_block(block):
            while newdoc_comments and newdoc_comments[-1][0] < sentence.first_line + len(sentence.rows):
                name = block.id_scheme.format_document_id(newdoc_comments.pop()[1])
            if sentence.error or document.error or name != document.name:
                document = Document(name, sentence.first_line, error=sentence.error)
                documents.append(document)
            document.conllu_sentences.append(sentence)
            if sentence.words:
                columnar = extract_columns(sentence)
                document.sentences.append(columnar)
                if self.options.include_positions:
                    _set_positions(columnar, sentence, has_offsets)
        return documents

    def format_original(self, document: Document, options: OutputOptions) -> str:
        write_annotations(document.conllu_sentences, document.sentences, options)
        return serialize_sentences(document.conllu_sentences)

    def get_layout(
        self, block: Block, documents: Sequence[Document], options: OutputOptions
    ) -> Layout | None:
        sentences = (sentence for document in documents for sentence in document.conllu_sentences)
        return next((Layout(" ".join(sentence.columns)) for sentence in sentences), None)


def _iter_newdoc_comments(block: Block) -> Iterator[tuple[int, str]]:
    """Yield the line number and the id, by default that number, of each `newdoc` comment in `block`."""
    text, line, offset = block.text, block.first_line, 0
    for match in _NEWDOC.finditer(text) if "newdoc" in text else ():
        line_start = text.rfind("\n", 0, match.start()) + 1
        if not text[line_start : match.start()].strip(BYTE_ORDER_MARK):
            line, offset = line + text.count("\n", offset, line_start), line_start
            yield line, (match[1] or "").strip() or str(line)


def extract_columns(sentence: ConlluSentence) -> ColumnarSentence:
    """Return the forms, lemmas and tags of `sentence`, with `goeswith` parts merged."""
    rows, forms = sentence.merge_goeswith_words()
    lemmas, upos, feats = (
        sentence.get_column("LEMMA", rows),
        sentence.get_column("UPOS", rows),
        sentence.get_column("FEATS", rows),
    )
    return ColumnarSentence("", forms, lemmas=lemmas, upos=upos, feats=feats, rows=rows)


def _set_positions(columnar: ColumnarSentence, sentence: ConlluSentence, has_offsets: bool) -> None:
    """Copy the sentence id, the word ids and, if every word has them, the offsets into `columnar`."""
    columnar.id = sentence.sent_id or str(sentence.first_line)
    if len(columnar.rows) < len(sentence.words) and "ID" in sentence.columns:
        columnar.explicit_word_ids = sentence.get_column("ID", columnar.rows)
    if has_offsets and "MISC" in sentence.columns:
        spans = _find_token_ranges(sentence, columnar.rows)
        if all(spans):
            columnar.starts, columnar.ends = (
                [int(span[group]) for span in spans if span] for group in (1, 2)
            )


def _find_token_ranges(sentence: ConlluSentence, rows: Sequence[Row]) -> list[re.Match[str] | None]:
    """Return the `TokenRange` of each word in `rows`. The words of a multiword token share its range."""
    misc_index = sentence.columns["MISC"]
    token_rows = {
        id(sentence.words[index]): row for row, indices in sentence.iter_tokens() for index in indices
    }
    return [
        _TOKEN_RANGE.search(row[misc_index]) or _TOKEN_RANGE.search(token_rows[id(row)][misc_index])
        for row in rows
    ]


def write_annotations(
    sentences: Sequence[ConlluSentence], annotated: Sequence[ColumnarSentence], options: OutputOptions
) -> None:
    """Write into the rows of `sentences` from `annotated`, which has an entry for each that has words."""
    for sentence, columnar in zip(
        [sentence for sentence in sentences if sentence.words], annotated, strict=True
    ):
        rows, lemma_index = columnar.rows, sentence.get_column_index("LEMMA")
        if len(rows) < len(sentence.words) and not options.keep_existing:
            for row in sentence.words:  # UD requires that a `goeswith` part has no lemma.
                row[lemma_index] = BLANK
        if columnar.n_best:
            misc_index = sentence.get_column_index("MISC")
            for row, scored_lemmas in zip(rows, columnar.n_best, strict=True):
                if not options.keep_existing or row[lemma_index] in (BLANK, ""):
                    row[misc_index] = append_misc_probabilities(row[misc_index], scored_lemmas, options)
        if options.parts:
            misc_index = sentence.get_column_index("MISC")
            for row, compound_parts in zip(rows, columnar.compound_parts, strict=True):
                row[misc_index] = append_misc_parts(row[misc_index], compound_parts)
        for row, lemma in zip(rows, columnar.lemmas, strict=True):
            row[lemma_index] = lemma
        if options.fill_tags:
            _write_tags(sentence, columnar)


def _write_tags(sentence: ConlluSentence, columnar: ColumnarSentence) -> None:
    upos_index, feats_index = sentence.get_column_index("UPOS"), sentence.get_column_index("FEATS")
    first_part_ids = set()
    if len(columnar.rows) < len(sentence.words):
        # UD gives the first part of a split word Typo=Yes, and the other parts X and no features.
        for index, (row, deprel) in enumerate(
            zip(sentence.words, sentence.get_column("DEPREL"), strict=True)
        ):
            if deprel == GOESWITH:
                row[upos_index] = "X" if row[upos_index] in (BLANK, "") else row[upos_index]
                first_part_ids.add(id(sentence.words[max(0, index - 1)]))
    for row, upos, feats in zip(columnar.rows, columnar.upos, columnar.feats, strict=True):
        if id(row) in first_part_ids and row[feats_index] in (BLANK, ""):
            feats = "|".join(sorted({*feats.split("|"), "Typo=Yes"} - {BLANK}, key=str.lower))
        row[upos_index], row[feats_index] = upos, feats
