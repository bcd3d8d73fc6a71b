"""Trains the generator on deduplicated examples, in batches of similar length."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lexlem_cli.architectures.generator.generator import NETWORK_NAME, Generator, GeneratorTables
from lexlem_cli.architectures.generator.network import GeneratorNetwork
from lexlem_cli.architectures.generator.settings import GeneratorSettings
from lexlem_cli.architectures.generator.vocabulary import PAD, START, Query, Vocabulary
from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.core.arrays import pad_rows
from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import lower
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.export import store_network
from lexlem_cli.networks.runner import TorchRunner
from lexlem_cli.networks.trainer import Checkpoint, TrainerConfig, TrainingResult, train_network

_PRIVATE_USE_START = 0xE000  # code points that no treebank contains
_FEATS_KEEP_RATE = 0.97


class GeneratorExample(NamedTuple):
    """One training example. `query` has no candidates from the lexicon."""

    query: Query
    lexicon_candidates: tuple[str, ...]  # subject to lexicon dropout
    lemma: str


class _EncodedExample(NamedTuple):
    form_ids: list[int]
    candidate_ids: list[int]
    lemma_ids: list[int]


def deduplicate_examples(examples: Iterable[GeneratorExample]) -> list[GeneratorExample]:
    """Keep about 1 + log4(count) copies of each example, so that a frequent lemma outweighs a rare one."""
    return [
        example for example, count in Counter(examples).items() for _ in range((count.bit_length() + 1) // 2)
    ]


def train_generator(
    examples: Sequence[GeneratorExample],
    settings: GeneratorSettings,
    score_generator: Callable[[Generator], float],
    job: TrainingJob,
    checkpoint: Checkpoint,
    file: ModelFile,
    dev_word_count: int = 0,
) -> tuple[Generator, TrainingResult]:
    """Train a generator on `examples`, and store it in `file`. `score_generator` returns its dev score.

    `dev_word_count` is that of `TrainerConfig`.
    """
    vocabulary = Vocabulary.from_examples((example.query, example.lemma) for example in examples)
    tables = GeneratorTables(settings, vocabulary)
    torch.manual_seed(job.seed)
    network = tables.build_network().to(job.device)
    objective = _GeneratorObjective(network, tables, examples, job.device)
    generator = Generator(tables, TorchRunner(network))
    result = train_network(
        NETWORK_NAME,
        network,
        TrainerConfig(
            settings.epochs,
            settings.patience,
            settings.learning_rate,
            rate_decay=settings.rate_decay,
            max_gradient_norm=1,
            dev_word_count=dev_word_count,
        ),
        make_batches=objective.make_batches,
        compute_loss=objective.compute_loss,
        compute_dev_score=lambda: score_generator(generator),
        seed=job.seed,
        reporter=job.reporter,
        checkpoint=checkpoint,
        example_arrays=[np.frombuffer(ascii(examples).encode(), np.uint8)],
    )
    tables.store(file)
    store_network(file, NETWORK_NAME, network, network.build_example_inputs())
    return generator, result


class _GeneratorObjective:
    """The batches and the loss function that the training loop calls."""

    def __init__(
        self,
        network: GeneratorNetwork,
        tables: GeneratorTables,
        examples: Sequence[GeneratorExample],
        device: str,
    ) -> None:
        self.network = network
        self.settings = tables.settings
        self.vocabulary = tables.vocabulary
        self.examples = examples
        self.device = device
        # With these instructions bfloat16 training is twice as fast as float32. Without them it is slower.
        self.has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        self.tags_by_suffix: dict[str, list[Tag]] = defaultdict(list)
        for example in examples:
            self.tags_by_suffix[example.query.form[-3:]].append(example.query.tag)

    def make_batches(self, epoch: int, rng: np.random.Generator) -> list[list[_EncodedExample]]:
        """Return one epoch's shuffled batches, with new copy examples and new noise."""
        copy_count = int(len(self.examples) * self.settings.copy_share)
        copy_examples = [
            _make_copy_example(self.examples[index], self.examples[prefix_index].query.form, rng)
            for index, prefix_index in rng.integers(len(self.examples), size=(copy_count, 2)).tolist()
        ]
        examples = [*self.examples, *copy_examples]
        encoded_examples = [
            self._encode_with_noise(example, samples)
            for example, samples in zip(examples, rng.random((len(examples), 3)).tolist(), strict=True)
        ]
        lengths = [len(example.lemma_ids) + len(example.candidate_ids) / 4 for example in encoded_examples]
        # The jitter prevents a batch from containing only one type of word.
        order, batch_size = np.argsort(lengths + 3 * rng.random(len(lengths))), self.settings.batch_size
        offsets = rng.permutation(np.arange(0, len(order), batch_size))
        return [[encoded_examples[index] for index in order[start : start + batch_size]] for start in offsets]

    def _encode_with_noise(self, example: GeneratorExample, uniform_samples: list[float]) -> _EncodedExample:
        form, tag, candidates = example.query
        lexicon_sample, noise_sample, tag_sample = uniform_samples
        if lexicon_sample >= self.settings.lexicon_dropout:
            candidates += example.lexicon_candidates
        # At inference the tags are predicted, and a wrong tag is usually that of a word with the same suffix.
        if noise_sample < self.settings.tag_noise:
            suffix_tags = self.tags_by_suffix[form[-3:]] or [tag]
            tag = suffix_tags[int(tag_sample * len(suffix_tags))]
        elif noise_sample > _FEATS_KEEP_RATE:
            tag = Tag(tag.upos, BLANK)
        query = self.vocabulary.encode_query(Query(form, tag, candidates))
        lemma_ids = self.vocabulary.encode_lemma(example.lemma, form, query.oov_ids)
        return _EncodedExample(query.form_ids, query.candidate_ids, [START, *lemma_ids])

    def compute_loss(self, batch: list[_EncodedExample], rng: np.random.Generator) -> Tensor:
        """Return a tenth of the mean negative log-likelihood of the lemmas of `batch`."""
        form_ids, candidate_ids, lemma_ids = (
            torch.from_numpy(pad_rows(column)).to(self.device) for column in zip(*batch, strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=self.has_bfloat16):
            encoder_outputs = self.network.encode(form_ids, candidate_ids)
            distributions = self.network.decode(lemma_ids[:, :-1], form_ids, candidate_ids, *encoder_outputs)[
                0
            ]
        probabilities = distributions.gather(2, lemma_ids[:, 1:, None])[..., 0]
        return -((probabilities + 1e-9).log() * (lemma_ids[:, 1:] != PAD)).sum() / (10 * len(batch))


def _make_copy_example(
    example: GeneratorExample, prefix_form: str, rng: np.random.Generator
) -> GeneratorExample:
    """Prepend `prefix_form` to the form and lemma: in OOV characters, bracketed, slashed or doubled."""
    prefix = lower(prefix_form)
    variant = rng.integers(4)
    if variant == 0:
        prefix = "".join(
            chr(_PRIVATE_USE_START + ord(character) % 50) if rng.random() < 0.6 else character
            for character in prefix
        )
    else:
        prefix = (f"({prefix})", f"{prefix}/", f"{prefix}-{prefix[::-1]}-")[variant - 1]
    form, tag, candidates = example.query
    candidates = tuple(prefix + candidate for candidate in candidates) if rng.random() < 0.5 else ()
    return GeneratorExample(Query(prefix + form, tag, candidates), (), prefix + example.lemma)
