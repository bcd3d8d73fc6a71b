"""Times lexlem and other lemmatizers as whole processes, side by side on the same Estonian files.

    python benchmarks/speed.py DATA [--inputs sentence test] [--systems lexlem udpipe] [--repeats 3]

DATA holds et_edt, et_ewt and et_raw. The peers' models that are missing from benchmarks/work are trained
first. Run it on an idle machine, and compare only figures of one run.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

from common import (
    BENCHMARK_DIRECTORY,
    LEXLEM_COMMAND,
    Timing,
    format_markdown_table,
    get_median_timing,
    get_work_path,
    log_progress,
    time_command,
)
from peers.models import train_stanza_lemmatizer, train_udpipe_lemmatizer, train_udpipe_tokenizer
from speed_inputs import INPUT_TITLES, BenchmarkInput, prepare_input

from lexlem_cli import evaluate

SYSTEM_TITLES = {
    "lexlem": "lexlem",
    "vabamorf": "Vabamorf with its HMM",
    "udpipe": "UDPipe 1, lemma model only",
    "stanza": "Stanza's lemmatizer, tags given",
    "simplemma": "simplemma",
}


class Run(NamedTuple):
    title: str
    command: list[object]
    stdin: Path
    output: Path
    is_scored: bool = True


def main() -> None:
    options = parse_options()
    for name in options.inputs:
        benchmark_input = prepare_input(name, options.data_directory)
        runs = [
            run
            for system in options.systems
            if (run := plan_run(system, benchmark_input, options.data_directory))
        ]
        if options.lexenlem and name == "test":
            command = [*LEXLEM_COMMAND, "predict", "-m", options.lexenlem]
            runs.append(
                Run(
                    "lexlem --arch lexenlem",
                    command,
                    benchmark_input.path,
                    get_output_path("lexenlem", benchmark_input),
                )
            )
        if name == "general" and "lexlem" in options.systems:
            runs += [copy_with_job_count(runs[0], job_count) for job_count in (1, 16)]
        print(f"### {benchmark_input.format_heading()}\n")
        print(format_report(runs, time_runs(runs, options.repeats), benchmark_input.gold_path), flush=True)


def parse_options() -> argparse.Namespace:
    """Parse and validate the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--inputs", nargs="+", choices=INPUT_TITLES, default=list(INPUT_TITLES))
    parser.add_argument("--systems", nargs="+", choices=SYSTEM_TITLES, default=list(SYSTEM_TITLES))
    parser.add_argument("--repeats", type=int, default=3, help="runs per system; the median is shown")
    parser.add_argument("--lexenlem", type=Path, metavar="MODEL", help="also time this model on et_edt test")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def plan_run(system: str, benchmark_input: BenchmarkInput, data_directory: Path) -> Run | None:
    """Return how to run `system`, or None if it cannot read the input, as Stanza cannot without tags."""
    title, output = SYSTEM_TITLES[system], get_output_path(system, benchmark_input)
    if system == "lexlem":
        return Run(title, [*LEXLEM_COMMAND, *benchmark_input.predict_arguments], benchmark_input.path, output)
    # UTF-8 mode, so that the locale does not matter.
    peer_command: list[object] = [
        sys.executable,
        "-X",
        "utf8",
        BENCHMARK_DIRECTORY / "peers" / f"{system}_filter.py",
    ]
    train_path = data_directory / "et_edt/train.conllu.xz"
    if benchmark_input.input_format == "text" and system == "udpipe":
        peer_command[-1] = BENCHMARK_DIRECTORY / "peers/udpipe_text_filter.py"
        return Run(
            title,
            [*peer_command, train_udpipe_lemmatizer(train_path), train_udpipe_tokenizer(train_path)],
            benchmark_input.path,
            output,
        )
    if benchmark_input.input_format != "conllu":
        return None
    if system == "stanza":
        return benchmark_input.tagged_path and Run(
            title,
            [*peer_command, train_stanza_lemmatizer(train_path)],
            benchmark_input.tagged_path,
            output,
            is_scored=False,
        )
    if system == "udpipe":
        peer_command.append(train_udpipe_lemmatizer(train_path))
    return Run(title, peer_command, benchmark_input.path, output)


def copy_with_job_count(run: Run, job_count: int) -> Run:
    """Return `run` with `--jobs job_count`. Its CPU time shows how much computation the workers duplicate."""
    return run._replace(title=f"{run.title} --jobs {job_count}", command=[*run.command, "--jobs", job_count])


def get_output_path(system: str, benchmark_input: BenchmarkInput) -> Path:
    """Return the path of the output of `system` for `benchmark_input`."""
    return get_work_path(f"speed/{benchmark_input.name}.{system}.conllu")


def time_runs(runs: list[Run], repeat_count: int) -> list[Timing]:
    """Return the median timing of each run. Runs are interleaved, so that load changes affect all alike."""
    timings: list[list[Timing]] = [[] for _ in runs]
    for _ in range(repeat_count):
        for run, run_timings in zip(runs, timings, strict=True):
            run_timings.append(time_command(run.command, stdin=run.stdin, stdout=run.output))
            log_progress(f"{run.title} on {run.stdin.name}: {run_timings[-1].wall_seconds:.2f} s")
    return list(map(get_median_timing, timings))


def format_report(runs: list[Run], timings: list[Timing], gold: Path | None) -> str:
    """Return the table of `timings`, with each output's accuracy if there is a `gold` file."""
    wall_seconds_by_title = {
        run.title: timing.wall_seconds for run, timing in zip(runs, timings, strict=True)
    }
    lexlem_seconds = wall_seconds_by_title.get(SYSTEM_TITLES["lexlem"])
    headers = ["system", "wall time", "times lexlem's", "CPU time", "peak memory"]
    rows = []
    for run, (wall_seconds, cpu_seconds, peak_mb) in zip(runs, timings, strict=True):
        ratio = f"{wall_seconds / lexlem_seconds:.1f}" if lexlem_seconds else ""
        rows.append([run.title, f"{wall_seconds:.2f} s", ratio, f"{cpu_seconds:.2f} s", f"{peak_mb:,.0f} MB"])
        if gold:
            rows[-1].append(f"{evaluate(run.output, gold).accuracy:.2f}" if run.is_scored else "timing only")
    return format_markdown_table([*headers, "accuracy"] if gold else headers, rows)


if __name__ == "__main__":
    main()
