"""Tests the rules that label the training data of `-m et-open`, on invented sentences."""

import lzma
import subprocess
import sys
from importlib import import_module

import conllu
import pytest
from helpers import ROOT

SCRIPT_DIRECTORY = ROOT / "models" / "labelling"
RAW_SENTENCES = [
    "Tähtaeg on kirjas selles lõikes ja teises lõikes .",
    "Komisjon muutis seda lõiget ja teist lõiget .",
    "Eile kõneles Brandsson pikalt .",
    "See teater on hea teater .",
    "Oli mai , ilus mai .",
]


@pytest.fixture(scope="module")
def by_rules():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPT_DIRECTORY)
        yield import_module("by_rules")


@pytest.fixture(scope="module")
def labeller(by_rules):
    return by_rules.Labeller(by_rules.UsageStatistics(line.split() for line in RAW_SENTENCES))


@pytest.mark.parametrize(
    ("text", "form", "lemma", "upos"),
    [
        ("Ta on kaua õppinud .", "õppinud", "õppima", "VERB"),
        ("Ma sõin röstitud leiba .", "röstitud", "rösti=tud", "ADJ"),
        ("Ta peseb end .", "end", "ise", "PRON"),
        ("Meie tulime koju .", "Meie", "mina", "PRON"),
        ("Ma elan nende majade taga .", "nende", "see", "DET"),
        ("Ma andsin neile süüa .", "neile", "tema", "PRON"),
        ("Võta näiteks õun .", "näiteks", "näiteks", "ADV"),
        ("Pidu on 3. mail .", "mail", "mai", "NOUN"),
        ("Toetus makstakse lõike 2 järgi .", "lõike", "lõige", "NOUN"),
        ("Ta töötab Linna Teatris .", "Teatris", "Teater", "PROPN"),
        ("Teatris oli külm .", "Teatris", "teater", "NOUN"),
        ("Ma kirjutasin Brandssonile .", "Brandssonile", "Brandsson", "PROPN"),
        ("Ta kirjutas NATO-le .", "NATO-le", "NATO", "PROPN"),
        ("Tulin – ja läksin .", "–", "–", "PUNCT"),
    ],
)
def test_labels_follow_ud_conventions(by_rules, labeller, text, form, lemma, upos):
    [sentence] = conllu.parse(by_rules.format_conllu(labeller.label_sentence(text.split()), "1"))
    [word] = sentence.filter(form=form)
    assert (word["lemma"], word["upos"]) == (lemma, upos)


@pytest.mark.parametrize(
    ("text", "inflection"),
    [
        ("Kas Serbia ei võiks tulla ?", "sg n"),
        ("Eile Serbia alustas .", "sg n"),
        ("Laulis Leida Brandsson .", "sg n"),
        ("Laulis Leida õde .", "sg g"),
        ("Läksime Leida juurde .", "sg g"),
    ],
)
def test_the_next_word_decides_the_case_of_an_ambiguous_name(labeller, text, inflection):
    assert labeller.label_sentence(text.split())[1].inflection == inflection


def test_a_rare_name_that_ends_in_i_gets_no_lemma(labeller):
    assert not labeller.label_sentence("Eile saabus Quintardi .".split())[2].is_reliable


def test_unresolved_ambiguity_gives_a_tag_but_no_lemma(by_rules):
    labeller = by_rules.Labeller(by_rules.UsageStatistics([]))
    [sentence] = conllu.parse(
        by_rules.format_conllu(labeller.label_sentence("Ma kuulsin loo lõppu .".split()), "1")
    )
    assert (sentence[2]["lemma"], sentence[2]["upos"]) == ("_", "NOUN")


def test_imperative_is_built_from_a_statement(by_rules, labeller):
    imperative = by_rules.build_imperative(labeller.label_sentence("Homme ma parandan katust .".split()))
    [sentence] = conllu.parse(by_rules.format_conllu(imperative, "1"))
    assert [word["form"] for word in sentence] == ["Paranda", "katust", "."]
    assert (sentence[0]["lemma"], sentence[0]["feats"]["Mood"]) == ("parandama", "Imp")


def test_no_imperative_is_built_that_is_spelt_like_an_adverb(by_rules, labeller):
    assert by_rules.build_imperative(labeller.label_sentence("Homme ma vajan katust .".split())) == []


def test_script_holds_out_dev_and_skips_old_spelling(tmp_path):
    texts = {
        "general": "Wagner kirjutas ooperi.\n" * 2,
        "parliament": "".join(f"Ma ostsin {number} raamatut.\n" for number in range(100)),
        "fiction": "Wana mees wõttis wiina.\nVana naine jõi vett.\nPoiss jooksis koju.\n",
        "laws": "Seadus jõustub kohe .\n" * 2,
    }
    (tmp_path / "et_raw").mkdir()
    for name, text in texts.items():
        (tmp_path / "et_raw" / f"{name}.txt.xz").write_bytes(lzma.compress(text.encode()))
    subprocess.run(
        [sys.executable, SCRIPT_DIRECTORY / "by_rules.py", tmp_path, "-o", tmp_path / "out"], check=True
    )
    train_sentences, dev_sentences = (
        {" ".join(word["lemma"] for word in sentence) for sentence in conllu.parse(path.read_text("utf-8"))}
        for path in (tmp_path / "out" / "train.conllu", tmp_path / "out" / "dev.conllu")
    )
    assert {"mina ostma 5 raamat .", "vana naine jooma vesi .", "seadus jõustuma kohe ."} <= train_sentences
    assert "Wagner kirjutama ooper ." in train_sentences
    assert "mina ostma 99 raamat ." in dev_sentences - train_sentences
    assert not any("mees" in sentence for sentence in train_sentences | dev_sentences)
