"""Candidates that differ from the form in a prefix, or in a number's separators."""

from collections import Counter

import pytest
import toy

from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.observations import build_lexicon_and_rules
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.architectures.ranker.tags import TagSet
from lexlem_cli.candidates.lexicon import Observation
from lexlem_cli.candidates.normalization import SpellingNormalizer

PAIRS = [
    pair
    for index, stem in enumerate(toy.generate_stems(6, "rewrites"), 1)
    for pair in (
        (f"{stem}ka", f"{stem}re"),
        (f"xo{stem}sim", f"{stem}re"),
        (f"wu{stem}ka", f"wu+{stem}re"),
        (f"adf{stem}ka", f"aff{stem}re"),
        (f"{index},000", f"{index}000"),
    )
]


def generate_lemmas(form, settings):
    counts = Counter(Observation(*pair, "X", 0) for pair in PAIRS)
    lexicon, rules = build_lexicon_and_rules(counts, TagSet([("X", "_")]))
    generator = CandidateGenerator([], lexicon, rules, SpellingNormalizer(), None, False, settings)
    return generator.generate_candidates([form]).output_lemmas


@pytest.mark.parametrize(
    ("form", "lemma"),
    [("xozotika", "zotire"), ("wuzotika", "wu+zotire"), ("adfzotika", "affzotire"), ("72,500", "72500")],
)
def test_learned_rewrite_adds_a_candidate_and_keeps_the_form(form, lemma):
    assert {form, lemma} <= set(generate_lemmas(form, RankerSettings(offer_kin=True, apply_rewrites=True)))
    assert lemma not in generate_lemmas(form, RankerSettings())


@pytest.mark.parametrize("form", ["3,5", "72.500"])
def test_other_numbers_keep_their_separator(form):
    assert generate_lemmas(form, RankerSettings(offer_kin=True, apply_rewrites=True)) == [form]
