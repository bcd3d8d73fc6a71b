"""Measures default training on treebanks of other languages, with and without simplemma's dictionary.

    python benchmarks/languages.py DATA [--jobs N] [--treebanks NAME ...]

DATA holds a directory for each treebank. Models that are missing from benchmarks/work are trained first,
N at a time, each on one CPU core and with up to 3 GB of memory.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import simplemma
from common import (
    LEXLEM_COMMAND,
    format_conllu_sentence,
    format_markdown_table,
    get_median_timing,
    time_command,
    write_text,
)
from runs import format_training_cost, run_prediction, strip_annotations, train_cached_model

from lexlem_cli import evaluate
from lexlem_cli.candidates.registry import NONE
from lexlem_cli.candidates.simplemma import SIMPLEMMA, find_dictionary_code
from lexlem_cli.formats.conllu import serialize_sentences
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.model_file.archive import read_model_file

# The largest come first, so that parallel trainings end at about the same time.
SEED_COUNT_BY_TREEBANK = {
    "lv_lvtb": 1,
    "en_ewt": 1,
    "fr_sequoia": 1,
    "tr_imst": 3,
    "hu_szeged": 3,
    "la_perseus": 3,
    "sme_giella": 3,
}
RAW_DIRECTORY_BY_TREEBANK = {"la_perseus": "la_unsupervised"}
SOURCES = (NONE, SIMPLEMMA)
TIMING_RUN_COUNT = 3


class Training(NamedTuple):
    treebank: str
    source: str
    seed: int = 1
    uses_raw_text: bool = False


type Models = dict[Training, Path]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--treebanks", nargs="+", choices=SEED_COUNT_BY_TREEBANK, default=list(SEED_COUNT_BY_TREEBANK)
    )
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    trainings = [
        Training(treebank, source, uses_raw_text=True)
        for treebank in options.treebanks
        for source in SOURCES
        if treebank in RAW_DIRECTORY_BY_TREEBANK
    ]
    trainings += [
        training
        for treebank in options.treebanks
        for source in SOURCES
        for training in list_seed_trainings(treebank, source)
    ]
    with ThreadPoolExecutor(options.jobs) as executor:
        paths = executor.map(lambda training: train_model(options.data_directory, training), trainings)
        models = dict(zip(trainings, paths, strict=True))
    gold_paths = [options.data_directory / treebank / "test.conllu.xz" for treebank in options.treebanks]
    for report in (report_accuracy, report_first_seed, report_raw_text, report_costs):
        report(gold_paths, models)


def list_seed_trainings(treebank: str, source: str) -> list[Training]:
    """Return one training of `treebank` with `source` for each of its seeds."""
    return [Training(treebank, source, seed) for seed in range(1, SEED_COUNT_BY_TREEBANK[treebank] + 1)]


def get_language(treebank: str) -> str:
    """Return the language code in the name `treebank`."""
    return treebank.partition("_")[0]


def train_model(data_directory: Path, training: Training) -> Path:
    """Return the cached model that `training` describes."""
    treebank, source, seed, uses_raw_text = training
    options = [
        "--language",
        get_language(treebank),
        "--candidates",
        source,
        "--seed",
        seed,
        "--device",
        "cpu",
    ]
    if uses_raw_text:
        options += ["--raw", data_directory / RAW_DIRECTORY_BY_TREEBANK[treebank] / "raw.txt.xz"]
    return train_cached_model(data_directory, treebank, f"{treebank}-{source}-{seed}", *options)


def score_model(model: Path, gold: Path, *, keep_tags: bool = False) -> float:
    """Return the accuracy of `model` on `gold`, from FORM alone or with the gold tags."""
    input_path = strip_annotations(gold, keep_tags=keep_tags)
    return evaluate(run_prediction(model, input_path, "--trust-tags", "--device", "cpu"), gold).accuracy


def score_simplemma(gold: Path) -> float:
    """Return the accuracy on `gold` of simplemma alone, which looks up each form without its context."""
    input_path, code = strip_annotations(gold), find_dictionary_code(get_language(gold.parent.name))
    sentences = list(read_sentences(input_path))
    for sentence in sentences:
        for row in sentence.words:
            row[2] = simplemma.lemmatize(row[1], lang=code)
    output_path = input_path.with_name(f"simplemma.{input_path.name}")
    return evaluate(write_text([serialize_sentences(sentences)], output_path), gold).accuracy


def report_accuracy(gold_paths: list[Path], models: Models) -> None:
    """Print the mean test accuracy over the seeds, with the lowest and the highest."""
    rows = []
    for gold in gold_paths:
        row = [gold.parent.name, f"{score_simplemma(gold):.2f}"]
        for source in SOURCES:
            trainings = list_seed_trainings(gold.parent.name, source)
            scores = [score_model(models[training], gold) for training in trainings]
            score_range = f" ({min(scores):.2f} to {max(scores):.2f})" if len(scores) > 1 else ""
            row.append(f"{fmean(scores):.2f}{score_range}")
        rows.append(row)
    headers = ["test set", "simplemma alone", "lexlem", "lexlem with `--candidates simplemma`"]
    print(format_markdown_table(headers, rows))


def report_first_seed(gold_paths: list[Path], models: Models) -> None:
    """Print each first seed's accuracy with gold tags, and what its generator gains on the dev set."""
    rows = []
    for gold in gold_paths:
        for source in SOURCES:
            model = models[Training(gold.parent.name, source)]
            info = read_model_file(model).info
            scores = [
                score_model(model, gold, keep_tags=True),
                info.scores["dev accuracy"],
                info.scores["dev accuracy, ranker alone"],
            ]
            cells = [*(f"{score:.2f}" for score in scores), info.settings["blend.threshold"]]
            rows.append([gold.parent.name, source, *cells])
    headers = ["treebank", "`--candidates`", "test, given gold tags", "dev", "dev without the generator"]
    print(format_markdown_table([*headers, "generator threshold"], rows))


def report_raw_text(gold_paths: list[Path], models: Models) -> None:
    """Print the first seed's test accuracy without and with `--raw`."""
    rows = [
        [
            gold.parent.name,
            source,
            *(
                f"{score_model(models[Training(gold.parent.name, source, 1, uses_raw_text)], gold):.2f}"
                for uses_raw_text in (False, True)
            ),
        ]
        for gold in gold_paths
        for source in SOURCES
        if gold.parent.name in RAW_DIRECTORY_BY_TREEBANK
    ]
    print(format_markdown_table(["test set", "`--candidates`", "without `--raw`", "with `--raw`"], rows))


def report_costs(gold_paths: list[Path], models: Models) -> None:
    """Print the cost of training, the model's size, and the cost of one word and of the test set."""
    rows = []
    for gold in gold_paths:
        for source in SOURCES:
            model = models[Training(gold.parent.name, source)]
            row = [
                gold.parent.name,
                source,
                format_training_cost(model),
                f"{model.stat().st_size / 1e6:.1f} MB",
            ]
            command = [*LEXLEM_COMMAND, "predict", "-m", model, "--device", "cpu", "-j", 1]
            for stdin in ([format_conllu_sentence(["a"]).encode()], strip_annotations(gold)):
                timing = get_median_timing(
                    [time_command(command, stdin=stdin) for _ in range(TIMING_RUN_COUNT)]
                )
                row.append(f"{timing.cpu_seconds:.1f} CPU s, {timing.peak_mb:.0f} MB")
            rows.append(row)
    headers = ["treebank", "`--candidates`", "training", "model file", "predicting one word", "the test set"]
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
