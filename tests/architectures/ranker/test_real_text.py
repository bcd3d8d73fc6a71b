"""The bundled models on informal and difficult text. The sentences are invented and model-labelled."""

import json
from functools import cache

import pytest
from difficult_sentences import DIFFICULT_SENTENCES, WRONGLY_TAGGED
from helpers import build_conllu, get_column, run_cli, run_cli_expecting_error

from lexlem_cli import Lemmatizer
from lexlem_cli.candidates.normalization import SpellingNormalizer, learn_substitutions
from lexlem_cli.model_file.archive import BUNDLED_MODELS, locate_model, read_model_file

load_lemmatizer = cache(Lemmatizer.load)

# A word that is checked is written as form/lemma. A single test pins only lemmas of high confidence.
NONSTANDARD_SPELLINGS = [
    "Vaatasin YouTube’ist/YouTube videot .",
    "Saatsin NATO\u2011le/NATO e\u2011kirja/e-kiri .",
    "Ta läks yle/üle tee .",
    "Tema v2limus/välimus on hea .",
    "Palun s88/sööma see ära .",
    "Ta läks dushi/dušš alla .",
    "Eesti rahwas/rahvas laulab .",
    "Ta elab Tshiilis/Tšiili .",
    "See on ühsikonna/ühiskond probleem .",
    "See oli vääääga/väga hea .",
    "Ta sõitis eile tadžikistani/Tadžikistan .",
    "Kohalik Mees/mees Leidis Metsast/mets Karu/karu",
    "Noor 20-aastane Mees/mees Leidis Metsast/mets Karu/karu",
]
STANDARD_SPELLINGS = [
    "Härra Wagner/Wagner tuli .",
    "Vastasin 6le/6 küsimusele .",
    "Lend kestab 2h/2h .",
    "See on täht ñ/ñ .",
]
HOMONYMS = [
    "Kopeeri/kopeerima tekst .",
    "Sulge/sulgema uks .",
    "Ava/avama fail .",
    "Soe sai/sai lõhnab hästi .",
    "Ta sai/saama kirja .",
    "Otsus tehti lõike/lõige 2 alusel .",
]


def find_errors(sentence):
    """Return (form, expected, actual) for each checked word of `sentence` whose lemma is wrong."""
    words = [word.partition("/") for word in sentence.split()]
    lemmas = load_lemmatizer("et").lemmatize([form for form, _, _ in words])
    return [
        (form, expected, actual)
        for (form, _, expected), actual in zip(words, lemmas, strict=True)
        if expected and actual != expected
    ]


@pytest.mark.parametrize("sentence", NONSTANDARD_SPELLINGS + STANDARD_SPELLINGS + HOMONYMS)
def test_checked_words_get_the_expected_lemma(sentence):
    assert find_errors(sentence) == []


@pytest.mark.parametrize(("name", "min_correct_count"), [("names", 16), ("derivations", 17), ("typos", 11)])
def test_accuracy_on_difficult_words(name, min_correct_count):
    """Any one of these lemmas may change with the training seed, so only the total is checked."""
    sentences = DIFFICULT_SENTENCES[name]
    errors = [error for sentence in sentences for error in find_errors(sentence)]
    assert len(sentences) - len(errors) >= min_correct_count, errors


@pytest.mark.parametrize("form", ["ôppisid", "ōppisid", "őppisid"])
def test_a_similar_accent_stands_for_the_tilde(form):
    assert load_lemmatizer("et-open").lemmatize(["Lapsed", form, "luuletust"])[1] == "õppima"


def test_normalizer_keeps_only_the_signs_and_accents_of_the_training_data():
    latin = SpellingNormalizer.from_form_counts({"viros": 3, "aër": 1, "l'as": 1}, {})
    assert [latin.normalize_form(form) for form in ("virōs", "aër", "l’ās", "’", "ō")] == [
        "viros",
        "aër",
        "l'as",
        "’",
        "ō",
    ]
    assert SpellingNormalizer.from_form_counts({"сімʼя": 5}, {}).normalize_form("сім'я") == "сімʼя"
    assert (
        SpellingNormalizer.from_form_counts({"ọ\u0300kọ": 1}, {}).normalize_form("ọkọ\u0300") == "ọkọ\u0300"
    )


def test_frequent_substitutions_are_learned_and_isolated_typos_are_not():
    known = {"vana", "vesi", "vilu", "vaba", "kala"}
    pairs = [(word.replace("v", "w"), word) for word in sorted(known)] + [("kola", "kala")]
    assert learn_substitutions(pairs, lambda form, lemma: form in known) == {"w": {"v": 0.8}}


def predict_lemmas(text, *options):
    """Run `predict` on `text`, and return the LEMMA column."""
    return get_column(run_cli("predict", *options, stdin=text).stdout)


def count_correct_lemmas(sentences, *options):
    """Return how many words, written as form/lemma/UPOS, get that lemma from `lexlem predict`."""
    text = build_conllu(*sentences)
    expected, actual = get_column(text), predict_lemmas(text, *options)
    return sum(map(str.__eq__, expected, actual, strict=True))


def test_context_overrides_a_wrong_tag_unless_tags_are_trusted():
    assert count_correct_lemmas(WRONGLY_TAGGED) >= 13
    assert count_correct_lemmas(WRONGLY_TAGGED, "--trust-tags") <= 5


def test_tag_selects_the_lemma_if_it_is_trusted_or_the_context_is_weak():
    lemmas = predict_lemmas(build_conllu("sai/_/NOUN .", "Tema teed/_/NOUN"))
    assert [lemmas[0], lemmas[3]] == ["sai", "tee"]
    assert predict_lemmas(build_conllu("Ma joon kuuma teed/_/VERB ."), "--trust-tags")[3] == "tegema"
    assert "choose one" in run_cli_expecting_error("predict", "--trust-tags", "--ignore-tags")


def test_upos_x_on_every_word_is_ignored():
    words = "Lapsed said Tartus teed juua".split()
    analyses = load_lemmatizer("et").analyze(words, ["X"] * len(words))
    assert analyses == load_lemmatizer("et").analyze(words)


def test_open_model_has_the_same_conventions_and_no_treebank_data():
    text = build_conllu("Lapsed ujusid Tartu lastekodus .", "Sulge uks .")
    assert predict_lemmas(text, "-m", "et-open") == "laps ujuma Tartu laste_kodu . sulgema uks .".split()
    info = json.loads(run_cli("info", "et-open", "--json").stdout)
    assert info["licence"] == "CC BY-SA 4.0" and "EDT" not in info["credit"]
    assert "tokenizer/arrays.safetensors" not in read_model_file("et-open").parts
    assert sum(locate_model(name).stat().st_size for name in BUNDLED_MODELS) <= 25_000_000


def test_precomputed_analyses_equal_those_of_the_analyser():
    model = load_lemmatizer("et").model
    (precomputed,), (analyser,) = model.ranker.candidate_generator.sources, model.sources
    forms = [*sorted(model.lexicon.seen_forms)[::200], "!", "\U0010ffff", "blörpidega", "jõgedesse"]
    assert precomputed is not analyser
    assert [list(precomputed.get_candidates_safely(form)) for form in forms] == [
        list(analyser.get_candidates_safely(form)) for form in forms
    ]
