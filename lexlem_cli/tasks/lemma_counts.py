"""Counts the lemmas in one block of input."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import normalize_text, remove_added_marks
from lexlem_cli.formats.blocks import Block
from lexlem_cli.formats.documents import ColumnarSentence, collect_sentences
from lexlem_cli.lemmatizer.annotation import AnnotationOptions, annotate_sentences, lowercase_lemmas
from lexlem_cli.pipeline.pipeline import Pipeline, disable_gc

_WORD_LIKE_PUNCTUATION = "%‰§&#@"  # Unicode classifies these as punctuation, but they are read as words.


class CountOptions(NamedTuple):
    expected: bool
    punctuation: bool
    by_document: bool
    by_upos: bool  # Whether each part of speech is counted separately.
    kept_upos: frozenset[str] | None  # If set, only the lemmas of these words are counted.

    @property
    def needs_upos(self) -> bool:
        """Whether lemmas are grouped or filtered by UPOS."""
        return self.by_upos or self.kept_upos is not None

    def needs_model(self, sentence: ColumnarSentence) -> bool:
        """Return whether `sentence` lacks a value that these options require."""
        has_missing_tags = self.needs_upos and BLANK in sentence.upos
        return self.expected or not sentence.lemmas or BLANK in sentence.lemmas or has_missing_tags


@dataclass
class DocumentCounts:
    """The counts of one document, or of the part of it that is in one block."""

    document: str | None
    word_count: int = 0  # before filtering by UPOS
    analyser_failure_count: int = 0
    lemma_counts: Counter[tuple[str, str | None]] = field(default_factory=Counter)  # by (lemma, UPOS)

    def add(self, other: DocumentCounts) -> None:
        """Add the counts of `other` to these."""
        self.word_count += other.word_count
        self.analyser_failure_count += other.analyser_failure_count
        self.lemma_counts.update(other.lemma_counts)


class CountResult(NamedTuple):
    """The counts of one block or file, and the errors that `on_error="pass"` skipped."""

    document_counts: Sequence[DocumentCounts] = ()
    words: int = 0  # including uncounted punctuation
    malformed_count: int = 0  # of sentences or records
    first_error: str = ""  # the message for the first of them
    file_errors: Sequence[str] = ()  # a message for each file that could not be read to its end


@disable_gc()
def count_block(count_options: CountOptions, pipeline: Pipeline, block: Block) -> CountResult:
    """Parse `block`, predict the lemmas that it lacks, and count them."""
    lemmatizer, options = pipeline.lemmatizer, pipeline.options
    documents = pipeline.reader.format.parse_documents(block)
    errors = [document.error for document in documents if document.error]
    if errors and options.on_error == "stop":
        raise errors[0]
    sentences = collect_sentences(documents)
    # Select the words before the model fills in tags, so that `upos` does not change the selection.
    word_indices = {
        id(sentence): _select_word_indices(sentence, count_options.punctuation) for sentence in sentences
    }
    for sentence in sentences:
        sentence.lemmas = list(map(normalize_text, sentence.lemmas))
        if options.marks == "strip" and sentence.lemmas:
            sentence.lemmas = list(map(remove_added_marks, sentence.lemmas, sentence.forms, strict=True))
    incomplete_sentences = list(filter(count_options.needs_model, sentences))
    if count_options.needs_upos:
        pipeline.check_upos_is_available(incomplete_sentences)
    previous_failure_count = lemmatizer.analyser_failure_count
    annotation_options = AnnotationOptions(
        ignore_tags=options.ignore_tags,
        keep_existing=not count_options.expected,
        confidence=count_options.expected,
        fill_tags=count_options.needs_upos,
    )
    annotate_sentences(lemmatizer, incomplete_sentences, annotation_options)
    document_counts = [] if count_options.by_document else [DocumentCounts(None)]
    for document in documents:
        if count_options.by_document and (document.sentences or document.record):
            document_counts.append(DocumentCounts(document.name))
        for sentence in document.sentences:
            if options.lowercase:
                lowercase_lemmas(sentence)
            _add_sentence_counts(document_counts[-1], sentence, word_indices[id(sentence)], count_options)
    if document_counts:
        failure_count = lemmatizer.analyser_failure_count - previous_failure_count
        document_counts[-1].analyser_failure_count = failure_count
    word_count = sum(len(sentence.forms) for sentence in sentences)
    return CountResult(document_counts, word_count, len(errors), str(errors[0]) if errors else "")


def _select_word_indices(sentence: ColumnarSentence, punctuation: bool) -> list[int]:
    tags = sentence.upos or [BLANK] * len(sentence.forms)
    return [
        word_index
        for word_index, (form, upos) in enumerate(zip(sentence.forms, tags, strict=True))
        if punctuation or not (upos == "PUNCT" or (upos == BLANK and _is_punctuation(form[:20])))
    ]


@lru_cache(1 << 16)
def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(char)[0] == "P" and char not in _WORD_LIKE_PUNCTUATION for char in form)


def _add_sentence_counts(
    counts: DocumentCounts, sentence: ColumnarSentence, word_indices: list[int], count_options: CountOptions
) -> None:
    counts.word_count += len(word_indices)
    if count_options.kept_upos is not None:
        word_indices = [index for index in word_indices if sentence.upos[index] in count_options.kept_upos]
    tags = sentence.upos if count_options.by_upos else [None] * len(sentence.forms)
    if not count_options.expected:
        counts.lemma_counts.update([(sentence.lemmas[index], tags[index]) for index in word_indices])
        return
    for index in word_indices:
        # A model reserves some probability for lemmas outside its candidates, so normalize to 1.
        total = sum(candidate.probability for candidate in sentence.n_best[index])
        if not total:
            counts.lemma_counts[sentence.lemmas[index], tags[index]] += 1
        for lemma, probability, _ in sentence.n_best[index]:
            if probability:
                counts.lemma_counts[lemma, tags[index]] += probability / total  # type: ignore[assignment]
