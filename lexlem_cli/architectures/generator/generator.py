"""Runs a trained generator: it decodes lemmas, and scores lemmas that other sources propose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from lexlem_cli.architectures.generator.settings import GENERATOR_SETTINGS_SCHEMA, GeneratorSettings
from lexlem_cli.architectures.generator.vocabulary import END, PAD, START, EncodedQuery, Query, Vocabulary
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.core.arrays import Array, pad_rows
from lexlem_cli.core.spelling import get_common_prefix_length, has_same_numbers, normalize_text
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema
from lexlem_cli.networks.runner import Runner, open_runner

if TYPE_CHECKING:
    from lexlem_cli.architectures.generator.network import GeneratorNetwork

NETWORK_NAME = "generator"
SOURCE_NAME = "generator"  # the source of a lemma that the generator decoded

_TABLES_PART = f"{NETWORK_NAME}/tables.json"
_VOCABULARY_SCHEMA = Schema(Vocabulary, characters="letters", labels="labels")
_CPU_BATCH_SIZE = 96
_CUDA_BATCH_SIZE = 2048
_MAX_SUFFIX_LENGTH = 16  # Only this many characters at the end of a form may be missing from its lemma.
_MAX_LENGTH_INCREASE = 12
_REPETITION_PATTERN = re.compile(r"(.+?)\1{3}")


class Hypothesis(NamedTuple):
    """The generator's result for one query."""

    lemma: str  # "" if the decoded output is not a valid lemma
    probability: float
    candidate_scores: list[float]  # the log probability of each lemma that it was given to score


class AttentionMaps(NamedTuple):
    """The decoder's attention weights, with the symbols that label their rows and columns."""

    lemma_symbols: list[str]
    form_symbols: list[str]
    candidate_symbols: list[str]
    form_weights: Array  # [lemma symbols, form symbols]
    candidate_weights: Array  # [lemma symbols, candidate symbols]


