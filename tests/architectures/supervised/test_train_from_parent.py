"""Fine-tuning with `train --from`."""

import json

import pytest
import toy
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import Lemmatizer, LexlemError, train
from lexlem_cli.model_file.archive import read_model_file


def build_dialect_treebank(stems):
    """Return CoNLL-U whose nouns have a new suffix with a new letter. It has no tags and no verb lemmas."""
    return build_conllu(*(f"la/la {stem}þa/{stem} mi {stem}sim ./." for stem in stems))


def test_a_format_1_model_learns_a_dialect_and_keeps_its_language_and_licence(tmp_path):
    parent, parent_path, model_path = (
        read_model_file(GOLDEN_RANKER),
        tmp_path / "parent",
        tmp_path / "adapted",
    )
    parent.info.licence, parent.info.credit = "CC BY 4.0", "The toy treebank"
    parent.save(parent_path)
    for path in (GOLDEN_RANKER, parent_path):
        assert Lemmatizer.load(path).lemmatize(["la", "zotimaþa"])[1] != "zotima"
    options = ["--from", parent_path, "--credit", "Our project", "-o", model_path]
    log = run_cli("train", *options, stdin=build_dialect_treebank(toy.generate_stems(400, "dialect"))).stderr
    manifest = json.loads(run_cli("info", model_path, "--json").stdout)
    assert "dev accuracy before adapting: " in log
    assert manifest["scores"]["dev accuracy"] > 95 > manifest["scores"]["dev accuracy before adapting"]
    assert (manifest["licence"], manifest["credit"]) == ("CC BY 4.0", "The toy treebank; Our project")
    assert "Adapted from parent" in " ".join(run_cli("info", model_path).stdout.split())
    text = build_conllu("la zotimaþa mi dotimaka .", "la dotimaka .")
    output = run_cli("predict", "-m", model_path, stdin=text).stdout
    assert get_column(output) == "la zotima mi dotimare . la dotima .".split()


def test_an_unsupported_parent_setting_or_output_is_rejected(tmp_path):
    treebank_path = write_file(tmp_path / "t.conllu", toy.generate_treebank(10))
    with pytest.raises(LexlemError, match="not a frequency one"):
        train(treebank_path, tmp_path / "model", parent=GOLDEN_RANKER.with_stem("frequency"))
    with pytest.raises(LexlemError, match=r"cannot change ranker\.width"):
        train(treebank_path, tmp_path / "model", parent=GOLDEN_RANKER, settings={"ranker.width": 8})
    assert "also an input" in run_cli_expecting_error(
        "train", treebank_path, "--from", GOLDEN_RANKER, "-o", GOLDEN_RANKER, "--force"
    )
