"""The paired bootstrap over sentences."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import combinations, compress
from operator import eq

import numpy as np
from numpy.typing import NDArray

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.streams.paths import StrPath, get_source_name, to_path_list
from lexlem_cli.tasks.score.alignment import Alignment, NormalizationOptions, check_single_stdin
from lexlem_cli.tasks.score.breakdowns import build_seen_predicate
from lexlem_cli.tasks.score.comparison import (
    DEFAULT_LEVEL,
    DEFAULT_SAMPLE_COUNT,
    Comparison,
    Interval,
    Pair,
    SystemScore,
)

_MAX_SAMPLE_COUNT = 1_000_000
_MAX_BATCH_ELEMENTS = 1 << 20  # Limits the memory of one batch of multinomial draws.

# The number of sentences with each row of counts. A row has the gold word count, each system's correct
# count, and each system's word count.
type _RowFrequencies = Counter[tuple[int, ...]]


def bootstrap(
    systems: Iterable[StrPath],
    gold: StrPath,
    *,
    train: StrPath | Iterable[StrPath] = (),
    samples: int = DEFAULT_SAMPLE_COUNT,
    seed: int = 1,
    level: float = DEFAULT_LEVEL,
    ignore_marks: bool = False,
    ignore_case: bool = False,
    encoding: str = "utf-8",
) -> Comparison:
    """Compare the lemma scores of two or more CoNLL-U files `systems` against the file `gold`.

    All systems are scored on the same `samples` resamples of the sentences. `level` is the confidence level
    of the intervals, and a difference is significant if its p-value is below 1 - `level`. With the
    CoNLL-U files `train`, the result's `unseen` compares the systems on the words whose form is not in them.
    """
    paths, train = to_path_list(systems), to_path_list(train)
    check_single_stdin([*paths, gold, *train])
    if len(paths) < 2:
        raise LexlemError(f"the test needs two or more systems before the gold file, got {len(paths)}")
    if not 1 <= samples <= _MAX_SAMPLE_COUNT:
        raise LexlemError(
            f"{format_option('samples')} must be between 1 and {_MAX_SAMPLE_COUNT:,}, got {samples}"
        )
    if not 0.5 <= level < 1:
        raise LexlemError(
            f"{format_option('level')} must be a confidence level of at least 0.5 and below 1, got {level:g}"
        )

    normalization = NormalizationOptions(ignore_marks, ignore_case)
    is_seen = build_seen_predicate(train, encoding) if train else None
    all_rows, unseen_rows = _count_rows(Alignment(paths, gold, normalization, encoding), is_seen)
    names = list(map(get_source_name, paths))
    compare_systems = partial(
        _compare_systems,
        names=names,
        samples=samples,
        seed=seed,
        level=level,
        ignored=normalization.ignored_names,
    )
    return replace(compare_systems(all_rows), unseen=compare_systems(unseen_rows) if unseen_rows else None)


def _compare_systems(
    frequency_by_row: _RowFrequencies,
    names: list[str],
    samples: int,
    seed: int,
    level: float,
    ignored: list[str],
) -> Comparison:
    rows = np.array(list(frequency_by_row), np.int64)
    frequencies = np.array(list(frequency_by_row.values()), np.int64)
    # Column 0 holds the observed totals, and each later column those of one resample.
    totals = np.vstack(
        [frequencies @ rows, _resample_totals(rows, frequencies, samples, seed)], dtype=float
    ).T
    correct_counts, f1_denominators = totals[1 : 1 + len(names)], totals[0] + totals[1 + len(names) :]

    pairs = []
    best_ranks, worst_ranks = [1] * len(names), [len(names)] * len(names)
    for i, j in combinations(range(len(names)), 2):
        # A single division, so that equal scores differ by exactly 0.
        numerators = correct_counts[i] * f1_denominators[j] - correct_counts[j] * f1_denominators[i]
        differences = 200 * numerators / (f1_denominators[i] * f1_denominators[j])
        observed, resampled = float(differences[0]), differences[1:]
        p_value = _compute_p_value(resampled) if observed else 1.0
        is_significant = p_value < round(1 - level, 12)
        interval = _compute_interval(resampled, level)
        pairs.append(Pair(names[i], names[j], observed, interval, p_value, is_significant))
        if is_significant:
            better_index, worse_index = (i, j) if observed > 0 else (j, i)
            worst_ranks[better_index] -= 1
            best_ranks[worse_index] += 1
    f1_scores = 200 * correct_counts / f1_denominators
    scores = [
        SystemScore(name, float(f1[0]), _compute_interval(f1[1:], level), *ranks)
        for name, f1, *ranks in zip(names, f1_scores, best_ranks, worst_ranks, strict=True)
    ]
    word_count, sentence_count = int(totals[0, 0]), frequency_by_row.total()
    return Comparison(scores, pairs, word_count, sentence_count, samples, seed, level, ignored)


def _count_rows(
    alignment: Alignment, is_seen: Callable[[str], bool] | None
) -> tuple[_RowFrequencies, _RowFrequencies]:
    """Return the sentences' rows for all words, and for the unseen words of the sentences that have any."""
    # Rows stay in order of first appearance, so the order of the systems cannot change the draws.
    all_rows: _RowFrequencies = Counter()
    unseen_rows: _RowFrequencies = Counter()
    for sentence, gold_lemmas, predictions in alignment:
        matches = [list(map(eq, lemmas, gold_lemmas, strict=True)) for lemmas, _ in predictions]
        word_counts = [prediction.word_count for prediction in predictions]
        all_rows[len(gold_lemmas), *map(sum, matches), *word_counts] += 1
        is_unseen = [not is_seen(form) for form in sentence.get_column("FORM")] if is_seen else []
        if unseen_count := sum(is_unseen):
            correct_counts = [sum(compress(is_correct, is_unseen)) for is_correct in matches]
            # With the gold count as each system's word count, the F1 is the accuracy that `evaluate` reports.
            unseen_rows[unseen_count, *correct_counts, *[unseen_count] * len(matches)] += 1
    return all_rows, unseen_rows


def _resample_totals(
    rows: NDArray[np.int64], frequencies: NDArray[np.int64], sample_count: int, seed: int
) -> NDArray[np.int64]:
    """Return the column sums of `rows` in each resample, with shape (sample_count, columns).

    Sentences with equal counts are interchangeable, so sampling sentences with replacement is one
    multinomial draw over the distinct rows. Its cost hardly grows with the size of the files.
    """
    rng = np.random.default_rng(seed)
    sentence_count = frequencies.sum()
    probabilities = frequencies / sentence_count
    batch_size = max(1, _MAX_BATCH_ELEMENTS // len(rows))
    sizes = (min(batch_size, sample_count - start) for start in range(0, sample_count, batch_size))
    draws = (rng.multinomial(sentence_count, probabilities, size) for size in sizes)
    return np.concatenate([draw @ rows for draw in draws])


def _compute_interval(values: NDArray[np.floating], level: float) -> Interval:
    """Return the equal-tailed percentile interval that contains the fraction `level` of `values`."""
    sorted_values = np.sort(values)
    tail_size = int(len(values) * (1 - level) / 2)
    return Interval(float(sorted_values[tail_size]), float(sorted_values[-1 - tail_size]))


def _compute_p_value(differences: NDArray[np.floating]) -> float:
    """Return twice the fraction of `differences` on the rarer side of zero. A zero counts on both sides.

    One is added to the numerator and the denominator, because no finite sample can show that p is 0.
    """
    tail_count = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return min(1.0, 2 * (int(tail_count) + 1) / (len(differences) + 1))
