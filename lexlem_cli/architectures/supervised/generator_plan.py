"""Decides how large the generator is and how long it is trained."""

from typing import NamedTuple

from lexlem_cli.architectures.generator.settings import GeneratorSettings


class GeneratorPlan(NamedTuple):
    """The generator's default size and training effort. The user's settings override it."""

    name: str
    reason: str  # follows "because" in the training log
    default_settings: GeneratorSettings
    example_budget: int  # the target number of examples over all epochs; there are at least 2 epochs
    max_train_word_count: int | None = None  # A larger treebank is subsampled.
    max_dev_word_count: int | None = None


def choose_generator_plan(
    arch: str, *, has_reliable_analyser: bool, has_low_confidence_words: bool = True
) -> GeneratorPlan:
    """Return the plan for `arch`, which is "ranker" or "lexenlem". The flags describe the trained ranker."""
    if arch == "lexenlem" and has_reliable_analyser:
        return GeneratorPlan("shortened", "the analyser is reliable", GeneratorSettings(), 1_000_000)
    if arch == "lexenlem":
        return GeneratorPlan("full", "it decodes every lemma", GeneratorSettings(), 1_500_000)
    if has_low_confidence_words and not has_reliable_analyser:
        settings = GeneratorSettings(hidden_size=128, most_epochs=16)
        return GeneratorPlan("auxiliary", "it only rescores low-confidence words", settings, 500_000)
    # The generator corrects nothing in these cases, but `explain --plot` still needs one.
    return GeneratorPlan(
        "minimal",
        "the analyser is reliable" if has_reliable_analyser else "no dev word has low confidence",
        GeneratorSettings(hidden_size=96),
        example_budget=0,
        max_train_word_count=25_000,
        max_dev_word_count=200,
    )
