"""Compares this checkout's CPU time and memory with those of another, such as the last release.

    python benchmarks/regression.py DATA CHECKOUT [--inputs test general] [--repeats 3]

Each checkout runs with its own bundled models. A ratio below 1 means that this one needs less.
"""

import argparse
import random
import subprocess
import sys
from itertools import batched
from pathlib import Path

from api import measure_coprocess_latency
from common import BENCHMARK_DIRECTORY, format_markdown_table, get_median_timing, time_command
from speed_inputs import INPUT_TITLES, prepare_input

from lexlem_cli.formats.inputs import read_sentences

_QUERY_COUNT = 1000
_WORDS_PER_QUERY = 3
_QUERY_SCRIPT = """
import statistics, sys, timeit, lexlem_cli
lemmatize_text = lexlem_cli.Lemmatizer.load().lemmatize_text
print(statistics.median(timeit.timeit(lambda: lemmatize_text(line), number=1) for line in sys.stdin))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("--inputs", nargs="*", choices=INPUT_TITLES, default=list(INPUT_TITLES))
    parser.add_argument("--repeats", type=int, default=3, help="runs per checkout; the median is shown")
    options = parser.parse_args()
    interpreters = [
        ["env", f"PYTHONPATH={directory.resolve()}", sys.executable, "-P"]
        for directory in (BENCHMARK_DIRECTORY.parent, options.checkout)
    ]
    commands = [[*interpreter, "-m", "lexlem_cli"] for interpreter in interpreters]

    rows = []
    for name in options.inputs:
        benchmark_input = prepare_input(name, options.data_directory)
        for job_count in (1, 16) if name == "general" else (1,):
            arguments = [*benchmark_input.predict_arguments, "--jobs", job_count]
            timings = [
                [time_command([*command, *arguments], stdin=benchmark_input.path) for command in commands]
                for _ in range(options.repeats)
            ]
            current, baseline = map(get_median_timing, zip(*timings, strict=True))
            title = INPUT_TITLES[name] + (f", {job_count} jobs" if job_count > 1 else "")
            memory = f"{current.peak_mb:,.0f} MB, for {baseline.peak_mb:,.0f}"
            rows.append([title, *format_times(current.cpu_seconds, baseline.cpu_seconds, "s"), memory])
    print(format_markdown_table(["CPU time", "this checkout", "the other", "ratio", "peak memory"], rows))

    queries = sample_queries(options.data_directory)
    text = "".join(" ".join(query) + "\n" for query in queries)
    seconds_by_title = {
        "`lemmatize_text`": [
            float(subprocess.check_output([*interpreter, "-c", _QUERY_SCRIPT], input=text, encoding="utf-8"))
            for interpreter in interpreters
        ],
        "The coprocess": [measure_coprocess_latency(command, queries) for command in commands],
    }
    rows = [
        [title, *format_times(1000 * current, 1000 * baseline, "ms")]
        for title, (current, baseline) in seconds_by_title.items()
    ]
    print(format_markdown_table(["three new words", "this checkout", "the other", "ratio"], rows))


def sample_queries(data_directory: Path) -> list[list[str]]:
    """Return queries of distinct words from EDT test, so that no word is in the cache."""
    sentences = read_sentences(data_directory / "et_edt/test.conllu.xz")
    forms = {form for sentence in sentences for form in sentence.get_column("FORM") if form.isalpha()}
    sample = random.Random(1).sample(sorted(forms), _QUERY_COUNT * _WORDS_PER_QUERY)
    return list(map(list, batched(sample, _WORDS_PER_QUERY, strict=True)))


def format_times(time: float, baseline_time: float, unit: str) -> list[str]:
    """Return both times and their ratio as table cells."""
    return [f"{time:.2f} {unit}", f"{baseline_time:.2f} {unit}", f"{time / baseline_time:.2f}"]


if __name__ == "__main__":
    main()
