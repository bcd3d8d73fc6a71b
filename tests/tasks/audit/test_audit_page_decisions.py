"""How the audit page loads saved decisions, and keeps them when the files change."""

import json

import pytest
from helpers import build_conllu, run_cli, write_file
from page_actions import (
    MARKUP,
    STATUSES,
    TEXT,
    clear_storage,
    decide_all,
    format_jsonl,
    get_statuses,
    press_keys,
    save_records,
)

from lexlem_cli import apply_findings


def test_loaded_decisions_are_merged_and_mismatches_are_listed(open_audit, page, load_decisions):
    open_audit(TEXT)
    decide_all(page)
    saved = format_jsonl(save_records(page))
    clear_storage(page)
    open_audit(TEXT.replace("voolab\tvoolab", "voolas\tvoolas"))
    page.click("th.line button")
    press_keys(page, "j", "a", "a")
    before = get_statuses(page)
    report = load_decisions(saved)
    assert "Loaded 4 decisions" in report and "replaced 1 different decision" in report
    assert "Skipped 1 decision" in report and "line 10: voolab, voolab → voolab" in report
    assert get_statuses(page) == {"jõgedes": "→ jõgi", "voolas": "→ voolama", "metsa": "→ laas"}
    page.click("#undo")
    assert get_statuses(page) == before
    load_decisions(saved)
    page.reload()
    assert "5 of 5" in page.inner_text("#progress")


def test_loading_accepts_files_from_audit_pandas_and_windows(open_audit, page, load_decisions, tmp_path):
    pandas = pytest.importorskip("pandas")
    open_audit("# sent_id = 1\n" + TEXT)
    press_keys(page, "a", "a", "a")
    expected = get_statuses(page)
    findings = run_cli("audit", "--jsonl", tmp_path / "b.conllu").stdout
    records = save_records(page)
    text = format_jsonl(records)
    table = pandas.read_json(write_file(tmp_path / "table.jsonl", text), lines=True)
    old_keys = ("file", "line", "sent_id", "form", "lemma", "upos", "suggestion")
    for content in [
        findings,
        format_jsonl({key: record[key] for key in old_keys} for record in records),  # as 0.2.0 saved them
        "".join("\ufeff" + line + "\r\n" for line in text.splitlines()),
        text.encode("utf-16"),
        text.encode("utf-16-be"),
        format_jsonl(record | {"file": "C:\\data\\b.conllu"} for record in records),
        format_jsonl(record | {"file": "standard input"} for record in records),
        table.astype({"line": float}).to_json(orient="records", lines=True),
        table.to_json(orient="records", indent=2),
        table.to_json(),
        format_jsonl(table.to_dict("records")),  # with NaN
    ]:
        assert load_decisions(content) == "Loaded 5 decisions from saved.jsonl."
        assert get_statuses(page) == expected
        clear_storage(page)


def test_invalid_file_loads_nothing_and_markup_is_escaped(open_audit, page, load_decisions):
    open_audit(TEXT)
    record = {"line": 3, "form": "jõgedes", "lemma": "jõgedes", "suggestion": "jõgi"}
    for content, message in [
        (TEXT, "not valid JSON"),
        (format_jsonl([record])[:-5], "not valid JSON"),
        (format_jsonl([record]).encode("cp1257"), "not UTF-8"),
        (format_jsonl([record, {"line": 1}]), 'record 2 has no "form"'),
        (format_jsonl([record | {"line": "x"}]), "not a line number"),
        (format_jsonl([record | {"suggestion": 7}]), "is not text"),
        (format_jsonl([record | {"suggestion": "a\tb"}]), "has a tab"),
        (format_jsonl([record | {"suggestion": None}]), "Skipped 1 record without a suggestion"),
        (format_jsonl([record | {"form": MARKUP[1]}]), MARKUP[1]),
        ("", "Loaded 0 decisions"),
    ]:
        assert message in load_decisions(content)
        assert not get_statuses(page) and page.locator("img").count() == 0


def test_loading_matches_files_by_path_suffix(open_audit, page, load_decisions):
    open_audit(TEXT, TEXT)
    record = {"line": 3, "form": "jõgedes", "lemma": "jõgedes", "suggestion": "jõgi"}
    report = load_decisions(format_jsonl(record | {"file": name} for name in ("D:\\x\\a.conllu", "c.conllu")))
    assert "Loaded 1 decision " in report and "c.conllu, line 3" in report
    assert [record["file"][-8:] for record in save_records(page)] == ["a.conllu"]


