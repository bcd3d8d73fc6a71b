"""The `Lemmatizer`: a model, combined with the user's dictionary and the `marks` option."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, repeat
from threading import RLock
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from lexlem_cli.architectures.model import Model
from lexlem_cli.architectures.registry import load_model
from lexlem_cli.candidates.registry import SourceSpec, to_spec_list
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import (
    Analysis,
    Batch,
    Option,
    Prediction,
    Tag,
    Tokens,
    estimate_word_count,
    iter_batches,
    iter_slices,
)
from lexlem_cli.core.spelling import remove_added_marks
from lexlem_cli.formats.documents import CompoundParts
from lexlem_cli.lemmatizer.annotation import AnnotationOptions, annotate_conllu_sentences, convert_candidates
from lexlem_cli.lemmatizer.arguments import (
    Strings,
    build_sentence_batch,
    build_untagged_batch,
    convert_to_string,
    convert_to_strings,
    iter_items,
)
from lexlem_cli.lemmatizer.compounds import CompoundSplitter
from lexlem_cli.lemmatizer.dictionary import Dictionary, DictionarySpec
from lexlem_cli.model_file.archive import ModelInfo
from lexlem_cli.streams.paths import StrPath

if TYPE_CHECKING:
    from conllu import TokenList


Device = Literal["auto", "cpu", "cuda"]
Marks = Literal["keep", "strip"]

# A model's caches are not thread-safe, nor is Vabamorf, which all the models of a process share.
_LOCK = RLock()
if hasattr(os, "register_at_fork"):
    # Hold the lock across a fork. Otherwise the child could inherit it locked by another thread.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


class TextWord(NamedTuple):
    """A word of running text: its position, and the fields of an `Analysis`."""

    form: str
    lemma: str
    start: int  # `text[start:end]` is the word as it was written
    end: int
    sentence: int  # the index of its sentence in the text
    parts: tuple[str, ...]  # of the lemma, without marks; only a compound has more than one
    confidence: float
    source: str
    alternatives: tuple[Option, ...]
    upos: str
    feats: str
    part_lemmas: tuple[str, ...] = ()  # the dictionary forms of a compound's parts, or else only the lemma


class Lemmatizer:
    """Lemmatizes texts and sentences. A lemma depends only on its own sentence. Thread-safe and picklable."""

    def __init__(
        self,
        model: Model,
        dictionary: DictionarySpec | None = None,
        marks: Marks = "keep",
        trust_tags: bool = False,
    ) -> None:
        if marks not in ("keep", "strip"):
            raise LexlemError(f"marks must be 'keep' or 'strip', got {marks!r}")
        self.model = model
        self.dictionary = Dictionary(dictionary) if dictionary is not None else None
        self._marks = marks
        self._trust_tags = trust_tags

    @classmethod
    def load(
        cls,
        model: StrPath | None = None,
        *,
        device: Device = "auto",
        candidates: SourceSpec | Iterable[SourceSpec] = (),
        dictionary: DictionarySpec | None = None,
        marks: Marks = "keep",
        trust_tags: bool = False,
    ) -> Self:
        """Return a lemmatizer for `model`: a path, or a bundled Estonian model, "et" (default) or "et-open".

        `candidates` are the callables that the model was trained with. `dictionary` is a TSV file or a
        mapping whose lemmas override the model's. `marks="strip"` removes compound and derivation marks.
        `trust_tags` follows the input tags even when the context contradicts them.
        """
        return cls(load_model(model, device, to_spec_list(candidates)), dictionary, marks, trust_tags)

    @property
    def info(self) -> ModelInfo:
        """The model's metadata, as `lexlem info --json` prints it."""
        return self.model.info

    @property
    def analyser_failure_count(self) -> int:
        """The number of words on which an analyser has raised an exception."""
        return sum(source.failure_count for source in self.model.sources)

    def lemmatize_text(self, text: str | None) -> list[str]:
        """Tokenize `text` with the model's tokenizer, and return the lemma of each word."""
        return next(self.lemmatize_texts([text]))

    def analyze_text(self, text: str | None) -> list[TextWord]:
        """Tokenize `text`, and return each word with its lemma, offsets, alternatives and tags."""
        return next(self.analyze_texts([text]))

    def lemmatize_texts(self, texts: Strings) -> Iterator[list[str]]:
        """Yield the lemmas of each text. `texts` is read a few thousand words ahead."""
        return (lemmas for _, lemmas in self._map_texts(texts, lambda batch: self.predict(batch).lemmas))

    def analyze_texts(self, texts: Strings) -> Iterator[list[TextWord]]:
        """Yield the `TextWord`s of each text. `texts` is read a few thousand words ahead."""
        for tokens, analyses in self._map_texts(texts, self._analyze_batch):
            sentence_indices = chain.from_iterable(
                map(repeat, range(len(tokens.sentence_lengths)), tokens.sentence_lengths, strict=True)
            )
            words = zip(
                tokens.forms,
                tokens.start_offsets,
                tokens.end_offsets,
                sentence_indices,
                analyses,
                strict=True,
            )
            yield [
                TextWord(
                    form, lemma, start, end, index, parts, probability, source, tuple(rest), *tag, lemmas
                )
                for form, start, end, index, (
                    ((lemma, probability, source), *rest),
                    tag,
                    (parts, lemmas),
                ) in words
            ]

    def lemmatize(
        self, words: Strings | None, upos: Strings | None = None, feats: Strings | None = None
    ) -> list[str]:
        """Return the lemmas of one sentence. `upos` and `feats` have a tag per word, `"_"` if unknown."""
        return self.predict(build_sentence_batch(words, upos, feats)).lemmas

    def analyze(
        self, words: Strings | None, upos: Strings | None = None, feats: Strings | None = None
    ) -> list[Analysis]:
        """Return an `Analysis` of each word of one sentence. The arguments are those of `lemmatize`."""
        batch = build_sentence_batch(words, upos, feats)
        prediction = self.predict(batch, include_n_best=True, include_tags=True)
        return [
            Analysis(form, best.lemma, best.probability, best.source, tuple(rest), tag.upos, tag.feats)
            for form, (best, *rest), tag in zip(batch.forms, prediction.n_best, prediction.tags, strict=True)
        ]

    def lemmatize_sentences(self, sentences: Iterable[Strings | None]) -> Iterator[list[str]]:
        """Yield the lemmas of each list of words. `sentences` is read a few thousand words ahead."""
        form_lists = (convert_to_strings(words, "a sentence") for words in iter_items(sentences, "sentences"))
        for group in iter_batches(form_lists, len):
            batch = build_untagged_batch(group)
            lemmas = self.predict(batch).lemmas
            yield from (lemmas[span] for span in batch.iter_sentence_slices())

    # A type parameter's bound is evaluated lazily, so `inspect.signature` works without importing `conllu`.
    def lemmatize_tokenlists[TokenListT: TokenList](
        self, sentences: Iterable[TokenListT], *, ignore_tags: bool = False, keep_existing: bool = False
    ) -> Iterator[TokenListT]:
        """Fill `lemma` in each `conllu.TokenList`, in place, and yield the list.

        `ignore_tags` hides UPOS and FEATS from the model. `keep_existing` fills only the missing lemmas.
        """
        from lexlem_cli.formats.tokenlists import convert_tokenlist, copy_lemmas

        options = AnnotationOptions(ignore_tags=ignore_tags, keep_existing=keep_existing)
        for token_lists in iter_batches(sentences, len):
            converted_sentences = [convert_tokenlist(token_list) for token_list in token_lists]
            annotate_conllu_sentences(self, converted_sentences, options)
            for sentence, token_list in zip(converted_sentences, token_lists, strict=True):
                copy_lemmas(sentence, token_list)
                yield token_list

    def predict(
        self, batch: Batch, *, include_n_best: bool = False, include_tags: bool = False
    ) -> Prediction:
        """Return the lemma of each word in `batch`, and on request its scored candidates and its tag.

        The dictionary overrides the model.
        """
        return self.predict_with_parts(
            batch, include_n_best=include_n_best, include_tags=include_tags, include_parts=False
        )[0]

    def predict_with_parts(
        self, batch: Batch, *, include_n_best: bool, include_tags: bool, include_parts: bool
    ) -> tuple[Prediction, list[CompoundParts]]:
        """Return the result of `predict` and, if `include_parts`, the parts of each lemma."""
        if not batch.forms:
            return Prediction([]), []
        include_tags = include_tags or bool(self.dictionary and self.dictionary.needs_tags)
        batch.trust_tags = self._trust_tags
        with _LOCK:
            prediction = self.model.predict(
                batch,
                include_n_best=include_n_best or include_parts,
                include_tags=include_tags and self.model.has_tagger,
            )
        if include_tags and not prediction.tags:
            prediction.tags = list(map(Tag, batch.upos, batch.feats, strict=True))
        if self.dictionary:
            _apply_dictionary(self.dictionary, batch, prediction)
        compound_parts: list[CompoundParts] = []
        if include_parts:
            with _LOCK:
                split_candidates = self._compound_splitter.split_candidates
                compound_parts = list(map(split_candidates, prediction.n_best, batch.forms, strict=True))
            if not include_n_best:
                prediction.n_best = []
        if self._marks == "strip":
            _strip_prediction_marks(batch, prediction)
        return prediction, compound_parts

    def split_lemmas(self, lemmas: Sequence[str], forms: Sequence[str]) -> list[CompoundParts]:
        """Return the parts of each of `lemmas`, which have their marks and belong to `forms`."""
        with _LOCK:
            return list(map(self._compound_splitter.split_lemma, lemmas, forms, strict=True))

    @cached_property
    def _compound_splitter(self) -> CompoundSplitter:
        return CompoundSplitter(self.model)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """Return the words and sentence lengths of each text."""
        with _LOCK:  # The first call loads the tokenizer.
            return self.model.tokenizer.tokenize(texts)

    def _map_texts[T](
        self, texts: Strings, process_batch: Callable[[Batch], Iterable[T]]
    ) -> Iterator[tuple[Tokens, list[T]]]:
        """Yield each text's tokens, with the result of `process_batch` for each of its words.

        A batch holds many short texts or a part of a long one.
        """
        strings = (convert_to_string(text, "texts") for text in iter_items(texts, "texts"))
        for group in iter_batches(strings, estimate_word_count):
            tokenized_texts = self.tokenize(group)
            sentences = (
                tokens.forms[span]
                for tokens in tokenized_texts
                for span in iter_slices(tokens.sentence_lengths)
            )
            batches = map(build_untagged_batch, iter_batches(sentences, len))
            results = chain.from_iterable(map(process_batch, batches))
            for tokens in tokenized_texts:
                yield tokens, list(islice(results, len(tokens.forms)))

    def _analyze_batch(self, batch: Batch) -> Iterator[tuple[list[Option], Tag, CompoundParts]]:
        """Return each word's scored candidates, its tag, and the compound parts of its lemma."""
        prediction, parts = self.predict_with_parts(
            batch, include_n_best=True, include_tags=True, include_parts=True
        )
        return zip(prediction.n_best, prediction.tags, parts, strict=True)


def _apply_dictionary(dictionary: Dictionary, batch: Batch, prediction: Prediction) -> None:
    upos = [tag.upos for tag in prediction.tags] or batch.upos
    for word_index, lemma in enumerate(map(dictionary.find_lemma, batch.forms, upos, strict=True)):
        if lemma is not None:
            prediction.lemmas[word_index] = lemma
            if prediction.n_best:
                prediction.n_best[word_index] = [Option(lemma, 1.0, "dictionary")]


def _strip_prediction_marks(batch: Batch, prediction: Prediction) -> None:
    prediction.lemmas = list(map(remove_added_marks, prediction.lemmas, batch.forms, strict=True))
    prediction.n_best = [
        convert_candidates(candidates, partial(remove_added_marks, form=form))
        for candidates, form in zip(prediction.n_best, batch.forms, strict=False)
    ]
