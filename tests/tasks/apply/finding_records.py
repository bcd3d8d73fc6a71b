"""Builds the findings that `lexlem apply` reads."""

import json


def build_finding(file="in.conllu", line=4, form="jõgedes", lemma="jõgedes", suggestion="jõgi", **fields):
    """Return a finding as a JSON object, with the additional `fields`."""
    return {"file": str(file), "line": line, "form": form, "lemma": lemma, "suggestion": suggestion, **fields}


def format_jsonl(*findings):
    """Return `findings` as JSON Lines."""
    return "".join(json.dumps(finding, ensure_ascii=False) + "\n" for finding in findings)
