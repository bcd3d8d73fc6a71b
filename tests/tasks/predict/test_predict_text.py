"""`--input text` and `--input words`."""

import json
import subprocess
import time

import pytest
from helpers import LEXLEM, build_conllu, format_row, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli.core.records import Tokens
from lexlem_cli.formats.blocks import Block
from lexlem_cli.formats.inputs import Reader
from lexlem_cli.formats.outputs import OutputOptions, format_conllu


def get_comment_values(text, key):
    """Return the value of each `# key = value` comment in `text`."""
    return [line.split(" = ", 1)[1] for line in text.split("\n") if line.startswith(f"# {key} = ")]


def test_text_becomes_a_document_of_paragraphs_with_offsets():
    text = "\ufeffKoerad  magasid.\r\n\r\nO\u0303unad\r\n"
    assert run_cli("predict", "--input", "text", "--offsets", stdin=text).stdout == (
        "# newdoc id = 1\n# newpar\n# sent_id = 1-1\n# text = Koerad magasid.\n"
        + format_row(1, "Koerad", "koer", misc="TokenRange=1:7")
        + format_row(2, "magasid", "magama", misc="SpaceAfter=No|TokenRange=9:16")
        + format_row(3, ".", ".", misc="TokenRange=16:17")
        + "\n# newpar\n# sent_id = 2-1\n# text = Õunad\n"
        + format_row(1, "Õunad", "õun", misc="TokenRange=21:27")
        + "\n"
    )


def test_ids_are_unique_over_files(tmp_path):
    for name in ("a.txt", "b.txt"):
        write_file(tmp_path / name, "Koerad magasid. Kassid ärkasid!\n\n\nVihma sadas.")
    stdout = run_cli("predict", "--input", "text", "a.txt", "b.txt", cwd=tmp_path).stdout
    assert get_comment_values(stdout, "sent_id") == ["1-1", "1-2", "2-1", "3-1", "3-2", "4-1"]
    assert get_comment_values(stdout, "newdoc id") == ["a.txt", "b.txt"] and stdout.count("# newpar\n") == 4


def test_a_multiword_token_becomes_a_range_line_whose_words_share_its_offsets():
    tokens = Tokens(["Va", "à", "le", "."], [0, 3, 3, 5], [2, 5, 5, 6], [4], [1], {1: ("au", 2)})
    [document] = Reader("text", tokenize=lambda texts: [tokens]).format.parse_documents(
        Block("Va au.", "", 1)
    )
    document.sentences[0].lemmas = ["aller", "à", "le", "."]
    stdout = format_conllu(document, OutputOptions(offsets=True))
    assert stdout.endswith(
        "# text = Va au.\n"
        + format_row(1, "Va", "aller", misc="TokenRange=0:2")
        + format_row("2-3", "au", misc="SpaceAfter=No|TokenRange=3:5")
        + format_row(2, "à", "à")
        + format_row(3, "le", "le")
        + format_row(4, ".", ".", misc="TokenRange=5:6")
        + "\n"
    )
    [sentence] = Reader().format.parse_documents(Block(stdout, "", 1))[0].sentences
    assert (sentence.starts, sentence.ends) == (tokens.start_offsets, tokens.end_offsets)


def test_wrapped_text_through_a_slow_pipe_is_read_as_from_a_file():
    lines = ["Koerad magasid terve\n", "öö ja ärkasid alles\n", "hommikul.\n"]
    command = ["predict", "--input", "text", "--to", "lemmas"]
    with subprocess.Popen([*LEXLEM, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Kassid magasid.\n\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"kass magama .\n"
        for line in lines:
            process.stdin.write(line.encode())
            process.stdin.flush()
            time.sleep(0.15)
        assert process.communicate()[0].decode() == "koer magama terve öö ja ärkama alles hommik .\n"


def test_words_input_has_one_sentence_per_line():
    stdout = run_cli("predict", "--input", "words", stdin="Koerad  magasid .\r\n\n# jõgedes").stdout
    first = "# sent_id = 1\n# text = Koerad magasid .\n" + build_conllu("Koerad/koer magasid/magama ./.")
    assert stdout == first + "# sent_id = 2\n# text = # jõgedes\n" + build_conllu("#/# jõgedes/jõgi")


def test_invalid_text_reports_its_line_and_affects_only_its_paragraph():
    options = ["predict", "--input", "text"]
    text = b"Koerad.\n\nIkka hea,\naga mitte \xf5\n\nKassid.\n"
    assert "line 4: bytes that" in run_cli_expecting_error(*options, stdin=text)
    assert get_column(run_cli(*options, "--on-error", "pass", stdin=text).stdout) == [
        "koer",
        ".",
        "kass",
        ".",
    ]
    assert "limit of 100,000" in run_cli_expecting_error("predict", "--input", "words", stdin="ja " * 100_001)


@pytest.mark.parametrize("input_format", ["text", "words", "lines"])
@pytest.mark.parametrize("comment", ["", "# sent_id = 1\n"])
def test_conllu_is_rejected_as_plain_text(input_format, comment):
    returncode, stdout, stderr = run_cli(
        "predict", "--input", input_format, stdin=comment + build_conllu("Koerad"), check=False
    )
    assert (returncode, stdout) == (1, "") and "line 1: this is CoNLL-U" in stderr


def test_jsonl_has_one_object_per_sentence_with_the_requested_fields():
    options = ["--to", "jsonl", "--confidence", "--alternatives", 1, "--fill-tags"]
    stdout = run_cli("predict", "--input", "text", *options, stdin="Koerad magasid. Ta joob teed.").stdout
    first, second = map(json.loads, stdout.splitlines())
    assert (first["document"], first["sentence"], second["sentence"]) == ("1", "1-1", "1-2")
    word = second["words"][2]
    assert 0.5 < word.pop("confidence") <= 1 and word.pop("source") and "Case=Par" in word.pop("feats")
    assert [alternative["lemma"] for alternative in word.pop("alternatives")] == ["tegema"]
    assert word == {"form": "teed", "lemma": "tee", "start": 24, "end": 28, "upos": "NOUN"}
