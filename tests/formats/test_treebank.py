"""Reading a treebank for training."""

from helpers import format_row, write_file

from lexlem_cli.formats.treebank import read_treebank


def test_only_ordinary_annotated_words_are_training_targets(tmp_path):
    rows = [
        format_row(1, "blank"),
        format_row(2, "_", "_"),
        format_row(3, "teh", "the", feats="Typo=Yes"),
        format_row(4, "with", "without"),
        format_row(5, "out", deprel="goeswith"),
        format_row(6, "words", "word"),
    ]
    (sentence,) = read_treebank(write_file(tmp_path / "t.conllu", "".join(rows)), "utf-8")
    assert sentence.lemmas == ["", "_", "", "", "", "word"]
