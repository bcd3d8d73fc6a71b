"""Training and running `--arch lexenlem`."""

import json

import pytest
import toy
from helpers import build_conllu, get_column, run_cli, write_file

from lexlem_cli import evaluate


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexenlem") / "model.lexlem"
    options = ["--arch", "lexenlem", "--candidates", "lexicon", "--hidden-size", 64, "--epochs", 8]
    run_cli("train", *options, "-o", path, stdin=toy.generate_treebank(500))
    return path


def test_new_lemmas_are_generated_with_predicted_or_given_tags(model_path, tmp_path):
    gold_path = write_file(tmp_path / "gold.conllu", toy.generate_treebank(seed=1))
    for options in ([], ["--ignore-tags"]):
        output = run_cli("predict", "-m", model_path, *options, gold_path).stdout
        assert evaluate(write_file(tmp_path / "system.conllu", output), gold_path).accuracy > 97
    tagged_text = build_conllu("mi dotimaka/_/NOUN/Number=Plur", "mi dotimaka")
    for options, expected_lemma in ((["--trust-tags"], "dotima"), ([], "dotimare")):
        output = run_cli("predict", "-m", model_path, *options, stdin=tagged_text).stdout
        assert get_column(output) == ["mi", expected_lemma, "mi", "dotimare"]


def test_the_generator_settings_are_recorded(model_path):
    manifest = json.loads(run_cli("info", model_path, "--json").stdout)
    assert manifest["kind"] == "lexenlem"
    assert manifest["settings"]["generator.hidden_size"] == 64
    assert manifest["settings"]["generator.lexicon_dropout"] == 0.8


def test_an_unusual_stem_is_copied(model_path):
    stems = ["doჭიmi", "doti/bami", "(do)tima", "dotimabe" * 8]
    text = build_conllu(*([("la",), (stem + "kan",)] for stem in stems))
    lemmas = get_column(run_cli("predict", "-m", model_path, stdin=text).stdout)[1::2]
    for stem, lemma in zip(stems, lemmas, strict=True):
        assert lemma in (stem, stem + "kan")


def test_an_almost_untrained_model_generates_valid_lemmas(tmp_path):
    options = ["--arch", "lexenlem", "--candidates", "vabamorf-hmm", "--epochs", 1, "--rate-decay", 0.9]
    run_cli("train", *options, "--learning-rate", 1e-6, stdin=toy.generate_treebank(10), cwd=tmp_path)
    forms = ["dotimaka", "😀", "A", "a/b", "x" * 20_000]
    text = build_conllu([(form,) for form in forms])
    lemmas = get_column(run_cli("predict", "-m", tmp_path / "model.lexlem", stdin=text).stdout)
    for form, lemma in zip(forms, lemmas, strict=True):
        assert 0 < len(lemma) <= len(form) + 12
        assert set(lemma.lower()) <= set(form.lower() + "abdegiklmnoprstuv.")
