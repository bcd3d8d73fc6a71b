"""Decides whether a model trusts its analysers, and lists everything that depends on that decision.

A reliable analyser supplies nearly every lemma, and a word that it rejects is probably misspelt. Without
one, lemmas have to be inferred from similar words, and an unknown word is nothing unusual. A dictionary
with one lemma per form is never trusted, but it does tell a typo from a rare word.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.candidates.lexicon import Observation, get_lemma_key
from lexlem_cli.candidates.source import GUESS_PREFIX, Source
from lexlem_cli.formats.treebank import TrainingSentence, count_words

MIN_TRUSTED_RECALL = 0.95
_MIN_TYPO_RATE = 0.002  # of the training words


def _define_switch(description: str) -> Any:
    return field(metadata={"description": description})


@dataclass(frozen=True)
class AnalyserPolicy:
    """The behaviour that `trust_analysers` switches. The descriptions appear in the training log."""

    skip_rules_for_analysed_forms: bool = _define_switch("no suffix rules for analysed forms")
    demote_rare_compounds: bool = _define_switch("demotion of rare compound analyses")
    correct_typos: bool = _define_switch("typo correction, with typos added to the training data")
    shorten_generator_training: bool = _define_switch("less training for the generator")
    use_analogies: bool = _define_switch("candidates and features from similar known words")
    guess_paradigms: bool = _define_switch("paradigm guesses from any raw text")
    lowercase_oov_title_words: bool = _define_switch("lower-casing of unknown words in Title Case")
    prefer_last_epoch: bool = _define_switch("the last epoch, unless an earlier one is clearly better")

    @classmethod
    def from_trust(cls, trust_analysers: bool, settings: RankerSettings) -> Self:
        """Return the policy that follows from `trust_analysers`, less what `settings` turns off."""
        has_dictionary = "headword" in settings.candidate_features
        return cls(
            skip_rules_for_analysed_forms=trust_analysers,
            demote_rare_compounds=trust_analysers and settings.doubt_compounds,
            correct_typos=(trust_analysers or has_dictionary) and settings.mend_typos,
            shorten_generator_training=trust_analysers,
            use_analogies=not trust_analysers,
            guess_paradigms=not trust_analysers,
            lowercase_oov_title_words=not trust_analysers,
            prefer_last_epoch=not trust_analysers,
        )

    def format_enabled_switches(self) -> str:
        """Return the descriptions of the switches that are on, as one line."""
        return "; ".join(
            switch.metadata["description"] for switch in fields(self) if getattr(self, switch.name)
        )


def compute_analyser_recall(observations: Iterable[Observation], sources: Sequence[Source]) -> float:
    """Return the fraction of `observations` whose lemma `sources` propose, ignoring marks and case.

    Only forms that are in the dictionary of a source are counted. With no such form the result is 0.
    simplemma is ignored: it has a high recall only on a treebank from which it was built.
    """
    sources = [source for source in sources if not source.dictionary]
    outcomes: Counter[bool] = Counter()
    for observation in observations:
        analyses = [
            analysis for source in sources for analysis in source.get_candidates_safely(observation.form)
        ]
        if observation.lemma and any(not analysis.tag.startswith(GUESS_PREFIX) for analysis in analyses):
            outcomes[
                get_lemma_key(observation.lemma) in [get_lemma_key(analysis.lemma) for analysis in analyses]
            ] += 1
    return outcomes[True] / (outcomes.total() + 1)


def has_frequent_typos(sentences: Sequence[TrainingSentence]) -> bool:
    """Return whether `sentences` mark enough typos for their correction with a dictionary to be a gain."""
    return sum(len(sentence.typos) for sentence in sentences) >= _MIN_TYPO_RATE * count_words(sentences)


def format_trust_decision(trust_analysers: bool, recall: float, policy: AnalyserPolicy) -> str:
    """Return the line of the training log that gives the decision, its reason and its consequences."""
    decision = "The analysers are trusted" if trust_analysers else "No analyser is trusted"
    return (
        f"{decision} (lemma recall {recall:.1%}, threshold {MIN_TRUSTED_RECALL:.0%}), "
        f"which selects: {policy.format_enabled_switches()}"
    )
