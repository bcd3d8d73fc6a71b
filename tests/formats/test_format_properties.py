"""Properties of the readers and the writer, on generated input."""

import csv
import io
import json
import unicodedata
from functools import cache
from unittest.mock import patch

import pytest
from helpers import format_row, get_column, write_file
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import PredictOptions
from lexlem_cli.core.errors import InputError
from lexlem_cli.formats import blocks
from lexlem_cli.formats.conllu import serialize_sentences
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.reading import read_text_chunks
from lexlem_cli.tasks.predict.engine import Engine
from lexlem_cli.tasks.predict.stream import write_predictions

# This includes characters that end a line in Python but not in CoNLL-U.
fields = st.text("aõ_#=| \xa0\x0c\x85\u2028😀", min_size=1, max_size=5)
chunk_sizes = st.integers(1, 200)
PROSE = ["Word", "longer", "a" * 70, "J.", "5", "o\u0303", "www.a.ee/b", *'.!,"“)-。\t\xa0\x01\u0301']
prose = st.lists(st.sampled_from([*PROSE, *[" ", "\n"] * 5]), max_size=60).map("".join)


@st.composite
def draw_sentence(draw):
    """Draw a CoNLL-U sentence with optional comments, multiword tokens and empty nodes."""
    lines = [f"#{comment}\n" for comment in draw(st.lists(fields, max_size=2))]
    for number in range(1, draw(st.integers(2, 4))):
        lines += [format_row(f"{number}-{number + 1}", draw(fields))] * draw(st.booleans())
        lines.append(format_row(number, draw(fields), draw(fields), misc=draw(fields)))
        lines += [format_row(f"{number}.1", draw(fields))] * draw(st.booleans())
    return "".join(lines)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input"


def patch_chunk_size(chunk_size):
    """Make the input arrive in chunks of `chunk_size` bytes, with a pause after each."""

    def read_slowly(path, encoding, default_chunk_size, timeout, **options):
        for chunk in read_text_chunks(path, encoding, chunk_size, **options):
            yield from (chunk, "")

    return patch.object(blocks, read_text_chunks.__name__, read_slowly)


@pytest.fixture(scope="module")
def read(path):
    def read(text, chunk_size=1 << 20):
        with patch_chunk_size(chunk_size):
            return list(read_sentences(write_file(path, text)))

    return read


@pytest.fixture(scope="module")
def predict(path):
    @cache
    def get_engine(**options):
        return Engine(PredictOptions(model="et", device="cpu", on_error="pass", **options))

    def predict(text, chunk_size=1 << 20, **options):
        output = io.BytesIO()
        engine = get_engine(**options)
        with patch_chunk_size(chunk_size):
            write_predictions(engine, engine.reader.read_blocks(write_file(path, text)), output, jobs=1)
        return output.getvalue().decode(errors="surrogateescape")

    return predict


@given(
    st.lists(draw_sentence(), max_size=4),
    st.sampled_from(["\n", "\n\n\n", " \t\n", "\n\ufeff", ""]),
    st.sampled_from(["\n", "\r\n"]),
    chunk_sizes,
)
def test_conllu_round_trips_for_any_separator_and_chunk_size(read, texts, separator, line_end, chunk_size):
    input_text = separator.join(texts).replace("\n", line_end)
    assert serialize_sentences(read(input_text, chunk_size)) == "".join(text + "\n" for text in texts)


@given(st.lists(draw_sentence(), min_size=1, max_size=4), chunk_sizes)
def test_word_line_numbers_match_the_file(read, texts, chunk_size):
    text = "\n\n".join(texts)
    lines = [line for sentence in read(text, chunk_size) for line in sentence.get_word_line_numbers()]
    assert lines == [
        number for number, line in enumerate(text.split("\n"), 1) if line.split("\t")[0].isdigit()
    ]


@given(draw_sentence(), st.integers(0, 60), st.binary(min_size=1, max_size=3))
def test_corrupt_conllu_is_parsed_or_rejected_with_a_valid_line_number(read, text, offset, inserted_bytes):
    data = text.encode()[:offset] + inserted_bytes + text.encode()[offset:]
    try:
        assert all(len(word) == 10 for sentence in read(data) for word in sentence.words)
    except InputError as error:
        assert 1 <= error.line <= len(data.splitlines())


def normalize_visible_text(text):
    """Return `text` in NFC, without whitespace, U+0001 and byte order marks."""
    return unicodedata.normalize("NFC", "".join(text.replace("\x01", " ").replace("\ufeff", "").split()))


