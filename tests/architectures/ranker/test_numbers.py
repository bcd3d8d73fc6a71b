"""No model adds, drops or changes a digit of a number."""

import re
from functools import cache
from pathlib import Path

import pytest
from helpers import ROOT, run_cli
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import Lemmatizer

GOLDEN_MODELS = [path for path in sorted(ROOT.glob("tests/golden/*/*.lexlem")) if "checker" not in path.stem]
NUMBERS = st.from_regex(r"[1-9][0-9]{0,2}([ ,.:/-]?[0-9]{1,3}){0,3}(\.|%|-le|ndatel|ka)?", fullmatch=True)
load_lemmatizer = cache(Lemmatizer.load)


@pytest.mark.parametrize("model", ["et", *GOLDEN_MODELS], ids=lambda model: "/".join(Path(model).parts[-2:]))
@given(st.lists(NUMBERS, min_size=5, max_size=20))
def test_lemma_and_alternatives_keep_the_digits_of_the_form(model, forms):
    for word in load_lemmatizer(model).analyze(forms):
        for lemma in [word.lemma, *(alternative.lemma for alternative in word.alternatives)]:
            assert re.findall(r"\d", lemma) == re.findall(r"\d", word.form)


def test_number_with_spaces_in_running_text_keeps_its_digits():
    text = "Linnas elab 95 200 inimest.\n"
    lemmas = run_cli("predict", "--input", "text", "--to", "lemmas", stdin=text).stdout
    assert re.fullmatch(r"linn elama 95[_ ]?200 inimene \.\n", lemmas)
