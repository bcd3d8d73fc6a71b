"""A linear model on hashed features, which corrects the rules' label for each gap between atoms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.tokenizer.atoms import Atoms, hash_words, search_sorted_keys
from lexlem_cli.tokenizer.rules import JOIN, REVISION, SENTENCE, TOKEN, RuleDecisions, apply_rules

HASH_BITS = 20
WEIGHT_SCALE = 256  # Weights are integers, so that a sum is the same in any order and on any machine.
GAP_BATCH_SIZE = 2048
_MAX_PASS_COUNT = 4
# For each rule label, the logits of JOIN and SENTENCE before any feature is added. TOKEN's logit is 0.
PRIOR_LOGITS = np.array([[3, -3], [-3, -3], [-3, 3]]) * WEIGHT_SCALE

_SHAPES = "*\n\"lsabwIAUBoHK1345²$☺.,;:!?…-–'()[]/%&@#+=§_<>。，"
_SHAPE_ID_BY_SYMBOL = np.zeros(0x10000, np.uint8)  # All other signs share id 0.
_SHAPE_ID_BY_SYMBOL[[ord(shape) for shape in _SHAPES]] = range(len(_SHAPES))
_SHAPE_ID_BY_SYMBOL[[ord(quote) for quote in "„“”«»‟"]] = _SHAPES.index('"')
GAP_TYPE_COUNT = 4 * len(_SHAPES) ** 2


def _build_shape_mask(shapes: str) -> Array:
    return np.array([shape in shapes for shape in _SHAPES])


def group_gap_types() -> Array:
    """Return a group id for each gap type. A group is one kind of gap, for which evidence is counted.

    It has one spacing and a word on one side, with a word, a number or one particular sign on the other.
    All gaps without a word form one group for each spacing.
    """
    is_word, is_number = _build_shape_mask("lsabwIAUBoHK"), _build_shape_mask("1345")
    classes = np.where(
        is_word, _SHAPES.index("a"), np.where(is_number, _SHAPES.index("1"), range(len(_SHAPES)))
    )
    pairs = (classes[:, None] * len(_SHAPES) + classes) * (is_word[:, None] | is_word)
    return (pairs.reshape(-1, 1) * 2 + [0, 0, 1, 1]).ravel()


_IS_PADDING, _IS_STOP = _build_shape_mask("\n"), _build_shape_mask("\n.!?…。")
_IS_QUOTE, _IS_BRACKET = _build_shape_mask('\n"'), _build_shape_mask("\n()[]")
_IS_LOWER_CASE, _IS_COMMON_PUNCTUATION = _build_shape_mask("lsa"), _build_shape_mask(",.!?")
# By gap type: whether it is a space between a word and a lower-case word, as most gaps are.
IS_BETWEEN_WORDS = np.kron(np.outer(_build_shape_mask("lsaA"), _IS_LOWER_CASE).ravel(), [0, 0, 0, 1]) > 0
_CAPITALIZED_SHAPE_ID = _SHAPES.index("A")
(_QUOTE_HASH,) = hash_words(['"'])
_DISTANCE_BUCKETS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 6, 7])

FINITE_VERB_TAG_ID = 1
# Maps a name in stored features to an attribute of `AtomAttributes`. The keys seed the feature hashes.
ATTRIBUTE_BY_STORED_NAME = {
    "shape": "shape_ids",
    "space": "has_space_before",
    "word": "word_hashes",
    "ending": "suffix_hashes",
    "rule": "rule_labels",
    "joined": "is_joined",
    "case": "case_buckets",
    "tag": "tag_ids",
    "length": "lengths",
    "since": "previous_stop_distances",
    "until": "next_stop_distances",
    "verb_since": "has_verb_before",
    "verb_until": "has_verb_after",
    "quote": "quote_states",
    "bracket": "bracket_shape_ids",
}


@dataclass
class WordProfiles:
    """Statistics of the treebank's words, as parallel arrays. A bucket or id of 0 means unknown."""

    word_hashes: Array  # sorted
    case_buckets: Array  # how often the word is capitalized inside a sentence
    tag_ids: Array  # its most frequent part of speech


