"""Explains a word's lemma: its scored candidates, and the generator's attention."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import Batch, Option, Tag
from lexlem_cli.core.spelling import is_verbatim, normalize_text
from lexlem_cli.formats.blocks import Block
from lexlem_cli.lemmatizer.annotation import build_batch
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.pipeline.pipeline import Pipeline

if TYPE_CHECKING:
    from lexlem_cli.architectures.generator.generator import AttentionMaps


@dataclass(frozen=True)
class ExplainedWord:
    """One word, with all the lemmas that were proposed for it."""

    id: str
    form: str
    tag: Tag
    n_best: list[Option]  # in descending order of probability
    unscored_lemmas: list[str]  # proposed by an analyser or the lexicon, but not scored by the model


@dataclass(frozen=True)
class Explanation:
    """The explained words of one sentence, which is `batch`."""

    batch: Batch
    words: list[ExplainedWord]

    def find_word_index(self, id_or_form: str) -> int | None:
        """Return the index of the word with this ID, or else of the first with this form, or `None`."""
        key = normalize_text(id_or_form)
        for keys in ([word.id for word in self.words], [normalize_text(word.form) for word in self.words]):
            if key in keys:
                return keys.index(key)
        return None


def explain_sentences(pipeline: Pipeline, blocks: Iterable[Block]) -> Iterator[Explanation]:
    """Yield an explanation of each non-empty sentence in `blocks`."""
    lemmatizer = pipeline.lemmatizer
    for sentence in pipeline.reader.parse_sentences(blocks):
        batch = build_batch([sentence], ignore_tags=pipeline.options.ignore_tags)
        prediction = lemmatizer.predict(batch, include_n_best=True, include_tags=True)
        words = []
        for word_id, form, tag, n_best in zip(
            sentence.get_word_ids(), batch.forms, prediction.tags, prediction.n_best, strict=True
        ):
            scored_lemmas = {candidate.lemma for candidate in n_best}
            unscored_lemmas = [
                lemma for lemma in lemmatizer.model.get_candidate_lemmas(form) if lemma not in scored_lemmas
            ]
            words.append(ExplainedWord(word_id, form, tag, n_best, unscored_lemmas))
        if words:
            yield Explanation(batch, words)


def compute_attention_maps(
    lemmatizer: Lemmatizer, explanation: Explanation, word_index: int
) -> AttentionMaps:
    """Return the generator's attention when it is forced to output the lemma of the word at `word_index`."""
    from lexlem_cli.architectures.supervised.model import SupervisedModel

    model, word = lemmatizer.model, explanation.words[word_index]
    if not isinstance(model, SupervisedModel):
        raise LexlemError(f"a model of the kind {model.info.kind} has no generator, so no attention to plot")
    if is_verbatim(word.form):
        raise LexlemError(
            f"word {word.id} is an address or an overlong token, which is its own lemma, "
            "so there is no attention to plot"
        )
    query = model.build_queries(explanation.batch)[word_index]
    return model.generator.compute_attention(query, word.n_best[0].lemma)
