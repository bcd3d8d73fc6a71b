"""Record formats as input (lines, CSV, TSV, JSON Lines), and every output format for them."""

import csv
import io
import json
import subprocess

import pytest
from helpers import LEXLEM, build_conllu, format_row, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, PredictOptions, predict_files


def read_conllu_response(output):
    """Read one response from the stream `output`, and return its LEMMA column."""
    newdoc, count = output.readline(), int(output.readline().removeprefix("# sentences = "))
    assert newdoc.startswith("# newdoc id = ")
    return get_column("".join(line for _ in range(count or 1) for line in iter(output.readline, "\n")))


RESPONSE_READERS = {
    "lemmas": lambda output: output.readline().split(),
    "jsonl": lambda output: [word["lemma"] for word in json.loads(output.readline())["words"]],
    "tsv": lambda output: [line.split("\t")[4] for line in iter(output.readline, "\n") if line[0].isdigit()],
    "conllu": read_conllu_response,
}


@pytest.mark.parametrize("to", RESPONSE_READERS)
def test_coprocess_writes_one_response_per_line(to):
    lemmas_by_query = {
        b"": [],
        b"Koerad magasid. Kassid magasid.": ["koer", "magama", ".", "kass", "magama", "."],
        b" \r": [],
        b"koerad\rkassid": ["koer", "kass"],
        b"\xff": [],
        b"koerad": ["koer"],
    }
    command = [*LEXLEM, "predict", "--input", "lines", "--on-error", "pass", "--to", to]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        output = io.TextIOWrapper(process.stdout, "utf-8")
        for query, lemmas in lemmas_by_query.items():
            process.stdin.write(query + b"\n")
            process.stdin.flush()
            assert RESPONSE_READERS[to](output) == lemmas
        process.stdin.close()
        assert output.read() == ""


def test_csv_is_written_back_with_a_lemmas_column():
    table = '\ufeffid;Body;likes\r\n007;"Koerad magasid;\r\nkassid ka";3\r\n8;;\r\n\r\n9\r\n10;=koerad;-1\r\n'
    assert run_cli("predict", "--input", "csv", "--column", "body", stdin=table).stdout == (
        'id;Body;likes;lemmas\n007;"Koerad magasid;\r\nkassid ka";3;"koer magama ; kass ka"\n'
        "8;;;\n9;;;\n10;=koerad;-1;'= koer\n"
    )


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("\ufefftext,id\nkoerad,1", "\ufefftext,id,lemmas\nkoerad,1,koer\n"),
        ("\ttext\r0\tkoerad\r", "\ttext\tlemmas\n0\tkoerad\tkoer\n"),
        ("sep=|\n\nid|text\n1|koerad\n", "id|text|lemmas\n1|koerad|koer\n"),
        ("text\nkoerad, kassid\n\nkoerad\n", 'text,lemmas\n"koerad, kassid","koer , kass"\n,\nkoerad,koer\n'),
        ("id,text", "id,text,lemmas\n"),
        ("", ""),
    ],
    ids=["byte-order-mark", "pandas-index", "preamble", "one-column", "no-rows", "empty"],
)
def test_csv_variants_are_read(predict, table, expected):
    assert predict(table, "csv") == expected


def test_json_records_keep_the_text_of_every_field(predict):
    input_text = (
        '{"n":1.10,"text":"K\\u00f5rvad \\ud83d"}\r\n\n{"text": null}\n{ }\n{"text": NaN}\n{"text": 12}'
    )
    assert predict(input_text, "jsonl").splitlines() == [
        '{"n":1.10,"text":"K\\u00f5rvad \\ud83d", "lemmas": "kõrv \ufffd"}',
        '{"text": null, "lemmas": ""}',
        '{"lemmas": ""}',
        '{"text": NaN, "lemmas": ""}',
        '{"text": 12, "lemmas": "12"}',
    ]


