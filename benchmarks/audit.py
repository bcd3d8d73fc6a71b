"""Measures the precision, recall and speed of `lexlem audit` on Vabamorf's output or on lexlem's own.

python benchmarks/audit.py DATA [--treebank et_edt|et_ewt] [--split dev|test] [--self-audit] [-m MODEL]
"""

import argparse
import json
import sys
from pathlib import Path

from common import (
    BENCHMARK_DIRECTORY,
    LEXLEM_COMMAND,
    format_markdown_table,
    get_median_timing,
    get_work_path,
    time_command,
    write_unannotated_copy,
)

from lexlem_cli.core.records import BLANK
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.tasks.audit.report import MODEL_THRESHOLD

THRESHOLDS = sorted({0.1, 0.3, MODEL_THRESHOLD, 0.7, 0.9, 0.99})
RUN_COUNT = 3


def main(data: Path, treebank: str, split: str, model: str, self_audit: bool) -> None:
    gold = data / treebank / f"{split}.conllu.xz"
    system = get_work_path("audit/system.conllu")
    forms = write_unannotated_copy(gold, get_work_path("audit/forms.conllu"))
    vabamorf_command = [sys.executable, BENCHMARK_DIRECTORY / "peers" / "vabamorf_filter.py"]
    time_command(
        [*LEXLEM_COMMAND, "predict", "-m", model] if self_audit else vabamorf_command,
        stdin=forms,
        stdout=system,
    )
    corrections = {  # the gold lemma, by the line number of each wrong lemma
        line: gold_lemma
        for sentence, gold_sentence in zip(read_sentences(system), read_sentences(gold), strict=True)
        for line, lemma, gold_lemma in zip(
            sentence.get_word_line_numbers(),
            sentence.get_column("LEMMA"),
            gold_sentence.get_column("LEMMA"),
            strict=True,
        )
        if gold_lemma not in (lemma, BLANK)
    }

    output = get_work_path("audit/findings.jsonl")
    time_command(
        [*LEXLEM_COMMAND, "audit", "-m", model, system, "--jsonl", "--threshold", THRESHOLDS[0]],
        stdout=output,
    )
    findings = [json.loads(line) for line in output.read_bytes().splitlines()]
    rows: list[tuple[object, ...]] = []
    for threshold in THRESHOLDS:
        reported = [finding for finding in findings if finding["confidence"] >= threshold]
        if not reported:
            continue
        hits = [finding for finding in reported if finding["line"] in corrections]
        corrected_count = sum(finding["suggestion"] == corrections[finding["line"]] for finding in hits)
        f1 = 2 * len(hits) / (len(reported) + len(corrections))
        metrics = (
            len(hits) / len(reported),
            len(hits) / len(corrections),
            f1,
            corrected_count / max(1, len(hits)),
        )
        name = f"{threshold}: the default" if threshold == MODEL_THRESHOLD else threshold
        rows.append((name, f"{len(reported):,}", *(f"{metric:.3f}" for metric in metrics)))
    print(f"The output for {treebank} {split} has {len(corrections):,} wrong lemmas.\n")
    print(
        format_markdown_table(["threshold", "listed", "precision", "recall", "F1", "suggestion right"], rows)
    )

    timings = {
        command: get_median_timing(
            [time_command([*LEXLEM_COMMAND, command, "-m", model, system]) for _ in range(RUN_COUNT)]
        )
        for command in ("predict", "audit")
    }
    rows = [
        (f"`{command}`", f"{timing.wall_seconds:.2f}", f"{timing.cpu_seconds:.2f}")
        for command, timing in timings.items()
    ]
    print(format_markdown_table(["command", "wall seconds", "CPU seconds"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the directory that contains the treebanks")
    parser.add_argument("--treebank", choices=["et_edt", "et_ewt"], default="et_edt")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--self-audit", action="store_true", help="audit the output of the model itself")
    parser.add_argument("-m", "--model", default="et")
    main(**vars(parser.parse_args()))
