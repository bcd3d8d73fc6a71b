"""Names keep their letters and their capital, and `--names` teaches how unknown ones inflect."""

import random

import pytest
import toy
from helpers import build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import Lemmatizer
from lexlem_cli.architectures.ranker.candidate_records import FORM, LEXICON, NO_CORRECTION, Spelling
from lexlem_cli.architectures.ranker.candidate_steps import add_name_lemmas
from lexlem_cli.architectures.ranker.name_generator import find_name_suffixes
from lexlem_cli.architectures.ranker.names import NameAugmenter
from lexlem_cli.candidates.lexicon import Observation
from lexlem_cli.candidates.vabamorf import Vabamorf
from lexlem_cli.core.records import Tag
from lexlem_cli.model_file.archive import BUNDLED_MODELS


def generate_names(count, seed, ending=""):
    return [stem.capitalize() + ending for stem in toy.generate_stems(count, seed)]


@pytest.fixture(scope="module")
def names_model(tmp_path_factory):
    """A model of a language with the case suffix `n`. Only the list has names that end in `n` themselves."""
    directory, rng = tmp_path_factory.mktemp("names"), random.Random(0)
    sentences = []
    for name in [*generate_names(300, "treebank"), "Märtha", "Märtha", "Martha"]:
        ending = rng.choice(["", "r", "l"])
        sentences += [f"la/la/DET {name}{ending}/{name}{ending}/PROPN/Case=Nom tiba/tiba/NOUN ././PUNCT"]
        sentences += [f"mi/mi/ADP {name}n/{name}/PROPN/Case=Gen tiba/tiba/NOUN ././PUNCT"] * (not ending)
    sentences += ["la/la/DET Märtha/Märtha/PROPN/Case=Nom", "Tiba/tiba/NOUN ././PUNCT"] * 20
    names = write_file(directory / "names.txt", "\r\n".join(generate_names(200, "list", "n")))
    treebank = build_conllu(*rng.sample(sentences, len(sentences)))
    run_cli("train", "--names", names, "--epochs", 6, "-o", directory / "m.lexlem", stdin=treebank)
    return directory / "m.lexlem"


def test_context_decides_whether_an_unknown_name_is_inflected(names_model):
    names = generate_names(30, "test")
    text = build_conllu(*(f"{article} {name}n tiba ." for name in names for article in ("la", "mi")))
    actual = get_column(run_cli("predict", "-m", names_model, stdin=text).stdout)[1::4]
    expected = [lemma for name in names for lemma in (f"{name}n", name)]
    assert sum(map(str.__eq__, actual, expected, strict=True)) >= 55


def test_a_name_keeps_an_accent_that_only_names_have(names_model):
    assert Lemmatizer.load(names_model).lemmatize(["la", "Märtha", "tiba", "."])[1] == "Märtha"


def test_a_capitalized_word_inside_a_sentence_keeps_its_capitalized_reading(names_model):
    word = Lemmatizer.load(names_model).analyze(["la", "Tiba", "tiba", "."])[1]
    assert "Tiba" in [word.lemma, *(alternative.lemma for alternative in word.alternatives)]


def test_name_suffixes_are_those_of_several_proper_nouns():
    words = [(name + suffix, name, "PROPN") for name in ("Mari", "Jüri", "Anu") for suffix in ("", "le")]
    words += [("Marini", "Mari", "PROPN"), *((f"{noun}s", noun, "NOUN") for noun in ("Maja", "Kala", "Ema"))]
    assert find_name_suffixes(Observation(*word, 0) for word in words) == ("", "le")


def test_a_plural_subject_without_an_attribute_is_replaced_by_two_names():
    subject = "lapsed", "laps", Tag("NOUN", "Case=Nom|Number=Plur")
    verb = "laulsid", "laulma", Tag("VERB", "Mood=Ind|Number=Plur|Person=3")
    adjective = "väikesed", "väike", Tag("ADJ", "Case=Nom|Number=Plur")
    name, conjunction = ("Mart", "Mart", Tag("PROPN", "Case=Nom")), ("ja", "ja", Tag("CCONJ", "_"))
    augmenter = NameAugmenter([], {name: 1, conjunction: 1}, [], random.Random(0))
    assert augmenter.substitute_plural_subject([subject, verb]) == [name, conjunction, name, verb]
    assert augmenter.substitute_plural_subject([verb, subject]) == [verb, name, conjunction, name]
    assert augmenter.substitute_plural_subject([adjective, subject, verb]) == []


