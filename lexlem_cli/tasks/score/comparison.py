"""The result records of the paired bootstrap. Accuracies are in per cent."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

DEFAULT_SAMPLE_COUNT = 10_000
DEFAULT_LEVEL = 0.95
# With fewer sentences the resamples vary too little, so intervals and p-values are too small.
_MIN_RELIABLE_SENTENCE_COUNT = 20


class Interval(NamedTuple):
    """A confidence interval."""

    low: float
    high: float


@dataclass(frozen=True)
class SystemScore:
    """One system's observed score, its confidence interval and its range of ranks."""

    name: str
    accuracy: float  # the lemma F1, which equals the accuracy if the system has the gold tokenization
    interval: Interval
    best_rank: int  # 1 + the number of significantly better systems
    worst_rank: int  # the number of systems - the number of significantly worse systems


@dataclass(frozen=True)
class Pair:
    """The significance test of the difference between two systems."""

    first: str
    second: str
    difference: float  # the accuracy of `first` minus that of `second`
    interval: Interval
    p_value: float  # two-sided
    significant: bool

    def swap_systems(self) -> Pair:
        """Return the same test with `first` and `second` exchanged."""
        # `0 - x` and not `-x`, because -0.0 would print as -0.00.
        interval = Interval(0 - self.interval.high, 0 - self.interval.low)
        return Pair(self.second, self.first, 0 - self.difference, interval, self.p_value, self.significant)


@dataclass(frozen=True)
class Comparison:
    """The result of `bootstrap`."""

    systems: list[SystemScore]  # in argument order
    pairs: list[Pair]  # each system against each later one
    words: int
    sentences: int
    samples: int
    seed: int
    level: float
    ignored: list[str]  # a subset of "marks" and "case"
    sides: int = 2  # The p-values are two-sided.
    # The comparison on the unseen gold words alone. It is `None` without `train`, or if no word is unseen.
    unseen: Comparison | None = None

    def rank_systems(self) -> list[SystemScore]:
        """Return the systems by decreasing accuracy."""
        return sorted(self.systems, key=lambda system: (-system.accuracy, system.name))

    def get_adjacent_pairs(self) -> list[Pair]:
        """Return the test of each system in `rank_systems` against the next one."""
        ordered_pairs = [*self.pairs, *map(Pair.swap_systems, self.pairs)]
        pair_by_names = {(pair.first, pair.second): pair for pair in ordered_pairs}
        return [pair_by_names[better.name, worse.name] for better, worse in pairwise(self.rank_systems())]

    def conclusion(self) -> str:
        """Return one line that says whether the best system is significantly better than the second."""
        unseen_sentence = f" On unseen words, {self.unseen._format_best_pair()}" if self.unseen else ""
        scope_sentence = "The test covers the choice of test sentences, not the training seed."
        return f"{self._format_best_pair()}{unseen_sentence} {scope_sentence}"

    def _format_best_pair(self) -> str:
        pair = self.get_adjacent_pairs()[0]
        p_value = f"(two-sided p = {pair.p_value:.2g})"
        if not pair.difference:
            return f"{pair.first} and {pair.second} score the same {p_value}."
        difference = f"{pair.difference:.2f}" if pair.difference >= 0.01 else "under 0.01"
        if self.sentences < _MIN_RELIABLE_SENTENCE_COUNT:
            verb, qualifier = "leads", "but on too few sentences to trust the test"
        elif pair.significant:
            verb, qualifier = "beats", "which is unlikely to be chance"
        else:
            verb, qualifier = "leads", "but that could be chance"
        return f"{pair.first} {verb} {pair.second} by {difference} points, {qualifier} {p_value}."
