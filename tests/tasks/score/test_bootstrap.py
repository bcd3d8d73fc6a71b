"""`lexlem bootstrap` and the function `bootstrap`."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import build_conllu, get_imported_modules, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, bootstrap, evaluate

SENTENCE_LENGTHS = [2 + index % 9 for index in range(200)]
# The number of wrong lemmas in each sentence, by system.
ERROR_COUNTS = {
    "gold": [0] * 200,
    "good": [index % 10 == 0 for index in range(200)],
    "close": [index % 9 == 4 for index in range(200)],
    "poor": [index % 3 for index in range(200)],
    "poorer": [index % 3 + (index % 21 == 0) for index in range(200)],
}


@pytest.fixture
def data_directory(tmp_path):
    for name, error_counts in ERROR_COUNTS.items():
        sizes = zip(SENTENCE_LENGTHS, error_counts, strict=True)
        sentences = ("w/x " * error_count + "w/w " * (length - error_count) for length, error_count in sizes)
        write_file(tmp_path / name, build_conllu(*sentences))
    return tmp_path


def run_bootstrap(data_directory, *args, **options):
    """Run `bootstrap` against the file `gold` in `data_directory`, and return the parsed JSON."""
    return json.loads(run_cli("bootstrap", *args, "gold", "--json", cwd=data_directory, **options).stdout)


def test_identical_systems_have_p_of_one(data_directory):
    [pair] = run_bootstrap(data_directory, "good", "-", stdin=(data_directory / "good").read_text())["pairs"]
    assert (pair["difference"], pair["interval"], pair["p_value"]) == (0, [0, 0], 1)


def test_swapping_systems_changes_only_the_sign(data_directory):
    forward, backward = (
        run_bootstrap(data_directory, "good", "close"),
        run_bootstrap(data_directory, "close", "good"),
    )
    assert forward["systems"] == backward["systems"][::-1]
    [pair], [swapped] = forward["pairs"], backward["pairs"]
    assert pair["difference"] == -swapped["difference"] == pytest.approx(100 * 2 / sum(SENTENCE_LENGTHS))
    assert pair["interval"] == [-end for end in reversed(swapped["interval"])]
    assert pair["p_value"] == swapped["p_value"]


def test_multinomial_draw_matches_sampling_sentences(data_directory):
    indices = np.random.default_rng(0).integers(200, size=(20_000, 200))
    words, good, close = (
        np.array(counts)[indices].sum(axis=1)
        for counts in (SENTENCE_LENGTHS, ERROR_COUNTS["good"], ERROR_COUNTS["close"])
    )
    result = bootstrap(
        [data_directory / "good", data_directory / "close"],
        data_directory / "gold",
        samples=20_000,
        level=0.9,
    )
    assert result.systems[0].accuracy == pytest.approx(100 - 100 * 20 / sum(SENTENCE_LENGTHS))
    assert result.systems[0].interval == pytest.approx(
        np.percentile(100 - 100 * good / words, [5, 95]), abs=0.03
    )
    assert result.pairs[0].interval == pytest.approx(
        np.percentile(100 * (close - good) / words, [5, 95]), abs=0.05
    )
    assert result.pairs[0].p_value == pytest.approx(2 * np.mean(close <= good), abs=0.03)


def test_paired_difference_is_significant_despite_overlapping_intervals(data_directory):
    result = bootstrap([data_directory / "poor", data_directory / "poorer"], data_directory / "gold")
    assert result.systems[0].interval.low < result.systems[1].accuracy
    assert 0 < result.pairs[0].p_value < 0.01


def test_ties_count_against_significance(data_directory):
    write_file(
        data_directory / "one-error", (data_directory / "gold").read_text().replace("\tw\tw\t", "\tw\tx\t", 1)
    )
    [pair] = bootstrap([data_directory / "gold", data_directory / "one-error"], data_directory / "gold").pairs
    assert pair.p_value == pytest.approx(2 * (199 / 200) ** 200, abs=0.03)


def test_seed_and_level_options(data_directory):
    default = run_bootstrap(data_directory, "good", "close")
    assert default == run_bootstrap(data_directory, "good", "close", "--seed", 1, "--level", 95)
    assert default["pairs"] != run_bootstrap(data_directory, "good", "close", "--seed", 2)["pairs"]


def test_report_has_ranks_and_conclusion(data_directory):
    result = run_cli("bootstrap", "poor", "close", "good", "gold", cwd=data_directory)
    lines = result.stdout.splitlines()
    assert [line.split()[:2] for line in lines[3:6]] == [["1-2", "good"], ["1-2", "close"], ["3", "poor"]]
    assert lines[-1].startswith("good leads close by 0.17 points, but that could be chance (two-sided p = ")
    assert lines[-1].endswith("The test covers the choice of test sentences, not the training seed.")
    assert not result.stderr
    assert (
        "good beats poor by 15.00 points"
        in run_cli("bootstrap", "poor", "good", "gold", cwd=data_directory).stdout
    )
    assert "score the same" in run_cli("bootstrap", "good", "good", "gold", cwd=data_directory).stdout


def test_conclusion_warns_of_too_few_sentences(tmp_path):
    gold, system = (
        write_file(tmp_path / "gold", build_conllu("a/a b/b")),
        write_file(tmp_path / "system", build_conllu("a/a b/x")),
    )
    conclusion = run_cli("bootstrap", gold, system, gold).stdout.splitlines()[-1]
    assert "too few sentences" in conclusion
    assert "beats" not in conclusion


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["good", "gold"], "two or more systems"),
        (["good", "poor", "gold", "--level", "0.05"], "confidence level"),
        (["good", "poor", "gold", "--level", "nan"], "confidence level"),
        (["good", "poor", "gold", "--samples", "0"], "--samples must be between 1 and 1,000,000, got 0"),
        (["good", "poor", "gold", "--samples", "9999999999"], "1,000,000"),
        (["good", "-", "gold", "--train", "-"], "only one file can be standard input"),
        (["good", "-", "gold"], "gold, line 1: standard input has ended"),
        (["missing", "poor", "gold", "--plot", "plot.jpg"], ".png, .svg or .pdf"),
    ],
)
def test_invalid_arguments_are_rejected(data_directory, args, expected):
    assert expected in run_cli_expecting_error("bootstrap", *args, cwd=data_directory)


def test_python_error_names_the_parameter(data_directory):
    with pytest.raises(LexlemError, match=r"^level must be .*, got 95$"):
        bootstrap([data_directory / "good", data_directory / "poor"], data_directory / "gold", level=95)


def test_a_plot_never_overwrites_an_input(data_directory):
    system = write_file(data_directory / "system.svg", (data_directory / "good").read_text())
    assert "also an input" in run_cli_expecting_error(
        "bootstrap", system, "poor", "gold", "--plot", system, cwd=data_directory
    )
    assert system.read_text() == (data_directory / "good").read_text()


def test_plot_labels_are_not_parsed_as_markup(data_directory):
    name = "$\\oops^$ 語 <b>\x1b"
    (data_directory / "good").rename(data_directory / name)
    assert not run_cli("bootstrap", name, "poor", "gold", "--plot", "plot.svg", cwd=data_directory).stderr
    assert ElementTree.parse(data_directory / "plot.svg").getroot().tag.endswith("svg")
    assert "$\\oops^$ 語" in (data_directory / "plot.svg").read_text(encoding="utf-8")


def test_bootstrap_imports_no_large_library(data_directory):
    imported = get_imported_modules("bootstrap", "good", "poor", "gold", cwd=data_directory)
    assert not imported & {"torch", "estnltk", "matplotlib"}


def test_another_tokenization_is_compared_by_lemma_f1(tmp_path):
    gold = write_file(tmp_path / "gold", build_conllu("a/A_a b/b c/c") * 30)
    merged = write_file(tmp_path / "merged", build_conllu("a/aa bc/b a/aa bc/b") * 15)
    strict_result = bootstrap([merged, gold], gold)
    assert [system.accuracy for system in strict_result.systems] == [0, 100]
    report = run_cli("bootstrap", merged, gold, gold, "--ignore-marks", "--ignore-case", "--json").stdout
    result = json.loads(report)
    assert result["systems"][0]["interval"] == [40, 40] and result["pairs"][0]["difference"] == -60
    assert (result["words"], result["sentences"], result["ignored"]) == (90, 30, ["marks", "case"])


def test_train_adds_a_comparison_on_unseen_words_and_changes_nothing_else(tmp_path):
    """`memorizer` is better on all words, and `guesser` on the unseen ones, which are `x` and `y`."""
    write_file(tmp_path / "train", build_conllu("a b c"))
    for name, sentences in {
        "gold": ["a/a b/b c/c", "a/a x/x y/y"],
        "memorizer": ["a/a b/b c/c", "a/a x/x y/z"],
        "guesser": ["a/z b/z c/z", "a/a x/x y/y"],
    }.items():
        write_file(tmp_path / name, build_conllu(*sentences) * 30)
    result = run_bootstrap(tmp_path, "memorizer", "guesser", "--train", "train")
    assert result | {"unseen": None} == run_bootstrap(tmp_path, "memorizer", "guesser")
    unseen = result["unseen"]
    assert (unseen["words"], unseen["sentences"]) == (60, 30)
    assert [(system["accuracy"], system["best_rank"]) for system in unseen["systems"]] == [(50, 2), (100, 1)]
    assert unseen["pairs"][0]["interval"] == [-50, -50]
    report = run_cli("bootstrap", "memorizer", "guesser", "gold", "--train", "train", cwd=tmp_path).stdout
    assert "Unseen words: 30 sentences, 60 words" in report
    conclusion = report.splitlines()[-1]
    assert conclusion.startswith("memorizer beats guesser by 33.33 points")
    assert "On unseen words, guesser beats memorizer by 50.00 points" in conclusion


def test_unseen_accuracy_equals_that_of_evaluate_with_another_tokenization(tmp_path):
    gold = write_file(tmp_path / "gold", build_conllu("a/a b/b c/c d/d", "a/a"))
    merged = write_file(tmp_path / "merged", build_conllu("a/a bc/b d/d a/a"))
    train = write_file(tmp_path / "train", build_conllu("a"))
    unseen = bootstrap([merged, gold], gold, train=train).unseen
    assert unseen.systems[0].accuracy == evaluate(merged, gold, train=train).unseen.accuracy == 100 / 3
    assert "too few sentences" in unseen.conclusion()


def test_a_gold_file_without_unseen_words_gets_a_warning(data_directory):
    result = run_cli("bootstrap", "good", "poor", "gold", "--train", "gold", "--json", cwd=data_directory)
    assert json.loads(result.stdout)["unseen"] is None
    assert "no unseen words" in result.stderr
