"""Trains each checker on hu_checker and scores it on items whose strings are not in its training data.

python benchmarks/checker.py DATA [--split dev|test] [--methods combined rnn svm]
"""

import argparse
import time
from pathlib import Path
from random import Random

import numpy as np
from common import format_markdown_table, get_work_path, log_progress

from lexlem_cli import Checker, check_lemmas
from lexlem_cli.architectures.checker.cbow import MIN_FREQUENCY
from lexlem_cli.architectures.checker.examples import (
    CheckerExample,
    CheckerJob,
    ExampleSets,
    count_tagged_words,
    derive_examples,
    get_smallest_class_size,
    label_attested_pairs,
    sample_balanced_examples,
)
from lexlem_cli.architectures.checker.records import Label, compute_accuracy
from lexlem_cli.architectures.rawtext import RawText
from lexlem_cli.architectures.registry import CHECKER_METHODS, import_train_function
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.treebank import read_treebank

UNSEEN_CLASS_SIZE = 1000
MIN_FREQUENT_CLASS_SIZE = 300
THRESHOLDS = (0.5, 0.9, 0.99)
PUBLISHED_ACCURACIES = {"rnn": "74.37 / 80.53", "svm": "87.86 / 92.13"}


class StderrReporter(ProgressReporter):
    def log_message(self, message: str) -> None:
        log_progress(message)


def sample_test_sets(treebank_path: Path, job: CheckerJob) -> dict[str, list[CheckerExample]]:
    """Return two class-balanced sets of examples whose strings are not in the training data of `job`.

    The "frequent" set is drawn as the published one was: its strings have a vector in the raw text.
    """
    rng, example_sets = Random(1), job.examples
    words = count_tagged_words(read_treebank(treebank_path, "utf-8"))
    # A wrong lemma that was generated for training can equal a string of the held-out text.
    training_strings = {lower(example.pair.lemma) for example in example_sets.train + example_sets.dev}
    unseen = [
        example
        for example in derive_examples(words, example_sets.words, label_attested_pairs(words), 0, rng)
        if example.is_unseen and lower(example.pair.lemma) not in training_strings
    ]
    raw_counts = job.raw.count_forms(job.reporter)
    frequent = [example for example in unseen if raw_counts[example.pair.lemma] >= MIN_FREQUENCY]
    assert get_smallest_class_size(unseen) >= UNSEEN_CLASS_SIZE
    assert get_smallest_class_size(frequent) >= MIN_FREQUENT_CLASS_SIZE
    return {
        "unseen": sample_balanced_examples(unseen, UNSEEN_CLASS_SIZE, rng),
        "frequent": sample_balanced_examples(frequent, get_smallest_class_size(frequent), rng),
    }


def format_accuracy(checker: Checker, examples: list[CheckerExample]) -> str:
    """Return the three-class and the binary accuracy of `checker` on `examples`, as a table cell."""
    probabilities = checker.probabilities([example.pair for example in examples])
    return "{:.2f} / {:.2f}".format(*compute_accuracy(probabilities, [example.label for example in examples]))


def print_threshold_table(checker: Checker, gold_path: Path, examples: list[CheckerExample]) -> None:
    """Print how much `audit --checker` reports at each threshold, of `examples` and of the gold file."""
    audit = check_lemmas(gold_path, checker, threshold=min(THRESHOLDS))
    confidences = 1 - checker.probabilities([example.pair for example in examples])[:, Label.CORRECT]
    is_wrong = np.array([example.label != Label.CORRECT for example in examples])
    rows = [
        (
            threshold,
            *(f"{np.mean(confidences[mask] >= threshold):.1%}" for mask in (is_wrong, ~is_wrong)),
            sum(finding.confidence >= threshold for finding in audit.findings),
        )
        for threshold in THRESHOLDS
    ]
    gold_header = f"listed among the {audit.word_count:,} checked words of the gold file"
    headers = ["`--threshold`", "wrong items found", "correct unseen lemmas listed", gold_header]
    print(format_markdown_table(headers, rows))


def main(data: Path, split: str, methods: list[str]) -> None:
    directory = data / "hu_checker"
    gold_path = directory / f"{split}.conllu.xz"
    start_time = time.process_time()
    example_sets = ExampleSets(read_treebank(directory / "train.conllu.xz", "utf-8"), seed=1)
    raw_text = RawText([directory / "raw.txt.xz"], "text", "utf-8")
    job = CheckerJob(example_sets, raw_text, None, 1, StderrReporter())
    shared_seconds = time.process_time() - start_time
    test_sets = sample_test_sets(gold_path, job)

    rows, checkers = [], {}
    for method in methods:
        start_time = time.process_time()
        model_path = get_work_path(f"checker/{method}.lexlem")
        import_train_function(method)(job).save(model_path)
        minutes = (shared_seconds + time.process_time() - start_time) / 60
        checkers[method] = Checker.load(model_path)
        accuracies = [format_accuracy(checkers[method], examples) for examples in test_sets.values()]
        costs = f"{minutes:.1f}", f"{model_path.stat().st_size / 1e6:.1f}"
        rows.append((f"`{method}`", *accuracies, PUBLISHED_ACCURACIES.get(method, ""), *costs))
        log_progress(" | ".join(rows[-1]))

    set_headers = [f"{len(examples):,} {name} {split} items" for name, examples in test_sets.items()]
    print("Accuracy in per cent: three classes / correct or not\n")
    print(format_markdown_table(["method", *set_headers, "published", "CPU minutes", "MB"], rows))
    for name, examples in test_sets.items():
        error_count = sum(example.label == Label.BAD and not example.is_mistagged for example in examples)
        print(f"{error_count} bad {name} items are weak lemmatizer errors; the others have a wrong UPOS.\n")
    if "combined" in checkers:
        print_threshold_table(checkers["combined"], gold_path, test_sets["unseen"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the directory that contains hu_checker")
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="the part to score on")
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=CHECKER_METHODS,
        default=list(CHECKER_METHODS),
        help="the checkers to train",
    )
    main(**vars(parser.parse_args()))
