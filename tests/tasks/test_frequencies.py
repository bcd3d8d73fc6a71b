"""The `frequencies` command and its two Python functions."""

import csv
import io
import json
from collections import Counter

import pytest
import toy
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import PredictOptions, document_frequencies, lemma_frequencies

TEXT = "ka kas kas\nkas ka kum kas .\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Return a model that lemmatizes `ka` as `k_o` with probability 2/3, and otherwise as `ku`."""
    directory = tmp_path_factory.mktemp("frequencies")
    table = write_file(directory / "forms.tsv", "ka\tk_o\nka\tku\nkas\tk_o\nkum\tku\n")
    options = ["--arch", "frequency", "--input", "words", "--candidates", table]
    run_cli("train", *options, "-o", directory / "model", stdin=TEXT)
    return directory / "model"


def run_frequencies(model, *options, text=TEXT):
    """Run `frequencies --input words` on `text`, and return its stdout."""
    return run_cli("frequencies", "-m", model, "--input", "words", *options, stdin=text).stdout


def test_expected_counts_divide_ambiguous_word(model):
    result = json.loads(run_frequencies(model, "--json", "--expected", "--punctuation"))
    assert (result["words"], result["distinct_lemmas"]) == (8, 3)
    assert result["lemmas"] == [
        {"lemma": lemma, "count": pytest.approx(count), "per_million": pytest.approx(count / 8 * 1e6)}
        for lemma, count in [("k_o", 4 + 4 / 3), ("ku", 1 + 2 / 3), (".", 1)]
    ]


def test_table_title_reports_top_limit(model):
    table = run_frequencies(model, "--top", 1, "--marks", "strip")
    assert "7 words, 2 lemmas; the 1 most frequent" in table
    assert table.split()[-3:] == ["ko", "6", "857,142.9"]


def test_lemmas_are_not_interpreted_as_formulas_or_markup(model):
    text = '=1+1 -2+3 @sum +x - " [bold]x\n'
    rows = list(
        csv.reader(io.StringIO(run_frequencies(model, "--tsv", "--punctuation", text=text)), "excel-tab")
    )
    assert rows[0] == ["lemma", "count", "per_million"]
    assert {row[0] for row in rows[1:]} == {"'=1+1", "'-2+3", "'@sum", "'+x", "-", '"', "[bold]x"}
    assert "[bold]x" in run_frequencies(model, text=text)


def get_lemma_counts(result):
    """Return the (lemma, count) pairs of `result`, in order."""
    return [(entry.lemma, entry.count) for entry in result.lemmas]


def test_counts_sum_over_files_keep_input_lemmas_and_skip_punctuation(model, tmp_path):
    text = build_conllu("kas/my_own kum kas ... %", "kas/_/PUNCT :)/:)/SYM")
    files = [write_file(tmp_path / name, text) for name in "ab"]
    result = lemma_frequencies(files, PredictOptions(model=model, marks="strip"))
    assert (
        get_lemma_counts(result) == [("%", 2), (":)", 2), ("ko", 2), ("ku", 2), ("myown", 2)]
        and result.words == 10
    )
    assert get_lemma_counts(lemma_frequencies(files, PredictOptions(model=model), expected=True))[0] == (
        "k_o",
        4,
    )


def test_fully_lemmatized_treebank_needs_no_model():
    text = toy.generate_treebank()
    result = json.loads(run_cli("frequencies", "--json", "--punctuation", stdin=text).stdout)
    assert {entry["lemma"]: entry["count"] for entry in result["lemmas"]} == Counter(get_column(text))


def test_upos_splits_or_filters_counts(tmp_path, model):
    path = write_file(
        tmp_path / "a.conllu", build_conllu("Koerad magasid", "tee/tee/NOUN tee/tee/X Koer/_/PROPN")
    )
    rows = [
        line.split("\t")[:3] for line in run_cli("frequencies", "--tsv", "--upos", path).stdout.splitlines()
    ]
    assert rows[0] == ["lemma", "upos", "count"] and len(rows) == 6 and ["tee", "X", "1"] in rows
    assert run_cli("frequencies", "--tsv", "--upos", "noun,VERB", path).stdout.splitlines()[1:] == [
        f"{lemma}\t1\t200000.0000" for lemma in ("koer\tNOUN", "magama\tVERB", "tee\tNOUN")
    ]
    assert "not a UPOS tag" in run_cli_expecting_error("frequencies", "--upos", "NOUN,NIMI", path)
    assert "predicts tags" in run_cli_expecting_error("frequencies", "-m", model, "--upos", path)


def test_each_record_is_a_document(model):
    options = ["frequencies", "-m", model, "--input", "csv", "--column", "body", "--by-document"]
    table = "id;body\n7;kas kas kum.\n8;\n9;kum\n"
    assert run_cli(*options, "--tsv", stdin=table).stdout.splitlines() == [
        "document\tlemma\tcount\tper_million",
        "1\tk_o\t2\t666666.6667",
        "1\tku\t1\t333333.3333",
        "3\tku\t1\t1000000.0000",
    ]
    objects = map(json.loads, run_cli(*options, "--json", stdin=table).stdout.splitlines())
    assert [(entry["document"], entry["words"]) for entry in objects] == [("1", 3), ("2", 0), ("3", 1)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_directory_documents_are_files_or_newdocs(model, tmp_path, monkeypatch, jobs):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c/deep").mkdir(parents=True)
    long_document = "# newdoc id = long\n" + build_conllu("kas kum") * 4000  # more than one block
    write_file(tmp_path / "c/a.conllu", long_document + "# newdoc id = short\n" + build_conllu("kum"))
    write_file(tmp_path / "c/deep/b.conllu", build_conllu("kas"))
    write_file(tmp_path / "c/README.md", "Not a treebank")
    result = document_frequencies("c", PredictOptions(model=model), jobs=jobs)
    assert [(entry.document, get_lemma_counts(entry)) for entry in result] == [
        ("c/a.conllu:long", [("k_o", 4000), ("ku", 4000)]),
        ("c/a.conllu:short", [("ku", 1)]),
        ("c/deep/b.conllu", [("k_o", 1)]),
    ]


def test_expected_counts_of_ranker_sum_to_word_count():
    result = json.loads(
        run_cli(
            "frequencies", "-m", GOLDEN_RANKER, "--json", "--expected", stdin=toy.generate_treebank()
        ).stdout
    )
    assert sum(entry["count"] for entry in result["lemmas"]) == pytest.approx(result["words"])


def test_bundled_model_is_the_default():
    rows = run_cli(
        "frequencies", "--tsv", stdin=build_conllu("Me ujusime jõgedes", "Jõgi on külm")
    ).stdout.splitlines()
    lemma, count, _ = rows[1].split("\t")
    assert (lemma, count) == ("jõgi", "2")


def test_empty_input_has_no_lemmas(model):
    assert json.loads(run_frequencies(model, "--json", text=""))["lemmas"] == []


def test_invalid_input_gives_one_error_line(model):
    assert "--input text" in run_cli_expecting_error("frequencies", "-m", model, stdin=TEXT)
    assert "one of --tsv and --json" in run_cli_expecting_error("frequencies", "-m", model, "--tsv", "--json")
    assert "standard input" in run_cli_expecting_error(
        "frequencies", "-m", model, "--scheduler", "127.0.0.1:1"
    )