class AtomAttributes:
    """The arrays that features read, with one element per atom. Stored weights depend on their values."""

    def __init__(self, atoms: Atoms, decisions: RuleDecisions, profiles: WordProfiles) -> None:
        self._atoms = atoms
        self._profiles = profiles
        self._indices = np.arange(len(atoms.symbols))
        self.shape_ids = _SHAPE_ID_BY_SYMBOL[np.minimum(atoms.symbols, 0xFFFF)]
        self.has_space_before = atoms.has_space_before
        # Languages differ in which quotation mark opens. Where the spacing shows it, all marks share a hash.
        is_directed_quote = self.shape_ids == _SHAPES.index('"')
        is_directed_quote[:-1] &= self.has_space_before[:-1] != self.has_space_before[1:]
        self.word_hashes = np.where(is_directed_quote, _QUOTE_HASH, atoms.word_hashes)
        self.suffix_hashes = atoms.suffix_hashes
        self.rule_labels = decisions.labels
        self.is_joined = decisions.labels == JOIN  # to the previous atom; the classifier updates it

    def compute_gap_types(self) -> Array:
        """Return the type of the gap before each atom: both shapes, and the spacing around the second."""
        shapes, has_space = self.shape_ids.astype(np.intp), self.has_space_before
        ends_word = has_space[2:] | (_IS_LOWER_CASE[shapes[1:-1]] & _IS_COMMON_PUNCTUATION[shapes[2:]])
        gap_types = np.zeros(len(shapes), np.intp)
        gap_types[1:-1] = (shapes[:-2] * len(_SHAPES) + shapes[1:-1]) * 4 + has_space[1:-1] * 2 + ends_word
        return gap_types

    def compute_inner_gap_mask(self) -> Array:
        """Return whether the gap before each atom lies between two atoms of one paragraph."""
        is_inner = ~_IS_PADDING[self.shape_ids]
        is_inner[1:] &= is_inner[:-1].copy()
        return is_inner

    @cached_property
    def _profile_matches(self) -> tuple[Array, Array]:
        return search_sorted_keys(self._profiles.word_hashes, self.word_hashes)

    @cached_property
    def case_buckets(self) -> Array:
        """The case bucket in each atom's word profile, or 0 without a profile."""
        indices, is_known = self._profile_matches
        return self._profiles.case_buckets[indices] * is_known

    @cached_property
    def tag_ids(self) -> Array:
        """The tag ID in each atom's word profile, or 0 without a profile."""
        indices, is_known = self._profile_matches
        return self._profiles.tag_ids[indices] * is_known

    @cached_property
    def lengths(self) -> Array:
        """The length of each atom, capped at 7."""
        return np.minimum(self._atoms.lengths, 7)

    @cached_property
    def _previous_stops(self) -> Array:
        return self._find_previous(_IS_STOP[self.shape_ids])

    @cached_property
    def _next_stops(self) -> Array:
        return self._find_next(_IS_STOP[self.shape_ids])

    @cached_property
    def previous_stop_distances(self) -> Array:
        """The bucketed distance to the previous sentence-final punctuation mark or paragraph boundary."""
        return _DISTANCE_BUCKETS.take(self._indices - self._previous_stops, mode="clip")

    @cached_property
    def next_stop_distances(self) -> Array:
        """The bucketed distance to the next sentence-final punctuation mark or paragraph boundary."""
        return _DISTANCE_BUCKETS.take(self._next_stops - self._indices, mode="clip")

    @cached_property
    def has_verb_before(self) -> Array:
        """Whether there is a finite verb between the previous stop and the atom."""
        return self._find_previous(self.tag_ids == FINITE_VERB_TAG_ID) > self._previous_stops

    @cached_property
    def has_verb_after(self) -> Array:
        """Whether a finite verb precedes the next sentence-final punctuation mark or paragraph boundary."""
        return self._find_next(self.tag_ids == FINITE_VERB_TAG_ID) < self._next_stops

    @cached_property
    def quote_states(self) -> Array:
        """The spacing around the paragraph's previous quotation mark, which shows whether it opened."""
        quotes = self._find_previous(_IS_QUOTE[self.shape_ids])
        has_space_after = self.has_space_before[np.minimum(quotes + 1, len(quotes) - 1)]
        return self.has_space_before[quotes] + 2 * has_space_after + 4 * self.shape_ids[quotes]

    @cached_property
    def bracket_shape_ids(self) -> Array:
        """The shape of the paragraph's previous bracket."""
        return self.shape_ids[self._find_previous(_IS_BRACKET[self.shape_ids])]

    def _find_previous(self, mask: Array) -> Array:
        return np.maximum.accumulate(self._indices * mask)

    def _find_next(self, mask: Array) -> Array:
        return np.minimum.accumulate(np.where(mask, self._indices, len(mask))[::-1])[::-1]


