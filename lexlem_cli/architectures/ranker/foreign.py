"""Detects sentences and quoted phrases in another language, whose words are their own lemmas.

Each form has a score that estimates the log odds of its being foreign, and a segment's scores are summed.
The weights were chosen on Estonian web text against text in seven other languages.
"""

import numpy as np

from lexlem_cli.architectures.ranker.candidate_records import (
    NO_CORRECTION,
    SUBSTITUTION,
    CandidateBatch,
    Spelling,
    is_attested,
)
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.candidates.corpus_statistics import CAPITALIZED_COLUMN, FREQUENCY_COLUMN, get_raw_rows
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array

SOURCE_NAME = "foreign"
DELIMITER = np.nan  # the score of a form that starts a new segment

_DELIMITERS = frozenset("\"„“”«»'‚‘’‹›()[]:")
_UNKNOWN_WORD_SCORE = 3.0
_WEAK_SCORE = 1.0  # for an unknown form that may be a name, an abbreviation or a typo
# Raw text has a word such as `the` often, and half the time or more without a capital, so it is no name.
_FUNCTION_WORD_SCORE = 4.0
_MIN_FUNCTION_WORD_LOG_FREQUENCY = 6
_MAX_FUNCTION_WORD_CAPITALS = 2  # in quarters of its occurrences
_MIN_SCORE = -3.0  # A related language shares many words, so no single one is decisive.
_SCORE_PER_LETTER = -0.5
_NEUTRAL_LENGTH = 4  # A form of this length is often in the dictionary by chance.
_SCORE_PER_LOG_FREQUENCY = -0.15
_MIN_TYPO_LENGTH = 7  # A shorter foreign word is often one edit from a known word.
_THRESHOLD = 4.5
# The other segments of the sentence can decide only for a segment without clear evidence of its own.
_CONTEXT_SCORE_RANGE = (-1.0, _THRESHOLD + 0.1)
# A query may be a foreign name before a native noun: `nike air max tossud`. Such a last word is not foreign.
_MAX_HEAD_SCORE = -0.7


def score_forms(batch: CandidateBatch, candidate_generator: CandidateGenerator) -> Array:
    """Return the score of each form in `batch`, with shape (forms,). All are 0 if detection is off."""
    if not candidate_generator.detects_foreign_text:
        return np.zeros(len(batch.spelling_counts))
    counts = np.array(batch.spelling_counts)
    offsets = arrays.compute_segment_offsets(counts)
    originals = [batch.spellings[index] for index in (offsets + counts - 1).tolist()]
    corrections = [batch.spellings[index].correction for index in offsets.tolist()]
    lower_forms = [spelling.lower_form for spelling in originals]
    rows = get_raw_rows(candidate_generator.corpus_statistics, lower_forms)
    log_frequencies = rows[:, FREQUENCY_COLUMN]
    native_scores = np.clip(
        _SCORE_PER_LETTER * (np.fromiter(map(len, lower_forms), np.int64) - _NEUTRAL_LENGTH)
        + _SCORE_PER_LOG_FREQUENCY * log_frequencies,
        _MIN_SCORE,
        0,
    )
    is_frequent = log_frequencies >= _MIN_FUNCTION_WORD_LOG_FREQUENCY
    is_function_word = is_frequent & (rows[:, CAPITALIZED_COLUMN] <= _MAX_FUNCTION_WORD_CAPITALS)
    capital_scores = np.where(is_function_word, _FUNCTION_WORD_SCORE, _WEAK_SCORE)
    columns = originals, corrections, native_scores.tolist(), capital_scores.tolist()
    return np.array(list(map(_score_form, *columns, strict=True)))


def _score_form(original: Spelling, correction: int, native_score: float, capital_score: float) -> float:
    """`native_score` applies to a known word, and `capital_score` to an unknown one with a capital."""
    form = original.form
    if not form.isalpha():
        return DELIMITER if form in _DELIMITERS else 0
    if correction == SUBSTITUTION:
        return 0
    for lemma, origin in original.origins.items():
        # A treebank has foreign words too, but as their own lemmas.
        is_native = original.is_analysed or (is_attested(origin) and lemma.lower() != original.lower_form)
        if is_native and lemma.islower() and is_attested(origin):
            return native_score if len(form) > 1 else 0
    if form != original.lower_form:
        return 0 if original.is_analysed else capital_score if form.istitle() else _WEAK_SCORE
    may_be_typo = correction != NO_CORRECTION and len(form) >= _MIN_TYPO_LENGTH
    return _WEAK_SCORE if original.is_analysed or may_be_typo or len(form) == 1 else _UNKNOWN_WORD_SCORE


def find_foreign_words(scores: Array, sentence_lengths: list[int]) -> dict[int, float]:
    """Return {word index: probability} for the words of foreign segments. `scores` has shape (words,)."""
    if not scores[scores > 0].sum() > _THRESHOLD:
        return {}
    sentence_ids = arrays.compute_segment_ids(np.array(sentence_lengths))
    is_delimiter = np.isnan(scores)
    segment_ids = np.cumsum(is_delimiter) + sentence_ids
    scores = np.where(is_delimiter, 0, scores)
    segment_scores, sentence_scores = (np.bincount(ids, scores)[ids] for ids in (segment_ids, sentence_ids))
    margins = segment_scores + np.clip(sentence_scores - segment_scores, *_CONTEXT_SCORE_RANGE) - _THRESHOLD
    last_indices = np.cumsum(sentence_lengths) - 1
    margins[last_indices[scores[last_indices] <= _MAX_HEAD_SCORE]] = 0
    indices = np.flatnonzero((margins > 0) & ~is_delimiter)
    return dict(zip(indices.tolist(), (1 / (1 + np.exp(-margins[indices]))).tolist(), strict=True))
