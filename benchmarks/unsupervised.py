"""Trains and scores the two models that need no treebank, in Latin, Estonian and Hungarian.

    python benchmarks/unsupervised.py DATA [--part dev] [--languages Latin Estonian]

The Estonian text is the forms of the et_edt and et_ewt train parts. Hungarian was not used to fit the
model's weights. Its text is the forms of hu_checker's train part, and its dictionary is drawn from that part.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import (
    BENCHMARK_DIRECTORY,
    LEXLEM_COMMAND,
    format_markdown_table,
    get_work_path,
    log_progress,
    time_command,
    write_text,
    write_unannotated_copy,
)

from lexlem_cli import evaluate
from lexlem_cli.core.records import BLANK
from lexlem_cli.formats.inputs import read_sentences

LANGUAGES = ("Latin", "Estonian", "Hungarian")
MIN_LEMMA_FRACTION = 0.05  # A rarer lemma of a form is usually an annotation error, which no dictionary has.


class Dataset(NamedTuple):
    raw_path: Path
    input_format: str
    source: Path | str
    directory: Path  # holds the dev and test parts


def prepare_dataset(language: str, data: Path) -> Dataset:
    """Return the raw text and candidate source of `language`, writing them first where needed."""
    if language == "Latin":
        directory = data / "la_unsupervised"
        return Dataset(directory / "raw.txt.xz", "text", directory / "candidates.tsv.xz", directory)
    raw_path = get_work_path(f"unsupervised/{language}-raw.conllu")
    if language == "Estonian":
        write_unannotated_copy([data / name / "train.conllu.xz" for name in ("et_edt", "et_ewt")], raw_path)
        return Dataset(raw_path, "conllu", "vabamorf", data / "et_edt")
    train = data / "hu_checker" / "train.conllu.xz"
    dictionary = write_text(iter_dictionary_rows(train), get_work_path("unsupervised/Hungarian.tsv"))
    return Dataset(write_unannotated_copy(train, raw_path), "conllu", dictionary, train.parent)


def iter_dictionary_rows(treebank: Path) -> Iterator[str]:
    """Yield a row for each (form, lemma) of `treebank` that reaches `MIN_LEMMA_FRACTION`."""
    pair_counts: Counter[tuple[str, str]] = Counter()
    form_counts: Counter[str] = Counter()
    for sentence in read_sentences(treebank):
        pair_counts.update(zip(sentence.get_column("FORM"), sentence.get_column("LEMMA"), strict=True))
        form_counts.update(sentence.get_column("FORM"))
    for (form, lemma), count in sorted(pair_counts.items()):
        if lemma != BLANK and count >= MIN_LEMMA_FRACTION * form_counts[form]:
            yield f"{form}\t{lemma}\n"


def measure_models(language: str, dataset: Dataset, part: str) -> Iterator[list[str]]:
    """Train both models, score them on `part` ("dev" or "test"), and yield the table rows."""
    gold = dataset.directory / f"{part}.conllu.xz"
    forms = write_unannotated_copy(gold, get_work_path(f"unsupervised/{language}-forms.conllu"))
    output = get_work_path(f"unsupervised/{language}-output.conllu")

    def format_accuracies(model: Path) -> list[str]:
        evaluation = evaluate(output, gold, model=model)
        by_ambiguity = evaluation.by_candidates
        return [
            f"{accuracy:.2f}"
            for accuracy in (
                by_ambiguity.several.accuracy,
                by_ambiguity.assuming_unambiguous_right,
                evaluation.accuracy,
            )
        ]

    for arch in ("frequency", "unsupervised"):
        log_progress(f"{language}, {arch}")
        model = get_work_path(f"unsupervised/{language}-{arch}.lexlem")
        options = ["--input", dataset.input_format, "--arch", arch, "--candidates", dataset.source]
        timing = time_command([*LEXLEM_COMMAND, "train", dataset.raw_path, *options, "-o", model, "--force"])
        time_command([*LEXLEM_COMMAND, "predict", "-m", model], stdin=forms, stdout=output)
        cost = f"{timing.wall_seconds:.0f} s ({timing.cpu_seconds:.0f} s of CPU)", f"{timing.peak_mb:,.0f} MB"
        yield [language, f"`{arch}`", *format_accuracies(model), *cost]
    several = evaluate(output, gold, model=model).by_candidates.several
    baselines = f"{several.random:.2f}, {several.perfect:.2f} ({several.words:,} words)"
    yield [language, "random baseline, oracle", baselines, "", "", "", ""]
    if dataset.source == "vabamorf":
        time_command(
            [sys.executable, BENCHMARK_DIRECTORY / "peers" / "vabamorf_filter.py"], stdin=forms, stdout=output
        )
        yield [language, "Vabamorf's HMM, trained on labelled text", *format_accuracies(model), "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    options = parser.parse_args()

    rows = [
        row
        for language in options.languages
        for row in measure_models(language, prepare_dataset(language, options.data), options.part)
    ]
    scores = ["ambiguous words", "all words, the article's measure", "all words, exact"]
    print(format_markdown_table(["language", "model", *scores, "training", "peak memory"], rows))


if __name__ == "__main__":
    main()
