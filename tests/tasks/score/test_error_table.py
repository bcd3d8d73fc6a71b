"""`lexlem evaluate --errors` and `evaluate(errors=...)`."""

import csv
import io

import pytest
from helpers import build_conllu, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, evaluate

GOLD = "# sent_id = s1\n" + build_conllu(
    "Mari/Mari/PROPN luges/_ ajalehte/aja_leht/NOUN", "jah/jah", "ei/ei/AUX/_ sobi/sobima/VERB"
)
SYSTEM = build_conllu("Mari/mari luges/lugema ajalehte/ajaleht", "jah/jah", "eisobi/sobima")
EXPECTED_TABLE = """\
form,predicted,gold,class,upos,seen,sent_id,word,line,sentence
Mari,mari,Mari,case,PROPN,true,s1,1,2,Mari luges ajalehte
ajalehte,ajaleht,aja_leht,missing_compound_mark,NOUN,false,s1,3,4,Mari luges ajalehte
ei,,ei,unaligned,AUX,true,3,1,8,ei sobi
sobi,,sobima,unaligned,VERB,false,3,2,9,ei sobi
""".replace(",", "\t")


@pytest.fixture
def data_directory(tmp_path):
    for name, text in {"gold": GOLD, "system": SYSTEM, "train": build_conllu("Mari ei")}.items():
        write_file(tmp_path / name, text)
    return tmp_path


def list_errors(output_directory, system_text, gold_text, **options):
    """Score the two CoNLL-U texts, and return the rows of the error table as dicts."""
    system, gold = (
        write_file(output_directory / "s", system_text),
        write_file(output_directory / "g", gold_text),
    )
    result = evaluate(system, gold, errors=output_directory / "errors.tsv", **options)
    rows = list(
        csv.DictReader(io.StringIO((output_directory / "errors.tsv").read_text("utf-8")), delimiter="\t")
    )
    assert len(rows) == result.words - result.correct
    return rows


def test_each_wrong_word_has_a_row_and_the_report_is_unchanged(data_directory):
    arguments = ["evaluate", "system", "gold", "--train", "train"]
    report = run_cli(*arguments, "--errors", "errors.tsv", cwd=data_directory).stdout
    assert (data_directory / "errors.tsv").read_bytes() == EXPECTED_TABLE.encode()
    assert report == run_cli(*arguments, cwd=data_directory).stdout
    assert run_cli(*arguments, "--errors", "-", cwd=data_directory).stdout == EXPECTED_TABLE
    assert "standard output" in run_cli_expecting_error(*arguments, "--errors", "-", "--json")


def test_ignored_differences_are_not_listed(tmp_path):
    rows = list_errors(tmp_path, SYSTEM, GOLD, ignore_case=True, ignore_marks=True)
    assert [(row["form"], row["seen"]) for row in rows] == [("ei", ""), ("sobi", "")]
    assert list_errors(tmp_path, GOLD, GOLD) == []


def test_quotation_marks_and_formulas_stay_text(tmp_path):
    rows = list_errors(tmp_path, build_conllu('=A1/x "/õ'), build_conllu('=A1/@b "/"'))
    assert [[row[name] for name in ("form", "predicted", "gold", "sentence")] for row in rows] == [
        ["'=A1", "x", "'@b", "'=A1 \""],
        ['"', "õ", '"', "'=A1 \""],
    ]


def test_a_long_sentence_is_truncated_around_the_word(tmp_path):
    system, gold = (build_conllu("a/a " * 150 + f"b/{lemma} " + "c/c " * 150) for lemma in "xb")
    [row] = list_errors(tmp_path, system, gold)
    assert row["sentence"] == "… " + "a " * 100 + "b " + "c " * 100 + "…"


def test_an_input_is_never_overwritten_and_a_failure_keeps_the_existing_table(data_directory):
    system, gold, train = (data_directory / name for name in ("system", "gold", "train"))
    model, errors_path = write_file(data_directory / "model", "model"), data_directory / "errors.tsv"
    for path in (system, gold, train, model):
        with pytest.raises(LexlemError, match="also an input"):
            evaluate(system, gold, train=train, model=model, errors=path)
    write_file(errors_path, "existing table")
    with pytest.raises(LexlemError, match="must have the same text"):
        evaluate(write_file(system, SYSTEM.replace("jah", "jaa")), gold, errors=errors_path)
    assert errors_path.read_text() == "existing table"
    assert len(list(data_directory.iterdir())) == 5
