"""`lexlem info`."""

import json

from helpers import run_cli


def test_json_has_the_data_settings_and_scores(toy_model):
    manifest = json.loads(run_cli("info", toy_model, "--json").stdout)
    assert (manifest["kind"], manifest["format_version"], manifest["data"][0]["words"]) == ("ranker", 2, 1000)
    assert manifest["scores"]["dev accuracy"] > 99
    assert (manifest["settings"]["seed"], manifest["settings"]["ranker.epochs"]) == (1, 4)


def test_the_summary_has_the_data_scores_and_licence_but_no_settings():
    summary = run_cli("info").stdout
    for expected_text in ("CC BY-NC-SA 4.0", "Estonian-EDT", "dev accuracy", "vabamorf", "--json"):
        assert expected_text in summary
    assert "learning_rate" not in summary
