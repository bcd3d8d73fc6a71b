"""The settings of the `unsupervised` architecture."""

from dataclasses import dataclass
from typing import Any

DEFAULT_ITERATION_COUNT = 8
MAX_WORD_CLASSES = 300  # Each of the most frequent words is a neighbor class of its own.
MAX_SIGNATURE_CLASSES = 300
MAX_SLOT_ROWS = 2000


@dataclass(frozen=True)
class EvidenceWeights:
    """The weight of each feature in a candidate's score, which is an unnormalized log probability.

    The weights are the same for every language: training estimates only the features. A model stores the
    weights that it was trained with. benchmarks/unsupervised_weights.py fits them to dev sets.
    """

    # Count features, each a logarithm.
    excess: float = -0.5  # how far an inflected form outnumbers all other forms of its lemma
    uninflected: float = 0.25  # the form's count, if its lemma is never inflected
    unambiguous: float = 0.2  # the count of the lemma's other forms that have only one candidate
    headword: float = 0.15  # the count of the lemma as a form
    slot_record: float = 1.0  # the mean posterior of the other candidates in this slot

    # Context features, each a log likelihood ratio of the left and right neighbors.
    like_slot: float = 0.9  # all neighbors of the form, given those of the slot's other forms
    like_lemma: float = 0.8  # all neighbors of the form, given those of the lemma's other forms
    this_sentence: float = 0.4  # the neighbors of this occurrence, given those of the slot

    # Spelling features.
    name: float = -0.5  # The lemma is capitalized.
    lost_capital: float = -2.9  # The form is capitalized in mid-sentence, and the lemma is not.
    idle_guess: float = -0.7  # The analyser only guesses that the form is its own lemma, as for any word.

    def score_spelling(self, name: Any, lost_capital: Any, idle_guess: Any) -> Any:
        """Return the weighted sum of the values of `extract_spelling_features`, as numbers or as arrays."""
        return self.name * name + self.lost_capital * lost_capital + self.idle_guess * idle_guess
