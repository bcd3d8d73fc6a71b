"""Texts for the audit page, and actions on it. The sentences are invented and model-labelled."""

import json

from helpers import build_conllu, get_column

from lexlem_cli import apply_findings

INFLECTED_WORD = "jõgedes/jõgedes/NOUN"
TEXT = build_conllu(
    f"Kalad/kala/NOUN ujuvad/ujuma/VERB {INFLECTED_WORD}",
    f"Haugid/haug/NOUN elavad/elama/VERB {INFLECTED_WORD}",
    f"Vesi/vesi/NOUN voolab/voolab/VERB {INFLECTED_WORD}",
    "Lapsed/laps/NOUN mängivad/mängima/VERB metsas/metsa/NOUN/Case=Ine",
    *["Karu/karu/NOUN magab/magama/VERB metsas/mets/NOUN/Case=Ine"] * 2,
)
STATUSES = {"jõgedes": "→ jõgi", "voolab": "kept as it is", "metsa": "→ laas"}
MARKUP = ["</script><script>document.title='x'</script>", "<img/src=x/onerror=alert(1)>", "<!--$files&amp;"]


def build_long_text(row_count):
    """Return a text with one suspect row for each sentence. The sentences vary in length."""
    return build_conllu(
        *(f"{'kala/kala ja/ja ' * (index % 9)}jõgedes/x{index:03}" for index in range(row_count))
    )


def get_statuses(page):
    """Return {lemma: the text of its decision} for the decided rows of suspects."""
    pairs = zip(get_cells(page, "lemma"), page.locator(".row .decision").all_inner_texts(), strict=True)
    return {lemma: status for lemma, status in pairs if status}


def save_records(page):
    """Click the save button, and return the records of the downloaded file."""
    with page.expect_download() as download:
        page.click("#save")
    return [json.loads(line) for line in download.value.path().read_bytes().splitlines()]


def format_jsonl(records):
    """Return `records` as JSON Lines."""
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def clear_storage(page):
    """Clear `localStorage` and reload `page`."""
    page.evaluate("localStorage.clear()")
    page.reload()


def decide_all(page):
    """Accept `jõgi` three times, reject `voolama`, and retype `metsa` as `laas`."""
    page.click("th.line button")
    press_keys(page, "a", "r", "e")
    page.keyboard.type("laas\n")
    assert get_statuses(page) == STATUSES


def get_cells(page, name):
    """Return the text of each table cell with the CSS class `name`."""
    return page.locator(f"td.{name}").all_inner_texts()


def press_keys(page, *names):
    """Press the keys `names` in order."""
    for name in names:
        page.keyboard.press(name)


def save_and_apply(page, tmp_path):
    """Save and apply the decisions. Return the last lemma of each sentence, then that of `voolab`."""
    with page.expect_download() as download:
        page.click("#save")
    apply_findings(download.value.path(), output=tmp_path / "out.conllu")
    lemmas = get_column((tmp_path / "out.conllu").read_text(encoding="utf-8"))
    return [*lemmas[2::3], lemmas[7]]
