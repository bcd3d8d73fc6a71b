"""Runs the real command, and writes small CoNLL-U files. Every example is invented and model-labelled."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
GOLDEN_RANKER = ROOT / "tests/golden/format-1/ranker.lexlem"  # of the language in toy.py
LEXLEM = [sys.executable, "-m", "lexlem_cli"]


class Result(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


def run_cli(*args, stdin="", check=True, cwd=None, env=None):
    """Run `lexlem *args` and return its `Result`. Assert no traceback and, if `check`, exit status 0."""
    process = subprocess.run(
        [*LEXLEM, *map(str, args)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=500,
    )
    result = Result(
        process.returncode, process.stdout.decode(errors="surrogateescape"), process.stderr.decode()
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def run_cli_expecting_error(*args, **options):
    """Run `lexlem *args`, assert a non-zero exit status, and return the single `Error:` line of stderr."""
    result = run_cli(*args, check=False, **options)
    assert result.returncode != 0
    error_lines = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    assert error_lines == result.stderr.splitlines()[-1:], result.stderr
    return error_lines[0]


def get_imported_modules(*args, **options):
    """Return the top-level modules that a run of the command imports."""
    report = run_cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr
    return {line.rsplit("|")[-1].strip().split(".")[0] for line in report.splitlines()}


def format_row(word_id, form, lemma="_", upos="_", feats="_", deprel="_", misc="_"):
    """Return one CoNLL-U line, with `_` in the other columns."""
    return f"{word_id}\t{form}\t{lemma}\t{upos}\t_\t{feats}\t_\t{deprel}\t_\t{misc}\n"


def build_conllu(*sentences):
    """Each sentence is a string of `form[/lemma[/UPOS[/FEATS]]]` words, or a list of such tuples."""
    text = ""
    for sentence in sentences:
        words = [word.split("/") for word in sentence.split()] if isinstance(sentence, str) else sentence
        text += "".join(format_row(word_id, *word) for word_id, word in enumerate(words, 1)) + "\n"
    return text


def get_column(text, column_index=2):
    """Return one field of every syntactic word: by default, the lemmas."""
    rows = (line.split("\t") for line in text.split("\n"))
    return [fields[column_index] for fields in rows if fields[0].isdigit()]


def write_file(path, text):
    """Write `text`, which is bytes or a string to encode as UTF-8, and return `path`."""
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path
