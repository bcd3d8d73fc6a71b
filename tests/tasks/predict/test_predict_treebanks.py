"""`predict` on real data: the UD validator's result, and which languages the bundled model accepts."""

import re
import subprocess
import sys
from itertools import islice

import pytest
from generate_golden import SMALL_SETTINGS
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, write_file

from lexlem_cli import LexlemError, predict_files, train
from lexlem_cli.formats.conllu import serialize_sentences
from lexlem_cli.formats.inputs import read_forms, read_sentences
from lexlem_cli.formats.treebank import read_treebank
from lexlem_cli.model_file.archive import read_model_file
from lexlem_cli.tokenizer.training import train_tokenizer

ANNOTATION_OPTIONS = ["--confidence", "--alternatives", "3"]


def read_first_sentences(path, sentence_count):
    """Return the first `sentence_count` sentences of `path` as CoNLL-U."""
    return serialize_sentences(islice(read_sentences(path), sentence_count))


def find_format_errors(text, language):
    """Return the IDs of the errors that the UD validator reports at its format levels."""
    command = [sys.executable, "-m", "udtools.cli", "--lang", language, "--level", "2", "--max-err", "0"]
    process = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    assert re.search(r"\*\*\* (PASSED|FAILED)", process.stderr), process.stderr
    return re.findall(r"\[L\d \w+ ([\w-]+)\]", process.stderr)


def add_flat_trees(text):
    """Return `text` with a placeholder tree and UPOS, which the validator requires."""
    rows = [line.split("\t") for line in text.split("\n")]
    for row in rows:
        if row[0].isdigit():
            row[3], row[6], row[7] = ("X", "0", "root") if row[0] == "1" else ("X", "1", "dep")
    return "\n".join(map("\t".join, rows))


@pytest.mark.parametrize("treebank", ["et_edt", "fr_sequoia", "vi_vtb"])
def test_the_output_is_as_valid_as_the_input(data, tmp_path, treebank):
    language, model = treebank[:2], "et"
    if language != "et":
        model = tmp_path / "model.lexlem"
        sample_path = write_file(
            tmp_path / "train.conllu", read_first_sentences(data / treebank / "train.conllu.xz", 100)
        )
    if language == "fr":
        train(sample_path, model, epochs=1, settings=SMALL_SETTINGS)
    elif language == "vi":  # Only its tokenizer matters here, and a ranker is slow to train.
        file = read_model_file(GOLDEN_RANKER)
        train_tokenizer(read_treebank(sample_path, "utf-8")).store(file)
        file.save(model)
    gold = read_first_sentences(data / treebank / "dev.conllu.xz", 300)
    output = run_cli("predict", "-m", model, *ANNOTATION_OPTIONS, stdin=gold).stdout
    assert get_column(output, 1) == get_column(gold, 1)
    assert find_format_errors(output, language) == find_format_errors(gold, language)

    text = " ".join(re.findall("^# text = (.*)", gold, re.MULTILINE))
    output = run_cli(
        "predict", "-m", model, "--input", "text", "--offsets", *ANNOTATION_OPTIONS, stdin=text
    ).stdout
    spans = re.findall(r"TokenRange=(\d+):(\d+)", output)
    assert "".join(text[int(start) : int(end)] for start, end in spans).replace(" ", "") == "".join(
        text.split()
    )
    assert find_format_errors(add_flat_trees(output), language) == []
    # Training stores a tokenizer, which expands multiword tokens.
    assert language != "fr" or re.search(r"^\d+-\d+\tdu\t", output, re.MULTILINE)


@pytest.mark.parametrize(
    "name",
    [
        "et_edt/dev",
        "et_ewt/dev",
        "et_raw/laws",
        "fr_sequoia/dev",
        "hu_szeged/dev",
        "la_perseus/train",
        "sme_giella/train",
        "tr_imst/dev",
        "vi_vtb/dev",
    ],
)
def test_only_estonian_is_accepted_without_a_model(data, tmp_path, name):
    [path] = data.glob(f"{name}.*")
    sentences = [
        [(form,) for form in forms]
        for forms in islice(read_forms(path, "words" if "raw" in name else "conllu"), 400)
    ]
    for start in range(0, 400, 100):
        sample_path = write_file(tmp_path / "sample.conllu", build_conllu(*sentences[start : start + 100]))
        if name.startswith("et"):
            assert predict_files(sample_path, tmp_path / "out.conllu").sentences == 100
        else:
            with pytest.raises(LexlemError, match="does not look Estonian"):
                predict_files(sample_path, tmp_path / "out.conllu")
