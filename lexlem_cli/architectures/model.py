"""The interface that every lemmatizer model implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from lexlem_cli.candidates.registry import SourceSpec, restore_sources
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.records import Batch, Prediction
from lexlem_cli.languages import find_language
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors

if TYPE_CHECKING:
    from lexlem_cli.tokenizer.tokenizer import Tokenizer


class Model(ABC):
    """A lemmatizer model. It receives forms unnormalized, and normalizes only those that miss its cache."""

    has_tagger = False
    is_on_cuda = False  # True only if the device "cuda" was requested

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        self.file = file
        self.info = file.info
        self.language = find_language(file.info.language)
        self.sources = sources
        self.device = device

    @classmethod
    def from_file(cls, file: ModelFile, device: str, source_specs: Iterable[SourceSpec]) -> Self:
        """Open the model in `file`. `source_specs` are the callables that it was trained with."""
        with wrap_load_errors(file.name):
            return cls(file, restore_sources(file, source_specs), device)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that was trained on the model's treebank, or else the rule-based one."""
        from lexlem_cli.tokenizer.tokenizer import Tokenizer

        return Tokenizer.load(self.file, self.language.abbreviations)

    def __reduce__(self) -> tuple[Any, ...]:
        """An unpickled copy opens its own networks and starts with empty caches."""
        return type(self), (self.file, self.sources, self.device)

    @abstractmethod
    def predict(
        self, batch: Batch, *, include_n_best: bool = False, include_tags: bool = False
    ) -> Prediction:
        """Return a normalized lemma for each word of `batch`, and on request its n-best list and its tag.

        A word's result depends only on its own sentence.
        """

    @abstractmethod
    def has_seen_form(self, form: str) -> bool:
        """Return whether exactly this `form` occurs in the training data."""

    @abstractmethod
    def get_candidate_lemmas(self, form: str) -> list[str]:
        """Return the distinct lemmas of `form` in the model's analysers and lexicon, without its guesses."""
