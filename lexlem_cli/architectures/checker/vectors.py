"""The SVM's word vectors: of strings in the raw text, and of tagged lemmas in the same text lemmatized."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexlem_cli.architectures.checker.records import TaggedLemma
from lexlem_cli.core.arrays import Array
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema
from lexlem_cli.networks.weights import pack_weights, unpack_weights


class WordVectors:
    """A `table` with one unit vector for each of `tokens`."""

    def __init__(self, tokens: list[str], table: Array) -> None:
        self.tokens = tokens
        self.table = table
        self.row_by_token = {token: row for row, token in enumerate(tokens)}

    def get_vectors(self, tokens: Sequence[str]) -> Array:
        """Return one row for each of `tokens`. The row of an unknown token is zero."""
        rows = np.array([self.row_by_token.get(token, -1) for token in tokens])
        return self.table[rows] * (rows >= 0)[:, None]


@dataclass
class PairVectors:
    """The two vector tables in which a `TaggedLemma` is looked up."""

    strings: WordVectors
    lemmas: WordVectors

    @classmethod
    def from_file(cls, file: ModelFile) -> PairVectors:
        """Load the vectors that `store_tables` wrote to `file`."""
        tables = unpack_weights(file.parts["vectors.safetensors"])
        tokens_by_key = file.read_json("vectors.json")
        return _SCHEMA.load(
            file, {key: WordVectors(tokens_by_key[key], tables[key]) for key in tokens_by_key}
        )

    def store_tables(self, file: ModelFile) -> None:
        """Write the tokens and the vector table of each vocabulary to `file`."""
        vectors_by_key = _SCHEMA.dump(self).items()
        file.write_json("vectors.json", {key: vectors.tokens for key, vectors in vectors_by_key})
        file.parts["vectors.safetensors"] = pack_weights(
            {key: vectors.table for key, vectors in vectors_by_key}
        )

    def get_vectors(self, pairs: Sequence[TaggedLemma]) -> Array:
        """Return one row per pair: the vector of its string, then the vector of its tagged lemma."""
        string_vectors = self.strings.get_vectors([pair.lemma for pair in pairs])
        lemma_vectors = self.lemmas.get_vectors([format_lemma_token(*pair) for pair in pairs])
        return np.hstack([string_vectors, lemma_vectors])


_SCHEMA = Schema(PairVectors, "strings lemmas")


def format_lemma_token(lemma: str, upos: str) -> str:
    """Return the token that represents `lemma` with `upos` in the lemmatized text."""
    return f"{lemma.replace(' ', '_')}[{upos}]"
