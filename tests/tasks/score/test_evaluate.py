"""`lexlem evaluate` and the function `evaluate`."""

import gzip
import inspect
import json
import re
import shlex
import unicodedata

import pytest
import toy
from helpers import (
    GOLDEN_RANKER,
    ROOT,
    build_conllu,
    format_row,
    get_column,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)

from lexlem_cli import LexlemError, bootstrap, classify_error, evaluate, train_checker
from lexlem_cli.tasks.score.breakdowns import AmbiguityCounter

GOLD = build_conllu(
    "Mari/Mari/PROPN luges/lugema/VERB ajalehte/aja_leht/NOUN ././PUNCT",
    "Kassid/kass/NOUN jõid/jooma/VERB jões/jõgi/NOUN ././PUNCT",
)
SYSTEM = build_conllu("Mari/mari luges/lugema ajalehte/ajaleht ./.", "Kassid/kass jõid/jõid jões/jõgi ./.")


@pytest.fixture
def gold(tmp_path):
    return write_file(tmp_path / "gold.conllu", GOLD)


def run_evaluate(system, gold, *options, env=None):
    """Score the CoNLL-U text `system` against the file `gold`, and return the parsed JSON."""
    return json.loads(run_cli("evaluate", "-", gold, "--json", *options, stdin=system, env=env).stdout)


def test_accuracy_and_its_breakdowns(gold):
    result = run_evaluate(SYSTEM, gold)
    assert (result["accuracy"], result["words"], result["correct"], result["sentences"]) == (62.5, 8, 5, 2)
    assert (result["ignoring_marks"], result["ignoring_case"]) == (75, 75)
    assert list(result["by_upos"]) == ["NOUN", "VERB", "PUNCT", "PROPN"]
    assert result["by_upos"]["VERB"] == {"words": 2, "correct": 1, "accuracy": 50}
    errors = {name: count for name, count in result["error_classes"].items() if count}
    assert errors == {"missing_compound_mark": 1, "case": 1, "other": 1}
    assert result["seen"] is result["unseen"] is result["by_candidates"] is None


def test_confusions_are_sorted_by_frequency(tmp_path):
    gold = write_file(tmp_path / "gold", build_conllu("a/a b/b b/b c/c"))
    result = run_evaluate(build_conllu("a/x b/B b/B c/x"), gold, "--confusions", 1)
    assert result["confusions"] == [{"predicted": "B", "gold": "b", "count": 2, "error_class": "case"}]


def test_training_files_split_seen_from_unseen(gold, tmp_path):
    first = write_file(tmp_path / "first", build_conllu("Mari luges kassid"))
    second = write_file(tmp_path / "second", build_conllu("."))
    result = run_evaluate(SYSTEM, gold, "--train", first, "--train", second)
    assert result["seen"] == {"words": 4, "correct": 3, "accuracy": 75}
    assert result["unseen"] == {"words": 4, "correct": 2, "accuracy": 50}
    assert run_evaluate(SYSTEM, gold, "--train", gold)["unseen"] == {
        "words": 0,
        "correct": 0,
        "accuracy": None,
    }


def test_model_groups_words_by_candidate_count(tmp_path):
    write_file(tmp_path / "analyser.py", "def lemmas(form): return {'ab': ['a', 'b'], 'cs': ['c']}.get(form)")
    options, env = ["--candidates", "analyser:lemmas"], {"PYTHONPATH": str(tmp_path)}
    model = tmp_path / "model"
    run_cli("train", "--arch", "frequency", *options, "-o", model, stdin=build_conllu("ab cs"), env=env)
    gold, system = (
        write_file(tmp_path / "gold", build_conllu("ab/a ab/z cs/c x/y")),
        build_conllu("ab/a ab/a cs/c x/x"),
    )

    result = run_evaluate(system, gold, "-m", model, *options, env=env)
    assert (result["seen"]["words"], result["unseen"]["words"]) == (3, 1)
    assert result["by_candidates"] == {
        "none": {"words": 1, "correct": 0, "accuracy": 0, "random": 0, "perfect": 0},
        "one": {"words": 1, "correct": 1, "accuracy": 100, "random": 100, "perfect": 100},
        "several": {"words": 2, "correct": 1, "accuracy": 50, "random": 25, "perfect": 50},
        "assuming_unambiguous_right": 75,
    }
    report = run_cli("evaluate", "-", gold, "-m", model, *options, stdin=system, env=env).stdout
    assert "Several 50.00 1 2 25.00 50.00" in " ".join(report.split())
    assert "pass --candidates analyser:lemmas" in run_cli_expecting_error(
        "evaluate", gold, gold, "-m", model, env=env
    )


