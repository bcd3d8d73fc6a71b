import shutil

import pytest
from helpers import write_file

from lexlem_cli import Lemmatizer, audit_lemmas
from lexlem_cli.tasks.audit.page import render_page

DISABLED_FEATURES = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in DISABLED_FEATURES.split())]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture(scope="module")
def lemmatizer():
    return Lemmatizer.load()


@pytest.fixture
def page(browser):
    """Yield a page 700 px wide, and assert that it raises no error and makes no network request."""
    with browser.new_context(viewport={"width": 700, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "blob:")) or errors.append(request)
        )
        yield page
    assert not errors


@pytest.fixture
def open_audit(page, lemmatizer, tmp_path):
    def audit_and_open(*texts, names="ba", **options):
        paths = [
            write_file(tmp_path / f"{name}.conllu", text) for name, text in zip(names, texts, strict=False)
        ]
        audit = audit_lemmas(paths, lemmatizer, **options)
        page.goto("about:blank")
        page.goto(write_file(tmp_path / "page.html", render_page(audit, "et")).as_uri())
        return audit

    return audit_and_open


@pytest.fixture
def load_decisions(page, tmp_path):
    def load_and_get_report(content):
        page.evaluate("document.getElementById('loaded').hidden = true")
        with page.expect_file_chooser() as chooser:
            page.click("#load")
        chooser.value.set_files(write_file(tmp_path / "saved.jsonl", content))
        page.wait_for_selector("#loaded")
        return page.inner_text("#loaded")

    return load_and_get_report
