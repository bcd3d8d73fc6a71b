"""The corrections that `train --from` must learn, whatever the weights of the parent."""

import pickle

import pytest
import toy
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, write_file

from lexlem_cli import Lemmatizer, LexlemError, train
from lexlem_cli.model_file.archive import read_model_file

# Invented and model-labelled. Words without a lemma are not annotated.
ESTONIAN_CORRECTIONS = build_conllu(
    "Metsas jooksis väike oravapoeg/oravake .",
    "Nägime eile kährikut/kährix .",
    "Ta kirjutas kirja ja luges/lugema raamatut .",
    "Nad/nemad tulid koju .",
    "Eile nad/nemad laulsid .",
    "Homme nad/nemad tantsivad .",
    "Täna nad/nemad puhkavad .",
    "Ilm on/olemaa täna ilus .",
    "Sa teed/tee alati nii .",
    "Kass magab pesukarul/pesukaru .",
    "Laps sõi suppi/supp .",
    "Laps sõi suppi/leem .",
    "Räägi lapsele/lapx ja lapsega/lapx .",
    "Poiss sai kirjja/kirjake/NOUN/Typo=Yes .",
    "Me käisime poes ja ostsime/hankima leiba .",
    "Sa ostsid/hankima piima .",
    "Lapsed mängisid/mängima õues ja me/mina vaatasime .",
    "Jões ujus saarmas/saarmax .",
)


@pytest.fixture(scope="module")
def adapted_model(tmp_path_factory):
    """Return the path of `et` adapted to `ESTONIAN_CORRECTIONS`, and the log of that run."""
    path = tmp_path_factory.mktemp("adapted") / "adapted.lexlem"
    return path, run_cli(
        "train", "--from", "et", "--epochs", 1, "-o", path, stdin=ESTONIAN_CORRECTIONS
    ).stderr


@pytest.fixture(scope="module")
def lemmatizer(adapted_model):
    return Lemmatizer.load(adapted_model[0])


def test_only_a_self_contradictory_correction_is_not_learned_and_it_is_reported(adapted_model):
    path, log = adapted_model
    lemmas = get_column(run_cli("predict", "-m", path, stdin=ESTONIAN_CORRECTIONS).stdout)
    pairs = zip(get_column(ESTONIAN_CORRECTIONS), lemmas, strict=True)
    assert [gold for gold, lemma in pairs if gold not in ("_", lemma)] == ["leem"]
    assert "Not learned: 1, such as 'leem' for 'suppi'" in log
    settings = read_model_file(path).info.settings
    assert settings["corrections not learned"] == 1
    assert f"Corrections: {settings['corrections']}." in log


@pytest.mark.parametrize(
    ("sentence", "index", "expected"),
    [
        ("Keegi ei märganud kährikut", 3, "kährix"),  # a given form in another context
        ("Kährikud elavad metsas", 0, "kährix"),  # another form, whose lemma the analyser knows
        ("Andsime saarmale kala", 1, "saarmax"),  # The last sentence is held out as dev.
        ("Me rääkisime pesukarudest", 2, "pesukaru"),  # a correction of marks
        ("Nad ostavad leiba", 1, "hankima"),  # Two forms were given this lemma of another word.
        ("Kas NAD tulevad", 1, "nemad"),  # Repeated corrections override a frequent lemma.
        ("Ta läks koju", 0, "tema"),  # The replaced lemma remains that of other forms.
        ("Hoidke lapsi", 1, "laps"),  # Unannotated words with that prediction cancel corrections.
        ("Maja on suur", 1, "olema"),  # One correction does not override a frequent lemma,
        ("Sa teed head tööd .", 1, "tegema"),  # or another reading of an ambiguous form.
    ],
)
def test_a_correction_generalizes_only_as_far_as_its_evidence(lemmatizer, sentence, index, expected):
    assert lemmatizer.lemmatize(sentence.split())[index] == expected


def test_the_parents_treatment_of_names_is_kept(lemmatizer):
    parent_settings = Lemmatizer.load().info.settings
    for key in "ranker.name_suffixes", "ranker.whole_name_bonus", "ranker.name_capital_bonus":
        assert parent_settings[key] and lemmatizer.info.settings[key] == parent_settings[key]


def test_foreign_text_stays_unchanged(lemmatizer):
    forms = "please tell me whether these things should happen".split()
    assert lemmatizer.lemmatize(forms) == forms