def test_records_convert_to_other_formats(predict):
    table = "id,text,id\na, Koerad,b\nc,,d\n"
    assert predict(table, "csv", to="lemmas") == "koer\n\n"
    assert list(map(json.loads, predict(table, "csv", to="jsonl").splitlines())) == [
        {
            "id": "a",
            "text": " Koerad",
            "id.1": "b",
            "words": [{"form": "Koerad", "lemma": "koer", "start": 1, "end": 7}],
        },
        {"id": "c", "text": "", "id.1": "d", "words": []},
    ]
    assert predict(table, "csv", to="conllu") == (
        "# newdoc id = 1\n# newpar\n# sent_id = 1-1\n# text = Koerad\n" + build_conllu("Koerad/koer")
    )


def test_tsv_output_has_one_row_per_word_and_escapes_formulas(predict):
    output = predict(
        '\nkoerad " =1+1 -5\n', "words", to="tsv", confidence=True, alternatives=1, fill_tags=True
    )
    header, *rows = csv.reader(io.StringIO(output), "excel-tab")
    assert (
        " ".join(header)
        == "document sentence id form lemma start end upos feats confidence source alternatives"
    )
    assert rows[0][:8] == ["1", "1", "1", "koerad", "koer", "1", "7", "NOUN"]
    assert [cells[3] for cells in rows[1:]] == ['"', "'=1+1", "-5"] and set(map(len, rows)) == {12}
    assert predict("", "text", to="tsv") == "\t".join(header[:7]) + "\n"


def test_tsv_output_uses_the_ids_of_conllu_input(predict):
    split = format_row(1, "jõge") + format_row(2, "des", deprel="goeswith") + format_row(3, "ujuti", "mine")
    text = f"# newdoc id = d\n# sent_id = s\n{split}\n" + format_row(1, "koerad", misc="TokenRange=4:10")
    assert predict(text, "conllu", to="tsv", keep_existing=True).splitlines()[1:] == [
        "d\ts\t1\tjõgedes\tjõgi\t\t",
        "d\ts\t3\tujuti\tmine\t\t",
        "d\t7\t1\tkoerad\tkoer\t4\t10",
    ]


def test_worker_output_equals_single_process_output(predict):
    table = "id,text\n" + "".join(f'{number},"Koerad\nmagasid {number}."\n' for number in range(3000))
    output = predict(table, "csv", to="tsv")
    assert (
        output.endswith("3000\t3000-1\t4\t.\t.\t19\t20\n")
        and predict(table, "csv", to="tsv", jobs=2) == output
    )


def test_tables_share_an_output_only_with_the_same_columns(tmp_path):
    first, other = (
        write_file(tmp_path / "a.csv", "id,text\n1,koerad"),
        write_file(tmp_path / "b.csv", "text,id\nkoerad,1"),
    )
    second = write_file(tmp_path / "c.csv", "\ufeffid,text\r\n2,kassid\r\n")
    assert (
        run_cli("predict", "--input", "csv", first, second).stdout
        == "id,text,lemmas\n1,koerad,koer\n2,kassid,kass\n"
    )
    assert "other columns" in run_cli_expecting_error("predict", "--input", "csv", first, other)


