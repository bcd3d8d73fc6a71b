"""Runs the shell commands of the search and pandas guides, the former against a real PostgreSQL server."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from helpers import ROOT
from test_examples import read_code_blocks, run_shell_command


@pytest.fixture
def postgresql_server(monkeypatch):
    """Start a new server on loopback, and point psql's environment variables at it."""
    pg_ctl = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=shutil.which("pg_ctl"))
    if not pg_ctl:
        pytest.skip("PostgreSQL is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    # The server refuses to run as root, and another user cannot enter pytest's temporary directories.
    user = "nobody" if os.geteuid() == 0 else None
    with TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_pg_ctl(*arguments):
            subprocess.run([pg_ctl, "-s", "-D", "data", *arguments], cwd=directory, user=user, check=True)

        run_pg_ctl("init", "-o", "--username=test --auth=trust --encoding=UTF8 --no-locale --no-sync")
        try:
            run_pg_ctl("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''")
            variables = {
                "PGHOST": "127.0.0.1",
                "PGPORT": str(port),
                "PGUSER": "test",
                "PGDATABASE": "postgres",
            }
            for name, value in (variables | {"PSQLRC": os.devnull}).items():
                monkeypatch.setenv(name, value)
            yield
        finally:
            run_pg_ctl("stop", "-m", "immediate")


def check_console_blocks(page, directory, preamble=""):
    """Run each command of `page` after `preamble`, and compare its output with the documented one."""
    shutil.copytree(ROOT / "examples", directory / "examples")
    steps = [step for block in read_code_blocks(page, "console") for step in block.split("$ ")[1:]]
    assert steps
    for step in steps:
        command, _, expected_output = step.partition("\n")
        assert run_shell_command(preamble + command, directory) == expected_output, command


def test_postgresql_finds_whole_words_and_parts(postgresql_server, tmp_path):
    [function] = read_code_blocks("docs/search.md", "sh")
    check_console_blocks("docs/search.md", tmp_path, function)
    for query, expected_ids in {
        "laps": ["1", "5", "6"],
        "kohv": ["7"],
        "kohvimasinale": ["7"],
        "Lõuna-Eesti": ["6"],
        "lasteraamat": [],
        "'; DROP TABLE posts; -- & !": [],
    }.items():
        rows = run_shell_command(f'{function}search_posts "{query}"', tmp_path).splitlines()
        assert [row.partition("|")[0] for row in rows] == expected_ids, query


def test_shell_version_of_pandas_guide_joins_to_the_table(tmp_path):
    check_console_blocks("docs/pandas.md", tmp_path)
    posts, words = pd.read_csv(tmp_path / "examples/posts.csv"), pd.read_csv(tmp_path / "words.tsv", sep="\t")
    hits = words[words["lemma"] == "koer"].merge(posts, left_on="document", right_on="id")
    forms = [hit.text[hit.start : hit.end] for hit in hits.itertuples()]
    assert forms == ["koerad", "koeraga", "koerte", "koerale"]