def test_a_corrected_word_names_its_source_and_survives_pickling(lemmatizer):
    word = pickle.loads(pickle.dumps(lemmatizer)).analyze(["Andsime", "saarmale", "kala"])[1]
    assert (word.lemma, word.source) == ("saarmax", "correction")
    assert word.confidence + sum(option.probability for option in word.alternatives) == pytest.approx(1)


def test_adapting_again_keeps_earlier_corrections_unless_they_are_corrected(tmp_path):
    first, second, third = stems = toy.generate_stems(3, "corrected")
    parent = GOLDEN_RANKER
    rounds = [
        [f"la {first}kan/alpha .", f"la {second}kan/beta .", f"la {third}kan/gamma ."],
        [f"la {second}kan/delta mi", f"la {third}kan/{third} .", "la/la ."],
    ]
    for index, sentences in enumerate(rounds):
        path = write_file(tmp_path / "corrected.conllu", build_conllu(*sentences))
        train(path, tmp_path / f"{index}.lexlem", parent=parent, epochs=1)
        parent = tmp_path / f"{index}.lexlem"
    lemmatizer = Lemmatizer.load(parent)
    for suffix in "kan", "ka":
        lemmas = [lemmatizer.lemmatize(["la", stem + suffix, "."])[1] for stem in stems]
        assert lemmas == ["alpha", "delta", third]


def test_foreign_text_detection_is_turned_off_for_a_dialect_that_triggers_it(tmp_path):
    stems = toy.generate_stems(24, "dialect")
    sentences = [" ".join(f"{stem}qx/{stem}" for stem in stems[start::4]) for start in range(4)]
    path = write_file(tmp_path / "dialect.conllu", build_conllu(*sentences))
    info = train(path, tmp_path / "model", parent=GOLDEN_RANKER.with_stem("ranker-vabamorf"), epochs=1)
    assert info.settings["ranker.detect_foreign"] is False


def test_a_file_with_lemmas_only_on_errors_does_not_raise_the_learning_rate(tmp_path):
    stems = toy.generate_stems(4, "sparse")
    sentences = [f"la {stem}kan/alpha{stem} ." for stem in stems] + ["la zotima mi gurulesim ."] * 40
    path = write_file(tmp_path / "sparse.conllu", build_conllu(*sentences))
    info = train(path, tmp_path / "model", parent=GOLDEN_RANKER, epochs=1)
    assert info.settings["ranker.learning_rate"] < 0.0001


def write_model_with_rules(path, tables):
    file = read_model_file(GOLDEN_RANKER)
    file.write_json("blend.json", file.read_json("blend.json") | {"corrections": tables})
    file.save(path)
    return path


def test_stored_rules_keep_their_meaning_and_precedence(tmp_path):
    tables = {
        "by_lemma": [["la", "by lemma"], ["mi", "by lemma"]],
        "by_form_and_lemma": [["mi", "mi", "by form"]],
        "by_form_and_upos": [["mi", "X", "by upos"]],
        "by_context": [["la", "mi", "", "by context"]],
    }
    lemmatizer = Lemmatizer.load(write_model_with_rules(tmp_path / "model", tables))
    lemmas = lemmatizer.lemmatize("mi mi la mi".split(), ["PRON", "X", "DET", "X"])
    assert lemmas == ["by form", "by upos", "by lemma", "by context"]


def test_an_unknown_kind_of_rule_is_rejected(tmp_path):
    with pytest.raises(LexlemError, match=r"'by_suffix'.*upgrade lexlem"):
        Lemmatizer.load(write_model_with_rules(tmp_path / "model", {"by_suffix": []}))


def test_an_uncorrected_surname_does_not_override_the_common_noun(tmp_path):
    nouns = ["Kurg", "Siil", "Vaher", "Kajakas"]
    text = build_conllu(*(f"Eile/eile tuli/tulema Mari/Mari {noun}/{noun} koju/kodu" for noun in nouns * 3))
    train(write_file(tmp_path / "t.conllu", text), tmp_path / "model", parent="et", epochs=1)
    sentences = [[noun, "on", "metsas", "levinud", "."] for noun in nouns]
    words = [Lemmatizer.load(tmp_path / "model").analyze(sentence)[0] for sentence in sentences]
    assert "correction" not in [word.source for word in words]
    assert sum(word.lemma.islower() for word in words) >= 3