def test_saving_includes_decisions_on_unlisted_words(open_audit, page, load_decisions):
    open_audit(TEXT)
    decide_all(page)
    records = save_records(page)
    assert not page.is_visible("#unlisted")
    assert not open_audit(TEXT, threshold=1.1).findings
    assert "4 decisions" in page.inner_text("#unlisted")  # `metsas` is still listed as inconsistent.
    assert save_records(page) == records
    clear_storage(page)
    load_decisions(format_jsonl(records))
    assert save_records(page) == records


@pytest.mark.parametrize("threshold", [0.5, 1.1])
def test_decisions_follow_their_words_through_edits(open_audit, page, tmp_path, threshold):
    open_audit(TEXT)
    decide_all(page)
    one_letter_changed = TEXT.replace("Kalad\t", "kalad\t")
    word_added = one_letter_changed.replace(
        "3\tmetsas\tmetsa", "3\tka\tka\t_\t_\t_\t_\t_\t_\t_\n4\tmetsas\tmetsa"
    )
    for text in [one_letter_changed, "# newdoc\n" + word_added]:
        open_audit(text, threshold=threshold)
        apply_findings(save_records(page), output=tmp_path / "out.conllu")
        expected = text.replace("jõgedes\tjõgedes", "jõgedes\tjõgi").replace("\tmetsa\t", "\tlaas\t")
        assert (tmp_path / "out.conllu").read_text(encoding="utf-8") == expected
        assert not page.is_visible("#unmatched")


def test_decisions_persist_when_files_are_reordered_renamed_or_corrected(open_audit, page, tmp_path):
    other_text = build_conllu("Tere/tere")
    open_audit(TEXT, other_text)
    decide_all(page)
    open_audit(other_text, TEXT, names="ab")
    assert get_statuses(page) == STATUSES
    open_audit(TEXT, names=["renamed"])
    assert get_statuses(page) == STATUSES
    apply_findings(save_records(page), output=tmp_path / "out.conllu")
    open_audit((tmp_path / "out.conllu").read_text(encoding="utf-8"), names=["corrected"])
    assert get_statuses(page) == {"voolab": "kept as it is", "laas": "kept as it is"}
    open_audit(TEXT + other_text, names=["unrelated"])
    assert not get_statuses(page) and not page.is_visible("#unmatched")


def test_decision_on_a_removed_sentence_is_reported_and_not_transferred(open_audit, page):
    open_audit(TEXT)
    page.click("th.line button")
    press_keys(page, "o", "j", "e")
    page.keyboard.type("oja\n")
    (record,) = save_records(page)
    sentences = TEXT.split("\n\n")
    del sentences[record["line"] // 4]
    shortened_text = "\n\n".join(sentences)
    open_audit(shortened_text)
    assert not get_statuses(page) and "1 earlier decision" in page.inner_text("#unmatched")
    press_keys(page, "a", "u")  # Storing again must keep the unmatched decision.
    open_audit(TEXT)
    assert save_records(page) == [record]
    open_audit(shortened_text)
    page.click("#unmatched summary")
    assert "jõgedes → oja" in page.inner_text("#unmatched")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#discard")
    page.reload()
    assert not page.is_visible("#unmatched")


def test_decisions_stored_by_version_0_2_0_are_imported_once(open_audit, page):
    audit = open_audit(TEXT, threshold=1.1)
    assert audit.fingerprint.startswith("c583b4b7b9ef0dcd")  # as 0.2.0 computed it
    stored = json.dumps({"0:10:voolab": "voolab", "0:15:metsa": "laas"})
    page.evaluate(
        "([key, value]) => localStorage.setItem(key, value)", [f"lexlem-audit-{audit.fingerprint}", stored]
    )
    page.reload()
    assert "1 decision from lexlem 0.2.0" in page.inner_text("#unmatched")
    open_audit(TEXT)
    assert get_statuses(page) == {"voolab": "kept as it is", "metsa": "→ laas"}
    page.locator(".row", has_text="laas").locator("[name=clear]").click()
    page.reload()
    assert get_statuses(page) == {"voolab": "kept as it is"} and not page.is_visible("#unmatched")