def test_baselines_by_candidate_count():
    candidates_by_form = {"one": ["a"], "two": ["a", "b"], "four": ["a", "b", "c", "d"]}
    counter = AmbiguityCounter(lambda form: candidates_by_form.get(form, []))
    counter.add_words(["x", "y", "one"], ["x", "z", "b"], [True, False, False])
    counter.add_words(["two", "four", "four", "two"], ["a", "a", "z", "_"], [True, False, False, True])
    scores = counter.compute_scores()
    assert (scores.none.words, scores.none.accuracy, scores.none.random, scores.none.perfect) == (
        2,
        50,
        50,
        50,
    )
    assert (scores.one.words, scores.one.accuracy, scores.one.perfect) == (1, 0, 0)
    assert (scores.several.accuracy, scores.several.random, scores.several.perfect) == (50, 43.75, 75)
    assert scores.assuming_unambiguous_right == pytest.approx(100 * 5 / 7)


@pytest.mark.parametrize(
    ("predicted", "gold", "expected"),
    [
        ("aja_leht", "aja_leht", None),
        ("ajaleht", "aja_leht", "missing_compound_mark"),
        ("raud_teejaam", "raud_tee_jaam", "missing_compound_mark"),
        ("ülesehitamine", "üles_ehita=mine", "missing_compound_mark"),
        ("kiirelt", "kiire=lt", "missing_derivation_mark"),
        ("uute_maa", "uu+te_maa", "missing_derivation_mark"),
        ("ajal_eht", "aja_leht", "misplaced_compound_mark"),
        ("aja_leht", "ajaleht", "misplaced_compound_mark"),
        ("kiirel=t", "kiire=lt", "misplaced_derivation_mark"),
        ("aja=leht", "aja_leht", "misplaced_derivation_mark"),
        ("tartu", "Tartu", "case"),
        ("izmir", "İzmir", "case"),
        ("Ajaleht", "aja_leht", "other"),
        ("_", "+", "other"),
        ("sai", "saama", "other"),
    ],
)
def test_error_classes(predicted, gold, expected):
    assert classify_error(predicted, gold) == expected


def test_report_escapes_markup_and_control_characters(tmp_path):
    gold = write_file(tmp_path / "gold", build_conllu([("a", "[/bold]"), ("b", "b"), ("c", "_")]))
    report = run_cli(
        "evaluate", "-", gold, stdin=build_conllu([("a", "\x1b[2J"), ("b", "b"), ("c", "c")])
    ).stdout
    assert "66.67" in report
    assert "[/bold]" in report
    assert r"\x1b[2J" in report
    assert "gold lemma is _ count as right: 1 " in report


def test_ranges_and_empty_nodes_are_not_scored(tmp_path):
    text = (
        format_row("1-2", "du")
        + format_row(1, "de", "de")
        + format_row(2, "le", "le")
        + format_row("2.1", "va", "aller")
        + "\n"
    )
    result = run_evaluate(build_conllu("de/de le/la"), write_file(tmp_path / "gold", text))
    assert (result["words"], result["accuracy"]) == (2, 50)


@pytest.mark.parametrize("text", ["", "# only a comment\n", build_conllu("a _")])
def test_a_gold_file_without_lemmas_is_an_error(tmp_path, text):
    assert "gold has no lemmas" in run_cli_expecting_error(
        "evaluate", "-", write_file(tmp_path / "gold", text), stdin=text
    )


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        (
            SYSTEM.replace("jões", "järves"),
            "standard input, line 8: the word is 'järves', but gold.conllu, line 8",
        ),
        (
            build_conllu("Mari ajalehte ."),
            "line 2: the word is 'ajalehte', but gold.conllu, line 2 has 'luges'",
        ),
        (build_conllu("Mari luges ajalehte ."), "gold.conllu, line 6: standard input has ended"),
        ("", "gold.conllu, line 1: standard input has ended"),
        (
            SYSTEM + build_conllu("Veel"),
            "standard input, line 11: gold.conllu has ended before the word 'Veel'",
        ),
        (unicodedata.normalize("NFD", SYSTEM), "in another Unicode normalization"),
        ("1\tMari\n", "standard input, line 1: 2 columns"),
    ],
)
def test_text_mismatch_is_reported_with_its_line(gold, system, expected):
    assert expected in run_cli_expecting_error("evaluate", "-", gold.name, stdin=system, cwd=gold.parent)


def test_another_tokenization_is_aligned_by_characters(gold):
    system = build_conllu("Mari/Mari luges/lugema ajalehte./ajalehte. Kassid/kass jõid/x jões/jõgi ./.")
    result = run_evaluate(system, gold)
    assert (result["accuracy"], result["correct"], result["unaligned"]) == (62.5, 5, 2)
    assert result["f1"] == {"tokens": 80, "sentences": 0, "words": 80, "lemmas": 200 * 5 / 15}
    assert (result["precision"]["lemmas"], result["ignoring_marks"]) == (100 * 5 / 7, 62.5)
    report = " ".join(run_cli("evaluate", "-", gold, stdin=system).stdout.split())
    assert "Tokens 85.71 75.00 80.00" in report and "count as wrong: 2 " in report


def test_a_difference_in_a_multiword_token_names_its_range_line(tmp_path):
    system = write_file(
        tmp_path / "s",
        format_row(1, "a") + format_row("2-3", "au") + format_row(2, "à") + format_row(3, "le") + "\n",
    )
    assert "s, line 2: the word is 'au', but standard input, line 1 has 'adu'" in run_cli_expecting_error(
        "evaluate", system, "-", stdin=build_conllu("adu/x")
    )