@dataclass
class GeneratorTables:
    """Everything that defines a generator except its weights."""

    settings: GeneratorSettings
    vocabulary: Vocabulary

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Read the tables from `file`."""
        values = file.read_json(_TABLES_PART)
        settings = GENERATOR_SETTINGS_SCHEMA.load(file, values.pop("settings"))
        file.check_supported_names("network", [settings.network], [GeneratorSettings.network])
        return cls(settings, _VOCABULARY_SCHEMA.load(file, values))

    def store(self, file: ModelFile) -> None:
        """Write the tables to `file`."""
        settings = GENERATOR_SETTINGS_SCHEMA.dump(self.settings)
        file.write_json(_TABLES_PART, {"settings": settings, **_VOCABULARY_SCHEMA.dump(self.vocabulary)})

    def build_network(self) -> GeneratorNetwork:
        """Return a network with random weights. This imports torch."""
        from lexlem_cli.architectures.generator.network import GeneratorNetwork

        return GeneratorNetwork(self.settings, self.vocabulary)


class Generator:
    """Batches queries, and decodes them with the network that `runner` runs."""

    def __init__(self, tables: GeneratorTables, runner: Runner) -> None:
        self._vocabulary = tables.vocabulary
        self._max_length = tables.settings.max_length
        self._runner = runner

    @classmethod
    def from_file(cls, file: ModelFile, device: str) -> Self:
        """Open the generator in `file` on `device`."""
        tables = GeneratorTables.from_file(file)
        return cls(tables, open_runner(file, NETWORK_NAME, device, tables.build_network))

    def generate_lemmas(
        self, queries: Sequence[Query], lemmas_to_score: Sequence[Sequence[str]] = ()
    ) -> list[Hypothesis]:
        """Decode a lemma greedily for each query. `lemmas_to_score` is empty or has an item per query."""
        vocabulary = self._vocabulary
        lemmas_to_score = lemmas_to_score or [()] * len(queries)
        encoded_queries = [vocabulary.encode_query(query) for query in queries]
        hypotheses: dict[int, Hypothesis] = {}
        for indices in self._iter_batch_indices(encoded_queries):
            decoder_inputs = self._run_encoders([encoded_queries[index] for index in indices])
            step_limits = np.array([self._compute_step_limit(queries[index].form) for index in indices])
            output_ids, probabilities = self._decode_greedily(decoder_inputs, step_limits)
            targets = [
                (row, vocabulary.encode_lemma(lemma, queries[index].form, encoded_queries[index].oov_ids))
                for row, index in enumerate(indices)
                for lemma in lemmas_to_score[index]
            ]
            scores = iter(self._score_targets(decoder_inputs, targets))
            for index, symbol_ids, probability in zip(
                indices, output_ids.tolist(), probabilities.tolist(), strict=True
            ):
                query = queries[index]
                lemma = vocabulary.decode_lemma(symbol_ids, query.form, encoded_queries[index].oov_ids)
                lemma = normalize_text(lemma) if _is_valid_lemma(lemma, query) else ""
                hypotheses[index] = Hypothesis(
                    lemma, probability, [next(scores) for _ in lemmas_to_score[index]]
                )
        return [hypotheses[index] for index in range(len(queries))]

    def compute_attention(self, query: Query, lemma: str) -> AttentionMaps:
        """Return the attention weights when the decoder is forced to output `lemma` for `query`."""
        encoded_query = self._vocabulary.encode_query(query)
        lemma_ids = self._vocabulary.encode_lemma(lemma, query.form, encoded_query.oov_ids)
        *_, form_weights, candidate_weights = self._runner(
            "decode", pad_rows([[START, *lemma_ids[:-1]]]), *self._run_encoders([encoded_query])
        )
        lemma_symbols, form_symbols, candidate_symbols = (
            self._vocabulary.get_symbols(symbol_ids, encoded_query.oov_ids)
            for symbol_ids in (lemma_ids, encoded_query.form_ids, encoded_query.candidate_ids)
        )
        return AttentionMaps(
            lemma_symbols, form_symbols, candidate_symbols, form_weights[0], candidate_weights[0]
        )

    def _iter_batch_indices(self, queries: Sequence[EncodedQuery]) -> Iterator[list[int]]:
        """Group the indices of `queries` by length, to minimize padding."""
        lengths = [len(query.form_ids) + len(query.candidate_ids) for query in queries]
        order = sorted(range(len(queries)), key=lengths.__getitem__)
        batch_size = _CUDA_BATCH_SIZE if self._runner.is_on_cuda else _CPU_BATCH_SIZE
        return (order[start : start + batch_size] for start in range(0, len(order), batch_size))

    def _compute_step_limit(self, form: str) -> int:
        max_length = len(form) + _MAX_LENGTH_INCREASE
        if len(form) < self._max_length:
            max_length = min(max_length, self._max_length)
        return max_length + 2  # the case symbol and END

    def _run_encoders(self, queries: Sequence[EncodedQuery]) -> list[Array]:
        """Return the arguments of `GeneratorNetwork.decode` that follow `previous_ids`."""
        form_ids = pad_rows([query.form_ids for query in queries])
        candidate_ids = pad_rows([query.candidate_ids for query in queries])
        return [form_ids, candidate_ids, *self._runner("encode", form_ids, candidate_ids)]

    def _decode_greedily(self, inputs: list[Array], step_limits: Array) -> tuple[Array, Array]:
        """Return the padded symbol IDs [queries, steps] and the probability of each sequence [queries]."""
        output_ids = np.zeros((len(step_limits), step_limits.max()), np.int64)
        probabilities = np.ones(len(step_limits))
        rows = np.arange(len(step_limits))
        last_ids = np.full(len(step_limits), START)
        is_active = np.ones(len(step_limits), np.bool_)
        for step in range(step_limits.max()):
            distributions, hidden, cell, *_ = self._runner("decode", last_ids[:, None], *inputs)
            inputs = [*inputs[:-2], hidden, cell]
            last_ids = distributions[:, 0, END:].argmax(1) + END
            output_ids[rows, step] = last_ids * is_active
            probabilities[rows] *= np.where(is_active, distributions[np.arange(len(rows)), 0, last_ids], 1)
            is_active &= (last_ids != END) & (step + 1 < step_limits[rows])
            if not is_active.any():
                break
            if is_active.mean() < 0.75:  # Removing finished rows copies the others, so it is done in bulk.
                rows, last_ids, *inputs = (values[is_active] for values in (rows, last_ids, *inputs))
                is_active = is_active[is_active]
        return output_ids, probabilities

    def _score_targets(self, inputs: list[Array], targets: list[tuple[int, list[int]]]) -> list[float]:
        """Return the log probability of each target, which is a row of `inputs` and a lemma's symbol IDs."""
        if not targets:
            return []
        rows = [row for row, _ in targets]
        target_ids = pad_rows([[START, *symbol_ids] for _, symbol_ids in targets])
        previous_ids, next_ids = target_ids[:, :-1].copy(), target_ids[:, 1:]
        distributions = self._runner("decode", previous_ids, *(values[rows] for values in inputs))[0]
        probabilities = np.take_along_axis(distributions, next_ids[..., None], 2)[..., 0]
        return (np.log(probabilities + 1e-12, dtype=np.float64) * (next_ids != PAD)).sum(1).tolist()


def _is_valid_lemma(lemma: str, query: Query) -> bool:
    """Reject a `lemma` that is empty or repetitive, changes a digit, or drops a slash, bracket or prefix."""
    if not has_same_numbers(query.form, lemma):
        return False
    if not lemma.strip() or (
        _REPETITION_PATTERN.search(lemma) and not _REPETITION_PATTERN.search(query.form)
    ):
        return False
    if lemma not in query.candidates and any(mark in query.form and mark not in lemma for mark in "/()[]"):
        return False
    min_prefix_length = len(query.form) - _MAX_SUFFIX_LENGTH
    return min_prefix_length <= 0 or any(
        get_common_prefix_length(get_lemma_key(lemma), get_lemma_key(text)) >= min_prefix_length
        for text in (query.form, *query.candidates)
    )
