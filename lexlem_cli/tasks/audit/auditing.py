"""Audits CoNLL-U with a lemmatizer or a checker, and lemma lists with a checker."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from lexlem_cli.architectures.checker.model import Checker
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.records import BLANK, Batch, iter_batches
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.formats.conllu import ConlluSentence
from lexlem_cli.formats.inputs import Reader, read_sentences
from lexlem_cli.formats.tsv import parse_upos, read_table
from lexlem_cli.languages.estonian import ESTONIAN
from lexlem_cli.lemmatizer.annotation import build_conllu_batch
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.streams.paths import STDIN, StrPath, get_source_name, to_path_list
from lexlem_cli.streams.reading import BYTE_ORDER_MARK, read_text_chunks
from lexlem_cli.tasks.audit.concordance import Annotation, Concordance
from lexlem_cli.tasks.audit.detectors import AnnotatedBatch, CheckerDetector, LemmatizerDetector
from lexlem_cli.tasks.audit.report import CHECKER_THRESHOLD, MODEL_THRESHOLD, Audit


def audit_lemmas(
    files: StrPath | Iterable[StrPath],
    lemmatizer: Lemmatizer | None = None,
    *,
    threshold: float = MODEL_THRESHOLD,
    ignore_tags: bool = False,
    only_estonian: bool = False,
    encoding: str = "utf-8",
    progress: Callable[[int], None] = lambda word_count: None,
) -> Audit:
    """Return the lemmas of CoNLL-U `files` that are wrong with a probability of at least `threshold`.

    `lemmatizer` gives the probabilities, and is the bundled model by default. `ignore_tags` hides UPOS and
    FEATS from it. Text that is not Estonian raises `LexlemError` if `only_estonian` is set or `lemmatizer`
    is `None`. `progress` is called with the word count of each finished batch.
    """
    paths = list(dict.fromkeys(to_path_list(files)))
    detector = LemmatizerDetector(lemmatizer or Lemmatizer.load(), threshold)
    for path in paths:
        language = ESTONIAN if only_estonian or lemmatizer is None else None
        sentences = Reader(encoding=encoding, language=language).read_conllu_sentences(path)
        for annotated_batch in iter_conllu_batches(
            path, _group_sentences(sentences), detector.concordance, ignore_tags=ignore_tags
        ):
            detector.check_batch(annotated_batch)
            progress(len(annotated_batch.batch.forms))
    return detector.build_audit(list(map(get_source_name, paths)))


def check_lemmas(
    files: StrPath | Iterable[StrPath],
    checker: Checker,
    *,
    threshold: float = CHECKER_THRESHOLD,
    encoding: str = "utf-8",
    progress: Callable[[int], None] = lambda word_count: None,
) -> Audit:
    """Return the lemmas of `files` that `checker` rejects with a probability of at least `threshold`.

    Each file is CoNLL-U with UPOS, or a list with a lemma and its UPOS on each line, separated by a tab.
    `progress` is called with the word count of each finished batch.
    """
    paths = list(dict.fromkeys(to_path_list(files)))
    detector = CheckerDetector(checker, threshold)
    for path in paths:
        is_lemma_list = _is_lemma_list(path, encoding)
        upos_tags: set[str] = set()
        for annotated_batch in (
            _iter_list_batches(path, detector.concordance)
            if is_lemma_list
            else iter_conllu_batches(
                path, _group_sentences(read_sentences(path, encoding)), detector.concordance
            )
        ):
            detector.check_batch(annotated_batch)
            upos_tags.update(annotated_batch.batch.upos)
            progress(len(annotated_batch.batch.forms))
        if upos_tags == {BLANK} and not is_lemma_list:
            raise LexlemError(
                f"{get_source_name(path)} has no UPOS, which a checker needs; to add it, run predict with "
                f"{format_option('keep_existing', True)} and {format_option('fill_tags', True)}"
            )
    return detector.build_audit(list(map(get_source_name, paths)))


def _group_sentences(sentences: Iterable[ConlluSentence]) -> Iterator[list[ConlluSentence]]:
    return iter_batches(sentences, lambda sentence: len(sentence.words))


def iter_conllu_batches(
    path: StrPath,
    sentence_groups: Iterable[Sequence[ConlluSentence]],
    concordance: Concordance,
    *,
    ignore_tags: bool = False,
) -> Iterator[AnnotatedBatch]:
    """Yield a batch for each of the `sentence_groups` of the file `path`, and add it to `concordance`."""
    has_words = has_lemmas = False
    for sentences in sentence_groups:
        annotated_batch = _build_annotated_batch(sentences, concordance, ignore_tags)
        has_words, has_lemmas = True, has_lemmas or bool(annotated_batch.annotations)
        yield annotated_batch
    if has_words and not has_lemmas:
        raise LexlemError(f"{get_source_name(path)} has no lemmas to audit; run predict to add them")


def _build_annotated_batch(
    sentences: Sequence[ConlluSentence], concordance: Concordance, ignore_tags: bool
) -> AnnotatedBatch:
    batch, word_rows = build_conllu_batch(sentences, ignore_tags=ignore_tags)
    annotated_batch = AnnotatedBatch(batch, len(concordance), {})
    for sentence, rows, span in zip(sentences, word_rows, batch.iter_sentence_slices(), strict=True):
        line_by_row_id = dict(zip(map(id, sentence.words), sentence.get_word_line_numbers(), strict=True))
        lemma_column, feats_column = sentence.get_column_index("LEMMA"), sentence.columns.get("FEATS")
        lemmas = (row[lemma_column] for row in rows)
        line_numbers = [line_by_row_id[id(row)] for row in rows]
        concordance.add_sentence(sentence.source, sentence.sent_id, batch.forms[span], lemmas, line_numbers)
        for index, row in enumerate(rows, span.start):
            # A misspelled form has the lemma of the intended word, which the model cannot predict.
            is_typo = feats_column is not None and "Typo=Yes" in row[feats_column]
            if normalize_text(row[lemma_column]) != BLANK and not is_typo:
                annotated_batch.annotations[index] = Annotation(
                    batch.forms[index], row[lemma_column], batch.upos[index], batch.feats[index]
                )
    return annotated_batch


def _iter_list_batches(path: StrPath, concordance: Concordance) -> Iterator[AnnotatedBatch]:
    """Yield the lemma list `path` in batches. Each lemma is the form of a one-word sentence."""
    file = get_source_name(path)
    for rows in iter_batches(read_table(path, ("lemma", "upos")), lambda row: 1):
        annotated_batch = AnnotatedBatch(Batch(), len(concordance), {})
        for index, (line_number, (lemma, tag)) in enumerate(rows):
            upos = parse_upos(tag, file, line_number)
            concordance.add_sentence(file, None, [lemma], [lemma], [line_number])
            annotated_batch.batch.append_sentence([lemma], [upos])
            annotated_batch.annotations[index] = Annotation(lemma, lemma, upos, BLANK)
        yield annotated_batch


def _is_lemma_list(path: StrPath, encoding: str) -> bool:
    """Return whether the first line of `path` is neither a CoNLL-U comment nor a CoNLL-U word."""
    if path == STDIN:
        prefix = sys.stdin.buffer.peek().decode(errors="replace")  # type: ignore[union-attr]
    elif Path(path).is_file():
        prefix = next(read_text_chunks(path, encoding), "")
    else:  # Reading from any other pipe would consume its first lines.
        return False
    return not re.match(r"#|\d[-.\d]*(\t[^\t\n]*){3}", prefix.lstrip(BYTE_ORDER_MARK).lstrip())
