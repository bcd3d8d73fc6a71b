"""Trains the ranker's network on the arrays that examples.py prepares."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.examples import UNLABELLED, Examples
from lexlem_cli.architectures.ranker.network import COMMON_TAG_COUNT, MASKED_LOGIT, RankerNetwork
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.architectures.ranker.tables import RANKER_NAME, RankerTables
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import BLANK
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.export import store_network
from lexlem_cli.networks.runner import TorchRunner
from lexlem_cli.networks.trainer import Checkpoint, TrainerConfig, TrainingResult, train_network

_UPOS_ONLY_RATE = 0.2  # the fraction of input tags whose FEATS are removed
_PRIOR_LOSS_WEIGHT = 0.3
_RARITY_EXPONENT = 0.5
_MAX_RARITY_WEIGHT = 8
_MAX_EASY_LOSS = 0.01  # A word is easy if its loss without context is no higher than this.
_EASY_SAMPLING_RATE = 0.25


def train_ranker(
    tables: RankerTables,
    examples: Examples,
    score_on_dev: Callable[[Ranker], float],
    job: TrainingJob,
    checkpoint: Checkpoint,
    file: ModelFile,
    initial_weights: Mapping[str, Array] | None = None,
    dev_word_count: int = 0,
) -> tuple[Ranker, TrainingResult]:
    """Train a ranker on `examples`, store it in `file`, and return it with its best epoch and score.

    `initial_weights` is keyed by stored names. Without it, the network is initialized randomly.
    `dev_word_count` is that of `TrainerConfig`.
    """
    settings = tables.settings
    torch.manual_seed(job.seed)
    network = tables.build_network().to(job.device)
    if initial_weights:
        network.load_weights(initial_weights)
    examples = examples._replace(
        form_features=tables.form_vocabulary.get_ids(examples.form_features),
        candidate_features=tables.candidate_vocabulary.get_ids(examples.candidate_features),
    )
    objective = _RankerObjective(network, tables, examples, job.device)

    def build_ranker() -> Ranker:  # A ranker's cache becomes stale when the weights change.
        return Ranker(tables, TorchRunner(network))

    result = train_network(
        RANKER_NAME,
        network,
        TrainerConfig(
            settings.epochs,
            settings.patience,
            settings.learning_rate,
            settings.weight_decay,
            is_fine_tuning=bool(initial_weights),
            dev_word_count=dev_word_count,
        ),
        make_batches=objective.build_batches,
        compute_loss=objective.compute_loss,
        compute_dev_score=lambda: score_on_dev(build_ranker()),
        seed=job.seed,
        reporter=job.reporter,
        checkpoint=checkpoint,
        example_arrays=examples,
    )
    tables.store(file)
    store_network(file, RANKER_NAME, network, network.build_export_inputs(), settings.use_4_bits)
    return build_ranker(), result


class _RankerObjective:
    """Builds the batches and computes their loss. The features of `examples` are vocabulary ids."""

    def __init__(self, network: RankerNetwork, tables: RankerTables, examples: Examples, device: str) -> None:
        self._network = network
        self._settings = tables.settings
        self._examples = examples
        self._device = device
        self._sentence_offsets = arrays.compute_segment_offsets(examples.sentence_lengths)
        self._candidate_offsets = arrays.compute_segment_offsets(examples.candidate_counts)
        self._has_lemma = np.logical_or.reduceat(examples.labels != UNLABELLED, self._sentence_offsets)
        tags = tables.tag_set.tags
        self._full_tag_parts = tables.tag_set.encode_tags(tags)
        self._upos_only_parts = tables.tag_set.encode_tags((tag.upos, BLANK) for tag in tags)
        # Words without a UPOS are excluded from the tagging loss, unless no word has one.
        is_blank = np.array([tag.upos == BLANK for tag in tags])
        self._is_tag_ignored = is_blank & ~is_blank.all()
        # Sampled softmax: a batch scores the common tags and the tags of its own words. A rare tag's logit is
        # raised by -log P(the batch contains it), to compensate for the batches that do not score it.
        tag_counts = np.bincount(examples.tag_ids, minlength=len(tags))
        expected_counts = tag_counts * self._settings.batch_words / len(examples.tag_ids)
        self._tag_logit_corrections = -np.log(1 - np.exp(-expected_counts - 1e-9), dtype=np.float32)
        self._tag_logit_corrections[:COMMON_TAG_COUNT] = 0
        self._common_tag_ids = np.arange(min(len(tags), COMMON_TAG_COUNT))

    def build_batches(self, epoch: int, rng: np.random.Generator) -> list[Array]:
        """Return the shuffled sentence indices of each batch of `epoch`, which counts from 1.

        Each epoch has fewer of the sentences without lemmas, so that training ends mostly on the treebank.
        """
        lengths = self._examples.sentence_lengths
        order = rng.permutation(len(lengths))
        unlabelled = np.flatnonzero(~self._has_lemma[order])
        order = np.delete(order, unlabelled[: len(unlabelled) * (epoch - 1) // self._settings.epochs])
        batch_indices = np.cumsum(lengths[order]) // self._settings.batch_words
        return np.split(order, np.flatnonzero(np.diff(batch_indices)) + 1)

    def compute_loss(self, sentence_indices: Array, rng: np.random.Generator) -> Tensor:
        """Return the batch's loss per word, which is the sum of the three terms below."""
        examples, network, to_tensor = self._examples, self._network, self._to_tensor
        lengths = examples.sentence_lengths[sentence_indices]
        word_indices = arrays.concatenate_ranges(self._sentence_offsets[sentence_indices], lengths)
        labels, tag_ids = to_tensor(examples.labels[word_indices]), examples.tag_ids[word_indices]

        # The lemma without context. Each distinct form of the batch is encoded once.
        form_indices, form_by_word = np.unique(examples.form_indices[word_indices], return_inverse=True)
        counts = examples.candidate_counts[form_indices]
        padded_indices = arrays.build_padded_indices(counts, counts.max())
        form_vectors, candidate_vectors, prior_logits = network.encode_forms(
            to_tensor(examples.form_features[form_indices]),
            to_tensor(
                examples.candidate_features[
                    arrays.concatenate_ranges(self._candidate_offsets[form_indices], counts)
                ]
            ),
            to_tensor(arrays.compute_segment_ids(counts)),
            to_tensor(padded_indices),
        )
        context_vectors = network.encode_context(
            form_vectors.index_select(0, to_tensor(form_by_word)),
            to_tensor(arrays.build_context_windows(lengths, self._settings.reaches)),
            to_tensor(np.arange(len(word_indices))),
        )
        form_logits = _pad_logits(prior_logits, to_tensor(padded_indices))
        prior_losses = _compute_cross_entropy(form_logits.index_select(0, to_tensor(form_by_word)), labels)

        # The tag.
        scored_tag_ids = np.union1d(self._common_tag_ids, tag_ids)
        tag_logits = (
            context_vectors @ network.output_tag_embedding(network.tag_parts[to_tensor(scored_tag_ids)]).T
        )
        tag_logits = tag_logits + to_tensor(self._tag_logit_corrections[scored_tag_ids])
        tag_labels = np.where(
            self._is_tag_ignored[tag_ids], UNLABELLED, np.searchsorted(scored_tag_ids, tag_ids)
        )
        # A tag matters most where it decides the lemma, which is where the prior has a high entropy.
        entropies = torch.special.entr(form_logits.detach().softmax(1)).sum(1).clamp(max=1)
        tag_weights = self._settings.tag_loss + self._settings.ambiguous_tag_loss * entropies
        tag_losses = tag_weights[to_tensor(form_by_word)] * _compute_cross_entropy(
            tag_logits, to_tensor(tag_labels)
        )
        loss = _PRIOR_LOSS_WEIGHT * prior_losses.sum() + tag_losses.sum()

        # The lemma in context, without and with an input tag. Easy words are subsampled and weighted up.
        is_hard = (prior_losses > _MAX_EASY_LOSS).cpu().numpy()
        sampling_rates = np.where(is_hard, 1, _EASY_SAMPLING_RATE).astype(np.float32)
        sample = np.flatnonzero((rng.random(len(word_indices)) < sampling_rates) & (counts[form_by_word] > 1))
        if len(sample):
            sample_counts, sample_tensor = counts[form_by_word[sample]], to_tensor(sample)
            candidate_indices = to_tensor(
                arrays.concatenate_ranges(
                    arrays.compute_segment_offsets(counts)[form_by_word[sample]], sample_counts
                )
            )
            input_tag_parts = self._sample_input_tags(
                tag_ids[sample], scored_tag_ids, tag_logits[sample_tensor], rng
            )
            word_by_candidate = to_tensor(arrays.compute_segment_ids(sample_counts))
            sample_candidates = candidate_vectors.index_select(0, candidate_indices)
            sample_contexts = context_vectors.index_select(0, sample_tensor)
            sample_priors = prior_logits.index_select(0, candidate_indices)
            sample_padded_indices = to_tensor(arrays.build_padded_indices(sample_counts, sample_counts.max()))

            def compute_context_losses(tag_parts: Tensor) -> Tensor:
                logits = network.score_candidates(
                    sample_contexts, tag_parts, word_by_candidate, sample_candidates
                )
                word_logits = _pad_logits(sample_priors + logits, sample_padded_indices)
                return _compute_cross_entropy(word_logits, labels[sample_tensor])

            untagged_losses = compute_context_losses(torch.zeros_like(input_tag_parts[:, :1]))
            tagged_losses = compute_context_losses(input_tag_parts)
            # A form's rare lemmas get more weight, so that an input tag can override its usual lemma.
            rarity_weights = (prior_losses.detach() * (labels > 0) * _RARITY_EXPONENT).exp()
            tagged_losses = rarity_weights.clamp(max=_MAX_RARITY_WEIGHT)[sample_tensor] * tagged_losses
            loss = loss + ((untagged_losses + tagged_losses) / to_tensor(sampling_rates[sample])).sum()
        return loss / len(word_indices)

    def _sample_input_tags(
        self, tag_ids: Array, scored_tag_ids: Array, tag_logits: Tensor, rng: np.random.Generator
    ) -> Tensor:
        """Return the part ids of the gold `tag_ids`, some without FEATS and some replaced by a wrong tag.

        The wrong tag is the best other one in `tag_logits`, which has shape (words, len(scored_tag_ids)).
        """
        noisy = np.flatnonzero(rng.random(len(tag_ids)) < self._settings.tag_noise)
        logits = tag_logits.detach()[self._to_tensor(noisy)].cpu().numpy()
        wrong_logits = np.where(scored_tag_ids == tag_ids[noisy, None], MASKED_LOGIT, logits)
        tag_ids[noisy] = scored_tag_ids[wrong_logits.argmax(1)]
        is_upos_only = rng.random((len(tag_ids), 1)) < _UPOS_ONLY_RATE
        return self._to_tensor(
            np.where(is_upos_only, self._upos_only_parts[tag_ids], self._full_tag_parts[tag_ids])
        )

    def _to_tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self._device)


def _compute_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="none")


def _pad_logits(logits: Tensor, padded_indices: Tensor) -> Tensor:
    """Return a row of `logits` for each row of `padded_indices`, which lists candidates and pads with -1."""
    word_logits = logits.gather(0, padded_indices.clamp(min=0).flatten()).view_as(padded_indices)
    word_logits = word_logits.masked_fill(padded_indices < 0, MASKED_LOGIT)
    # Label 0 means that no candidate is correct, and has a fixed logit of 0.
    return functional.pad(word_logits, (1, 0))
