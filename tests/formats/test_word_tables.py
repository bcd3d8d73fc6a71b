"""The reader of tab-separated dictionaries, candidate tables and lemma lists."""

import gzip

import pytest
from helpers import build_conllu, run_cli_expecting_error, write_file
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import InputError
from lexlem_cli.candidates.table import TableSource
from lexlem_cli.formats.tsv import read_table

COLUMNS = ("form", "lemma", "upos")


def read_rows(directory, content, column_names=COLUMNS, name="table.txt"):
    """Write `content` to a file, and return the cells of each row that `read_table` yields."""
    return [row.cells for row in read_table(write_file(directory / name, content), column_names)]


@pytest.mark.parametrize(
    "content",
    [
        "lemma\tword\nõun\tõunad\n",
        "Word form\tBase-form\nõunad\tõun\n",
        "sõna\tlemma\tmärkus\nõunad\tõun\tpuuvili\n",
        "id\ttoken\tHeadword\tcomment\n7\tõunad\tõun\tsee above\n",
        "word\tform\tlemma\napples\tõunad\tõun\n",
        "õunad\tõun\t\ta note without a header\n",
        '"form"\t"lemma"\t"upos"\n"õunad"\t"õun"\t""\n',
        "form\tlemma\r\nõunad\tõun\r\n".encode("utf-16"),
        "\ufeffõunad\tõun".encode("utf-16-be"),
    ],
)
def test_header_aliases_notes_and_utf16_are_read(tmp_path, content):
    assert read_rows(tmp_path, content) == [["õunad", "õun", ""]]
    assert TableSource.from_file(tmp_path / "table.txt").for_form("õunad") == [("õun", "")]


def test_compressed_lemma_list_is_read(tmp_path):
    content = gzip.compress("POS\tword\tnotes\nNOUN\tõun\tfruit\n".encode("utf-16"))
    assert read_rows(tmp_path, content, ("lemma", "upos"), "list.txt.gz") == [["õun", "NOUN"]]


@pytest.mark.parametrize("row", ["lemma lemma", "lemmad lemma", "words word", "tag tag", "forms form"])
def test_word_that_equals_a_column_alias_is_data(tmp_path, row):
    assert read_rows(tmp_path, row.replace(" ", "\t")) == [[*row.split(), ""]]


@pytest.mark.parametrize("first_row", ["form\tlemma", "lemma\tform", "a\ta"])
def test_word_lemma_is_data_below_the_first_row(tmp_path, first_row):
    assert sorted(read_rows(tmp_path, f"{first_row}\nlemma\tlemm\n")[-1]) == ["", "lemm", "lemma"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Lemma\tWortform\nHaus\tHäuser\n", "no form column"),
        ("form\tlemma\tWortart\nsai\tsai\tNOUN\n", "no column has the title upos"),
        (build_conllu("sai/sai"), "more columns"),
    ],
)
def test_ambiguous_table_is_rejected(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path, content)


def test_notes_in_the_upos_column_require_a_header(tmp_path):
    assert "header" in run_cli_expecting_error(
        "predict", "--dictionary", write_file(tmp_path / "t.tsv", "sai\tsai\tbread\n")
    )


@given(
    # A cell that starts with `'=` is an escaped formula, which test_apply.py covers.
    pairs=st.lists(
        st.lists(st.from_regex(r"(?!'+=.)[aõ\"'=,;ж😀]+", fullmatch=True), min_size=2, max_size=2)
    ),
    order=st.permutations(range(3)),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_quoted_table_round_trips(tmp_path_factory, pairs, order, encoding, line_end):
    table = [["form", "lemma", "notes"], *([*pair, "a note"] for pair in pairs)]
    lines = ("\t".join('"' + row[index].replace('"', '""') + '"' for index in order) for row in table)
    content = line_end.join(lines).encode(encoding)
    assert read_rows(tmp_path_factory.getbasetemp(), content) == [[*pair, ""] for pair in pairs]
