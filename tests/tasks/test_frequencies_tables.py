"""The options of `frequencies` for grouping, filtering, bad input and the output file."""

import gzip
import json

import pytest
from helpers import build_conllu, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, PredictOptions, document_frequencies, lemma_frequencies

TREEBANK = build_conllu("Valitsus/Valitsus/PROPN valitsuse/valitsus/NOUN ja/ja/CCONJ valitsus/valitsus/VERB")


def get_counts(result):
    """Return {lemma: count} for `result`."""
    return {row.lemma: row.count for row in result.lemmas}


def test_records_with_the_same_id_are_counted_together_across_files(tmp_path):
    write_file(tmp_path / "a.csv", "party,text\n@B,Koerad\nA,Kassid\n,Lapsed\n@B,koer\n")
    write_file(tmp_path / "b.csv", "text,party\nkassi,A\n")
    options = ["--input", "csv", "--by-document", "--id-column", "party", "--tsv", "--no-formula-escape"]
    rows = run_cli("frequencies", tmp_path, *options, "-j", 2).stdout.splitlines()[1:]
    assert [row.split("\t")[:3] for row in rows] == [
        ["@B", "koer", "2"],
        ["A", "kass", "2"],
        ["", "laps", "1"],
    ]
    results = document_frequencies(tmp_path, PredictOptions(input_format="csv", id_column="party"), jobs=1)
    assert [(result.document, result.words) for result in results] == [("@B", 2), ("A", 2), ("", 1)]


def test_merge_upos_filters_without_splitting_and_lowercase_merges_lemmas(tmp_path):
    options = ["--upos", "NOUN,PROPN,VERB", "--merge-upos", "--lowercase", "--tsv"]
    output = run_cli("frequencies", *options, stdin=TREEBANK).stdout
    assert output == "lemma\tcount\tper_million\nvalitsus\t3\t750000.0000\n"
    path = write_file(tmp_path / "a.conllu", TREEBANK)
    assert get_counts(lemma_frequencies(path, PredictOptions(upos="NOUN,VERB"))) == {"valitsus": 2}
    expected_counts = get_counts(lemma_frequencies(path, PredictOptions(lowercase=True), expected=True))
    assert all(map(str.islower, expected_counts)) and sum(expected_counts.values()) == pytest.approx(4)


@pytest.mark.parametrize("jobs", [1, 2])
def test_on_error_pass_skips_bad_sentences_and_files(tmp_path, jobs):
    write_file(tmp_path / "0.conllu", TREEBANK * 600)  # Workers start after these words.
    write_file(tmp_path / "a.conllu.gz", gzip.compress(TREEBANK.encode())[:12])
    write_file(tmp_path / "b.conllu", "broken\n\n" + TREEBANK + "broken\n\n")
    (tmp_path / "c.conllu").symlink_to("missing")
    command = ["frequencies", tmp_path, "--json", "-j", jobs]
    run_cli_expecting_error(*command)
    _, stdout, stderr = run_cli(*command, "--on-error", "pass")
    assert json.loads(stdout)["words"] == 2404
    first, second, third = stderr.splitlines()
    assert "c.conllu" in first and "a.conllu.gz" in second
    assert third.startswith("Warning: 2 malformed and not counted") and "b.conllu, line 1" in third


def test_on_error_pass_raises_if_no_file_can_be_read(tmp_path):
    path = write_file(tmp_path / "a.csv", "body\nKoerad\n")
    with pytest.raises(LexlemError, match="no 'text'"):
        lemma_frequencies(path, PredictOptions(input_format="csv", on_error="pass"))


def test_output_file_is_atomic_and_never_an_input(tmp_path):
    (tmp_path / "in").mkdir()
    input_path, output_path = write_file(tmp_path / "in/a.conllu", TREEBANK), tmp_path / "counts.gz"
    assert run_cli("frequencies", input_path, "--top", 1, "-o", output_path).stdout == ""
    run_cli_expecting_error("frequencies", "--json", "-o", output_path, stdin="broken\n")
    assert (
        gzip.decompress(output_path.read_bytes()) == b"lemma\tcount\tper_million\nvalitsus\t2\t500000.0000\n"
    )
    assert "also an input" in run_cli_expecting_error("frequencies", tmp_path / "in", "-o", input_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--merge-upos", "--upos"], "--merge-upos requires --upos with tags"),
        (["--input", "csv", "--id-column", "id"], "--id-column requires --by-document"),
        (["--no-formula-escape", "--json"], "--no-formula-escape requires --tsv"),
    ],
)
def test_option_without_effect_is_an_error(options, message):
    assert message in run_cli_expecting_error("frequencies", *options)
