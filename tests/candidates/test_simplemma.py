"""The built-in source `simplemma`. The sentences are invented and model-labelled."""

import os
import pickle
import shutil
from pathlib import Path

import pytest
import simplemma
from generate_golden import ESTONIAN_TREEBANK
from helpers import (
    GOLDEN_RANKER,
    ROOT,
    build_conllu,
    get_column,
    run_cli,
    run_cli_expecting_error,
    write_file,
)
from simplemma.strategies import DefaultDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from lexlem_cli import Lemmatizer, LexlemError, train
from lexlem_cli.candidates.inflection_classes import InflectionClasses
from lexlem_cli.candidates.simplemma import Simplemma, find_dictionary_code
from lexlem_cli.core.progress import ProgressReporter

# No suffix rule gives the lemma of an unseen irregular verb, so it must come from the dictionary.
VERBS = """
    ate/eat began/begin bought/buy brought/bring caught/catch chose/choose came/come drank/drink drew/draw
    drove/drive fought/fight flew/fly forgot/forget froze/freeze gave/give grew/grow held/hold kept/keep
    knew/know lost/lose made/make met/meet paid/pay ran/run rode/ride sang/sing sat/sit slept/sleep sold/sell
    spoke/speak stood/stand swam/swim taught/teach threw/throw told/tell took/take wore/wear wrote/write
""".split()
TREEBANK = build_conllu(
    *(f"{pronoun}/{pronoun}/PRON {verb}/VERB ././PUNCT" for verb in VERBS for pronoun in ("we", "they"))
)
SENTENCE = build_conllu("they sought .")
LEMMAS = ["they", "seek", "."]


class LogReporter(ProgressReporter):
    def __init__(self):
        self.log = ""

    def log_message(self, message):
        self.log += f"{message}\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("simplemma") / "en.lexlem"
    options = ["--language", "en-GB", "--candidates", "simplemma", "--set", "generator.epochs=1"]
    result = run_cli("train", *options, "--epochs", 12, "-o", path, stdin=TREEBANK)
    assert "No analyser is trusted" in result.stderr  # although the dictionary has every training word
    assert "--candidates" not in result.stdout
    return path


@pytest.mark.parametrize("options", [[], ["--candidates", "simplemma"]])
def test_prediction_opens_the_recorded_dictionary(model, options):
    output = run_cli("predict", "-m", model, "--confidence", *options, stdin=SENTENCE).stdout
    assert get_column(output) == LEMMAS
    assert "LemmaSource=simplemma" in output


def test_model_survives_pickling_and_unusual_tokens(model):
    lemmatizer = pickle.loads(pickle.dumps(Lemmatizer.load(model)))
    assert lemmatizer.info.settings["simplemma.version"] == simplemma.__version__
    forms = ["C++", "_", "😀", "ჭიქა", "1234", "https://example.org/a_b", "x" * 20_000]
    lemmas = [word.lemma for word in lemmatizer.analyze(["they", "sought", *forms])]
    assert lemmas == ["they", "seek", *forms]


def test_fine_tuned_model_keeps_the_dictionary(model, tmp_path):
    train(write_file(tmp_path / "t.conllu", TREEBANK), tmp_path / "new", parent=model, epochs=1)
    assert [
        word.lemma for word in Lemmatizer.load(tmp_path / "new").analyze(["they", "sought", "."])
    ] == LEMMAS


def test_missing_package_is_reported(model, tmp_path):
    write_file(tmp_path / "sitecustomize.py", "import sys\nsys.modules['simplemma'] = None\n")
    options = {"stdin": SENTENCE, "cwd": tmp_path, "env": {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}}
    assert run_cli_expecting_error("predict", "-m", model, **options).endswith(
        "needs the 'en' dictionary of simplemma 2.0.0, which is not installed; "
        "run `pip install simplemma==2.0.0`"
    )
    arguments = ["train", "--arch", "frequency", "--language", "en", "--candidates", "simplemma"]
    assert "[simplemma] extra" in run_cli_expecting_error(*arguments, **options)


def test_different_dictionary_is_reported(model, tmp_path):
    data_path = Path("strategies/dictionaries/data")
    (tmp_path / "simplemma" / data_path).mkdir(parents=True)
    write_file(tmp_path / "simplemma/__init__.py", "")
    shutil.copy(
        Path(simplemma.__file__).parent / data_path / "ms.plzma",
        tmp_path / "simplemma" / data_path / "en.plzma",
    )
    message = run_cli_expecting_error(
        "predict", "-m", model, stdin=SENTENCE, env={"PYTHONPATH": str(tmp_path)}
    )
    assert "simplemma 2.0.0, which differs from the installed one" in message


