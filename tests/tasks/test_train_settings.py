"""The options of `lexlem train` that set a network, `--set`, and `train(settings=...)`."""

import json
import re
from dataclasses import asdict

import numpy as np
import pytest
import toy
from helpers import GOLDEN_RANKER, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, train
from lexlem_cli.architectures.generator.settings import GeneratorSettings
from lexlem_cli.architectures.overrides import validate_overrides
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.model_file.archive import read_model_file

TREEBANK = toy.generate_treebank(20)
MAIN_OPTIONS = ["--learning-rate", 0.002, "--dropout", 0.3, "--batch-size", 7, "--patience", 3]


def train_with_options(output_directory, *options):
    """Train for one epoch. Return the model's recorded settings and the warnings of the log."""
    log = run_cli("train", "--epochs", 1, *options, stdin=TREEBANK, cwd=output_directory).stderr
    return read_model_file(output_directory / "model.lexlem").info.settings, re.findall("Warning: (.*)", log)


def get_values(settings, network_name, names):
    return [settings[f"{network_name}.{name}"] for name in names.split()]


def test_options_set_the_ranker_and_give_the_same_model_as_settings_in_python(tmp_path):
    assignments = ["ranker.reaches=1,2", "ranker.truecase=false", "generator.epochs=2"]
    options = [*MAIN_OPTIONS, "--hidden-size", 24, *(f"--set={assignment}" for assignment in assignments)]
    settings, warnings = train_with_options(tmp_path, *options)
    names = "learning_rate dropout batch_words patience width reaches truecase"
    expected_values = [0.002, 0.3, 7, 3, 24, [1, 2], False]
    assert get_values(settings, "ranker", names) == expected_values
    assert get_values(settings, "generator", "learning_rate dropout epochs") == [0.004, 0.15, 2]
    assert warnings == [
        "generator.epochs has no effect, because this model never runs its generator to predict"
    ]

    overrides = {f"ranker.{name}": value for name, value in zip(names.split(), expected_values, strict=True)}
    overrides["generator.epochs"] = np.int64(2)
    train(write_file(tmp_path / "t.conllu", TREEBANK), tmp_path / "python", epochs=1, settings=overrides)
    for part in ("ranker/weights.safetensors", "generator/weights.safetensors"):
        expected_weights = read_model_file(tmp_path / "model.lexlem").parts[part]
        assert read_model_file(tmp_path / "python").parts[part] == expected_weights


def test_options_set_the_generator_of_lexenlem_and_unused_settings_get_a_warning(tmp_path):
    options = ["--arch", "lexenlem", *MAIN_OPTIONS, "--hidden-size", 24, "--lexicon-dropout", 0.5]
    options += ["--set", "ranker.mend_typos=false", "--set", "ranker.name_rate=0.5"]
    settings, warnings = train_with_options(tmp_path, *options)
    names = "learning_rate dropout batch_size patience hidden_size"
    assert get_values(settings, "generator", names) == [0.002, 0.3, 7, 3, 24]
    assert get_values(settings, "ranker", "width dropout") == [RankerSettings.width, RankerSettings.dropout]
    assert warnings == [
        "ranker.name_rate has no effect, because --names is not given",
        "ranker.mend_typos has no effect, because no analyser is trusted",
        "generator.lexicon_dropout has no effect, because it needs --arch lexenlem and --candidates lexicon",
    ]


def test_options_set_the_ranker_in_fine_tuning(tmp_path):
    settings, _ = train_with_options(tmp_path, "--from", GOLDEN_RANKER, *MAIN_OPTIONS)
    assert get_values(settings, "ranker", "learning_rate dropout batch_words patience") == [0.002, 0.3, 7, 3]


def test_candidates_that_training_would_enable_can_be_disabled(tmp_path):
    settings, warnings = train_with_options(tmp_path, "--set", "ranker.offer_kin=false")
    assert (get_values(settings, "ranker", "offer_kin apply_rewrites"), warnings) == ([False, True], [])


