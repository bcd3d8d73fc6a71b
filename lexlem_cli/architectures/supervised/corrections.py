"""The rules with which an adapted model overrides its ranker. correction_learning.py derives them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lexlem_cli.core.records import Batch, Option, Prediction
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.model_file.schema import Schema

SOURCE_NAME = "correction"

type Rules = dict[tuple[str, ...], str]  # {key: lemma}


@dataclass
class Corrections:
    """Tables of rules. If a word matches several, the table that is listed last takes precedence."""

    by_lemma: Rules = field(default_factory=dict)  # keyed by (predicted lemma,)
    by_form_and_lemma: Rules = field(default_factory=dict)  # keyed by (form, predicted lemma)
    by_form_and_upos: Rules = field(default_factory=dict)  # keyed by (form, input UPOS or `BLANK`)
    by_context: Rules = field(default_factory=dict)  # keyed by an item of `build_contexts`

    @classmethod
    def from_dict(cls, file: ModelFile, values: Mapping[str, Any]) -> Corrections:
        """Build the instance from the `values` that `to_dict` gave and `file` stores."""
        tables = {name: {tuple(key): lemma for *key, lemma in rows} for name, rows in values.items()}
        return _SCHEMA.load(file, tables)

    def to_dict(self) -> dict[str, Any]:
        """Return the tables by their keys in a model file. A row is a rule's key followed by its lemma."""
        tables = _SCHEMA.dump(self).items()
        return {name: sorted([*key, lemma] for key, lemma in rules.items()) for name, rules in tables}

    def correct_prediction(
        self, batch: Batch, prediction: Prediction, foreign_indices: Iterable[int]
    ) -> None:
        """Update the `prediction` of `batch` in place.

        Only `by_context` applies to the words at `foreign_indices`, which may match a native form by chance.
        """
        forms, lemmas = list(map(normalize_text, batch.forms)), prediction.lemmas
        corrected = _apply_rules(self.by_lemma, zip(lemmas, strict=True), lemmas)
        corrected = _apply_rules(self.by_form_and_lemma, zip(forms, lemmas, strict=True), corrected)
        corrected = _apply_rules(self.by_form_and_upos, zip(forms, batch.upos, strict=True), corrected)
        for index in foreign_indices:
            corrected[index] = lemmas[index]
        corrected = _apply_rules(self.by_context, build_contexts(forms, batch), corrected)
        for index, n_best in enumerate(prediction.n_best):
            if corrected[index] != lemmas[index]:
                prediction.n_best[index] = _replace_best_option(n_best, corrected[index])
        prediction.lemmas = corrected


_SCHEMA = Schema(Corrections, "by_lemma by_form_and_lemma by_form_and_upos by_context")


def build_contexts(forms: list[str], batch: Batch) -> list[tuple[str, str, str]]:
    """Return (previous form, form, next form) for the normalized `forms` of `batch`.

    A neighbour beyond the sentence's boundary is the empty string.
    """
    contexts: list[tuple[str, str, str]] = []
    for span in batch.iter_sentence_slices():
        padded_forms = ["", *forms[span], ""]
        contexts += zip(padded_forms, padded_forms[1:], padded_forms[2:], strict=False)
    return contexts


def _apply_rules(rules: Rules, keys: Iterable[tuple[str, ...]], default_lemmas: list[str]) -> list[str]:
    return list(map(rules.get, keys, default_lemmas, strict=True))


def _replace_best_option(n_best: list[Option], lemma: str) -> list[Option]:
    """Return `n_best` with `lemma` in place of its first option. It gets all the remaining probability."""
    alternatives = [option for option in n_best[1:] if option.lemma != lemma]
    return [Option(lemma, 1 - sum(option.probability for option in alternatives), SOURCE_NAME), *alternatives]
