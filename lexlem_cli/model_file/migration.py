"""Migrates a model of an older format in memory, by adding the values that were implicit in that format."""

import json
from typing import Any

_FORMAT_1_RANKER_SETTINGS = {
    "network": "convolutions",
    "doubt_compounds": False,
    "mend_typos": False,
    "truecase": False,
    "form_features": """
        identity suffix1 suffix2 suffix3 suffix4 case length frequency analyses
        known_upos first_tag second_tag
    """.split(),
    "candidate_features": """
        origin analyses last_analysis analysis_start edit edit_and_stem joint upos_and_edit
        upos_and_ending lengths share share_in_case share_of_key paradigm upos_and_case origin_and_case
        known_tag marks suffix2 suffix3 rule_probability relatives
    """.split(),
}
_FORMAT_1_GENERATOR_SETTINGS = {"network": "lexenlem"}
# Only the weights that prediction uses.
_FORMAT_1_EVIDENCE_WEIGHTS = {"name": -0.5, "lost_capital": -2.9, "idle_guess": -0.7}


def migrate_format_1(manifest: dict[str, Any], parts: dict[str, bytes]) -> None:
    """Update `manifest` and `parts` in place from format 1 to format 2."""
    uses_vabamorf = {"vabamorf", "vabamorf-noguess", "vabamorf-hmm"}.intersection(manifest["sources"])
    manifest["language"] = "et" if uses_vabamorf else ""
    if manifest["kind"] == "unsupervised":
        parts["evidence-weights.json"] = json.dumps(_FORMAT_1_EVIDENCE_WEIGHTS).encode()
    for network_name, settings in (
        ("ranker", _FORMAT_1_RANKER_SETTINGS),
        ("generator", _FORMAT_1_GENERATOR_SETTINGS),
    ):
        if (part_name := f"{network_name}/tables.json") in parts:
            tables = json.loads(parts[part_name])
            tables["settings"] |= settings
            parts[part_name] = json.dumps(tables).encode()
    if manifest["kind"] == "lexenlem":
        # In format 1, the tagger used Vabamorf instead of any source that reads context.
        manifest["settings"]["ranker.in_place_of_context"] = "vabamorf"
