"""The lemmas of a compound's parts, in the Python API and in every output of `predict --parts`."""

import json
import pickle

import pytest
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, run_cli_expecting_error

from lexlem_cli import Lemmatizer
from lexlem_cli.core.records import Option
from lexlem_cli.lemmatizer.compounds import CompoundSplitter

PART_LEMMAS_BY_FORM = {
    "lastekodus": ("laps", "kodu"),
    "veearve": ("vesi", "arve"),
    "kohvimasinaid": ("kohv", "masin"),
    "käibemaksuseaduse": ("käive", "maks", "seadus"),
    "Lõuna-Eestis": ("lõuna", "Eesti"),
    "Tartumaal": ("Tartu", "maa"),
    "NATO-liige": ("NATO", "liige"),
    "magamistoas": ("magamine", "tuba"),
    "inimõigused": ("inimene", "õigus"),
    "ühisraha": ("ühis", "ühine", "raha"),
    "kolmapäev": ("kolma", "päev"),
    "antikeha": ("anti", "andma", "keha"),
    "Väike-Maarja": ("väike", "Maarja"),
    "Tartu-Tallinn": ("Tartu", "Tallinn"),
    "Anne-Marie": ("Anne-Marie",),
    "Mari-Liis": ("Mari-Liis",),
    "koerad": ("koer",),
    "kasutaja_id": ("kasutaja_id",),
    "Coca-Cola": ("Coca-Cola",),
    "Schwarzenegger": ("Schwarzenegger",),
    "COVID-19": ("COVID-19",),
    "2019-2020": ("2019-2020",),
    "https://example.org/laste-kodu": ("https://example.org/laste-kodu",),
}


@pytest.mark.parametrize("model", ["et", "et-open"])
def test_part_lemmas_are_dictionary_forms(model):
    lemmatizer = Lemmatizer.load(model, device="cpu", marks="strip")
    results = lemmatizer.analyze_texts(PART_LEMMAS_BY_FORM)
    assert {word.form: word.part_lemmas for [word] in results} == PART_LEMMAS_BY_FORM
    [word] = pickle.loads(pickle.dumps(lemmatizer)).analyze_text("tõeotsija")
    assert sorted(word.part_lemmas) == ["otsija", "tõde", "tõsi"]
    # The order of two nearly equally probable lemmas depends on the weights.
    assert sorted(lemmatizer.analyze_text("valuveljed")[0].part_lemmas) == ["valu", "velg", "veli"]


@pytest.mark.parametrize(
    ("form", "candidates", "expected"),
    [
        ("Linnagaleriis", [("Linnagalerii", 1.0, "rule")], ("linn", "galerii")),
        ("Linnagaleriis", [("Linnagalerii", 1.0, "dictionary")], ("Linnagalerii",)),
        ("Linnagaleriis", [("Linnagaleriis", 1.0, "foreign")], ("Linnagaleriis",)),
        ("Madissoni", [("Madisson", 1.0, "rule")], ("Madisson",)),
        ("Kaskpeit", [("Kaskpeit", 0.6, "vabamorf"), ("Kask_peit", 0.4, "vabamorf")], ("kask", "peit")),
        ("Kaskpeit", [("Kaskpeit", 0.9, "vabamorf"), ("Kask_peit", 0.1, "vabamorf")], ("Kaskpeit",)),
        ("raudteel", [("raud_tee", 0.9, "rule"), ("raud_teel", 0.1, "rule")], ("raud", "tee", "teel")),
        ("raudteel", [("raud_tee", 0.99, "rule"), ("raud_teel", 0.01, "rule")], ("raud", "tee")),
        ("vee_arve", [("vee_arve", 0.6, "form"), ("vee_arv", 0.4, "rule")], ("vee_arve",)),
    ],
)
def test_part_lemmas_include_those_of_likely_alternatives(form, candidates, expected):
    splitter = CompoundSplitter(Lemmatizer.load("et-open", device="cpu").model)
    result = splitter.split_candidates([Option(*candidate) for candidate in candidates], form)
    assert result.part_lemmas == expected
    assert result.parts == splitter.split_lemma(candidates[0][0], form).parts


def test_parts_option_uses_alternatives_without_writing_them():
    output = run_cli("predict", "--parts", "--input", "lines", "--to", "jsonl", stdin="valuveljed\n").stdout
    [word] = json.loads(output)["words"]
    assert sorted(word["part_lemmas"]) == ["valu", "velg", "veli"]
    assert not {"confidence", "alternatives"} & set(word)


def test_parts_option_writes_every_output_format():
    def predict(*options, stdin="Lastekodus sadas\n"):
        return run_cli("predict", "--parts", *options, stdin=stdin).stdout

    options = ["--input", "lines", "--to"]
    assert predict(*options, "lemmas", "--marks", "strip") == "lastekodu laps kodu sadama\n"
    words = json.loads(predict(*options, "jsonl", "--confidence"))["words"]
    assert [(word["parts"], word["part_lemmas"]) for word in words] == [
        (["laste", "kodu"], ["laps", "kodu"]),
        (["sadama"], ["sadama"]),
    ]
    rows = [line.split("\t")[-2:] for line in predict(*options, "tsv").splitlines() if line]
    assert rows == [["parts", "part_lemmas"], ["laste kodu", "laps kodu"], ["sadama", "sadama"]]
    conllu = predict("--input", "text")
    assert get_column(conllu, 9) == ["Parts=laste,kodu|PartLemmas=laps,kodu", "_"]
    assert predict(stdin=conllu) == conllu
    table = predict("--input", "csv", "--lowercase", stdin="text\nLõuna-Eestis\n")
    assert table == "text,lemmas\nLõuna-Eestis,lõuna-eesti lõuna eesti\n"


def test_kept_lemma_is_split_instead_of_the_predicted_one():
    treebank = build_conllu("lastekodus/vee_arve")
    output = run_cli("predict", "--parts", "--keep-existing", "--to", "lemmas", stdin=treebank).stdout
    assert output == "vee_arve vesi arve\n"


def test_estonian_model_without_ranker_or_vabamorf_lemmatizes_parts(tmp_path):
    (tmp_path / "forms.tsv").write_text("veearved\tvee_arve\n", encoding="utf-8")
    options = ["--arch", "frequency", "--input", "words", "--language", "et", "--candidates", "forms.tsv"]
    run_cli("train", *options, stdin="veearved\n", cwd=tmp_path)
    [word] = Lemmatizer.load(tmp_path / "model.lexlem").analyze_text("veearved")
    assert word.part_lemmas == ("vesi", "arve")


def test_model_of_another_language_has_no_part_lemmas():
    assert "--parts requires an Estonian model" in run_cli_expecting_error(
        "predict", "-m", GOLDEN_RANKER, "--parts"
    )
    [word] = Lemmatizer.load(GOLDEN_RANKER, dictionary={"x": "vee_arve"}).analyze_text("x")
    assert word.part_lemmas == word.parts == ("vee", "arve")
