"""The ranker's stored names, its analyser policy, and the cache entries that workers exchange."""

from dataclasses import fields

import pytest
import toy
from generate_golden import ESTONIAN_TREEBANK
from helpers import GOLDEN_RANKER, run_cli

from lexlem_cli import Lemmatizer
from lexlem_cli.architectures.ranker.settings import SETTINGS_SCHEMA, RankerSettings
from lexlem_cli.model_file.archive import read_model_file


def test_every_setting_has_a_stored_name():
    assert len(SETTINGS_SCHEMA.dump(RankerSettings())) == len(fields(RankerSettings))


def test_every_weight_attribute_has_a_stored_name():
    network = Lemmatizer.load(GOLDEN_RANKER).model.ranker.tables.build_network()
    attributes = {name for key in network.state_dict() for name in key.split(".")[:-1] if not name.isdigit()}
    assert attributes == set(network.stored_attributes)


@pytest.mark.parametrize("is_trusted", [False, True])
def test_training_reports_and_stores_the_trust_decision(tmp_path, is_trusted):
    treebank, options = (
        (ESTONIAN_TREEBANK * 3, ["--candidates", "vabamorf"])
        if is_trusted
        else (toy.generate_treebank(20), [])
    )
    model_path = tmp_path / "model.lexlem"
    log = run_cli("train", "-o", model_path, "--epochs", 1, *options, stdin=treebank).stderr
    (line,) = [line for line in log.splitlines() if "lemma recall" in line]
    assert line.startswith("The analysers are trusted" if is_trusted else "No analyser is trusted")
    assert ("typo correction" in line, "similar known words" in line) == (is_trusted, not is_trusted)
    stored = read_model_file(model_path).read_json("ranker/tables.json")
    assert (stored["trust_analysers"], stored["settings"]["offer_kin"]) == (is_trusted, not is_trusted)


def test_imported_cache_entries_are_used_and_are_not_exported_again():
    sender, receiver = (Lemmatizer.load(GOLDEN_RANKER) for _ in range(2))
    sender_cache, receiver_cache = sender.model.ranker.cache, receiver.model.ranker.cache
    sender.analyze(["mi"])
    assert sender_cache.export_entries() == b""
    sender_cache.import_entries([])  # This starts the recording.
    analyses = sender.analyze(["la", "zotimaka"])
    receiver_cache.import_entries([sender_cache.export_entries()])
    assert receiver.analyze(["la", "zotimaka"]) == analyses
    assert sender_cache.export_entries() == receiver_cache.export_entries() == b""