def test_a_few_sentences_get_a_speaker():
    name, colon = ("Mart", "Mart", Tag("PROPN", "Case=Nom")), (":", ":", Tag("PUNCT", "_"))
    greeting = "Tere", "tere", Tag("INTJ", "_")
    augmenter = NameAugmenter([], {name: 1, colon: 1}, [], random.Random(0))
    sentences = list(filter(None, (augmenter.add_speaker([greeting]) for _ in range(1000))))
    assert 0 < len(sentences) < 50 and all(words == [name, colon, greeting] for words in sentences)


@pytest.mark.parametrize(
    ("origins", "expected"),
    [
        ({"Taralt": FORM}, ["Taralt", "Tara", "Taral"]),
        ({"Taralt": FORM, "tara": LEXICON}, ["Taralt", "tara", "Tara", "Taral"]),
        ({"Taralt": FORM, "Tara": LEXICON}, ["Taralt", "Tara"]),
    ],
)
def test_name_suffixes_are_removed_unless_a_lookup_gave_a_name(origins, expected):
    spelling = Spelling("Taralt", "taralt", NO_CORRECTION, True, dict(origins), {}, {})
    add_name_lemmas(spelling, ["", "aralt", "le", "lt", "t"])
    assert list(spelling.origins) == expected


def test_a_list_without_names_or_for_another_architecture_is_rejected(tmp_path):
    arguments = ["train", "--names", write_file(tmp_path / "names.txt", "mari\njüri\n"), "-o", tmp_path / "m"]
    assert "names.txt has no capitalized names" in run_cli_expecting_error(*arguments)
    assert "--names needs --arch ranker" in run_cli_expecting_error(*arguments, "--arch", "lexenlem")


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_unknown_names_are_read_in_context_without_the_guesser(model, monkeypatch):
    guessed_forms, guess = [], Vabamorf.for_form
    monkeypatch.setattr(
        Vabamorf, "for_form", lambda self, form: guessed_forms.append(form) or guess(self, form)
    )
    lemmatize_text = Lemmatizer.load(model).lemmatize_text
    assert lemmatize_text("Berlusconi ja Gaddafi kohtusid Roomas.")[:3] == ["Berlusconi", "ja", "Gaddafi"]
    assert lemmatize_text("Rääkisin eile Quintardiga.")[2] == "Quintard"
    assert not any(map(str.istitle, guessed_forms))


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_the_letters_of_names_and_files_are_not_respelt(model):
    lemmatizer = Lemmatizer.load(model)
    assert lemmatizer.lemmatize_text("Wessex on kaugel.")[0] == "Wessex"
    assert lemmatizer.lemmatize_text("Eile saabus Jeļena koju.")[2] == "Jeļena"
    assert lemmatizer.lemmatize(["Eile", "palusime", "O'Brienilt", "abi"])[2].startswith("O'Brien")
    for token in "aruanne.pdf", "sape.ru", "pood.ee":
        assert lemmatizer.lemmatize(["Ta", "elab", "kokku", token, ",", "neil", "on", "laps"])[3] == token
    assert lemmatizer.lemmatize(["Vaatasime", "ﬁlme"]) == ["vaatama", "film"]


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_a_surname_that_is_a_common_word_does_not_start_a_sentence(model):
    texts = ["Jürgen Ligi", "Mari Kui", "Siim Aga", "Peeter Tuli", "Minister Jürgen Ligi"]
    lemmatizer = Lemmatizer.load(model)
    assert [tokens.sentence_lengths for tokens in lemmatizer.tokenize(texts)] == [[2], [2], [2], [2], [3]]
    assert lemmatizer.lemmatize_text(texts[0]) == ["Jürgen", "Ligi"]
