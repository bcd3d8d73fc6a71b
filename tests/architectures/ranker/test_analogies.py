"""Candidates and statistics that a model without an analyser derives from similar known words."""

from collections import Counter

import numpy as np

from lexlem_cli.architectures.ranker.analogies import Analogies
from lexlem_cli.architectures.ranker.hashing import CountMinSketch, StringArray
from lexlem_cli.candidates.lexicon import Lexicon, Observation

WORDS = "dedit/do dat/do deus/deus amat/amo amamus/amo laudat/laudo laudo/laudo portat/porto rosam/rosa"
LEXICON = Lexicon.from_observations(
    Counter(Observation(*word.split("/"), "X", 0) for word in WORDS.split()), ["X"]
)


def test_oov_form_gets_the_lemmas_of_its_prefix_neighbors():
    assert LEXICON.find_prefix_neighbor_lemmas("dederat") == {"do": "dedit", "deus": "deus"}
    assert LEXICON.find_prefix_neighbor_lemmas("rosae") == {"rosa": "rosam"}
    assert LEXICON.find_prefix_neighbor_lemmas("aqua") == LEXICON.find_prefix_neighbor_lemmas("zona") == {}


def test_statistics_favor_the_frequent_edit_and_the_typical_lemma_spelling():
    forms, lemmas = StringArray(["reportat"] * 2), StringArray(["reporto", "reportat"])
    statistics = Analogies(LEXICON).compute_statistics(forms, lemmas)
    assert statistics.edit_count[0] == 4
    assert statistics.head_length.tolist() == [len("porto"), 0]
    assert statistics.form_suffix_length_with_edit[0] == 1 + len("portat")
    for surprisals in (
        statistics.edit_surprisal_by_form,
        statistics.edit_surprisal_by_lemma,
        statistics.spelling_surprisal,
    ):
        assert surprisals[0] < surprisals[1]


def test_count_min_sketch_never_underestimates_and_seldom_overestimates():
    values = np.random.default_rng(1).integers(30_000, size=20_000)
    errors = CountMinSketch(values).get_counts(np.arange(30_000)) - np.bincount(values, minlength=30_000)
    assert errors.min() == 0 and np.mean(errors > 0) < 0.02
