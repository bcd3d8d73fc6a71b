"""The dictionary, marks, confidence, tags and `--to lemmas`."""

from urllib.parse import unquote

import pytest
from helpers import build_conllu, format_row, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import InputError, PredictOptions, predict_files
from lexlem_cli.lemmatizer.dictionary import Dictionary


def predict_lemmas(text, *options):
    """Run `predict` on `text`, and return the LEMMA column."""
    return get_column(run_cli("predict", *options, stdin=text).stdout)


def parse_misc_items(text):
    """Return the MISC column of each word in `text` as a dict."""
    return [dict(item.split("=") for item in misc.split("|")) for misc in get_column(text, 9)]


def test_dictionary_prefers_the_exact_form_and_the_matching_tag(tmp_path):
    rows = "Kask\tname\nkask\ttree\nõunad\tapple\nsai\tbread\tNOUN\nsai\tgot\tverb\nmagasid\tnever\tNOUN\n"
    text = build_conllu(
        "Kask kask KASK O\u0303unad", "sai/_/NOUN", "sai/_/VERB", "Ta sai kirja", "Koerad magasid"
    )
    lemmas = predict_lemmas(text, "--dictionary", write_file(tmp_path / "words.tsv", rows))
    assert " ".join(lemmas) == "name tree tree apple bread got tema got kiri koer magama"


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffForm\tLEMMA\tUpos\r\n\t\t\r\nkoerad \tpeni\t\r\n\r\n""""\tquote\t',
        'lemma\tform\npeni\t"koerad"\nquote\t"\n',
        'note\tform\t\tlemma\tupos\nold\tkoerad\t\tpeni\n\t"\t\tquote\n',
    ],
)
def test_dictionary_accepts_spreadsheet_variants(tmp_path, content):
    lemmas = predict_lemmas(
        build_conllu('Koerad " form'), "--dictionary", write_file(tmp_path / "words.tsv", content)
    )
    assert lemmas[:2] == ["peni", "quote"] and lemmas[2].lower() != "lemma"


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        (b"koerad;peni", "semicolons"),
        (b"koerad,peni", "commas"),
        (b"k\xf5rv\tk\xf5rv", "UTF-8"),
        (b"koerad\tpeni\tnimi", "not a UPOS tag"),
        (b"lemma\tupos", "no form column"),
        (b"a\tc", "already has the lemma"),
    ],
)
def test_invalid_dictionary_row_reports_its_line(tmp_path, second_row, message):
    path = write_file(tmp_path / "words.tsv", b"a\tb\n" + second_row)
    with pytest.raises(InputError, match=message) as error:
        Dictionary(path)
    assert f"{path}, line 2" in str(error.value)


def test_marks_strip_keeps_characters_of_the_form():
    text = build_conllu("Ta elas lastekodus", "C++ == _ a_b")
    assert predict_lemmas(text)[2] == "laste_kodu"
    assert predict_lemmas(text, "--marks", "strip")[2:] == ["lastekodu", "C++", "==", "_", "a_b"]


def test_confidence_is_added_to_misc_once(tmp_path):
    text = format_row(1, "Koerad", misc="SpaceAfter=No") + format_row(2, "sai") + "\n"
    options = ["--confidence", "--dictionary", write_file(tmp_path / "words.tsv", "koerad\tpeni\n")]
    output = run_cli("predict", *options, stdin=text).stdout
    dictionary_misc, model_misc = parse_misc_items(output)
    assert dictionary_misc == {"SpaceAfter": "No", "LemmaProb": "1.0000", "LemmaSource": "dictionary"}
    assert 0 < float(model_misc["LemmaProb"]) <= 1 and model_misc["LemmaSource"] != "dictionary"
    assert run_cli("predict", *options, stdin=output).stdout == output


def test_alternatives_are_ranked_and_escaped(tmp_path):
    special_lemmas = ["a|b", "a=b", "a,b:c", "a b", "100%"]
    table = write_file(
        tmp_path / "table.tsv", "".join(f"x\t{lemma}\n" for lemma in ["best", *special_lemmas]) + "y\tbest\n"
    )
    model = tmp_path / "model.lexlem"
    run_cli(
        "train",
        "--arch",
        "frequency",
        "--input",
        "words",
        "--candidates",
        table,
        "-o",
        model,
        stdin="x y y\n",
    )
    output = run_cli(
        "predict", "-m", model, "--confidence", "--alternatives", 9, stdin=build_conllu("x")
    ).stdout
    [items] = parse_misc_items(output)
    alternatives = [item.split(":") for item in items["LemmaAlt"].split(",")]
    assert get_column(output) == ["best"] and " " not in output
    assert sorted(unquote(lemma) for lemma, _ in alternatives) == sorted(special_lemmas)
    assert float(items["LemmaProb"]) + sum(
        float(probability) for _, probability in alternatives
    ) == pytest.approx(1, abs=0.001)
    [items] = parse_misc_items(
        run_cli("predict", "-m", model, "--alternatives", 2, stdin=build_conllu("x")).stdout
    )
    assert list(items) == ["LemmaAlt"] and items["LemmaAlt"].count(",") == 1
    assert "predicts tags" in run_cli_expecting_error("predict", "-m", model, "--fill-tags")


def test_fill_tags_writes_only_where_the_input_has_none():
    output = run_cli(
        "predict", "--fill-tags", stdin=build_conllu("Koerad magasid metsas/_/X/Own=Yes .")
    ).stdout
    assert get_column(output, 3) == ["NOUN", "VERB", "X", "PUNCT"]
    feats = get_column(output, 5)
    assert (feats[0], *feats[2:]) == ("Case=Nom|Number=Plur", "Own=Yes", "_")


def test_to_lemmas_keeps_one_line_for_each_sentence_and_one_item_for_each_word():
    text = (
        build_conllu("Koerad magasid")
        + "# only a comment\n\nbad\n\n"
        + build_conllu([("10 000",), ("koera",)])
    )
    assert (
        run_cli("predict", "--to", "lemmas", "--on-error", "pass", stdin=text).stdout
        == "koer magama\n\n10_000 koer\n"
    )
    assert "--confidence" in run_cli_expecting_error("predict", "--to", "lemmas", "--confidence")


def test_the_api_writes_a_file_and_returns_counts(tmp_path):
    source = write_file(tmp_path / "in.txt", "Koerad magasid\nlastekodus\n")
    options = PredictOptions(input_format="words", to="lemmas", marks="strip")
    totals = predict_files(source, tmp_path / "out.txt", options)
    assert (totals.sentences, totals.words) == (2, 3)
    assert (tmp_path / "out.txt").read_text() == "koer magama\nlastekodu\n"
