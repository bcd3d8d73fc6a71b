"""Text in another language keeps its words. The sentences are invented and model-labelled."""

import json

import pytest
from helpers import run_cli

from lexlem_cli.model_file.archive import BUNDLED_MODELS

FOREIGN_TEXTS = [
    "Please send the sales plan, there are more houses on sale.",
    "We were not sure that the server was online.",
    "Hän sanoi, että kaupassa oli eilen paljon halpoja omenoita.",
    "Wir haben gestern keine Antwort vom Kunden erhalten.",
    "The Economist",
    "Мы вчера долго гуляли по старому городу.",
]
ESTONIAN_TEXTS = [
    "no m2 ei tea kyll, miks sa seda v2ga kallist telefoni yldse ostsid",
    "Wana wallawanem läks wäga wara wälja.",
    "ntx mul on suht norm läpakas, aga akut pole",
    "iphone laadijad",
    "odavad airbnb korterid",
    "Kohtusid Xi Jinping, Emmanuel Macron, Giorgia Meloni ja Friedrich Merz.",
]


def analyze_lines(model, texts):
    options = ["--input", "lines", "--to", "jsonl", "--confidence"]
    output = run_cli("predict", "-m", model, *options, stdin="\n".join(texts)).stdout
    return [json.loads(line)["words"] for line in output.splitlines()]


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_foreign_sentences_keep_their_words(model):
    words = [word for text in analyze_lines(model, FOREIGN_TEXTS) for word in text]
    assert [(word["lemma"], word["source"]) for word in words] == [
        (word["form"], "foreign") for word in words
    ]
    assert all(0.5 < word["confidence"] <= 1 for word in words)


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_chat_old_spelling_queries_and_names_are_not_foreign(model):
    words = [word for text in analyze_lines(model, ESTONIAN_TEXTS) for word in text]
    assert [word["form"] for word in words if word["source"] == "foreign"] == []


@pytest.mark.parametrize("model", BUNDLED_MODELS)
@pytest.mark.parametrize(
    "template", ["Sildil seisis " + quotation for quotation in ("„{}“.", ": {}", "({}).", "'{}'.", "‘{}’.")]
)
def test_only_the_quoted_phrase_is_foreign(model, template):
    phrase = "there are more houses on sale"
    [words] = analyze_lines(model, [template.format(phrase)])
    assert [word["lemma"] for word in words if word["form"].isalpha()] == ["silt", "seisma", *phrase.split()]


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_one_estonian_word_beside_a_foreign_phrase_is_lemmatized(model):
    command, query = analyze_lines(model, ['Kirjuta "how to install python"', "lego star wars komplektid"])
    assert (command[0]["lemma"], query[-1]["lemma"]) == ("kirjutama", "komplekt")


def test_a_corrected_typo_says_so_in_its_source():
    [words] = analyze_lines("et", ["See on ühsikonna probleem."])
    assert [(word["form"], word["lemma"]) for word in words if word["source"] == "typo"] == [
        ("ühsikonna", "ühiskond")
    ]
