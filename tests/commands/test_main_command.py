"""Command names, arguments and signal handling of the `lexlem` command."""

import signal
import subprocess

from helpers import LEXLEM, build_conllu, run_cli, run_cli_expecting_error
from unreliable import wait_until


def test_misspelt_command_gets_a_suggestion():
    assert "Did you mean 'predict'?" in run_cli_expecting_error("predcit")


def test_sentence_to_explain_may_end_in_a_file_name():
    assert run_cli("explain", "Ava fail andmed.txt").stdout.startswith("Ava fail andmed")


def test_sighup_stays_ignored_under_nohup(tmp_path):
    command = ["nohup", *LEXLEM, "predict", "-o", tmp_path / "out.conllu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: list(tmp_path.glob("*.part")))
        process.send_signal(signal.SIGHUP)
        process.communicate(build_conllu("Koerad").encode())
    assert process.returncode == 0 and (tmp_path / "out.conllu").read_text() == build_conllu("Koerad/koer")
