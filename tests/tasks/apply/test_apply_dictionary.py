"""`lexlem apply --to dictionary`. The sentences are invented and model-labelled."""

import pytest
from finding_records import build_finding, format_jsonl
from helpers import (
    build_conllu,
    get_column,
    run_cli,
)
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import write_dictionary
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.lemmatizer.dictionary import Dictionary


def test_dictionary_omits_forms_with_conflicting_decisions(tmp_path):
    decisions = [("Roosi", "Roos"), ("sai", "sai"), ("sai", "saama"), ("Sai", "Sai"), ("kase", "kask")]
    decisions += [("Kase", "Kase"), ("Kase", "kask"), ("metsas", None)]
    findings = format_jsonl(
        *(build_finding(form=form, suggestion=lemma) for form, lemma in decisions), build_finding(upos="NOUN")
    )
    table_path = tmp_path / "dictionary.tsv"
    result = run_cli("apply", "-", "--to", "dictionary", "-o", table_path, stdin=findings)
    assert "both ways (Kase, kase, sai): 3" in result.stderr
    assert (
        table_path.read_bytes().decode()
        == "form\tlemma\tupos\nRoosi\tRoos\t_\nSai\tSai\t_\njõgedes\tjõgi\tNOUN\n"
    )
    text = build_conllu("Ta sai emalt roosi", "Nägin Roosi")
    assert get_column(run_cli("predict", "--dictionary", table_path, stdin=text).stdout)[1::2] == [
        "saama",
        "roos",
        "Roos",
    ]


@pytest.mark.filterwarnings("ignore:.*contains a space")
@given(
    st.dictionaries(
        *[st.text("aA\"#=_ õ;,'’-‑@1", min_size=1, max_size=4).map(normalize_text)] * 2, max_size=6
    )
)
def test_dictionary_round_trips(tmp_path_factory, decisions):
    table_path = tmp_path_factory.getbasetemp() / "any.tsv"
    write_dictionary(
        [build_finding(form=form, suggestion=lemma) for form, lemma in decisions.items()], table_path
    )
    dictionary = Dictionary(table_path)
    assert all(dictionary.find_lemma(form, "_") == lemma for form, lemma in decisions.items() if lemma != "_")


@pytest.mark.parametrize(
    ("word", "cell"),
    [
        ("=HYPERLINK(1)", "'=HYPERLINK(1)"),
        ('=A("b")', '"\'=A(""b"")"'),
        ("@mari", "'@mari"),
        ("'=x", "''=x"),
        ("''-)", "'''-)"),
        ("'tis", "'tis"),
        ("'", "'"),
        ("-5", "-5"),
        ("'-5", "'-5"),
    ],
)
def test_dictionary_escapes_formulas_reversibly(tmp_path, word, cell):
    table_path = tmp_path / "dictionary.tsv"
    write_dictionary([build_finding(form=word, suggestion=word)], table_path)
    assert table_path.read_text().splitlines()[1] == f"{cell}\t{cell}\t_"
    assert Dictionary(table_path).get_rows() == [(word, word, "_")]


def test_dictionary_omits_a_spelling_variant_of_a_conflicting_form(tmp_path):
    decisions = [("koera'le", "koer"), ("koera'le", "koera"), ("koera’le", "koer")]
    findings = [build_finding(form=form, suggestion=lemma) for form, lemma in decisions]
    assert write_dictionary(findings, tmp_path / "dictionary.tsv").left_out == ["koera'le", "koera’le"]