@pytest.mark.parametrize("input_format", ["text", "words", "lines"])
@given(prose, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), chunk_sizes)
def test_text_output_is_independent_of_line_ends_and_chunk_size(
    predict, input_format, text, line_end, bom, chunk_size
):
    output = predict(text, input_format=input_format)
    input_text = bom * bool(text) + text.replace("\n", line_end)
    assert predict(input_text, chunk_size, input_format=input_format) == output
    ids = [line for line in output.split("\n") if line.startswith("# sent_id")]
    assert len(set(ids)) == len(ids)
    for sentence in filter(get_column, output.split("\n\n")):
        words = zip(get_column(sentence, 1), get_column(sentence, 9), strict=True)
        sentence_text = "".join(form + " " * (misc == "_") for form, misc in words)
        assert f"# text = {sentence_text.rstrip()}\n" in sentence


@pytest.mark.parametrize("input_format", ["text", "words"])
@given(prose, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]), chunk_sizes)
def test_offsets_cover_the_original_text(predict, input_format, text, line_end, bom, chunk_size):
    input_text = bom + text.replace("\n", line_end)
    lines = predict(input_text, chunk_size, input_format=input_format, to="jsonl").splitlines()
    words = [word for line in lines for word in json.loads(line)["words"]]
    spans = [input_text[word["start"] : word["end"]] for word in words]
    assert normalize_visible_text(" ".join(spans)) == normalize_visible_text(input_text)
    # A hyphen at a line's end may have been removed.
    assert [normalize_visible_text(span.replace("-", "")) for span in spans] == [
        normalize_visible_text(word["form"].replace("-", "")) for word in words
    ]


@given(prose, st.integers(0, 200), chunk_sizes)
def test_effect_of_an_invalid_byte_is_independent_of_chunk_size(predict, text, offset, chunk_size):
    data = text.encode()[:offset] + b"\xff" + text.encode()[offset:]
    assert predict(data, chunk_size, input_format="text") == predict(data, input_format="text")


cells = st.lists(st.sampled_from(["koerad", " ", "=", *',;\t"\n', "\r\n", "\u2028"]), max_size=5).map("".join)


@given(
    st.lists(st.tuples(cells.map("x{}".format), cells, cells), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    chunk_sizes,
)
def test_csv_cells_round_trip(predict, rows, delimiter, quoting, chunk_size):
    rows = [["id", "text", "a,b;c"], *map(list, rows)]
    input_text = io.StringIO()
    csv.writer(input_text, delimiter=delimiter, quoting=quoting).writerows(rows)
    output = predict(input_text.getvalue(), chunk_size, input_format="csv")
    assert output == predict(input_text.getvalue().removesuffix("\r\n"), input_format="csv")
    parsed = list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter, strict=True))
    assert [cells[:-1] for cells in parsed] == rows
    assert not any(cells[-1].startswith("=") and cells[-1] != "=" for cells in parsed)
    table = csv.DictReader(
        io.StringIO(predict(input_text.getvalue(), chunk_size, input_format="csv", to="tsv")),
        dialect="excel-tab",
    )
    for word in table:
        assert rows[int(word["document"])][1][int(word["start"]) : int(word["end"])] == word["form"].lstrip(
            "'"
        )


@given(st.lists(st.dictionaries(st.sampled_from(["id", "text"]), st.none() | cells), max_size=5), chunk_sizes)
def test_json_records_round_trip(predict, records, chunk_size):
    records = [*records, {"text": ""}]
    input_text = "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    parsed = [
        json.loads(line) for line in predict(input_text, chunk_size, input_format="jsonl").split("\n")[:-1]
    ]
    assert [bool(record.pop("lemmas")) for record in parsed] == [
        bool((record.get("text") or "").strip()) for record in records
    ]
    assert parsed == records


unquoted_cells = st.lists(st.sampled_from(["koerad", " ", *',;""']), max_size=4).map("".join)


@given(
    st.lists(st.tuples(unquoted_cells, unquoted_cells), min_size=1, max_size=5), st.booleans(), chunk_sizes
)
def test_tsv_rows_are_copied_verbatim(predict, rows, no_header, chunk_size):
    lines = ["id\ttext\tnote"] * (not no_header) + ["\t".join(["x", *row]) for row in rows]
    options = {"no_header": True, "column": 2} if no_header else {}
    output = predict("\r\n".join(lines), chunk_size, input_format="tsv", **options)
    assert [line.rpartition("\t")[0] for line in output.splitlines()] == lines


@given(st.lists(unquoted_cells, max_size=8), chunk_sizes)
def test_stray_quotes_in_csv_never_merge_tab_separated_rows(predict, texts, chunk_size):
    table = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    output = predict(table, chunk_size, input_format="csv", to="lemmas")
    assert output.count("\n") == len(texts)
    assert output == predict(table, input_format="csv", to="lemmas")
