"""The learned tables of the unsupervised model, and their names in the model file."""

from dataclasses import dataclass
from typing import Any, Self

from lexlem_cli.architectures.unsupervised.features import SIDES, NeighborClasses
from lexlem_cli.architectures.unsupervised.settings import EvidenceWeights
from lexlem_cli.core.arrays import Array
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema
from lexlem_cli.networks.weights import pack_weights, unpack_weights

_TABLES_PART, _CLASSES_KEY = "scores.json", "classes"
_CONTEXT_PART, _CONTEXT_KEY = "context.safetensors", "scores"
_WEIGHTS_PART = "evidence-weights.json"

_CLASSES_SCHEMA = Schema(NeighborClasses, class_by_word="of_word", class_by_signature="of_kind")
_WEIGHTS_SCHEMA = Schema(
    EvidenceWeights,
    "excess uninflected unambiguous headword slot_record like_slot like_lemma this_sentence "
    "name lost_capital idle_guess",
)
# The fields of `ScoreTables` that are plain JSON values.
_TABLES_SCHEMA = Schema[Any](
    dict,
    mid_sentence_counts="inner_counts",
    pair_scores="pair_scores",
    lemma_scores="lemma_scores",
    row_by_slot="slot_rows",
    slot_scores="slot_scores",
)


@dataclass
class ScoreTables:
    """The parameters of the unsupervised model."""

    weights: EvidenceWeights
    classes: NeighborClasses
    mid_sentence_counts: dict[str, int]  # by form with candidates: occurrences that cannot start a sentence
    pair_scores: dict[str, float]  # by `get_pair_key`, for the ambiguous forms of the training text
    lemma_scores: dict[str, float]  # For any other form, the score is the lemma's plus the slot's.
    row_by_slot: dict[str, int]  # All rare slots use row 0.
    slot_scores: list[float]  # by row
    context_scores: Array  # (rows, sides, neighbor classes)

    def store(self, file: ModelFile) -> None:
        """Write the tables into `file`."""
        file.write_json(
            _TABLES_PART, {_CLASSES_KEY: _CLASSES_SCHEMA.dump(self.classes)} | _TABLES_SCHEMA.dump(self)
        )
        file.write_json(_WEIGHTS_PART, _WEIGHTS_SCHEMA.dump(self.weights))
        context_matrix = self.context_scores.reshape(len(self.slot_scores), -1)
        file.parts[_CONTEXT_PART] = pack_weights({_CONTEXT_KEY: context_matrix})

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        """Read the tables from `file`."""
        stored = file.read_json(_TABLES_PART)
        classes = _CLASSES_SCHEMA.load(file, stored.pop(_CLASSES_KEY))
        fields = _TABLES_SCHEMA.load(file, stored)
        weights = _WEIGHTS_SCHEMA.load(file, file.read_json(_WEIGHTS_PART))
        context_matrix = unpack_weights(file.parts[_CONTEXT_PART])[_CONTEXT_KEY]
        context_scores = context_matrix.reshape(len(fields["slot_scores"]), len(SIDES), len(classes))
        return cls(weights, classes, **fields, context_scores=context_scores)


def get_pair_key(form: str, lemma: str) -> str:
    """Return the key of (`form`, `lemma`) in `ScoreTables.pair_scores`."""
    return f"{form}\t{lemma}"
