"""The search for known words that are one edit from a form."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli.candidates.corpus_statistics import CorpusStatistics, WordFrequencies
from lexlem_cli.candidates.single_edits import MAX_FORM_LENGTH, SingleEditSearch

LETTERS = "abõა𐐨"  # of one to four bytes


def list_edits(form):
    edits = []
    for index in range(1, len(form) + 1):
        start, end = form[:index], form[index:]
        edits += [start + end[1:], start + end[1:2] + end[:1] + end[2:]]
        edits += [start + letter + rest for rest in (end, end[1:]) for letter in LETTERS]
    return edits


@given(st.text(LETTERS, min_size=1, max_size=MAX_FORM_LENGTH), st.data())
def test_every_known_edit_is_found_in_order(form, data):
    edits = list_edits(form)
    lexicon_forms, raw_forms = (data.draw(st.lists(st.sampled_from(edits), min_size=1)) for _ in range(2))
    frequencies = WordFrequencies(dict.fromkeys(raw_forms, 2), Counter(), {})
    statistics = CorpusStatistics.from_frequencies(frequencies, lambda raw_form: {raw_form: 1.0}, {})
    actual = SingleEditSearch(LETTERS, lexicon_forms, statistics).find_neighbors(form)
    is_known = {*lexicon_forms, *raw_forms}.__contains__
    assert set(actual) <= set(edits)
    assert list(filter(is_known, actual)) == list(filter(is_known, edits))


def test_the_raw_text_may_spell_a_letter_differently():
    frequencies = WordFrequencies({"nouus": 2}, Counter(), {"v": "u"})
    statistics = CorpusStatistics.from_frequencies(frequencies, lambda form: {form: 1.0}, {})
    search = SingleEditSearch("ov", ["servus"], statistics)
    assert "novus" in search.find_neighbors("nous")
    assert "servus" in search.find_neighbors("serus")


def test_a_treebank_without_letters_has_only_deletions_and_transpositions():
    assert set(SingleEditSearch("", [], None).find_neighbors("abc")) == {"abc", "ab", "ac", "acb"}