@pytest.mark.parametrize(
    ("input_format", "text", "message"),
    [
        ("csv", "id;body\n1;a\n", "first row has 'id', 'body' but no 'text'; name .* column"),
        ("csv", 'id,text\n1,"a\nb"\n2,a,b\n', "line 4: 3 cells"),
        ("csv", 'id\ttext\n1\t"Ei," ütles ta\n', 'line 2: a cell that starts with "'),
        ("csv", 'id,text\n1,"never closed\n2,b\n', 'line 2: a cell that starts with "'),
        ("csv", "id,text\n1,kõrv\n".encode("cp1257"), "line 2: .*with encoding"),
        ("csv", "id,text\n1,kõrv\n".encode("utf-16"), "line 1: .*with encoding"),
        ("tsv", 'id\ttext\n1\t"two\nlines"\n', "line 3: 1 cells.*input_format='csv'"),
        ("tsv", "text\tid\ra\t1\r", "line 1: the lines end in CR"),
        ("csv", "text,lemmas\na,mine\n", "'lemmas' already"),
        ("jsonl", '{"text": "a", "lemmas": 1}\n', "'lemmas' already"),
        ("jsonl", '{"body": "a"}\n', "has 'body' but no 'text'; name .* column"),
        ("jsonl", '{"text": "a"}\n{"text": ["a"]}\n', "line 2: .* not a string"),
        ("jsonl", '[{"text": "a"}]\n', "not a JSON object"),
        ("jsonl", '{\n "text": "a"\n}\n', "line 1: not JSON Lines"),
        ("jsonl", '{"a":' * 100_000, "line 1: not JSON Lines"),
        ("conllu", "id,text\n1,a\n", "input_format='csv'"),
        ("conllu", "id\ttext\n1\ta\n", "input_format='csv'"),
        ("conllu", '{"text": "a"}\n', "input_format='jsonl'"),
    ],
    ids=range(18),
)
def test_malformed_records_report_line_and_reason(predict, input_format, text, message):
    with pytest.raises(LexlemError, match=message):
        predict(text, input_format)


def test_on_error_pass_keeps_a_malformed_record_in_position(predict):
    table = "id,text\n1,a,b\n2,koerad\n"
    assert predict(table, "csv", on_error="pass") == "id,text,lemmas\n1,a,b\n2,koerad,koer\n"
    assert predict(table, "csv", on_error="pass", to="lemmas") == "\nkoer\n"


@pytest.mark.parametrize(
    "options",
    [
        {"offsets": True},
        {"column": "body"},
        {"input_format": "csv", "confidence": True},
        {"to": "xml"},
        {"input_format": "csv", "no_header": True},
        {"input_format": "csv", "no_header": True, "column": 0},
        {"input_format": "jsonl", "no_header": True, "column": 1},
    ],
)
def test_invalid_option_combinations_are_rejected(options):
    with pytest.raises(LexlemError):
        PredictOptions(**options)


UNQUOTED_TSV = 'id\ttext\n1\t"Tere," ütles ta.\n2\t"koerad\n3\tkassid\n\n4\tlapsed"\n5\t\n6\t=koerad\n'


def test_tsv_is_read_and_written_without_quoting():
    assert run_cli("predict", "--input", "tsv", stdin=UNQUOTED_TSV).stdout.splitlines() == [
        "id\ttext\tlemmas",
        '1\t"Tere," ütles ta.\t" tere , " ütlema tema .',
        '2\t"koerad\t" koer',
        "3\tkassid\tkass",
        '4\tlapsed"\tlaps "',
        "5\t\t",
        "6\t=koerad\t'= koer",
    ]


@pytest.mark.parametrize(
    "rows", ['1\t"Tere," ütles ta.\n', '1\t"koerad\n2\tkassid\n3\tlapsed"\n', '1\t"koerad\n']
)
def test_csv_error_for_unquoted_rows_names_the_tsv_format(rows):
    error = run_cli_expecting_error("predict", "--input", "csv", stdin="id\ttext\n" + rows)
    assert "line 2: " in error and "--input tsv" in error


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (UNQUOTED_TSV, ["", "", "kass", 'laps "', "", "= koer"]),
        ('id,text\n1,"koerad\n2,kassid\n3,"lapsed"\n4,"a\n5,koerad', ["", "kass", "laps", "", "koer"]),
        ('id\ttext\n1\t"koerad\n\tkassid\n\tlapsed"\n', ["koer kass laps"]),
    ],
    ids=["tabs", "commas", "indented-paragraphs"],
)
def test_on_error_pass_resumes_at_the_line_after_a_stray_quote(predict, table, expected):
    assert predict(table, "csv", on_error="pass", to="lemmas").splitlines() == expected