class FeatureHasher:
    """Hashes features such as `word-1 shape+1`: attributes of the atoms before (-) and after (+) a gap."""

    def __init__(self, feature_names: Sequence[str]) -> None:
        self.feature_names = list(feature_names)
        # Every feature includes `space+1`, because a treebank may show a gap only with or without a space.
        terms = sorted({"space+1", *" ".join(feature_names).split()})
        self.attribute_names = sorted({term[:-2] for term in terms})
        self._attribute_indices = np.array([self.attribute_names.index(term[:-2]) for term in terms])
        self._atom_offsets = np.array([int(term[-2:]) - (term[-2] == "+") for term in terms])
        # A feature's hash is a weighted sum of its terms. Short features are padded with zero factors.
        max_term_count = 1 + max(len(name.split()) for name in feature_names)
        self._term_indices = np.zeros((max_term_count, len(feature_names)), np.intp)
        self._factors = np.zeros((max_term_count, len(feature_names), 1), np.uint32)
        for column, name in enumerate(feature_names):
            for row, term in enumerate(["space+1", *name.split()]):
                self._term_indices[row, column] = terms.index(term)
                self._factors[row, column] = _hash_name(f"{row} {name}") | 1
        self._salts = np.array([[_hash_name(name)] for name in feature_names], np.uint32)

    def bind_attributes(self, attributes: AtomAttributes) -> Callable[[Array], Array]:
        """Return a function from gap indices to their weight indices, of shape (features, gaps)."""
        columns = [getattr(attributes, ATTRIBUTE_BY_STORED_NAME[name]) for name in self.attribute_names]
        table = np.array(columns, np.uint32)
        term_offsets = (self._attribute_indices * table.shape[1] + self._atom_offsets)[:, None]

        def hash_features(gap_indices: Array) -> Array:
            terms = table.take(term_offsets + gap_indices).take(self._term_indices, axis=0)
            terms *= self._factors
            return (terms.sum(axis=0, dtype=np.uint32) + self._salts) >> (32 - HASH_BITS)

        return hash_features


def _hash_name(name: str) -> int:
    return pow(crc32(name.encode()), 3, (1 << 32) - 5)  # Cubing removes the linearity of the CRC.


@dataclass
class GapClassifier:
    hasher: FeatureHasher
    profiles: WordProfiles
    needs_classifier: Array  # by gap type: whether the classifier is applied, instead of the rules alone
    may_change_tokens: Array  # by gap type: whether it may also change the rules' token boundaries
    weights: Array  # shape (2 ** HASH_BITS, 2): what a feature adds to the logits of JOIN and SENTENCE
    revision: int = REVISION  # of the rules that it was trained with

    def predict_labels(self, atoms: Atoms) -> Array:
        """Return JOIN, TOKEN or SENTENCE for the gap before each atom."""
        decisions = apply_rules(atoms, self.revision)
        attributes = AtomAttributes(atoms, decisions, self.profiles)
        gap_types = attributes.compute_gap_types()
        is_selected = self.needs_classifier[gap_types] & attributes.compute_inner_gap_mask()
        is_selected &= ~decisions.is_final
        labels = decisions.labels.copy()
        pending = is_selected.nonzero()[0]
        # A label depends on the previous one. Assume the rules' label, and repeat where it has changed.
        for _ in range(_MAX_PASS_COUNT):
            if not len(pending):
                break
            hash_features = self.hasher.bind_attributes(attributes)
            for start in range(0, len(pending), GAP_BATCH_SIZE):
                batch = pending[start : start + GAP_BATCH_SIZE]
                is_forced = decisions.is_forced[batch] | ~self.may_change_tokens[gap_types[batch]]
                labels[batch] = self._predict_batch(hash_features(batch), decisions.labels[batch], is_forced)
            changed = pending[(labels[pending] == JOIN) != attributes.is_joined[pending]]
            attributes.is_joined[changed] ^= True
            pending = changed[is_selected[changed + 1]] + 1
        # Two capitalized words before a stop are a name, even if the second usually starts a sentence.
        for index in (labels > decisions.labels).nonzero()[0].tolist():
            previous, current, following = attributes.shape_ids[index - 1 : index + 2].tolist()
            if previous == current == _CAPITALIZED_SHAPE_ID and _IS_STOP[following]:
                labels[index] = TOKEN
        return labels

    def _predict_batch(self, weight_indices: Array, rule_labels: Array, is_forced: Array) -> Array:
        logits = self.weights.take(weight_indices, axis=0).sum(axis=0, dtype=np.int32)
        join_logits, sentence_logits = (logits + PRIOR_LOGITS[rule_labels]).T
        is_joined = np.where(is_forced, rule_labels == JOIN, join_logits > np.maximum(sentence_logits, 0))
        return np.where(is_joined, JOIN, np.where(sentence_logits > 0, SENTENCE, TOKEN))