@pytest.mark.parametrize(
    ("language", "expected_message"),
    [(None, "needs language; its languages are ar, ast"), ("vi", "has no dictionary for 'vi'")],
)
def test_training_needs_a_language_with_a_dictionary(tmp_path, language, expected_message):
    with pytest.raises(LexlemError, match=f"^candidates='simplemma' {expected_message}"):
        train(write_file(tmp_path / "t", TREEBANK), tmp_path / "m", language=language, candidates="simplemma")


def test_dictionary_feature_needs_the_dictionary(tmp_path):
    settings = {"ranker.candidate_features": ["origin", "headword"]}
    with pytest.raises(LexlemError, match="the feature headword needs candidates='simplemma'"):
        train(write_file(tmp_path / "t", TREEBANK), tmp_path / "m", settings=settings)


def test_model_without_the_dictionary_rejects_it():
    with pytest.raises(LexlemError, match="was not trained with candidates='simplemma'"):
        Lemmatizer.load(GOLDEN_RANKER, candidates="simplemma")


@pytest.mark.parametrize(
    ("language", "candidates", "expected_sources", "has_hint"),
    [
        ("sme", (), [], True),
        ("sme", "none", [], False),
        ("vi", (), [], False),
        ("ET", (), ["vabamorf"], False),
        ("et", "none", [], False),
    ],
)
def test_language_selects_or_suggests_a_source(tmp_path, language, candidates, expected_sources, has_hint):
    reporter, settings = LogReporter(), {"generator.hidden_size": 4, "ranker.folds": 2}
    info = train(
        write_file(tmp_path / "t.conllu", build_conllu("ta/tema ujus/ujuma", "ma/mina ujun/ujuma")),
        tmp_path / "model",
        language=language,
        candidates=candidates,
        epochs=1,
        settings=settings,
        reporter=reporter,
    )
    assert info.sources == expected_sources
    assert ("add candidates='simplemma'" in reporter.log) == has_hint


def test_the_dictionary_can_be_combined_with_vabamorf(tmp_path):
    treebank = write_file(tmp_path / "t.conllu", ESTONIAN_TREEBANK * 5)
    train(treebank, tmp_path / "model", language="et", candidates=["vabamorf", "simplemma"], epochs=2)
    lemmatizer = Lemmatizer.load(tmp_path / "model")
    assert lemmatizer.model.ranker.candidate_generator.prunes_dictionary_words
    assert lemmatizer.lemmatize(["Ta", "sai", "kobrastele", "kirja"])[2] == "kobras"


def test_every_dictionary_has_a_language_code():
    assert set(map(find_dictionary_code, SUPPORTED_LANGUAGES)) == SUPPORTED_LANGUAGES


@pytest.mark.parametrize("code", ["ms", "se"])
def test_block_lookup_agrees_with_simplemma(code):
    source, expected = Simplemma.from_language(code), DefaultDictionaryFactory().get_dictionary(code)
    forms = list(expected)
    for form in [
        *forms[::7],
        *forms[:70],
        *forms[-70:],
        " ",
        "\U0010ffff",
        *(f"{form}q" for form in forms[::97]),
    ]:
        assert source.entries.get(form) == expected.get(form)
    copy = source.copy_without_entries({forms[99]})
    assert (copy.entries.get(forms[99]), source.entries.get(forms[99])) == (None, expected[forms[99]])


def test_inflection_class_restores_a_form_that_is_listed_under_another_headword():
    stems = [f"{first}{second}ll" for first in "bcdfgp" for second in "aeiou"]
    entries = {f"{stem}{suffix}": f"{stem}a" for stem in stems for suffix in ("a", "ae", "am", "arum", "is")}
    entries |= {
        f"{stem}ur{suffix}": f"{stem}urus" for stem in stems for suffix in ("us", "i", "o", "um", "is")
    }
    entries |= {f"pull{suffix}": "pullus" for suffix in ("us", "i", "o", "um", "is")}
    classes = InflectionClasses.from_bytes(InflectionClasses.from_entries(entries.items()).to_bytes())
    assert dict(classes.iter_analyses("pullis")) == {"pulla": 10, "pullus": 10}
    assert dict(classes.iter_analyses("pullarum")) == {"pulla": 10}
