"""The ranker's hyperparameters. The field names are the documented keys of `train(settings=...)`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from lexlem_cli.model_file.schema import Schema

_EXTENDED_SLOT_COUNT = 48  # enough for the default features with both of these groups
_RAW_FEATURES = ("raw_lemma", "raw_capitals", "raw_forms", "raw_share", "raw_ending")
_ANALOGY_FEATURES = """
    likelihood likelihood_if_known edit_by_form edit_by_lemma edit_frequency
    ending_support lemma_ending base_form
""".split()


@dataclass(frozen=True)
class RankerSettings:
    network: str = "convolutions"  # Changing what the network computes requires a new name.
    # Keys of the tables in features.py. A model uses only the features that it was trained with.
    form_features: Sequence[str] = tuple(
        """
        identity suffix1 suffix2 suffix3 suffix4 case length frequency analyses
        known_upos first_tag second_tag correction position
    """.split()
    )
    candidate_features: Sequence[str] = tuple(
        """
        origin analyses last_analysis analysis_start edit edit_and_stem joint upos_and_edit
        upos_and_ending lengths share share_in_case share_of_key paradigm upos_and_case origin_and_case
        known_tag marks suffix2 suffix3 rule_probability relatives correction corrected_to
        lemma_frequency head position name_suffix4 name_edit
    """.split()
    )
    slots: int = 32  # the maximum number of form features, and of candidate features
    width: int = 128  # the size of a word's vector
    candidate_width: int = 96  # the size of a candidate's vector
    reaches: tuple[int, ...] = (1, 3, 1)  # the dilation of each context layer
    epochs: int = 0  # With 0, it is chosen from the size of the data.
    patience: int = 8  # Training stops after this many epochs without a gain on dev.
    batch_words: int = 0  # the batch size in words; with 0, it is chosen from the size of the data
    learning_rate: float = 0.005
    weight_decay: float = 0.6
    dropout: float = 0.15
    feature_dropout: float = 0.35
    tag_loss: float = 1.5  # the weight of the tagging loss, relative to the lemma loss
    ambiguous_tag_loss: float = 0.0  # is added to that weight, times the entropy of the word's candidates
    tag_noise: float = 0.003  # the fraction of input tags that are corrupted, for robustness to tagger errors
    # The fraction of sentences to which each augmentation is applied. See augmentation.py.
    recased_share: float = 0.06
    misspelt_share: float = 0.04
    homonym_share: float = 0.08
    markup_share: float = 0.0
    command_share: float = 0.06
    fragment_rate: float = 1.0
    non_command_rate: float = 0.12
    name_rate: float = 1.0  # It applies only if training is given a list of names.
    # They replace an analyser's guesses for a name. Training derives them if it is given a list of names.
    name_suffixes: tuple[str, ...] = ()
    # For a form that no dictionary has, these two are added to the logit of a lemma that is a name.
    whole_name_bonus: float = 0.0  # if the lemma is the form itself
    name_capital_bonus: float = 0.0  # if the form is in lower case
    # The next two apply only with a trusted analyser. See analyser_policy.py.
    doubt_compounds: bool = True  # Treat the analysis of an unseen form as a guess if it is a rare compound.
    mend_typos: bool = True  # Add the candidates of a known word that is one edit from an unknown form.
    offer_kin: bool = False  # Add paradigm guesses, and the lemmas of lexicon forms with the same prefix.
    apply_rewrites: bool = False  # Add the candidates that rewrites.py derives.
    truecase: bool = True  # Lower-case the common words of a sentence in Title Case.
    detect_foreign: bool = True  # Leave text in another language unchanged. See foreign.py.
    # With a complete dictionary, a lower-case word in it is not its own candidate, so most have only one.
    prune_dictionary_words: bool = True
    use_4_bits: bool = False  # Store the embedding tables in 4 bits instead of 8, which halves their size.
    folds: int = 10  # Each fold's training examples use the lexicon and rules of the other folds.
    least_count: int = 5  # A feature value with a lower count is treated as unknown.
    pruning: float = 0.006  # A candidate with a lower probability without context needs an input UPOS to win.

    def copy_with_raw_text_features(self) -> Self:
        """Return a copy that also has the features computed from raw text."""
        return replace(
            self,
            form_features=(*self.form_features, "raw_capitals"),
            candidate_features=(*self.candidate_features, *_RAW_FEATURES),
            slots=max(self.slots, _EXTENDED_SLOT_COUNT),
        )

    def copy_with_analogies(self) -> Self:
        """Return a copy that also has the features derived from similar known words."""
        features = (*self.candidate_features, *_ANALOGY_FEATURES)
        return replace(self, candidate_features=features, slots=max(self.slots, _EXTENDED_SLOT_COUNT))

    def scale_to_training_data(self, word_count: int, max_training_words: int) -> Self:
        """Return a copy in which an `epochs` or `batch_words` of 0 is chosen for `word_count` training words.

        `max_training_words` is the target for the total over all epochs, of which there are 4 to 8.
        """
        return replace(
            self,
            epochs=self.epochs or min(max(round(max_training_words / word_count), 4), 8),
            batch_words=self.batch_words or min(max(word_count // 100, 50), 1000),
        )


SETTINGS_SCHEMA = Schema(
    RankerSettings,
    """
    network form_features candidate_features slots width candidate_width reaches epochs patience batch_words
    learning_rate weight_decay dropout feature_dropout tag_loss ambiguous_tag_loss tag_noise recased_share
    misspelt_share homonym_share markup_share command_share fragment_rate non_command_rate name_rate
    name_suffixes whole_name_bonus name_capital_bonus doubt_compounds mend_typos offer_kin apply_rewrites
    truecase detect_foreign prune_dictionary_words use_4_bits folds least_count pruning
    """,
)
