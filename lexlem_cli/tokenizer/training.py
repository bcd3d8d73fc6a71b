"""Trains a tokenizer on a treebank's forms and `SpaceAfter`."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import Tag
from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.treebank import TrainingSentence, split_folds
from lexlem_cli.tokenizer.atoms import PADDING, Atoms, find_atoms
from lexlem_cli.tokenizer.classifier import (
    FINITE_VERB_TAG_ID,
    GAP_BATCH_SIZE,
    GAP_TYPE_COUNT,
    HASH_BITS,
    IS_BETWEEN_WORDS,
    PRIOR_LOGITS,
    WEIGHT_SCALE,
    AtomAttributes,
    FeatureHasher,
    GapClassifier,
    WordProfiles,
    group_gap_types,
)
from lexlem_cli.tokenizer.hyphenation import CONJUNCTIONS
from lexlem_cli.tokenizer.multiword import train_expander
from lexlem_cli.tokenizer.rules import JOIN, SENTENCE, TOKEN, RuleDecisions, apply_rules
from lexlem_cli.tokenizer.tokenizer import Tokenizer

FEATURES = """
    rule+1, rule+1 shape-1 shape+1, rule+1 rule+2 rule-1
    shape-1, shape+1, shape-1 shape+1 space+2, shape-1 shape+1 space+2 shape+2
    shape-2 space-1 shape-1 shape+1, shape-3 space-2 shape-2 space-1 shape-1
    shape+1 space+2 shape+2 space+3 shape+3, shape-2 shape-1 shape+1 shape+2 space+2
    shape-1 shape+1 shape+2 case+2 space+2, shape-2 shape-1 shape+1 case+1, shape-1 shape+1 case+1
    word-1, word+1, word-1 word+1, word-1 shape+1, shape-1 word+1, word-2 word-1, word+1 word+2
    word-2 shape-1 shape+1, shape-1 shape+1 word+2, word-1 shape+1 shape+2 space+2
    ending-1 shape+1, ending+1 shape+1 shape-1, ending+2 shape+1 shape-1
    length-1 shape-1 shape+1 case-1, length-2 shape-2 shape-1 case-2, length+1 shape+1 shape-1
    tag-1 tag+1 shape+1, tag-1 shape-1 shape+1 case+1, tag+1 tag+2 shape+1, tag-2 tag-1 shape+1
    shape-1 shape+1 tag+2, tag-2 shape-1 shape+1
    since-1 shape-1 shape+1, since-2 shape-1 shape+1, until+1 shape-1 shape+1
    verb_since-1 verb_until+1 shape+1 case+1, verb_since-2 verb_until+2 shape-1 shape+1
    ending-2 shape-1 shape+1, tag+1 shape+1 shape-1, tag-1 shape+1 shape-1, case+1 rule+1
    word-3 word-2 word-1, shape-2 space-1 shape-1 shape+1 space+2 shape+2 space+3 shape+3
    joined-1 shape-1 shape+1, joined-1 shape-1 rule+1, joined-1 shape-2 shape-1 shape+1
    quote-1 shape-1 shape+1, bracket-1 shape-1 shape+1
