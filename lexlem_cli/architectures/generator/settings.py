"""The generator's hyperparameters. Their names are the `generator.*` keys of `train(settings=...)`."""

from dataclasses import dataclass, replace
from typing import Self

from lexlem_cli.model_file.schema import Schema


@dataclass(frozen=True)
class GeneratorSettings:
    network: str = "lexenlem"  # A change to the network's computation needs a new name.
    hidden_size: int = 200  # of the decoder; each encoder has half of it per direction
    embedding_size: int = 50
    dropout: float = 0.15
    learning_rate: float = 0.004
    rate_decay: float | None = None  # the factor after an epoch without improvement; None: linear decay
    batch_size: int = 0  # 0: derived from the number of examples
    epochs: int = 0  # 0: derived from the number of examples
    most_epochs: int = 24  # the upper limit of the derived `epochs`
    patience: int = 10  # Training stops after this many epochs without a higher dev score.
    lexicon_dropout: float = 0.8  # the probability that an example's lexicon candidates are dropped
    max_length: int = 50  # of a lemma, unless its form is longer
    tag_noise: float = 0.06  # the fraction of examples that get the tag of a word with the same suffix
    copy_share: float = 0.05  # synthetic examples with a prefix to copy, as a fraction of the real ones

    def scale_to_data(self, example_count: int, example_budget: int) -> Self:
        """Return a copy with `epochs` and `batch_size` derived from `example_count`, where they are 0.

        `example_budget` is the target number of examples over all epochs.
        """
        return replace(
            self,
            epochs=self.epochs or min(max(round(example_budget / example_count), 2), self.most_epochs),
            batch_size=self.batch_size or min(max(example_count // 150, 16), 96),
        )


GENERATOR_SETTINGS_SCHEMA = Schema(
    GeneratorSettings,
    """
    network hidden_size embedding_size dropout learning_rate rate_decay batch_size epochs most_epochs
    patience lexicon_dropout max_length tag_noise copy_share
    """,
)
