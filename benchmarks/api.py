"""Times the Python API, and the commands that speed.py does not time.

python benchmarks/api.py DATA
"""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import conllu
from common import LEXLEM_COMMAND, format_markdown_table, time_command
from runs import run_prediction, run_vabamorf, strip_annotations

from lexlem_cli import Lemmatizer
from lexlem_cli.formats.inputs import read_sentences


def main() -> None:
    gold = Path(sys.argv[1]) / "et_edt/test.conllu.xz"
    forms = strip_annotations(gold)
    sentences = [sentence.get_column("FORM") for sentence in read_sentences(forms)]
    tokenlists = conllu.parse(forms.read_text(encoding="utf-8"))
    calls: dict[str, Callable[[Lemmatizer], object]] = {
        "`lemmatize_sentences`": lambda lemmatizer: list(lemmatizer.lemmatize_sentences(sentences)),
        "`lemmatize_tokenlists`": lambda lemmatizer: list(lemmatizer.lemmatize_tokenlists(tokenlists)),
        "`lemmatize`, a call for each sentence": lambda lemmatizer: list(
            map(lemmatizer.lemmatize, sentences)
        ),
        "`analyze`, a call for each sentence": lambda lemmatizer: list(map(lemmatizer.analyze, sentences)),
    }
    rows = []
    for name, call in calls.items():
        start_time = time.perf_counter()
        call(Lemmatizer.load())
        rows.append([f"{name}, loading included", f"{time.perf_counter() - start_time:.2f} s"])

    lexlem_output, vabamorf_output = run_prediction("et", forms), run_vabamorf(forms)
    files_by_command = {
        "predict --jobs 1": [forms],
        "predict --confidence --alternatives 2 --fill-tags": [forms],
        "frequencies": [forms],
        "evaluate": [lexlem_output, gold],
        "bootstrap": [lexlem_output, vabamorf_output, gold],
    }
    for command, files in files_by_command.items():
        rows.append(
            [
                f"`lexlem {command}`",
                f"{time_command([*LEXLEM_COMMAND, *command.split(), *files]).wall_seconds:.2f} s",
            ]
        )
    latency = f"{1000 * measure_coprocess_latency(LEXLEM_COMMAND, sentences):.1f} ms"
    rows.append(["`lexlem predict --input lines` as a coprocess, for each sentence", latency])
    print(format_markdown_table(["on et_edt test", "wall time"], rows))


def measure_coprocess_latency(lexlem_command: Sequence[str], sentences: list[list[str]]) -> float:
    """Send `sentences` to `lexlem predict` one line at a time, and return the median latency in seconds."""
    command = [*lexlem_command, "predict", "--input", "lines", "--to", "lemmas"]
    latencies = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        for forms in sentences:
            start_time = time.perf_counter()
            print(*forms, file=process.stdin, flush=True)
            process.stdout.readline()
            latencies.append(time.perf_counter() - start_time)
    return median(latencies)


if __name__ == "__main__":
    main()
