"""A user's dictionary."""

import pytest
from helpers import build_conllu, get_column, run_cli, write_file

from lexlem_cli import Lemmatizer, LexlemError, PredictOptions, predict_corpus, predict_files
from lexlem_cli.lemmatizer.dictionary import Dictionary


def test_capitalized_row_does_not_match_the_common_noun(tmp_path):
    table = write_file(
        tmp_path / "names.txt", "Lemma\tWord\tNotes\r\nRoos\tRoosi\ta surname\r\n".encode("utf-16")
    )
    text = build_conllu("Kinkisin emale roosi .", "Nägin Roosi", "ROOSI")
    lemmas = get_column(run_cli("predict", "--dictionary", table, stdin=text).stdout)
    assert (lemmas[2], lemmas[5], lemmas[6]) == ("roos", "Roos", "Roos")


@pytest.mark.parametrize(
    ("row_form", "matching_forms", "other_forms"),
    [
        ("roosi", "roosi Roosi ROOSI", "roos"),
        ("Roosi", "Roosi ROOSI", "roosi"),
        ("AIDS", "AIDS", "Aids aids"),
        ("iPadi", "iPadi IPadi IPADI", "ipadi Ipadi"),
        ("Suur-Emajõe", "SUUR-EMAJÕE", "Suur-emajõe"),
        ("ırmak", "Irmak IRMAK", "irmak İrmak"),
        ("izin", "İzin İZİN", "ızın"),
        ("straße", "Straße STRASSE", "strasse"),
        ("λόγος", "ΛΌΓΟΣ", "λογος"),
    ],
)
def test_word_may_have_more_capitals_than_its_row_but_not_fewer(row_form, matching_forms, other_forms):
    dictionary = Dictionary({row_form: "x"})
    assert {dictionary.find_lemma(form, "_") for form in matching_forms.split()} == {"x"}
    assert {dictionary.find_lemma(form, "_") for form in other_forms.split()} == {None}


def test_mapping_behaves_like_a_file(tmp_path):
    entries = {"koerad": "peni", ("sai", "noun"): "leib"}
    lemmatizer = Lemmatizer.load(dictionary=entries)
    assert lemmatizer.lemmatize(["Koerad", "sai", "sai"], [None, "noun", "VERB"]) == ["peni", "leib", "saama"]

    (tmp_path / "in").mkdir()
    text = write_file(tmp_path / "in/a.conllu", build_conllu("Koerad"))
    predict_files(text, tmp_path / "a.conllu", PredictOptions(dictionary=entries))
    assert get_column((tmp_path / "a.conllu").read_text()) == ["peni"]
    for lemma in ("peni", "kutsa"):  # The second run must not take the first one's output as finished.
        predict_corpus(
            [tmp_path / "in"], tmp_path / "out", PredictOptions(dictionary={"koerad": lemma}), jobs=1
        )
        assert get_column((tmp_path / "out/a.conllu").read_text()) == [lemma]


@pytest.mark.parametrize(
    "entries", [{"a": None}, {"a": ""}, {1: "a"}, {("a", "N"): "a"}, {"a": "b", "a ": "c"}]
)
def test_invalid_mapping_is_rejected(entries):
    with pytest.raises(LexlemError, match="dictionary"):
        Dictionary(entries)


def test_hyphen_and_apostrophe_variants_match(tmp_path):
    table_path = write_file(tmp_path / "words.tsv", "Covid-19\tkoroona\nkoera’le\tpeni\n")
    text = "Covid\u201119 COVID\u201019 koera'le Koeraʼle"
    result = run_cli("predict", "--dictionary", table_path, "--input", "words", "--to", "lemmas", stdin=text)
    assert (result.stdout, result.stderr) == ("koroona koroona peni peni\n", "")


def test_exact_sign_wins_and_bare_punctuation_is_not_normalized():
    dictionary = Dictionary({"a'le": "straight", "a’le": "curly", "'": "quote"})
    assert [dictionary.find_lemma(form, "_") for form in ("a'le", "a’le", "’")] == ["straight", "curly", None]
    assert [dictionary.find_lemma(form, "_") for form in ("A'le", "A’le")] == ["straight", "curly"]


def test_row_with_a_space_is_reported_once_and_matches_a_conllu_form(tmp_path):
    table_path = write_file(tmp_path / "words.tsv", "a\tb\nNew Yorgis\tNY\nLos Angeleses\tLA\n")
    result = run_cli(
        "predict", "--dictionary", table_path, "--jobs", 2, stdin=build_conllu([("New Yorgis",)]) * 10_000
    )
    [warning] = result.stderr.splitlines()
    assert warning.startswith(f"Warning: {table_path}, line 2: 'New Yorgis'") and warning.endswith(": 2)")
    assert get_column(result.stdout) == ["NY"] * 10_000
    with pytest.warns(UserWarning, match="'New Yorgis' contains a space"):
        Dictionary({"New Yorgis": "NY"})
