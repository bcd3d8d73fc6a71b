"""Derives labelled examples of the three classes from a treebank."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import NamedTuple

from lexlem_cli.architectures.checker.records import (
    Label,
    TaggedLemma,
    Tagger,
    TreebankWord,
    WordCounts,
    is_checkable,
)
from lexlem_cli.architectures.checker.suffix_models import generate_wrong_lemmas
from lexlem_cli.architectures.rawtext import RawText
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import lower, remove_all_marks, transfer_case
from lexlem_cli.formats.treebank import TrainingSentence, split_folds

_FOLD_COUNT = 10
_MAX_DEV_CLASS_SIZE = 500


class CheckerExample(NamedTuple):
    """A checker's input with its gold label."""

    pair: TaggedLemma
    label: Label
    is_mistagged: bool  # a real lemma, labelled `Label.BAD` only because of its UPOS
    fold_index: int
    is_unseen: bool  # Ignoring case, the string is neither a form nor a lemma in the other folds.


class ExampleSets:
    """The `train` and `dev` examples of a treebank. `dev` is balanced, and shares no string with `train`."""

    def __init__(self, sentences: Sequence[TrainingSentence], seed: int) -> None:
        # The folds are contiguous, so that each has as many unseen words as a new text would.
        self._folds = list(map(count_tagged_words, split_folds(sentences, _FOLD_COUNT)))
        self.words = sum(self._folds, WordCounts())
        self.tags = sorted({word.upos for word in self.words})
        rng = Random(seed)
        self.train, self.dev = _split_train_dev(self._derive_fold_examples(rng), rng)

    def get_out_of_fold_words(self, fold_index: int) -> WordCounts:
        """Return the words of all other folds. Features from an example's own fold would leak its label."""
        return self.words - self._folds[fold_index]

    def _derive_fold_examples(self, rng: Random) -> list[CheckerExample]:
        """Return one example per distinct pair, assigned to the first fold that produces it."""
        attested_labels = label_attested_pairs(self.words)
        example_by_pair: dict[TaggedLemma, CheckerExample] = {}
        visited: set[TreebankWord] = set()
        for fold_index, words in enumerate(self._folds):
            new_words = WordCounts({word: count for word, count in words.items() if word not in visited})
            visited.update(words)
            training_words = self.get_out_of_fold_words(fold_index)
            for example in derive_examples(new_words, training_words, attested_labels, fold_index, rng):
                example_by_pair.setdefault(example.pair, example)
        return list(example_by_pair.values())


@dataclass(frozen=True)
class CheckerJob:
    """The inputs of a checker's training."""

    examples: ExampleSets
    raw: RawText
    tagger: Tagger | None  # tags the raw text for the SVM; `None` selects the suffix tagger
    seed: int
    reporter: ProgressReporter


def count_tagged_words(sentences: Iterable[TrainingSentence]) -> WordCounts:
    """Count the words of `sentences` that have a UPOS, and a checkable form and lemma."""
    words = WordCounts()
    counts = Counter(chain.from_iterable(sentence.iter_words() for sentence in sentences))
    for (form, lemma, tag), count in counts.items():
        if tag.upos != BLANK and is_checkable(lemma) and is_checkable(form):
            lemma = remove_all_marks(lemma)
            words[TreebankWord(transfer_case(lower(remove_all_marks(form)), lemma), lemma, *tag)] += count
    return words


def label_attested_pairs(words: WordCounts) -> dict[TaggedLemma, Label]:
    """Label the forms of `words` as inflected and the lemmas as correct. A pair that is both is correct."""
    form_labels = {TaggedLemma(word.form, word.upos): Label.INFLECTED for word in words}
    return form_labels | {TaggedLemma(word.lemma, word.upos): Label.CORRECT for word in words}


