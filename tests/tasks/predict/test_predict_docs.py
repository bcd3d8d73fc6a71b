"""The examples in the docs of `predict` and `frequencies` run, and print the documented output."""

import pytest
from helpers import write_file
from test_examples import read_code_blocks, run_shell_command


@pytest.mark.parametrize("name", ["predict", "input", "documents", "frequencies"])
def test_examples_print_the_documented_output(tmp_path, name):
    page = f"docs/{name}.md"
    steps = [step for block in read_code_blocks(page, "console") for step in block.split("$ ")[1:]]
    assert steps
    for step in steps:
        command, _, expected = step.partition("\n")
        assert run_shell_command(command, tmp_path).rstrip("\n") == expected.rstrip("\n"), command
    write_file(tmp_path / "story.txt", "Koerad magasid.")
    for program in read_code_blocks(page, "python"):
        run_shell_command(f"python {write_file(tmp_path / 'example.py', program)}", tmp_path)