def test_overlapping_multiword_tokens_over_the_limit_are_rejected(tmp_path):
    token = format_row("1-2", "aa") + format_row(1, "x", "x") + format_row(2, "y", "y") + "\n"
    system = build_conllu("a") + token * 599 + build_conllu("a")
    assert "limit of 1,000" in run_cli_expecting_error(
        "evaluate", "-", write_file(tmp_path / "gold", token * 600), stdin=system
    )


def test_marks_and_case_can_be_ignored(gold, tmp_path):
    assert run_evaluate(SYSTEM, gold, "--ignore-marks")["error_classes"]["missing_compound_mark"] == 0
    assert run_evaluate(SYSTEM, gold, "--ignore-case")["accuracy"] == 75
    result = evaluate(write_file(tmp_path / "system", SYSTEM), gold, ignore_marks=True, ignore_case=True)
    assert (result.accuracy, result.f1.lemmas, result.ignored) == (87.5, 87.5, ["marks", "case"])


def test_bom_crlf_compression_and_encoding_do_not_change_scores(gold, tmp_path):
    expected = run_evaluate(SYSTEM, gold)
    windows_text = "\ufeff" + GOLD.replace("\n", "\r\n").rstrip()
    assert (
        run_evaluate(SYSTEM, write_file(tmp_path / "gold.gz", gzip.compress(windows_text.encode())))
        == expected
    )
    latin = write_file(tmp_path / "latin", GOLD.encode("latin-1"))
    assert run_evaluate(SYSTEM.encode("latin-1"), latin, "--encoding", "latin-1") == expected
    assert "--encoding" in run_cli_expecting_error("evaluate", "-", latin, stdin=SYSTEM)


def test_system_without_a_lemma_column_is_rejected(gold):
    system = "# global.columns = ID FORM\n1\tMari\n"
    assert "no LEMMA column" in run_cli_expecting_error("evaluate", "-", gold, stdin=system)


def test_invalid_arguments_are_rejected(gold):
    assert "only one file can be standard input" in run_cli_expecting_error("evaluate", "-", "-")
    assert "only one file can be standard input" in run_cli_expecting_error(
        "evaluate", "-", gold, "--train", "-"
    )
    assert "requires -m" in run_cli_expecting_error("evaluate", gold, gold, "--candidates", "os:getcwd")
    with pytest.raises(LexlemError, match=r"^candidates .* requires model$"):
        evaluate(gold, gold, candidates="os:getcwd")
    assert "missing.conllu: No such file" in run_cli_expecting_error("evaluate", "missing.conllu", gold)


def test_function_returns_an_evaluation(gold, tmp_path):
    result = evaluate(write_file(tmp_path / "system", SYSTEM), gold, train=gold)
    assert (result.accuracy, result.seen.words, result.confusions[0].gold) == (62.5, 8, "Mari")


@pytest.mark.parametrize("function", [evaluate, bootstrap, classify_error, train_checker])
def test_signatures_can_be_inspected(function):
    assert inspect.signature(function).parameters


def test_help_example_hides_gold_tags_from_the_model(tmp_path):
    example = run_cli("evaluate", "--help").stdout.partition("lexlem predict")[2].partition("|")[0]
    tagged_text = toy.generate_treebank(20)
    untagged_text = re.sub(r"^((?:[^\t\n]*\t){3})(?:[^\t\n]*\t){3}", r"\1_\t_\t_\t", tagged_text, flags=re.M)
    confidences = []
    for text in (tagged_text, untagged_text):
        write_file(tmp_path / "gold.conllu", text)
        result = run_cli("predict", *shlex.split(example), "-m", GOLDEN_RANKER, "--confidence", cwd=tmp_path)
        confidences.append(get_column(result.stdout, 9))
    assert tagged_text != untagged_text and confidences[0] == confidences[1]


def test_evaluate_imports_no_large_library(gold):
    assert not get_imported_modules("evaluate", gold, gold) & {"torch", "estnltk", "numpy", "matplotlib"}


def test_evaluate_with_a_model_imports_neither_torch_nor_estnltk(gold):
    assert not get_imported_modules("evaluate", gold, gold, "-m", GOLDEN_RANKER) & {"torch", "estnltk"}


def test_the_python_example_of_the_docs_runs(gold, tmp_path, monkeypatch, capsys):
    for name, text in {"new": SYSTEM, "old": GOLD, "train": build_conllu("Mari luges")}.items():
        write_file(tmp_path / f"{name}.conllu", text)
    monkeypatch.chdir(tmp_path)
    [code] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/scoring.md").read_text("utf-8"))
    exec(code, {})
    assert "On unseen words, old.conllu leads new.conllu by 16.67 points" in capsys.readouterr().out
    assert len((tmp_path / "errors.tsv").read_text("utf-8").splitlines()) == 1 + 3
