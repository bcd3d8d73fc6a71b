"""Runs a model on sentences, and stores its predictions in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lexlem_cli.core.records import BLANK, Batch, Option, Tag, iter_batches
from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.conllu import ConlluSentence, Row
from lexlem_cli.formats.conllu_documents import extract_columns, write_annotations
from lexlem_cli.formats.documents import ColumnarSentence, CompoundParts
from lexlem_cli.formats.outputs import OutputOptions

if TYPE_CHECKING:
    from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer


@dataclass(frozen=True, kw_only=True)
class AnnotationOptions(OutputOptions):
    ignore_tags: bool = False
    lowercase: bool = False


def build_batch(sentences: Iterable[ColumnarSentence], *, ignore_tags: bool = False) -> Batch:
    """Return the model's input for `sentences`: their forms and, unless `ignore_tags`, their tags."""
    batch = Batch()
    for sentence in sentences:
        if ignore_tags:
            batch.append_sentence(sentence.forms)
        else:
            batch.append_sentence(sentence.forms, sentence.upos, sentence.feats)
    return batch


def annotate_sentences(
    lemmatizer: Lemmatizer,
    sentences: Iterable[ColumnarSentence],
    options: AnnotationOptions,
    *,
    include_tags: bool = False,
) -> None:
    """Set the lemmas of `sentences`, and the scored lemmas, tags and parts if `options` selects them.

    `include_tags` sets the tags even if they are not to be written.
    """
    include_tags = include_tags or options.fill_tags
    needs_scores = options.confidence or options.alternatives > 0
    for group in iter_batches(sentences, lambda sentence: len(sentence.forms)):
        batch = build_batch(group, ignore_tags=options.ignore_tags)
        prediction, compound_parts = lemmatizer.predict_with_parts(
            batch, include_n_best=needs_scores, include_tags=include_tags, include_parts=options.parts
        )
        for sentence, span in zip(group, batch.iter_sentence_slices(), strict=True):
            lemmas, scored_lemmas, parts = (
                prediction.lemmas[span],
                prediction.n_best[span],
                compound_parts[span],
            )
            if options.keep_existing:
                for index, lemma in enumerate(sentence.lemmas):
                    if lemma != BLANK:
                        lemmas[index] = lemma
                        if scored_lemmas:
                            scored_lemmas[index] = [Option(lemma, 1.0, "input")]
                        if parts:
                            [parts[index]] = lemmatizer.split_lemmas([lemma], [sentence.forms[index]])
            sentence.lemmas, sentence.n_best, sentence.compound_parts = lemmas, scored_lemmas, parts
            if options.lowercase:
                lowercase_lemmas(sentence)
            if include_tags:
                _fill_tags(sentence, prediction.tags[span])


def lowercase_lemmas(sentence: ColumnarSentence) -> None:
    """Convert the lemmas of `sentence` to lower case, including its alternatives and parts."""
    sentence.lemmas = list(map(lower, sentence.lemmas))
    sentence.n_best = [convert_candidates(candidates, lower) for candidates in sentence.n_best]
    sentence.compound_parts = [
        entry
        if "".join(entry.parts + entry.part_lemmas).islower()
        else CompoundParts(tuple(map(lower, entry.parts)), tuple(map(lower, entry.part_lemmas)))
        for entry in sentence.compound_parts
    ]


def convert_candidates(candidates: list[Option], convert_lemma: Callable[[str], str]) -> list[Option]:
    """Convert the lemma of each candidate, and merge those that become equal. The best one stays first."""
    candidate_by_lemma: dict[str, Option] = {}
    for lemma, probability, source in candidates:
        lemma = convert_lemma(lemma)
        if previous := candidate_by_lemma.get(lemma):
            probability, source = previous.probability + probability, previous.source
        candidate_by_lemma[lemma] = Option(lemma, probability, source)
    return list(candidate_by_lemma.values())


def _fill_tags(sentence: ColumnarSentence, tags: list[Tag]) -> None:
    """Replace the missing tags of `sentence` with the predicted `tags`."""
    if sentence.upos:
        tags = list(map(_merge_tags, sentence.upos, sentence.feats, tags, strict=True))
    sentence.upos, sentence.feats = [tag.upos for tag in tags], [tag.feats for tag in tags]


def _merge_tags(upos: str, feats: str, predicted: Tag) -> Tag:
    """Return the input's `upos` and `feats`, with a blank value replaced by the `predicted` one."""
    upos = predicted.upos if upos == BLANK else upos
    # With `ignore_tags` the model may predict another UPOS, whose features would not apply.
    return Tag(upos, predicted.feats if feats == BLANK and upos == predicted.upos else feats)


def build_conllu_batch(
    sentences: Sequence[ConlluSentence], *, ignore_tags: bool = False
) -> tuple[Batch, list[Sequence[Row]]]:
    """Return the model's input for CoNLL-U `sentences`, and the row of each word of each sentence."""
    columnar = list(map(extract_columns, sentences))
    return build_batch(columnar, ignore_tags=ignore_tags), [sentence.rows for sentence in columnar]


def annotate_conllu_sentences(
    lemmatizer: Lemmatizer, sentences: Sequence[ConlluSentence], options: AnnotationOptions
) -> None:
    """Annotate the rows of CoNLL-U `sentences` in place."""
    columnar = [extract_columns(sentence) for sentence in sentences if sentence.words]
    annotate_sentences(lemmatizer, columnar, options)
    write_annotations(sentences, columnar, options)