@pytest.mark.parametrize(("input_format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_an_empty_surplus_cell_is_an_error(predict, input_format, delimiter):
    table = "id,text,note\n1,Koerad magasid, kassid mitte,\n".replace(",", delimiter)
    with pytest.raises(LexlemError, match="line 2: 4 cells, but the first row has 3"):
        predict(table, input_format)


def test_trailing_empty_columns_from_a_spreadsheet_are_kept(predict):
    assert predict("text;;\nkoerad;;\n;;;;\n", "csv") == "text;;;lemmas\nkoerad;;;koer\n;;;\n"


@pytest.mark.parametrize(
    ("input_format", "table", "column", "expected"),
    [
        ("tsv", '\ufeff1\t"koerad\n2\tkassid', 2, '\ufeff1\t"koerad\t" koer\n2\tkassid\tkass\n'),
        ("csv", "1,koerad; kassid\n2,lapsed", 2, '1,koerad; kassid,"koer ; kass"\n2,lapsed,laps\n'),
        ("csv", "1;koerad, kassid;3,5\n", "2", '1;koerad, kassid;3,5;"koer , kass"\n'),
        ("csv", "sep=,\na;b,koerad\n", 2, "a;b,koerad,koer\n"),
        ("csv", "\nkoerad, kassid\n", 1, ',\n"koerad, kassid","koer , kass"\n'),
        ("tsv", "\n\n", 1, ""),
    ],
    ids=["tsv", "commas", "semicolons", "declared-delimiter", "one-column", "blank"],
)
def test_no_header_reads_the_first_row_as_data(predict, input_format, table, column, expected):
    assert predict(table, input_format, no_header=True, column=column) == expected


def test_no_header_rejects_a_missing_column_and_a_short_row(predict):
    with pytest.raises(LexlemError, match="line 1: column=3 is past"):
        predict("1,koerad\n", "csv", no_header=True, column=3)
    with pytest.raises(LexlemError, match=r"line 2: 1 cells.*sep=,"):
        predict("1,koerad ;)\n2,kassid\n", "csv", no_header=True, column=2)


def test_missing_header_error_names_options_that_work_in_every_command(tmp_path):
    path = write_file(tmp_path / "posts.csv", "1,Koerad magasid\n")
    error = run_cli_expecting_error("predict", "--input", "csv", path)
    assert "--no-header" in error and "--column 2" in error
    options = ["--input", "csv", "--no-header", "--column", 2, path]
    assert json.loads(run_cli("predict", *options, "--to", "jsonl").stdout)["2"] == "Koerad magasid"
    for command in ("frequencies", "explain"):
        assert "magama" in run_cli(command, *options).stdout


@pytest.mark.parametrize("encoding", ["cp1257", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("input_format", ["csv", "tsv"])
def test_a_table_in_a_spreadsheet_encoding_is_written_with_a_bom(predict, input_format, encoding):
    table = "id\ttext\r\n1\tkõrvad\r\n".encode(encoding)
    assert predict(table, input_format, encoding=encoding) == "\ufeffid\ttext\tlemmas\n1\tkõrvad\tkõrv\n"


def test_word_rows_never_replace_tsv_input(tmp_path):
    path = write_file(tmp_path / "a.tsv", "text\nkoerad\n")
    with pytest.raises(LexlemError, match="another format"):
        predict_files(path, path, PredictOptions(input_format="tsv", to="tsv"), force=True)


@pytest.mark.parametrize(
    "sentence",
    [
        "# text = #newdoc koerad\n" + build_conllu("#newdoc koerad"),
        "# global.columns = FORM LEMMA\n#newdoc\t_\nkoerad\t_\n\n# global.columns = "
        "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n",
    ],
    ids=["conllu", "conllu-plus"],
)
def test_a_newdoc_hashtag_does_not_start_a_document(predict, sentence):
    text = "# newdoc id = d\n" + sentence + build_conllu(*["koerad"] * 4000)  # It spans several blocks.
    assert {row.split("\t")[0] for row in predict(text, "conllu", to="tsv").splitlines()[1:]} == {"d"}