def test_a_diverged_network_is_reported(tmp_path):
    with pytest.raises(LexlemError, match="the ranker diverged in epoch 1"):
        settings = {"ranker.weight_decay": 1e30}
        train(write_file(tmp_path / "t.conllu", TREEBANK), tmp_path / "model", settings=settings)


def test_epochs_of_a_frequency_model_get_a_warning(tmp_path):
    table_path = write_file(tmp_path / "forms.tsv", "la\tla\n")
    _, warnings = train_with_options(tmp_path, "--arch", "frequency", "--candidates", table_path)
    assert warnings == ["--epochs has no effect, because a frequency model only counts lemmas"]


def test_every_setting_accepts_its_default_as_a_value_and_as_json_text():
    defaults = {f"ranker.{name}": value for name, value in asdict(RankerSettings()).items()}
    defaults |= {f"generator.{name}": value for name, value in asdict(GeneratorSettings()).items()}
    texts = {key: json.dumps(value).strip('"') for key, value in defaults.items()}
    assert validate_overrides(defaults, "ranker", None) == defaults
    assert validate_overrides(texts, "ranker", None) == defaults


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--set ranker.dropout", "--set takes PART.KEY=VALUE"),
        ("--set ranker.dropout=0,3", "ranker.dropout must be a number of at least 0 and below 1, not '0,3'"),
        ("--hidden-size 8 --set ranker.width=9", "by --hidden-size 8 and by --set ranker.width=9"),
        ("--epochs 2 --set ranker.epochs=3", "ranker.epochs is set twice: --epochs sets it too"),
        ("--arch frequency --dropout 0", "--arch frequency has no network, so it takes no --dropout"),
        ("--arch unsupervised --set ranker.width=8", "has no setting ranker.width"),
    ],
)
def test_invalid_options_are_rejected_and_leave_no_file(tmp_path, options, expected_message):
    assert expected_message in run_cli_expecting_error(
        "train", *options.split(), stdin=TREEBANK, cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("key", "value", "expected_message"),
    [
        ("ranker.learning-rate", 1, "'ranker.learning-rate'; did you mean ranker.learning_rate?"),
        ("dropout", 0.1, "did you mean ranker.dropout or generator.dropout?"),
        ("ranker.size", 1, "the settings are ranker.network, ranker.form_features, "),
        ("ranker.width", 1.5, "ranker.width must be an integer of at least 1, not 1.5"),
        ("ranker.width", True, "must be an integer"),
        ("ranker.width", None, "must be an integer"),
        ("ranker.dropout", 1, "below 1, not 1"),
        ("ranker.learning_rate", 0, "above 0 and at most 1, not 0"),
        ("ranker.learning_rate", 100, "at most 1, not 100"),
        ("ranker.learning_rate", "nan", "at most 1, not 'nan'"),
        ("ranker.weight_decay", "inf", "must be a number of at least 0"),
        ("ranker.folds", 1, "at least 2"),
        ("ranker.truecase", "maybe", "must be true or false"),
        ("ranker.reaches", "", "at least one item"),
        ("ranker.reaches", 3, "must be a list"),
        ("ranker.reaches", [1, 0], "at least 1, not 0"),
        ("ranker.form_features", ["identity", "sufix1"], "accepts identity, suffix1, "),
        ("generator.network", "transformer", "accepts lexenlem, not 'transformer'"),
        ("ranker.form_features", ["length"] * 70, "but the ranker has 70 features"),
    ],
)
def test_an_invalid_setting_is_rejected_before_training(tmp_path, key, value, expected_message):
    treebank_path = write_file(tmp_path / "t.conllu", TREEBANK)
    with pytest.raises(LexlemError, match=re.escape(expected_message)):
        train(treebank_path, tmp_path / "model", settings={key: value})
    assert list(tmp_path.iterdir()) == [treebank_path]
