"""Times the options for tables and search, as the ratio of CPU time to that of a run without the option.

    python benchmarks/table_options.py DATA [--posts N]

A post is ten words of et_raw/parliament and an emoji, in JSON Lines. Each run uses one process and loads the
model. A time for one post is the minimum of several runs.
"""

import argparse
import json
import lzma
import os
import time
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from common import LEXLEM_COMMAND, format_markdown_table, get_work_path, time_command

from lexlem_cli import PredictOptions, document_frequencies, predict_files

WORDS_PER_POST = 10
SINGLE_POST_RUN_COUNT = 3


class Run(NamedTuple):
    command: str
    to: str | None = None
    parameter: str = ""  # of `PredictOptions`; empty for a baseline
    value: object = None

    def format_arguments(self) -> list[str]:
        """Return the command-line arguments that select the option."""
        flag = "--" + self.parameter.replace("_", "-")
        return [] if not self.parameter else [flag] if self.value is True else [flag, str(self.value)]


RUNS = [
    Run("predict", None, "parts", True),
    Run("predict", None, "upos", "NOUN,PROPN,ADJ"),
    Run("predict", None, "lowercase", True),
    Run("predict", None, "output_column", "terms"),
    Run("predict", None, "column", "user.text"),
    Run("predict", "tsv", "parts", True),
    Run("predict", "tsv", "id_column", "party"),
    Run("predict", "tsv", "no_formula_escape", True),
    Run("predict", "tsv", "utf16_offsets", True),
    Run("frequencies", None, "id_column", "party"),
    Run("frequencies", None, "lowercase", True),
    Run("frequencies", None, "upos", "NOUN,VERB"),
    Run("frequencies", None, "on_error", "pass"),
]


def write_posts(data_directory: Path, post_count: int) -> Path:
    """Write `post_count` posts to a work file, and return its path."""
    path = get_work_path(f"posts-{post_count}.jsonl")
    with (
        lzma.open(data_directory / "et_raw/parliament.txt.xz", "rt", encoding="utf-8") as lines,
        path.open("w", encoding="utf-8") as output,
    ):
        words = (word for line in lines for word in line.split())
        for post_index in range(post_count):
            text = " ".join(["😀", *islice(words, WORDS_PER_POST)])
            post = {"party": f"party-{post_index % 7}", "text": text, "user": {"text": text}}
            print(json.dumps(post, ensure_ascii=False), file=output)
    return path


def measure_command(run: Run, path: Path) -> float:
    """Return the CPU seconds of `run` as a command."""
    arguments = [run.command, path, "--input", "jsonl", "--device", "cpu", "-j", 1, *run.format_arguments()]
    if run.command == "frequencies":
        arguments += ["--by-document", "-o", os.devnull, *["--merge-upos"] * (run.parameter == "upos")]
    return time_command([*LEXLEM_COMMAND, *arguments, *(["--to", run.to] if run.to else [])]).cpu_seconds


def measure_function(run: Run, path: Path) -> float:
    """Return the CPU seconds of `run` as a Python call."""
    fields: dict[str, Any] = {"to": run.to} | ({run.parameter: run.value} if run.parameter else {})
    options = PredictOptions(input_format="jsonl", device="cpu", **fields)
    start_time = time.process_time()
    if run.command == "predict":
        predict_files(path, os.devnull, options, jobs=1)
    else:
        for _ in document_frequencies(path, options, jobs=1):
            pass
    return time.process_time() - start_time


def main(data_directory: Path, post_count: int) -> None:
    single_post_path, posts_path = write_posts(data_directory, 1), write_posts(data_directory, post_count)

    @cache
    def measure_seconds(run: Run) -> list[float]:
        return [
            min(measure(run, path) for _ in range(run_count))
            for path, run_count in ((single_post_path, SINGLE_POST_RUN_COUNT), (posts_path, 1))
            for measure in (measure_command, measure_function)
        ]

    rows = []
    for run in RUNS:
        baseline = Run(run.command, run.to)
        baseline_row = [
            " ".join(filter(None, baseline)),
            *(f"{seconds:.2f} s" for seconds in measure_seconds(baseline)),
        ]
        if baseline_row not in rows:
            rows.append(baseline_row)
        durations = zip(measure_seconds(run), measure_seconds(baseline), strict=True)
        rows.append(
            [" ".join(run.format_arguments()), *(f"{first / second:.2f}" for first, second in durations)]
        )
    headers = ["run", "one post: command", "Python", f"{post_count:,} posts: command", "Python"]
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--posts", type=int, default=100_000)
    options = parser.parse_args()
    main(options.data_directory, options.posts)
