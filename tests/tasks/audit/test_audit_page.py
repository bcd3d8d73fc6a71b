"""The audit page in a real browser. The sentences are invented and model-labelled."""

import pytest
from helpers import build_conllu, run_cli, write_file
from page_actions import (
    MARKUP,
    TEXT,
    build_long_text,
    clear_storage,
    format_jsonl,
    get_cells,
    get_statuses,
    press_keys,
    save_and_apply,
    save_records,
)


def test_keyboard_decisions_persist_across_reload_and_are_applied(open_audit, page, tmp_path):
    open_audit(TEXT)
    page.click("th.line button")
    assert get_cells(page, "form") == ["jõgedes", "voolab", "metsas"]
    # One occurrence is an exception, and the row's decision then applies to the others.
    press_keys(page, "o", "j", "r", "k", "k", "a")
    press_keys(page, "r", "u", "a", "e")
    page.keyboard.type(" laas ")
    press_keys(page, "Enter")
    page.reload()
    assert page.inner_text("#progress").strip() == "5 of 5 occurrences decided"
    lemmas = save_and_apply(page, tmp_path)
    assert sorted(lemmas[:3]) + lemmas[3:] == ["jõgedes", "jõgi", "jõgi", "laas", "mets", "mets", "voolama"]
    open_audit(TEXT, threshold=0.6)
    assert "5 of 5" in page.inner_text("#progress")
    open_audit(TEXT + build_conllu("Tere/tere"))
    assert "5 of 5" in page.inner_text("#progress")


def test_inconsistency_lists_every_occurrence_and_is_decided_by_mouse(open_audit, page, tmp_path):
    open_audit(TEXT)
    page.click("text=Lemmatized in several ways")
    assert [get_cells(page, name) for name in ("word", "criterion", "suggestion")] == [
        ["metsas"],
        ["Case=Ine"],
        ["mets"],
    ]
    page.click("[name=toggle]")
    assert page.locator(".occurrence .sentence > small").all_inner_texts() == [
        "line 15",
        "line 19",
        "line 23",
    ]
    page.locator(".occurrence [name=reject]").last.click()
    assert page.inner_text(".row .decision") == "1 of 3 decided"
    page.click("text=metsa ×1")
    page.click("text=Suspect lemmas")
    page.select_option("[name=status]", "decided")
    assert get_cells(page, "form") == ["metsas"]
    assert save_and_apply(page, tmp_path)[3:6] == ["metsa", "metsa", "mets"]


def test_filters_combine_and_still_apply_after_going_back(open_audit, page, tmp_path):
    open_audit(TEXT)
    for word, upos, forms in [
        ("vesi", "", []),  # only in a sentence
        ("jõg", "", []),
        ("JÕGI", "", ["jõgedes"]),
        ("*e*s", "", ["jõgedes", "metsas"]),
        ("*a*", "VERB", ["voolab"]),
    ]:
        page.fill("[name=word]", word)
        page.select_option("[name=upos]", upos)
        assert sorted(get_cells(page, "form")) == forms
        assert page.is_visible("#empty") == (not forms)
    page.goto(write_file(tmp_path / "other.html", "elsewhere").as_uri())
    page.go_back()
    assert (page.input_value("[name=word]"), get_cells(page, "form")) == ("*a*", ["voolab"])


def test_min_confidence_filter_equals_threshold(open_audit, page):
    text = build_conllu(
        "Ta/tema sai/sai eile/eile kirja/kiri", "Ta/tema sai/sai", "Kes/kes sai/sai aru/aru ?/?"
    )
    top_finding, *others = open_audit(text).findings
    assert get_cells(page, "count") == ["3"] and others[-1].confidence < top_finding.confidence
    page.fill("[name=minConfidence]", str(top_finding.confidence))
    page.click("[name=accept]")
    assert page.inner_text("#progress").split()[0] == get_cells(page, "count")[0]
    assert get_cells(page, "count") == [str(len(open_audit(text, threshold=top_finding.confidence).findings))]


def test_lines_sort_file_by_file_over_several_pages(open_audit, page):
    open_audit(*(build_conllu(*(f"jõgedes/{name}{index}" for index in range(30))) for name in "xy"))
    page.click("th.line button")
    lemmas = get_cells(page, "lemma")
    page.locator(".row").last.click()
    press_keys(page, "j")
    assert page.inner_text("#page") == "Page 2 of 2"
    assert lemmas + get_cells(page, "lemma") == [f"{name}{index}" for name in "xy" for index in range(30)]


def test_markup_is_escaped_and_page_fits_700_px(page, tmp_path):
    words = [(form, f"<b>{form}", "<i>") for form in [*MARKUP, "pikk" * 60]]
    path = tmp_path / "page.html"
    run_cli("audit", "--html", path, "--threshold", 0.25, stdin="# sent_id = <u>id\n" + build_conllu(words))
    page.goto(path.as_uri())
    assert page.title() == "Lemma audit of standard input"
    assert "bundled Estonian model" in page.inner_text("#summary") and "0.25" in page.inner_text("#summary")
    assert sorted(get_cells(page, "form")) == sorted(form for form, _, _ in words)
    assert "<u>id" in page.inner_text(".sentence") and page.locator("img, i, u").count() == 0
    assert page.locator(".sentence").first.bounding_box()["width"] > 450
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_empty_audit_shows_message(open_audit, page):
    open_audit(build_conllu("Kalad/kala ujuvad/ujuma"))
    press_keys(page, "a", "j", "e", "u", "s", "PageDown", "End")
    assert page.inner_text("#empty") == "No lemma is suspect at this threshold."


