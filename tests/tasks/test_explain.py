"""`lexlem explain`."""

import pytest
from helpers import GOLDEN_RANKER, build_conllu, run_cli, run_cli_expecting_error, write_file

GOLDEN_LEXENLEM = GOLDEN_RANKER.with_stem("lexenlem")


def test_candidates_are_shown_with_sources_and_probabilities():
    rows = [line.split() for line in run_cli("explain", "Laps sai [bold]saia.").stdout.splitlines()]
    best_row = next(row for row in rows if row[:2] == ["2", "sai"])
    assert best_row[2:4] == ["saama", "vabamorf"]
    assert float(best_row[4]) > 0.5
    assert rows[rows.index(best_row) + 1][0] == "sai"
    assert "bold" in rows[0]


@pytest.mark.parametrize(
    ("extension", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_a_word_of_a_file_is_plotted(tmp_path, extension, signature):
    input_path = write_file(tmp_path / "t.conllu", build_conllu("mi", r"la $\do$kan"))
    plot_path = tmp_path / f"plot.{extension}"
    result = run_cli("explain", input_path, "-m", GOLDEN_LEXENLEM, "--word", 2, "--plot", plot_path)
    assert plot_path.read_bytes().startswith(signature)
    assert r"Drew $\do$kan" in result.stderr


@pytest.mark.parametrize(("model_path", "has_caption"), [(GOLDEN_RANKER, True), (GOLDEN_LEXENLEM, False)])
def test_the_plot_and_stderr_say_when_the_generator_did_not_choose_the_lemma(
    tmp_path, model_path, has_caption
):
    plot_path = tmp_path / "plot.svg"
    result = run_cli("explain", "la dotimaka", "-m", model_path, "--word", "la", "--plot", plot_path)
    for text in (result.stderr, plot_path.read_text("utf-8")):
        assert ("The generator did not choose this lemma." in text) == has_caption
        assert ("Its source is lexicon." in text) == has_caption


def test_a_missing_word_or_file_and_an_unknown_plot_format_are_named(tmp_path):
    arguments = ["explain", "-m", GOLDEN_LEXENLEM]
    assert "no word 'mi'" in run_cli_expecting_error(*arguments, "la doka", "--word", "mi")
    assert ".png" in run_cli_expecting_error(*arguments, "la doka", "--plot", tmp_path / "plot.doc")
    assert "No such file" in run_cli_expecting_error(*arguments, "missing.conllu")
