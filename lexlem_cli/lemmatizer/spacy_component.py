"""lexlem as a component of a spaCy pipeline. spaCy finds it through an entry point."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import BLANK, Batch, Tokens, iter_batches
from lexlem_cli.formats.blocks import MAX_SENTENCE_WORDS
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.streams.paths import StrPath

_MODEL_FILENAME, _DICTIONARY_FILENAME = "model.lexlem", "dictionary.json"


class SpacyComponent:
    """Sets the lemma of each of spaCy's own tokens, and changes nothing else."""

    def __init__(self, options: dict[str, Any], *, ignore_tags: bool, keep_existing: bool) -> None:
        self._options = options
        self._ignore_tags = ignore_tags
        self._keep_existing = keep_existing

    @cached_property
    def lemmatizer(self) -> Lemmatizer:
        """Loaded on first use, because the config of a saved pipeline may name deleted files."""
        return Lemmatizer.load(**self._options)

    def __call__(self, doc: Doc) -> Doc:
        """Set the lemmas of `doc`, and return it."""
        self._set_lemmas([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Set the lemmas of `docs`, `batch_size` documents at a time, and yield each document."""
        for group in minibatch(docs, batch_size):
            self._set_lemmas(group)
            yield from group

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Write the model and the dictionary to the directory `path`, so that it is self-contained."""
        Path(path).mkdir(parents=True, exist_ok=True)
        self.lemmatizer.model.file.save(Path(path, _MODEL_FILENAME))
        rows = self.lemmatizer.dictionary.get_rows() if self.lemmatizer.dictionary else []
        Path(path, _DICTIONARY_FILENAME).write_text(json.dumps(rows), encoding="utf-8")

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model and the dictionary that `to_disk` wrote to `path`, and return this component."""
        rows = json.loads(Path(path, _DICTIONARY_FILENAME).read_bytes())
        entries = {(form, upos): lemma for form, lemma, upos in rows}
        saved_options: dict[str, Any] = {"model": Path(path, _MODEL_FILENAME), "dictionary": entries or None}
        self.lemmatizer = Lemmatizer.load(**self._options | saved_options)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the files of `to_disk` as one MessagePack map."""
        with TemporaryDirectory() as directory:
            self.to_disk(directory)
            return srsly.msgpack_dumps(
                {name: Path(directory, name).read_bytes() for name in (_MODEL_FILENAME, _DICTIONARY_FILENAME)}
            )

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model and the dictionary from the result of `to_bytes`, and return this component."""
        files = srsly.msgpack_loads(data)
        with TemporaryDirectory() as directory:
            for name in (_MODEL_FILENAME, _DICTIONARY_FILENAME):
                Path(directory, name).write_bytes(files[name])
            return self.from_disk(directory)

    def _set_lemmas(self, docs: list[Doc]) -> None:
        for group in iter_batches(self._iter_sentences(docs), len):
            batch = Batch()
            for sentence in group:
                tags = [] if self._ignore_tags else _get_tag_columns(sentence)
                batch.append_sentence([word.text for word in sentence], *tags)
            words = (word for sentence in group for word in sentence)
            for word, lemma in zip(words, self.lemmatizer.predict(batch).lemmas, strict=True):
                if not (self._keep_existing and word.lemma):
                    word.lemma_ = lemma

    def _iter_sentences(self, docs: list[Doc]) -> Iterator[list[Token]]:
        """Yield each sentence without its whitespace tokens, whose lemma is set to their own text."""
        texts = ["" if doc.has_annotation("SENT_START") else doc.text for doc in docs]
        for doc, text, tokens in zip(docs, texts, self.lemmatizer.tokenize(texts), strict=True):
            words = []
            for token in doc:
                if not token.is_space:
                    words.append(token)
                elif not (self._keep_existing and token.lemma):
                    token.lemma = token.orth
            starts = (
                _get_sentence_offsets(tokens) if text else [sentence.start_char for sentence in doc.sents]
            )
            offsets = [word.idx for word in words]
            boundaries = [0, *(bisect_left(offsets, start) for start in starts), len(words)]
            for sentence_start, sentence_end in pairwise(boundaries):
                for start in range(sentence_start, sentence_end, MAX_SENTENCE_WORDS):
                    yield words[start : min(sentence_end, start + MAX_SENTENCE_WORDS)]


@Language.factory(
    "lexlem",
    assigns=["token.lemma"],
    default_config={
        "model": None,
        "device": "auto",
        "candidates": None,
        "dictionary": None,
        "marks": "keep",
        "trust_tags": False,
        "ignore_tags": False,
        "keep_existing": False,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    device: str,
    candidates: Any,
    dictionary: str | None,
    marks: str,
    trust_tags: bool,
    ignore_tags: bool,
    keep_existing: bool,
) -> SpacyComponent:
    """Return the component for spaCy's `lexlem` factory. docs/spacy.md describes the config keys."""
    sources = [candidates] if isinstance(candidates, str) or callable(candidates) else list(candidates or ())
    # A saved pipeline is untrusted input, so its config must not name arbitrary code to import.
    for source in sources:
        if isinstance(source, str) and ":" in source:
            raise LexlemError(
                f"in spaCy, candidates must be an entry point's name or a registered function, got {source!r}"
            )
    options = {
        "model": model,
        "device": device,
        "candidates": sources,
        "dictionary": dictionary,
        "marks": marks,
        "trust_tags": trust_tags,
    }
    return SpacyComponent(options, ignore_tags=ignore_tags, keep_existing=keep_existing)


def _get_sentence_offsets(tokens: Tokens) -> list[int]:
    """Return the character offset of each sentence except the first."""
    return [tokens.start_offsets[word_index] for word_index in accumulate(tokens.sentence_lengths[:-1])]


def _get_tag_columns(sentence: list[Token]) -> list[list[str]]:
    """Return the UPOS and FEATS columns of `sentence`, or no columns if it has no tags."""
    if not any(word.pos or word.has_morph() for word in sentence):
        return []
    return [[word.pos_ or BLANK for word in sentence], [str(word.morph) or BLANK for word in sentence]]