def derive_examples(
    words: WordCounts,
    training_words: WordCounts,
    attested_labels: dict[TaggedLemma, Label],
    fold_index: int,
    rng: Random,
) -> Iterator[CheckerExample]:
    """Yield examples of all classes from `words`. No pair in `attested_labels` is labelled `Label.BAD`.

    `training_words` train the weak lemmatizer, and determine `is_unseen`.
    """
    seen_strings = {lower(text) for word in training_words for text in (word.form, word.lemma)}
    labels = {pair: attested_labels[pair] for pair in label_attested_pairs(words)}
    wrong_lemmas = generate_wrong_lemmas(words, training_words)
    labels |= {pair: Label.BAD for pair in wrong_lemmas if pair not in attested_labels}
    for pair, label in labels.items():
        yield CheckerExample(pair, label, False, fold_index, lower(pair.lemma) not in seen_strings)
    for pair in _replace_tags([pair for pair, label in labels.items() if label == Label.CORRECT], rng):
        if pair not in attested_labels and pair not in labels:
            yield CheckerExample(pair, Label.BAD, True, fold_index, lower(pair.lemma) not in seen_strings)


def sample_balanced_examples(
    examples: Sequence[CheckerExample], class_size: int, rng: Random
) -> list[CheckerExample]:
    """Sample up to `class_size` examples per class. Up to half of the bad ones are weak lemmatizer errors."""

    def sample_group(label: Label, count: int, is_mistagged: bool = False) -> list[CheckerExample]:
        group = [
            example for example in examples if example.label == label and example.is_mistagged == is_mistagged
        ]
        return rng.sample(group, min(count, len(group)))

    bad_examples = sample_group(Label.BAD, class_size // 2)
    bad_examples += sample_group(Label.BAD, class_size - len(bad_examples), is_mistagged=True)
    sample = (
        sample_group(Label.CORRECT, class_size) + sample_group(Label.INFLECTED, class_size) + bad_examples
    )
    rng.shuffle(sample)
    return sample


def get_smallest_class_size(examples: Iterable[CheckerExample]) -> int:
    """Return the number of `examples` with the rarest label, which is 0 if a label is absent."""
    counts = Counter(example.label for example in examples)
    return min(counts[label] for label in Label)


def compute_sample_weights(examples: Sequence[CheckerExample]) -> list[float]:
    """Return a weight per example that balances the classes, and the two types of bad example."""
    groups = [(example.label, example.is_mistagged) for example in examples]
    group_sizes = Counter(groups)
    group_counts = Counter(label for label, _ in group_sizes)
    class_weight = len(examples) / len(Label)
    return [class_weight / group_counts[group[0]] / group_sizes[group] for group in groups]


def _split_train_dev(
    examples: Sequence[CheckerExample], rng: Random
) -> tuple[list[CheckerExample], list[CheckerExample]]:
    unseen_examples = [example for example in examples if example.is_unseen]
    class_size = min(_MAX_DEV_CLASS_SIZE, get_smallest_class_size(unseen_examples) // 10)
    dev = sample_balanced_examples(unseen_examples, class_size, rng)
    if not dev:
        raise LexlemError(
            f"too little training data, with {len(examples):,} examples: a checker needs a treebank of a few "
            "thousand words with lemmas and UPOS, including inflected forms"
        )
    dev_strings = {lower(example.pair.lemma) for example in dev}
    return [example for example in examples if lower(example.pair.lemma) not in dev_strings], dev


def _replace_tags(correct_pairs: Sequence[TaggedLemma], rng: Random) -> Iterator[TaggedLemma]:
    """Yield each lemma with a different UPOS, sampled by its frequency in `correct_pairs`."""
    tag_counts = Counter(pair.upos for pair in correct_pairs)
    for lemma, upos in correct_pairs:
        if wrong_tags := [tag for tag in tag_counts if tag != upos]:
            yield TaggedLemma(lemma, rng.choices(wrong_tags, [tag_counts[tag] for tag in wrong_tags])[0])
