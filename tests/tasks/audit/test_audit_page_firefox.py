"""The audit page in Firefox, whose storage for `file:` URLs differs from Chromium's.

Playwright needs its own patched Firefox, so this uses Marionette, Firefox's built-in WebDriver server.
"""

import json
import shutil
import socket
import subprocess
import time

import pytest
from helpers import build_conllu, get_column, run_cli, write_file

from lexlem_cli import apply_findings

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs Firefox")

TIMEOUT_SECONDS = 120
TEXT = build_conllu("Kalad/kala ujuvad/ujuma jõgedes/jõgedes", "Lapsed/laps mängivad/mängima metsas/metsa")


def wait_until(get_value):
    """Return the first true value that `get_value` returns."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class MarionetteClient:
    """Sends commands as JSON, each prefixed with its length and a colon."""

    def __init__(self, stream):
        self._stream = stream
        self._read_message()  # the server's greeting
        self.run_command("NewSession")

    def _read_message(self):
        length = b""
        while (character := self._stream.read(1)).isdigit():
            length += character
        return json.loads(self._stream.read(int(length)))

    def run_command(self, name, **parameters):
        """Send the command `name`, assert that it succeeds, and return its value."""
        message = json.dumps([0, 1, name if ":" in name else f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read_message()
        assert error is None, error
        return result.get("value")

    def enable_preference(self, name):
        """Set the Boolean Firefox preference `name` to true."""
        self.run_command("Marionette:SetContext", value="chrome")
        self.run_command("ExecuteScript", script=f"Services.prefs.setBoolPref({name!r}, true)")
        self.run_command("Marionette:SetContext", value="content")

    def find_element(self, selector):
        """Return the ID of the first element that matches the CSS `selector`."""
        (element_id,) = self.run_command("FindElement", using="css selector", value=selector).values()
        return element_id

    def click_element(self, selector):
        """Click the first element that matches `selector`."""
        self.run_command("ElementClick", id=self.find_element(selector))

    def get_text(self, selector):
        """Return the text of the first element that matches `selector`."""
        return self.run_command("GetElementText", id=self.find_element(selector))


@pytest.fixture
def firefox(tmp_path):
    """Yield a client of a Firefox that has a new profile and downloads to `tmp_path`."""
    profile_directory = tmp_path / "profile"
    profile_directory.mkdir()
    preferences = {
        "marionette.port": 0,  # any free port
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "network.dns.disabled": True,  # Firefox would contact its vendor's services.
    }
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    write_file(profile_directory / "user.js", "".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
    with subprocess.Popen([*command, "--profile", profile_directory]) as process:
        try:
            port_path = profile_directory / "MarionetteActivePort"
            port = int(wait_until(lambda: port_path.exists() and port_path.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS) as connection,
                connection.makefile("rwb") as stream,
            ):
                client = MarionetteClient(stream)
                # Marionette turns off the isolation of `file:` URLs that users have.
                client.enable_preference("security.fileuri.strict_origin_policy")
                yield client
        finally:
            process.terminate()


def test_decisions_are_stored_saved_and_loaded(firefox, tmp_path):
    corpus_path = tmp_path / "corpus.conllu"
    page_path, saved_path = tmp_path / "page.html", tmp_path / "decisions.jsonl"
    run_cli("audit", write_file(corpus_path, TEXT), "--html", page_path)
    firefox.run_command("Navigate", url=page_path.as_uri())
    firefox.click_element("th.line button")
    firefox.click_element("[name=accept]")
    firefox.run_command("Refresh")
    assert "1 of 2" in firefox.get_text("#progress")

    run_cli("audit", write_file(corpus_path, "# newdoc\n" + TEXT), "--html", page_path)
    firefox.run_command("Refresh")
    assert "1 of 2" in firefox.get_text("#progress")
    firefox.click_element("#save")
    wait_until(lambda: saved_path.exists() and saved_path.read_bytes())
    apply_findings(saved_path, output=tmp_path / "out.conllu")
    assert get_column((tmp_path / "out.conllu").read_text(encoding="utf-8"))[2::3] == ["jõgi", "metsa"]

    # Firefox gives each path its own storage.
    firefox.run_command("Navigate", url=page_path.copy(tmp_path / "copy.html").as_uri())
    assert "0 of 2" in firefox.get_text("#progress")
    firefox.run_command("ElementSendKeys", id=firefox.find_element("#load-input"), text=str(saved_path))
    assert wait_until(lambda: firefox.get_text("#loaded")) == "Loaded 1 decision from decisions.jsonl."
    firefox.run_command("Refresh")
    assert "1 of 2" in firefox.get_text("#progress")
