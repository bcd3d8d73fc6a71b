"""The options of `predict` that fit its output to the user's own table."""

import json

import pytest
from helpers import build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, PredictOptions, predict_corpus


def get_tsv_column(output, name):
    """Return the cells of the column `name` in the TSV `output`."""
    header, *rows = [line.split("\t") for line in output.splitlines() if line]
    return [row[header.index(name)] for row in rows]


def test_id_column_is_the_document_id_in_every_output(predict):
    table = 'ID,text\n007,Koerad\n,Kassid\n"a\tb",Lapsed\n'
    assert predict(table, "csv", id_column="id", to="lemmas") == "007\tkoer\n\tkass\na b\tlaps\n"
    assert predict(table, "csv", id_column="id", to="tsv").splitlines()[1:] == [
        "007\t1-1\t1\tKoerad\tkoer\t0\t6",
        "\t2-1\t1\tKassid\tkass\t0\t6",
        '"a\tb"\t3-1\t1\tLapsed\tlaps\t0\t6',
    ]
    lines = predict(table, "csv", id_column="id", to="conllu").splitlines()
    assert [line for line in lines if "newdoc" in line] == [
        "# newdoc id = 007",
        "# newdoc",
        "# newdoc id = a b",
    ]
    assert predict("Koerad\t9\n", "tsv", no_header=True, column=1, id_column=2, to="lemmas") == "9\tkoer\n"


def test_id_has_no_file_name_in_a_corpus(tmp_path):
    options = PredictOptions(input_format="csv", id_column="id", to="lemmas")
    predict_corpus(write_file(tmp_path / "a.csv", "id,text\n17,Koerad\n"), tmp_path / "out", options)
    assert (tmp_path / "out/a.lemmas").read_text() == "17\tkoer\n"


def test_nested_json_fields_are_read_by_dotted_path(predict):
    records = [
        '{"user": {"id": 12345678901234567890, "text": "Koerad"}}',
        '{"user": {"id": true, "text": "Koerad"}, "user.text": "Kassid"}',
        '{"user": null}',
        '{"user": {"id": "\\ud83d", "text": "Lapsed"}}',
        '{"user": {"id": [1], "text": "Lapsed"}}',
    ]
    output = predict(
        "\n".join(records), "jsonl", column="user.text", id_column="user.id", to="lemmas", on_error="pass"
    )
    assert output == "12345678901234567890\tkoer\ntrue\tkass\n\t\n\ufffd\tlaps\n\t\n"


def test_upos_keeps_only_the_named_words_with_their_ids_and_offsets(predict):
    text = "Suured koerad magasid Tartus.\nJa siis?\n"
    assert predict(text, "lines", upos="noun,PROPN", to="lemmas", lowercase=True) == "koer tartu\n\n"
    output = predict(text, "lines", upos=["NOUN", "PROPN"], to="tsv", confidence=True, parts=True)
    assert [get_tsv_column(output, name) for name in ("id", "start", "parts")] == [
        ["2", "4"],
        ["7", "22"],
        ["koer", "Tartu"],
    ]
    assert "upos" not in output
    records = map(json.loads, predict(text, "lines", upos="VERB", to="jsonl", fill_tags=True).splitlines())
    assert [[word["upos"] for word in record["words"]] for record in records] == [["VERB"], []]
    assert (
        predict(build_conllu("koerad/_/VERB kassid/_/NOUN"), "conllu", upos="NOUN", to="lemmas") == "kass\n"
    )


def test_lowercase_merges_alternatives_that_differ_only_in_case(predict):
    def predict_word(**options):
        return json.loads(predict("Kask\n", "lines", to="jsonl", confidence=True, alternatives=9, **options))[
            "words"
        ][0]

    word, lowercase_word = predict_word(), predict_word(lowercase=True)
    [other] = [option for option in word["alternatives"] if option["lemma"].lower() == "kask"]
    assert lowercase_word["lemma"] == "kask"
    assert lowercase_word["confidence"] == pytest.approx(word["confidence"] + other["probability"], abs=1e-3)
    assert all(option["lemma"] != "kask" for option in lowercase_word["alternatives"])


