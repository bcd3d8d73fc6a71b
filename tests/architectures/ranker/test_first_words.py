"""First words that are spelt like commands. The sentences are invented and model-labelled."""

from collections import Counter
from random import Random

import pytest

from lexlem_cli import Lemmatizer
from lexlem_cli.architectures.ranker.imperatives import ImperativeAugmenter
from lexlem_cli.core.records import Tag
from lexlem_cli.model_file.archive import BUNDLED_MODELS

IMPERATIVE, VERB = Tag("VERB", "Mood=Imp|Number=Sing|Person=2"), Tag("VERB", "Person=1")
GENITIVE, NOMINATIVE, PUNCTUATION = Tag("NOUN", "Case=Gen"), Tag("NOUN", "Case=Nom"), Tag("PUNCT", "_")
FIRST_LEMMA_BY_TEXT = {
    "Loo autor on tundmatu.": "lugu",
    "Tule süütamine on keelatud.": "tuli",
    "Kontrolli tulemused": "kontroll",
    "Vaja uut telefoni.": "vaja",
    "Täna poes suured allahindlused!": "täna",
    "Peagi algab uus hooaeg.": "peagi",
    "Loo uus konto!": "looma",
    "Tule meile külla!": "tulema",
    "Tule, ma näitan sulle!": "tulema",
}


@pytest.fixture
def augmenter():
    word_counts = {
        ("tule", "tulema", IMPERATIVE): 900,
        ("sõna", "sõnama", IMPERATIVE): 1,
        ("tule", "tuli", GENITIVE): 4,
        ("sõna", "sõna", GENITIVE): 100,
    }
    homonyms_by_tag = {
        IMPERATIVE: [("tule", "tulema"), ("tulegi", "tulema"), ("sõna", "sõnama")],
        GENITIVE: [("tule", "tuli"), ("sõna", "sõna"), ("maja", "maja")],
    }
    return ImperativeAugmenter(word_counts, homonyms_by_tag, Random(0))


def count_texts(transform, words):
    return Counter(" ".join(form for form, _, _ in transform(words)) for _ in range(500))


def test_commands_use_frequent_verbs_with_and_without_an_object(augmenter):
    words = [("Ma", "mina", Tag("PRON", "_")), ("näen", "nägema", VERB), ("kass", "kass", NOMINATIVE)]
    counts = count_texts(augmenter.build_command, [*words, (".", ".", PUNCTUATION)])
    assert {"Tule kass .", "Tule kass", "Tule kass !", "Tule !", "Tule näen kass ."} <= counts.keys()
    first_word_counts = Counter(text.split()[0] for text in counts.elements())
    assert first_word_counts.keys() == {"Tule", "Sõna"}
    assert first_word_counts["Tule"] > 10 * first_word_counts["Sõna"]


def test_statements_and_headlines_start_with_the_same_forms(augmenter):
    words = [("Isa", "isa", GENITIVE), ("kass", "kass", NOMINATIVE), (".", ".", PUNCTUATION)]
    assert count_texts(augmenter.substitute_first_word, words).keys() == {
        f"{form} kass{ending}" for form in ("Tule", "Sõna") for ending in ("", " .", " !")
    }


def test_a_rare_reading_stays_rare_and_a_form_with_a_clitic_is_no_counterexample():
    word_counts = {("pea", "pidama", IMPERATIVE): 900, ("loo", "looma", IMPERATIVE): 900}
    word_counts |= {("pead", "pea", NOMINATIVE): 900, ("loo", "lugu", GENITIVE): 900}
    homonyms_by_tag = {
        IMPERATIVE: [("pea", "pidama"), ("peagi", "pidama"), ("loo", "looma")],
        GENITIVE: [("pea", "pea"), ("peagi", "pea"), ("loo", "lugu")],
    }
    augmenter = ImperativeAugmenter(word_counts, homonyms_by_tag, Random(0))
    counts = count_texts(augmenter.substitute_first_word, [("Isa", "isa", GENITIVE)])
    assert counts.keys() == {"Pea", "Loo"} and counts["Loo"] > 10 * counts["Pea"]


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_the_rest_of_the_sentence_decides_whether_it_is_a_command(model):
    lemmatizer = Lemmatizer.load(model)
    assert {text: lemmatizer.lemmatize_text(text)[0] for text in FIRST_LEMMA_BY_TEXT} == FIRST_LEMMA_BY_TEXT
    assert lemmatizer.lemmatize_text("Tule meile külla!")[2] == "küla"