def test_storage_failure_shows_warning(open_audit, page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    open_audit(TEXT)
    press_keys(page, "a")
    assert page.is_visible("#warning")
    press_keys(page, "s")
    assert not page.is_visible("#warning")


def test_two_browser_tabs_share_decisions(open_audit, page):
    open_audit(TEXT)
    other_page = page.context.new_page()
    other_page.goto(page.url)
    press_keys(other_page, "a")
    page.wait_for_selector(".row.decided")
    press_keys(page, "j", "a")
    page.reload()
    assert len(get_statuses(page)) == 2


@pytest.mark.parametrize("width", [700, 1280])
def test_clicked_button_stays_under_the_pointer(open_audit, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_audit(build_long_text(50))
    for count, index in enumerate([12, 25, 26, 49], 1):
        button = page.locator("[name=accept]").nth(index)
        button.evaluate("(button) => button.scrollIntoView({ block: 'center' })")
        box = button.bounding_box()
        page.mouse.dblclick(box["x"] + 5, box["y"] + 5, delay=30)
        assert button.bounding_box() == pytest.approx(box, abs=1)
        assert len(get_statuses(page)) == count and get_cells(page, "lemma")[index] in get_statuses(page)


def test_row_decision_never_replaces_exceptions(open_audit, page, load_decisions):
    open_audit(TEXT)
    page.click("th.line button")
    page.locator("[name=toggle]").first.click()
    page.locator(".occurrence [name=reject]").first.click()
    accept_button = page.locator(".row [name=accept]").first
    accept_button.dblclick()
    accept_button.click()
    records = save_records(page)
    assert sorted(record["suggestion"] for record in records) == ["jõgedes", "jõgi", "jõgi"]
    clear_storage(page)
    load_decisions(format_jsonl(records))
    page.reload()
    press_keys(page, "e")
    page.keyboard.type("oja\n")
    assert sorted(record["suggestion"] for record in save_records(page)) == ["jõgedes", "oja", "oja"]


def test_keys_act_on_the_focused_row(open_audit, page):
    open_audit(build_long_text(50))
    page.click("th.line button")
    press_keys(page, *["Tab"] * 7, "r")  # Each row has three buttons.
    assert get_statuses(page) == {"x002": "kept as it is"}
    press_keys(page, "Tab", "Enter")
    assert get_statuses(page)["x003"] == "→ jõgi"
    assert page.locator(".row").nth(3).locator("[name=accept]:focus").count() == 1
    press_keys(page, "Shift+Tab", "Enter")  # Clear, which then disappears.
    assert "x003" not in get_statuses(page) and page.inner_text(".row:focus .lemma") == "x003"
    press_keys(page, "e", "Escape")
    assert page.inner_text(".row:focus .lemma") == "x003"


def test_keys_never_decide_a_row_that_is_off_screen(open_audit, page):
    open_audit(build_long_text(50))
    press_keys(page, "PageDown", "PageDown")
    assert page.evaluate("scrollY") > 800
    focused_lemma = page.inner_text(".row:focus .lemma")
    press_keys(page, "a")
    assert list(get_statuses(page)) == [focused_lemma]
    assert 0 < page.locator(".row.decided").bounding_box()["y"] < 750
    page.evaluate("scrollBy(0, 2000)")
    press_keys(page, "a")
    assert list(get_statuses(page)) == [focused_lemma]
    assert 0 < page.locator(".row:focus").bounding_box()["y"] < 750


def test_lemma_button_decides_only_the_selected_occurrence(open_audit, page):
    open_audit(TEXT)
    page.click("text=Lemmatized in several ways")
    assert page.inner_text(".row .sentence").startswith("lemma: metsa model: metsLapsed")
    page.click("[name=toggle]")
    page.locator(".occurrence mark").nth(1).click()
    page.click("text=metsa ×1")
    assert [(record["line"], record["suggestion"]) for record in save_records(page)] == [(19, "metsa")]


def test_reload_skips_no_undecided_row(open_audit, page):
    open_audit(build_long_text(101))
    page.click("th.line button")
    page.select_option("[name=status]", "undecided")
    page.locator(".row mark").first.click()
    press_keys(page, *"a" * 50)
    assert page.inner_text("#page") == "Page 2 of 3"
    page.reload()
    assert get_cells(page, "lemma")[0] == "x050"


def test_long_words_are_not_broken_at_700_px(open_audit, page):
    word = "kuulilennuteetunneliluugi"
    open_audit(build_conllu(f"{word}dega/{word}dega/NOUN", f"{word}dega/{word}/NOUN"))
    count_lines = """(cells) => cells.map((cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    for tab in ["Suspect lemmas", "Lemmatized in several ways"]:
        page.click(f"text={tab}")
        cells = page.locator("td:is(.form, .word, .lemma, .suggestion, .upos, .errorType), td.lemmas button")
        assert set(cells.evaluate_all(count_lines)) == {1}
        assert page.evaluate("document.documentElement.scrollWidth") <= 700


@pytest.mark.parametrize(
    ("language", "expected"),
    [("et", "aa sa za ta õa äa öa"), ("sv", "aa õa sa ta za äa öa"), ("", "aa äa öa õa sa ta za")],
)
def test_sorting_uses_the_alphabet_of_the_model(
    open_audit, page, lemmatizer, monkeypatch, language, expected
):
    assert lemmatizer.info.language == "et"
    monkeypatch.setattr(lemmatizer.info, "language", language)
    open_audit(build_conllu(*(f"jõgedes/{lemma}" for lemma in sorted(expected.split()))))
    page.click("th.lemma button")
    assert get_cells(page, "lemma") == expected.split()