def test_output_column_names_the_added_field(predict):
    table = predict("text,lemmas\nKoerad,x\n", "csv", output_column="a,b")
    assert table == 'text,lemmas,"a,b"\nKoerad,x,koer\n'
    record = '{"text": "Koerad", "words": 1, "lemmas": 2}'
    assert json.loads(predict(record, "jsonl", output_column='a"b')) == json.loads(record) | {'a"b': "koer"}
    assert json.loads(predict(record, "jsonl", output_column="new", to="jsonl"))["new"][0]["lemma"] == "koer"


def test_formula_escaping_can_be_disabled(predict):
    table = "id,text\n=1,@mari_k\n"
    for no_formula_escape, prefix in ((False, "'"), (True, "")):
        options = {"no_formula_escape": no_formula_escape, "id_column": "id"}
        assert predict(table, "csv", **options).endswith(f"\n=1,@mari_k,{prefix}@mari_k\n")
        output = predict(table, "csv", to="tsv", **options)
        assert output.endswith(f"\n{prefix}=1\t1-1\t1\t{prefix}@mari_k\t{prefix}@mari_k\t0\t7\n")


@pytest.mark.parametrize("input_format", ["text", "words"])
def test_utf16_offsets_index_the_whole_file_across_blocks_and_errors(predict, input_format):
    text = "😀 Koerad 👍🏽 magasid\n\n" * 1500 + "😀\udcff\n\n" + "𝒜 kassid 😀\n\n" * 2
    data = text.encode(errors="surrogateescape")
    output = predict(data, input_format, jobs=2, to="tsv", utf16_offsets=True, on_error="pass")
    code_units = text.encode("utf-16-le", "surrogatepass")
    forms, starts, ends = (get_tsv_column(output, name) for name in ("form", "start", "end"))
    spans = zip(map(int, starts), map(int, ends), strict=True)
    assert [code_units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans] == forms
    assert forms[-2:] == ["kassid", "😀"]


def test_utf16_offsets_imply_token_ranges():
    output = run_cli("predict", "--input", "lines", "--utf16-offsets", stdin="😀 Koerad!\n").stdout
    assert get_column(output, 9) == ["TokenRange=0:2", "SpaceAfter=No|TokenRange=3:9", "TokenRange=9:10"]


@pytest.mark.parametrize(
    ("input_format", "text", "options", "message"),
    [
        ("text", "", {"id_column": "id"}, "id_column='id' requires input_format csv"),
        ("csv", "a,b\n", {"id_column": "id", "no_header": True, "column": 1}, "number of the id column"),
        ("csv", "a,b\n", {"id_column": 3, "no_header": True, "column": 1}, "id_column=3 is past"),
        ("csv", "nr,text\n1,a\n", {"id_column": "id"}, "no 'id'; name the id's field with id_column$"),
        ("jsonl", '{"text": "a"}', {"id_column": "id"}, "no 'id'; name the id's field with id_column$"),
        ("jsonl", '{"user": {"body": "a"}}', {"column": "user.text"}, "has 'user.body' but no 'user.text'"),
        ("jsonl", '{"user": {"body": "a"}}', {"column": "user"}, "inside it, such as 'user.body'"),
        ("text", "", {"upos": "NOUN"}, "upos removes words, which CoNLL-U does not allow"),
        ("csv", "", {"upos": "NOUNS"}, "'NOUNS' is not a UPOS tag"),
        ("csv", "text,x\na,b\n", {"output_column": "x"}, "'x' already.* with output_column"),
        ("csv", "", {"output_column": "x", "to": "tsv"}, "output_column names the field"),
        ("text", "", {"output_column": "x", "to": "jsonl"}, "output_column names the field"),
        ("tsv", "", {"output_column": "a\tb"}, "printable characters"),
        ("jsonl", "", {"no_formula_escape": True}, "only to CSV and TSV"),
        ("conllu", "", {"utf16_offsets": True}, "utf16_offsets=True requires text"),
        ("csv", "", {"utf16_offsets": True}, "utf16_offsets=True needs an output with fields"),
    ],
)
def test_invalid_options_name_the_parameter(predict, input_format, text, options, message):
    with pytest.raises(LexlemError, match=message):
        predict(text, input_format, **options)


def test_command_combines_repeated_upos_and_names_flags_in_errors():
    options = ["predict", "--input", "text", "--upos", "NOUN", "--upos", "VERB,ADJ"]
    assert run_cli(*options, "--to", "lemmas", stdin="Koerad ei maganud.").stdout == "koer magama\n"
    assert "--upos removes words" in run_cli_expecting_error(*options)