"""

_SENTENCES_PER_PARAGRAPH = 25
_FOLD_COUNT = 10
# The rules alone decide a gap type on which their error rate is lower than this.
_MAX_RULE_ERROR_RATE = 0.001
_MAX_RULE_ERROR_RATE_BETWEEN_WORDS = 0.01  # Most gaps are of these types, so they determine the speed.
# The classifier may change a token boundary only in a group of gap types with this many rule errors.
_MIN_TOKEN_ERROR_COUNT = 5
_EPOCH_COUNT = 6
_BATCH_SIZE = 128
_LEARNING_RATE = 0.3
_MIN_WEIGHT = 0.1
_CAPITALIZATION_BUCKET_EDGES = [0.01, 0.2, 0.6, 0.99]


class _Fold(NamedTuple):
    """A part of the treebank as running text. The arrays have one element per atom."""

    atoms: Atoms
    decisions: RuleDecisions
    gold_labels: Array  # of the gap before the atom
    tag_ids: Array  # of the word that contains the atom


def train_tokenizer(sentences: Sequence[TrainingSentence], abbreviations: Collection[str] = ()) -> Tokenizer:
    """Return a tokenizer trained on `sentences`, or a rule-based one if they do not record their spacing."""
    sentences = [sentence for sentence in sentences if sentence.tokens]
    tokens = [token for sentence in sentences for token in sentence.tokens]
    known_words = _find_hyphenation_exceptions(Counter(lower(token.form) for token in tokens))
    rule_tokenizer = Tokenizer(abbreviations, known_words=known_words)
    # Without SpaceAfter, a treebank can still show which spaces lie inside words, as in Vietnamese.
    spaced_form_count = sum(" " in token.form for token in tokens)
    if all(token.has_space_after for token in tokens) and 100 * spaced_form_count <= len(tokens):
        return rule_tokenizer
    id_by_tag = {"finite": FINITE_VERB_TAG_ID}
    folds = [
        _build_fold(fold_sentences, rule_tokenizer.abbreviation_hashes, id_by_tag)
        for fold_sentences in split_folds(sentences, _FOLD_COUNT)
    ]
    expander = train_expander([sentence.tokens for sentence in sentences])
    return Tokenizer(abbreviations, _train_classifier(folds), expander, known_words)


def _find_hyphenation_exceptions(form_counts: Counter[str]) -> list[str]:
    """Return the forms that the rules of `dehyphenate` would get wrong at a line end."""
    return [
        form
        for form, count in form_counts.items()
        if (form.count("-") == 1 and count > max(1, form_counts[form.replace("-", "")]))
        or (form.endswith(CONJUNCTIONS) and count > 1)
    ]


def _build_fold(
    sentences: Sequence[TrainingSentence], abbreviation_hashes: Array, id_by_tag: dict[str, int]
) -> _Fold:
    """Rebuild the running text of `sentences` and label its gaps. New tags are added to `id_by_tag`."""
    chunks, token_labels, tag_ids = [PADDING], [], []
    for sentence_number, sentence in enumerate(sentences, 1):
        word_index = 0
        for form, space_after, words in sentence.tokens:
            chunks.append(form + " " * space_after)
            token_labels.append(TOKEN if word_index else SENTENCE)
            tag_ids.append(id_by_tag.setdefault(_simplify_tag(sentence.tags[word_index]), len(id_by_tag) + 1))
            word_index += len(words)
        chunks[-1] += PADDING * (sentence_number % _SENTENCES_PER_PARAGRAPH == 0)
    atoms = find_atoms("".join(chunks) + PADDING, abbreviation_hashes)
    token_starts = np.cumsum([len(chunk) for chunk in chunks])[:-1]
    token_indices = np.maximum(token_starts.searchsorted(atoms.starts, "right") - 1, 0)
    labels = np.where(np.diff(token_indices, prepend=-1) > 0, np.array(token_labels)[token_indices], JOIN)
    decisions = apply_rules(atoms)
    # Training on a label that the rules forbid would only teach the classifier to apply it elsewhere.
    is_forbidden = decisions.is_forced & ((labels == JOIN) != (decisions.labels == JOIN))
    labels = np.where(is_forbidden, decisions.labels, labels)
    return _Fold(atoms, decisions, labels, np.minimum(tag_ids, 255)[token_indices])


def _simplify_tag(tag: Tag) -> str:
    return "finite" if "VerbForm=Fin" in tag.feats else tag.upos + tag.feats.partition("Case=")[2][:3]


def _build_profiles(folds: Sequence[_Fold]) -> WordProfiles:
    if not folds:
        return WordProfiles(np.zeros(1, np.uint32), np.zeros(1, np.uint8), np.zeros(1, np.uint8))
    columns = [(fold.atoms.word_hashes, fold.atoms.symbols, fold.gold_labels, fold.tag_ids) for fold in folds]
    hashes, symbols, labels, tag_ids = map(np.concatenate, zip(*columns, strict=True))
    unique_hashes, word_ids = np.unique(hashes, return_inverse=True)
    # Capitalization is uninformative at the start of a sentence and after an opening quotation mark.
    is_informative = (labels != SENTENCE) & np.isin(np.roll(symbols, 1), list(b"lsaAU,"))
    counts = np.bincount(word_ids, is_informative)
    capitalized_counts = np.bincount(word_ids, is_informative & np.isin(symbols, list(b"IAUB")))
    buckets = np.searchsorted(_CAPITALIZATION_BUCKET_EDGES, capitalized_counts / np.maximum(counts, 1))
    case_buckets = np.where(counts, 2 + buckets, 1)
    pairs, pair_counts = np.unique(word_ids * 256 + tag_ids, return_counts=True)
    sorted_pairs = pairs[np.lexsort((-pair_counts, pairs // 256))]
    top_tag_ids = sorted_pairs[np.diff(sorted_pairs // 256, prepend=-1) > 0] % 256
    is_word = np.bincount(word_ids, np.isin(symbols, list(b"lsabwIAUBoHK"))) > 0
    return WordProfiles(
        unique_hashes, (case_buckets * is_word).astype(np.uint8), (top_tag_ids * is_word).astype(np.uint8)
    )


def _train_classifier(folds: list[_Fold]) -> GapClassifier:
    hasher = FeatureHasher([name.strip() for name in FEATURES.strip().replace("\n", ",").split(",")])
    # Each fold uses the word profiles of the other folds, so that it has unknown words as new text does.
    fold_attributes = [
        AtomAttributes(fold.atoms, fold.decisions, _build_profiles(folds[:index] + folds[index + 1 :]))
        for index, fold in enumerate(folds)
    ]
    is_inner = np.concatenate([attributes.compute_inner_gap_mask() for attributes in fold_attributes])
    gap_types = np.concatenate([attributes.compute_gap_types() for attributes in fold_attributes])
    rule_labels = np.concatenate([fold.decisions.labels for fold in folds])
    gold_labels = np.concatenate([fold.gold_labels for fold in folds])
    gap_counts = np.bincount(gap_types, is_inner, GAP_TYPE_COUNT)
    error_counts = np.bincount(gap_types, is_inner & (rule_labels != gold_labels), GAP_TYPE_COUNT) + 1
    max_error_rates = np.where(IS_BETWEEN_WORDS, _MAX_RULE_ERROR_RATE_BETWEEN_WORDS, _MAX_RULE_ERROR_RATE)
    needs_classifier = error_counts > max_error_rates * gap_counts
    is_token_error = is_inner & ((rule_labels == JOIN) != (gold_labels == JOIN))
    group_ids = group_gap_types()
    token_error_counts = np.bincount(group_ids[gap_types], is_token_error, GAP_TYPE_COUNT)
    may_change_tokens = token_error_counts[group_ids] >= _MIN_TOKEN_ERROR_COUNT
    batches: list[Array] = []
    for attributes, fold in zip(fold_attributes, folds, strict=True):
        attributes.is_joined = fold.gold_labels == JOIN
        is_selected = needs_classifier[attributes.compute_gap_types()] & attributes.compute_inner_gap_mask()
        gap_indices = np.flatnonzero(is_selected)
        gap_batches = np.array_split(gap_indices, 1 + len(gap_indices) // GAP_BATCH_SIZE)
        batches += map(hasher.bind_attributes(attributes), gap_batches)
    is_selected = needs_classifier[gap_types] & is_inner
    weight_indices = np.concatenate(batches, axis=1).T.copy()
    weights = _fit_weights(weight_indices, rule_labels[is_selected], gold_labels[is_selected])
    return GapClassifier(hasher, _build_profiles(folds), needs_classifier, may_change_tokens, weights)


def _fit_weights(weight_indices: Array, rule_labels: Array, gold_labels: Array) -> Array:
    """Return `GapClassifier.weights`, by logistic regression with AdaGrad and the rules as the prior.

    `weight_indices` has shape (gaps, features), and the labels have one element per gap.
    """
    weights = np.zeros((2, 1 << HASH_BITS), np.float32)
    squared_gradients = np.ones_like(weights)
    prior_logits = PRIOR_LOGITS[rule_labels].T / WEIGHT_SCALE
    targets = gold_labels == np.array([[JOIN], [SENTENCE]])
    gap_count, feature_count = weight_indices.shape
    rng = np.random.default_rng(0)
    for _ in range(_EPOCH_COUNT):
        for batch in np.array_split(rng.permutation(gap_count), 1 + gap_count // _BATCH_SIZE):
            batch_indices = weight_indices[batch]
            logits = weights.take(batch_indices, axis=1).sum(axis=2) + prior_logits[:, batch]
            odds = np.exp(np.minimum(logits, 50))
            errors = (odds / (1 + odds.sum(axis=0)) - targets[:, batch]).astype(np.float32)
            for label_weights, squares, error in zip(weights, squared_gradients, errors, strict=True):
                needs_update = np.abs(error) > 0.005
                indices = batch_indices[needs_update].ravel()
                gradients = error[needs_update].repeat(feature_count)
                np.add.at(squares, indices, gradients**2)
                np.subtract.at(label_weights, indices, _LEARNING_RATE * gradients / np.sqrt(squares[indices]))
    weights[np.abs(weights) < _MIN_WEIGHT] = 0
    return np.ascontiguousarray(np.rint(weights.T * WEIGHT_SCALE), np.int16)
