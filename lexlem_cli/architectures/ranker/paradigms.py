"""Guesses the lemmas of the forms in raw text from the paradigms to which they appear to belong.

Each edit that applies to a form gives a hypothesis about its lemma. The other forms that lead to the same
lemma by other edits support that hypothesis: `puellis` occurs with `puellam` and `puellae`, but not with
`puellum`. A small network learns from the treebank which edits occur together.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import count, repeat
from zlib import crc32

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexlem_cli.architectures.ranker.network import MASKED_LOGIT
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.edits import Edit
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.networks.trainer import TrainerConfig, train_network

_MAX_EDIT_COUNT = 1500
_MIN_STEM_LENGTH = 2
_FOLD_COUNT = 4
_MIN_EXAMPLE_COUNT = 30
_HIDDEN_SIZE = 32
_STEP_COUNT = 250
_TRAINING_BATCH_SIZE = 256
_PREDICTION_BATCH_SIZE = 5000
_SCHEDULE = TrainerConfig(
    max_epoch_count=1, early_stopping_epoch_count=1, learning_rate=0.02, weight_decay=0.3
)
_MIN_PROBABILITY = 0.02
_UNKNOWN_EDIT, _PADDING_EDIT = -1, -2


def guess_edits(
    form_counts: Mapping[str, int], known_pairs: Collection[tuple[str, str]], seed: int
) -> dict[str, dict[Edit, float]]:
    """Return the probable edits of each form in `form_counts`, learned from (form, lemma) `known_pairs`.

    A form is scored by a network that was trained on the other folds. Otherwise the guesses would be more
    accurate in the ranker's training than in prediction, and it would rely on them too much.
    """
    known_edits = [(form, Edit.from_pair(form, lemma)) for form, lemma in known_pairs]
    torch.manual_seed(seed)
    guesses: dict[str, dict[Edit, float]] = defaultdict(dict)
    for fold_index in range(_FOLD_COUNT):
        training_edits = [(form, edit) for form, edit in known_edits if _get_fold_index(form) != fold_index]
        for form, edit, probability in _guess_fold_edits(form_counts, training_edits, fold_index, seed):
            guesses[form][edit] = probability
    return guesses


def _get_fold_index(form: str) -> int:
    """Assign folds by prefix, so that most forms of one lemma are in the same fold."""
    return crc32(form[:3].encode()) % _FOLD_COUNT


def _guess_fold_edits(
    form_counts: Mapping[str, int], training_edits: list[tuple[str, Edit]], fold_index: int, seed: int
) -> Iterator[tuple[str, Edit, float]]:
    """Train on `training_edits`, and yield (form, edit, probability) for the forms of one fold."""
    edit_counts = Counter(
        edit for form, edit in training_edits if len(form) - len(edit.removed_suffix) >= _MIN_STEM_LENGTH
    )
    examples = [(form, edit) for form, edit in training_edits if form in form_counts]
    if not edit_counts or len(examples) < _MIN_EXAMPLE_COUNT:
        return
    frequent_edit_counts = dict(edit_counts.most_common(_MAX_EDIT_COUNT))
    forms, edits = list(form_counts), list(frequent_edit_counts)
    id_by_form, id_by_edit = dict(zip(forms, count())), dict(zip(edits, count()))
    example_ids = np.array(
        [(id_by_form[form], id_by_edit.get(edit, _UNKNOWN_EDIT)) for form, edit in examples]
    )
    hypotheses, network = _Hypotheses(form_counts, frequent_edit_counts), _ParadigmNetwork(len(edits))
    _train_paradigm_network(network, hypotheses, example_ids, seed)

    fold_form_ids = np.flatnonzero([_get_fold_index(form) == fold_index for form in forms])
    for form_ids in np.array_split(fold_form_ids, len(fold_form_ids) // _PREDICTION_BATCH_SIZE + 1):
        with torch.no_grad():
            logits, edit_ids = hypotheses.score_forms(network, form_ids)
        probabilities = logits.softmax(1).numpy()[:, 1:]
        for row, column in zip(*np.nonzero(probabilities > _MIN_PROBABILITY), strict=True):
            yield forms[form_ids[row]], edits[edit_ids[row, column]], probabilities.item(row, column)


class _ParadigmNetwork(nn.Module):
    def __init__(self, edit_count: int) -> None:
        super().__init__()
        self.edit_embedding = nn.Parameter(torch.zeros(edit_count, _HIDDEN_SIZE))
        self.sibling_embedding = nn.Parameter(torch.zeros(edit_count, _HIDDEN_SIZE))
        self.feature_layer = nn.Linear(6, _HIDDEN_SIZE)
        self.output_layer = nn.Linear(_HIDDEN_SIZE, 1)

    def forward(
        self,
        edit_ids: Tensor,
        features: Tensor,
        sibling_edit_ids: Tensor,
        sibling_offsets: Tensor,
        sibling_weights: Tensor,
    ) -> Tensor:
        """Return one logit per hypothesis. `features` has shape (hypotheses, 6).

        The siblings of all hypotheses are concatenated, and `sibling_offsets` gives the start of each one's.
        """
        paradigm_vectors = functional.embedding_bag(
            sibling_edit_ids,
            self.sibling_embedding,
            sibling_offsets,
            mode="sum",
            per_sample_weights=sibling_weights.float(),
        )
        hidden = (
            self.edit_embedding.index_select(0, edit_ids)
            + self.feature_layer(features.float())
            + paradigm_vectors
        )
        return self.output_layer(hidden.relu())[:, 0]


class _Hypotheses:
    """Every pair of a form and an edit that applies to it, sorted by the checksum of the resulting lemma.

    Hypotheses with the same lemma are siblings. Ids are indices in the order of the two arguments.
    """

    def __init__(self, form_counts: Mapping[str, int], edit_counts: Mapping[Edit, int]) -> None:
        # For each removed suffix, the checksum of each matching form's stem, by form id.
        stems_by_suffix: dict[str, dict[int, int]] = {edit.removed_suffix: {} for edit in edit_counts}
        for form_id, form in enumerate(form_counts):
            for length in range(_MIN_STEM_LENGTH, len(form) + 1):
                if form[length:] in stems_by_suffix:
                    stems_by_suffix[form[length:]][form_id] = crc32(form[:length].encode())
        stems_by_edit = [stems_by_suffix[edit.removed_suffix] for edit in edit_counts]
        form_ids = np.concatenate([np.fromiter(stems, np.int32) for stems in stems_by_edit])
        lemma_checksums = np.concatenate(
            [
                np.fromiter(map(crc32, repeat(edit.added_suffix.encode()), stems.values()), np.uint32)
                for edit, stems in zip(edit_counts, stems_by_edit, strict=True)
            ]
        )
        order = np.argsort(lemma_checksums, kind="stable")
        self._edit_frequencies = np.array(list(edit_counts.values()))
        # One entry per lemma.
        _, self._lemma_offsets, self._lemma_sizes = np.unique(
            lemma_checksums[order], return_index=True, return_counts=True
        )
        # One entry per hypothesis.
        self._edit_ids = arrays.compute_segment_ids(np.array(list(map(len, stems_by_edit))))[order]
        self._lemma_ids = arrays.compute_segment_ids(self._lemma_sizes)
        self._log_frequencies = np.log2(1 + np.fromiter(form_counts.values(), np.float32))[form_ids[order]]
        self._max_log_frequency_by_lemma = np.maximum.reduceat(self._log_frequencies, self._lemma_offsets)
        # An index of the hypotheses by form.
        self._order_by_form = np.argsort(form_ids[order], kind="stable")
        self._form_sizes = np.bincount(form_ids, minlength=len(form_counts))
        self._form_offsets = arrays.compute_segment_offsets(self._form_sizes)

    def score_forms(self, network: _ParadigmNetwork, form_ids: Array) -> tuple[Tensor, Array]:
        """Return the logits of each form's hypotheses, (forms, 1 + n), and their edit ids, (forms, n).

        Rows are padded to the same length. Column 0 of the logits means that no hypothesis is correct.
        """
        counts = self._form_sizes[form_ids]
        indices = self._order_by_form[arrays.concatenate_ranges(self._form_offsets[form_ids], counts)]
        edit_ids, lemma_ids = self._edit_ids[indices], self._lemma_ids[indices]
        lemma_sizes, max_log_frequencies = (
            self._lemma_sizes[lemma_ids],
            self._max_log_frequency_by_lemma[lemma_ids],
        )
        siblings = arrays.concatenate_ranges(self._lemma_offsets[lemma_ids], lemma_sizes)
        siblings, sibling_counts = siblings[siblings != np.repeat(indices, lemma_sizes)], lemma_sizes - 1
        hypothesis_by_sibling = arrays.compute_segment_ids(sibling_counts)
        sibling_edit_ids, sibling_log_frequencies = self._edit_ids[siblings], self._log_frequencies[siblings]
        sibling_edit_frequencies = self._edit_frequencies[sibling_edit_ids]
        features: list[Array] = [
            np.log(self._edit_frequencies[edit_ids]),
            np.log1p(sibling_counts),
            self._log_frequencies[indices] / 3,
            max_log_frequencies / 3,
            *(
                np.log1p(np.bincount(hypothesis_by_sibling, support, len(indices))) / 2
                for support in (sibling_edit_frequencies, sibling_edit_frequencies * sibling_log_frequencies)
            ),
        ]
        weights = np.sqrt(
            sibling_log_frequencies / (max_log_frequencies * sibling_counts)[hypothesis_by_sibling]
        )
        inputs = (
            edit_ids,
            np.stack(features, 1),
            sibling_edit_ids,
            arrays.compute_segment_offsets(sibling_counts),
            weights,
        )
        # The padding index, -1, selects the element that is appended to the logits and to the edit ids.
        padded_indices = arrays.build_padded_indices(counts, int(counts.max(initial=1)))
        logits = functional.pad(network(*map(torch.from_numpy, inputs)), (0, 1), value=MASKED_LOGIT)
        return functional.pad(logits[padded_indices], (1, 0)), np.append(edit_ids, _PADDING_EDIT)[
            padded_indices
        ]


def _train_paradigm_network(
    network: _ParadigmNetwork, hypotheses: _Hypotheses, examples: Array, seed: int
) -> None:
    """Train `network` on `examples`, which has shape (examples, 2): a form id and its gold edit id."""

    def sample_batches(epoch: int, rng: np.random.Generator) -> list[Array]:
        return list(examples[rng.integers(len(examples), size=(_STEP_COUNT, _TRAINING_BATCH_SIZE))])

    def compute_loss(batch: Array, rng: np.random.Generator) -> Tensor:
        form_ids, gold_edit_ids = batch.T
        logits, edit_ids = hypotheses.score_forms(network, form_ids)
        is_gold = edit_ids == gold_edit_ids[:, None]
        return functional.cross_entropy(logits, torch.from_numpy((is_gold.argmax(1) + 1) * is_gold.any(1)))

    # With one epoch there is nothing to select on dev, and nothing to report.
    train_network(
        "paradigm network",
        network,
        _SCHEDULE,
        make_batches=sample_batches,
        compute_loss=compute_loss,
        compute_dev_score=lambda: 0.0,
        seed=seed,
        reporter=ProgressReporter(),
    )
