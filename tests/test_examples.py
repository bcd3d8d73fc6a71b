"""Runs the code in the README, the Python guides and examples/, and checks the output that they show."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import toy
from helpers import ROOT, build_conllu, get_column, run_cli, write_file


def read_code_blocks(page, language):
    """Return the text of each fenced code block of `language` in the Markdown file `page`."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def run_shell_command(command, directory):
    """Run `command` in bash with this environment's executables on PATH, and return its stdout."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        cwd=directory,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_readme_console_blocks_print_their_output(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    write_file(tmp_path / "train.conllu", toy.generate_treebank(10))
    write_file(tmp_path / "gold.conllu", toy.generate_treebank(10, seed=1))
    steps = [step for block in read_code_blocks("README.md", "console") for step in block.split("$ ")[1:]]
    assert len(steps) > 5
    for step in steps:
        command, _, expected_output = step.partition("\n")
        assert run_shell_command(command, tmp_path).startswith(expected_output), command


def execute_page(page):
    """Execute the Python blocks of `page` in this process, and return the names that they define."""
    namespace = {}
    with chdir(ROOT):
        exec("".join(read_code_blocks(page, "python")), namespace)
    return namespace


def test_readme_python_block_runs():
    assert "Lemmatizer" in execute_page("README.md")


@pytest.mark.parametrize("page", ["docs/python.md", "docs/pandas.md", "docs/search.md", "docs/spacy.md"])
def test_guide_prints_its_output_when_saved_as_script(page, tmp_path):
    # A block with a `__main__` guard is a script of its own. The other blocks continue the one before.
    scripts = [""]
    for block in read_code_blocks(page, "python"):
        if "__main__" in block:
            scripts.append("")
        scripts[-1] += block
    stdout = "".join(
        run_shell_command(f"python '{write_file(tmp_path / 'script.py', script)}'", ROOT)
        for script in scripts
    )
    assert stdout.split() == "".join(read_code_blocks(page, "text")).split() != []


def test_search_guide_accepts_any_query_and_escapes_html():
    namespace = execute_page("docs/search.md")
    search_posts = namespace["search_posts"]
    assert namespace["lemmatizer"].info.licence == "CC BY-SA 4.0"
    assert search_posts("LASTE raamatud?") == ["<b>Lapsele</b> ostsime uue <b>raamatu</b>."]
    assert [search_posts(query) for query in ("", '"', "koer NOT", "terms:* OR (", "joes")] == [[]] * 5
    assert (
        namespace["highlight_hits"]("koer", "<i>koerad&", "[[3, 9]]", {"koer"})
        == "&lt;i&gt;<b>koerad</b>&amp;"
    )


def test_api_example(tmp_path):
    lines = run_shell_command(f"python '{ROOT}/examples/api.py'", tmp_path).splitlines()
    assert lines[0] == "['laps', 'ujuma', 'jõgi', '.']"
    assert lines[-1] == "['ema', 'saama', 'pood', 'värske', 'sai', '.']"


def test_hungarian_analyser_supplies_unseen_lemmas(tmp_path):
    run_options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(ROOT / "examples")}}
    source = ["--candidates", "hungarian:lemmas"]
    run_cli("train", "--arch", "frequency", *source, stdin=build_conllu("lovak házban"), **run_options)
    output = run_cli(
        "predict", "-m", "model.lexlem", *source, stdin=build_conllu("köveken"), **run_options
    ).stdout
    assert get_column(output) == ["kő"]


def test_shell_completion_lists_commands(tmp_path):
    command = "COMP_WORDS='lexlem tr' COMP_CWORD=1 _LEXLEM_COMPLETE=bash_complete lexlem"
    assert run_shell_command(command, tmp_path).split() == ["plain,train", "plain,train-checker"]
