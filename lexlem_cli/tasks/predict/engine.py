"""Converts a block of input to the bytes of its output, for every format and mode of `predict`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from lexlem_cli.core.errors import InputError, LexlemError, format_option
from lexlem_cli.formats.blocks import Block
from lexlem_cli.formats.documents import Document, collect_sentences
from lexlem_cli.formats.input_format import Layout
from lexlem_cli.formats.outputs import LEMMAS_FIELD
from lexlem_cli.formats.registry import Formatter
from lexlem_cli.lemmatizer.annotation import annotate_sentences
from lexlem_cli.lemmatizer.compounds import supports_part_lemmas
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.pipeline.pipeline import Pipeline, disable_gc


@dataclass
class Totals:
    """Counts of what a run has written."""

    sentences: int = 0
    words: int = 0
    analyser_failures: int = 0
    malformed_count: int = 0  # Sentences or records that `on_error="pass"` passed through.
    first_error: InputError | None = None  # The error of the first of them.

    def add(self, other: Totals) -> None:
        """Add the counts of `other` to these."""
        self.sentences += other.sentences
        self.words += other.words
        self.analyser_failures += other.analyser_failures
        self.malformed_count += other.malformed_count
        self.first_error = self.first_error or other.first_error


class BlockResult(NamedTuple):
    source: str
    output: bytes
    totals: Totals
    fatal_error: InputError | None  # Ends the run. `output` holds the sentences before it.
    layout: Layout | None

    @property
    def words(self) -> int:
        return self.totals.words


class Engine(Pipeline):
    """A pipeline that also formats its output."""

    def __init__(self, options: PredictOptions) -> None:
        options.check_output_format()
        super().__init__(options)
        if options.parts and not supports_part_lemmas(self.lemmatizer.model):
            raise LexlemError(
                f"{format_option('parts', True)} requires an Estonian model, "
                f"and this model's language is {self.lemmatizer.info.language or 'not set'}"
            )
        if options.fill_tags:
            self.check_predicts_tags(format_option("fill_tags", True))
        output_spec, is_interactive = options.output_spec, options.input_spec.is_interactive
        self.reader = replace(
            self.reader, include_positions=output_spec is not None, is_interactive=is_interactive
        )
        self._format_document: Formatter
        if output_spec is None:
            self._format_document = self.reader.format.format_original
            added_field, self.output_header = LEMMAS_FIELD, ""
        else:
            response_formatter = output_spec.response_formatter if is_interactive else None
            self._format_document = response_formatter or output_spec.formatter
            added_field, self.output_header = output_spec.added_field, output_spec.format_header(options)
        self._added_field = options.output_column or added_field

    @disable_gc()
    def process_block(self, block: Block) -> BlockResult:
        """Parse, lemmatize and format `block`."""
        options, input_format = self.options, self.reader.format
        documents = input_format.parse_documents(block)
        _check_field_is_unused(self._added_field, documents, block.source)
        errors = [document.error for document in documents if document.error]
        fatal_error = None
        if errors and options.on_error == "stop":
            fatal_error, errors = errors[0], []
            documents = list(takewhile(lambda document: not document.error, documents))

        sentences = collect_sentences(documents)
        initial_failure_count = self.lemmatizer.analyser_failure_count
        word_count = sum([len(sentence.forms) for sentence in sentences])
        if options.upos:
            self.check_upos_is_available(sentences)
        annotate_sentences(self.lemmatizer, sentences, options, include_tags=bool(options.upos))
        for sentence in sentences if options.upos else ():
            sentence.keep_words_with_upos(options.upos)
        failure_count = self.lemmatizer.analyser_failure_count - initial_failure_count

        text = "".join([self._format_document(document, options) for document in documents])
        layout = (
            Layout("", self.output_header)
            if options.output_spec
            else input_format.get_layout(block, documents, options)
        )
        totals = Totals(len(sentences), word_count, failure_count, len(errors), errors[0] if errors else None)
        # A sentence that is passed through keeps its undecodable bytes.
        return BlockResult(block.source, text.encode(errors="surrogateescape"), totals, fatal_error, layout)


def _check_field_is_unused(field_name: str, documents: Sequence[Document], source: str) -> None:
    for document in documents if field_name else ():
        if document.record and field_name in document.record.field_names:
            message = (
                f"there is a field {field_name!r} already, which would be lost; "
                f"name the new field with {format_option('output_column')}"
            )
            raise InputError(source, document.line, message)
