"""Compares the scores of `evaluate` with those of the official UD scorer, which is the test oracle."""

import io
import lzma
import tempfile
from pathlib import Path

import pytest
from helpers import get_column, write_file
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from udtools import udeval

from lexlem_cli import evaluate

FORMS = st.sampled_from(["a", "A", "õu", "_", "#", ".", "10 000", "10\xa0000"])
LEMMAS = st.sampled_from(["a", "A", "_", "a_b", "ab", "a b", "õ", "o\u0303"])


@st.composite
def draw_treebank(draw, tokens, lemmas):
    """Return `tokens` as CoNLL-U, with random sentence breaks, empty nodes and removal of spaces in forms."""
    lemmas, text, word_id = iter(lemmas), "", 0
    for forms in tokens:
        if word_id and draw(st.booleans()):
            text, word_id = text + "\n# a comment\n", 0
        if len(forms) > 1:
            text += f"{word_id + 1}-{word_id + len(forms)}\tjoined" + "\t_" * 8 + "\n"
        for form in forms:
            word_id += 1
            form = form.replace(" ", "") if len(forms) == 1 and draw(st.booleans()) else form
            text += f"{word_id}\t{form}\t{next(lemmas)}\tX\t_\t_\t{word_id - 1}\tdep\t_\t_\n"
        if draw(st.booleans()):
            text += f"{word_id}.1\tempty\t{draw(LEMMAS)}" + "\t_" * 7 + "\n"
    return text + "\n"


@st.composite
def draw_system_and_gold(draw):
    """Draw a (system, gold) pair of CoNLL-U texts."""
    tokens = draw(st.lists(st.lists(FORMS, min_size=1, max_size=2), min_size=1, max_size=12))
    word_count = sum(map(len, tokens))
    predicted, gold = (draw(st.lists(LEMMAS, min_size=word_count, max_size=word_count)) for _ in range(2))
    assume(set(gold) != {"_"})
    return draw(draw_treebank(tokens, predicted)), draw(draw_treebank(tokens, gold))


@st.composite
def draw_tokenization(draw, text):
    """Return `text` split randomly into sentences, tokens and words. Words need not spell their token."""
    lines, word_id = [], 0
    while text:
        size = draw(st.integers(1, 3))
        token, text = text[:size], text[size:]
        words = draw(
            st.just([token]) | st.lists(st.sampled_from(["A", "B", "AB", "C"]), min_size=2, max_size=3)
        )
        if len(words) > 1:
            lines.append(f"{word_id + 1}-{word_id + len(words)}\t{token}" + "\t_" * 8)
        for form in words:
            word_id += 1
            lines.append(
                f"{word_id}\t{form}\t{draw(st.sampled_from('xy_'))}\tX\t_\t_\t{word_id - 1}\tdep\t_\t_"
            )
        if not text or draw(st.integers(0, 2)) == 0:
            lines, word_id = [*lines, ""], 0
    return "\n".join(lines) + "\n"


def run_both_scorers(system, gold):
    """Return the results of `evaluate` and of the official scorer for two CoNLL-U texts."""
    official = udeval.evaluate(*(udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold, system)))
    with tempfile.TemporaryDirectory() as directory:
        return evaluate(
            write_file(Path(directory, "s"), system), write_file(Path(directory, "g"), gold)
        ), official


def assert_matches_official_scorer(system, gold):
    """Assert that both scorers give the same counts, precision, recall and F1."""
    actual, official = run_both_scorers(system, gold)
    assert (actual.correct, actual.words) == (official["Lemmas"].correct, official["Lemmas"].gold_total)
    for level in "tokens", "sentences", "words", "lemmas":
        for metric in "precision", "recall", "f1":
            expected = 100 * getattr(official[level.capitalize()], metric)
            assert getattr(getattr(actual, metric), level) == pytest.approx(expected)
    assert sum(actual.error_classes.values()) + actual.unaligned == actual.words - actual.correct
    assert sum(score.correct for score in actual.by_upos.values()) == actual.correct
    return actual


@given(draw_system_and_gold())
def test_counts_equal_the_official_ones(files):
    assert_matches_official_scorer(*files)


@settings(max_examples=100)
@given(
    st.text("abc", min_size=1, max_size=16).flatmap(lambda text: st.tuples(*[draw_tokenization(text)] * 2))
)
def test_another_tokenization_is_aligned_as_the_official_scorer_does(files):
    assume(set(get_column(files[1])) != {"_"})
    assert_matches_official_scorer(*files)


def test_scores_match_on_a_treebank_with_multiword_tokens(data):
    gold = lzma.decompress((data / "fr_sequoia/dev.conllu.xz").read_bytes()).decode()
    rows = [line.split("\t") for line in gold.split("\n")]
    system = "\n".join("\t".join([*row[:2], row[1], *row[3:]] if row[0].isdigit() else row) for row in rows)
    actual = assert_matches_official_scorer(system, gold)
    assert actual.correct < actual.words
