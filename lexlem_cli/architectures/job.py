"""The inputs and options of one training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexlem_cli.candidates.source import Source
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.languages.language import Language
from lexlem_cli.streams.paths import StrPath

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from lexlem_cli.architectures.model import Model

# The network that `epochs` and options such as `--dropout` set. The other architectures have no network.
MAIN_NETWORK_BY_ARCH = {"ranker": "ranker", "lexenlem": "generator"}


@dataclass(frozen=True)
class TrainingJob:
    """The arguments of `train`, with the candidate sources and the parent model opened."""

    arch: str
    language: Language
    files: Sequence[StrPath]
    input_format: str  # the format of `files`: "conllu", "text" or "words"
    encoding: str
    raw: Sequence[StrPath]  # unannotated text that supplements a treebank
    names: Sequence[str]  # proper nouns in their dictionary form, for the augmentation
    parent: Model | None  # the model to fine-tune
    dev: StrPath | None  # CoNLL-U with lemmas
    sources: Sequence[Source]
    is_lexicon_requested: bool  # whether "lexicon" is among the `candidates`
    seed: int
    epochs: int | None  # None: the architecture chooses
    device: str  # "auto", "cpu" or "cuda"
    settings: Mapping[str, Any]  # the user's overrides, with keys such as "generator.dropout"
    checkpoint: Path | None  # the file from which an interrupted run resumes
    reporter: ProgressReporter

    def override_settings[Settings: DataclassInstance](
        self, network_name: str, defaults: Settings
    ) -> Settings:
        """Return `defaults` with the user's overrides for `network_name`, such as "ranker"."""
        prefix = f"{network_name}."
        overrides = {
            name.removeprefix(prefix): value
            for name, value in self.settings.items()
            if name.startswith(prefix)
        }
        return replace(defaults, **overrides)

    def warn_about_unused_settings(self, key_prefix: str, reason: str) -> None:
        """Warn about each override whose key starts with `key_prefix`. `reason` follows "because"."""
        for key in self.settings:
            if key.startswith(key_prefix):
                self.reporter.log_message(f"Warning: {key} has no effect, because {reason}")
