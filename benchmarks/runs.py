"""Runs lexlem and Vabamorf for the benchmarks, and caches trained models in benchmarks/work."""

import json
from collections.abc import Callable
from importlib.metadata import version
from math import inf
from pathlib import Path
from typing import Any

from common import (
    BENCHMARK_DIRECTORY,
    LEXLEM_COMMAND,
    Timing,
    get_cache_path,
    get_work_path,
    log_progress,
    time_command,
    write_text,
    write_unannotated_copy,
)

import lexlem_cli
from lexlem_cli.formats.conllu import serialize_sentences
from lexlem_cli.formats.inputs import read_sentences


def train_cached_model(data_directory: Path, treebank: str, name: str, *options: object) -> Path:
    """Return a model of `treebank`'s train split. Retrain it if the data, `options` or code have changed."""
    dev_path = data_directory / treebank / "dev.conllu.xz"
    arguments = [
        data_directory / treebank / "train.conllu.xz",
        *options,
        *(["--dev", dev_path] if dev_path.exists() else []),
    ]
    code_dependencies = [
        Path(lexlem_cli.__file__).parent,
        BENCHMARK_DIRECTORY.parent / "examples",
        *map(version, ("estnltk", "torch")),
    ]
    model_path = get_cache_path(f"{name}.lexlem", *arguments, *code_dependencies)
    if not model_path.exists():
        log_progress(f"Training {name}")
        timing = time_command([*LEXLEM_COMMAND, "train", *arguments, "-o", model_path])
        model_path.with_suffix(".json").write_text(json.dumps(timing))
    return model_path


def train_default_model(data_directory: Path, treebank: str) -> Path:
    """Return a cached model of `treebank` with default settings, and with Vabamorf for Estonian."""
    return train_cached_model(
        data_directory, treebank, treebank, *["--candidates", "vabamorf"] * treebank.startswith("et_")
    )


def format_training_cost(model_path: Path) -> str:
    """Return the CPU time and peak memory of the model's training, or an empty string if not recorded."""
    timing_path = model_path.with_suffix(".json")
    if not timing_path.exists():
        return ""
    timing = Timing(*json.loads(timing_path.read_text()))
    return f"{timing.cpu_seconds / 60:.1f} CPU min, {timing.peak_mb / 1000:.1f} GB"


def strip_annotations(gold: Path, *, keep_tags: bool = False) -> Path:
    """Return the path of a copy of `gold` with only ID and FORM, plus UPOS and FEATS if `keep_tags`."""
    name = f"{gold.parent.name}.{gold.name.split('.')[0]}.{'tags' if keep_tags else 'forms'}"
    return write_unannotated_copy(gold, get_work_path(f"accuracy/{name}.conllu"), keep_tags=keep_tags)


def write_transformed_copy(
    treebank: Path, name: str, transform_form: Callable[[str], str], word_limit: float = inf
) -> Path:
    """Copy `treebank` with `transform_form` applied to each form, and return the copy's path.

    The copy ends with the sentence that reaches `word_limit` words.
    """
    sentences = []
    for sentence in read_sentences(treebank):
        if word_limit <= 0:
            break
        word_limit -= len(sentence.words)
        for row in sentence.words:
            row[1] = transform_form(row[1])
        sentences.append(sentence)
    return write_text([serialize_sentences(sentences)], get_work_path(f"accuracy/{name}.conllu"))


def run_prediction(model: Path | str, input_path: Path, *options: object) -> Path:
    """Run `lexlem predict -m model *options` on `input_path`, and return the output's path."""
    output_path = input_path.with_name(
        f"{Path(model).name}{''.join(Path(str(option)).name for option in options)}.{input_path.name}"
    )
    time_command([*LEXLEM_COMMAND, "predict", "-m", model, *options], stdin=input_path, stdout=output_path)
    return output_path


def run_vabamorf(input_path: Path) -> Path:
    """Lemmatize `input_path` with Vabamorf's disambiguator, and return the output's path."""
    output_path = input_path.with_name(f"vabamorf.{input_path.name}")
    time_command(
        [LEXLEM_COMMAND[0], "-X", "utf8", BENCHMARK_DIRECTORY / "peers/vabamorf_filter.py"],
        stdin=input_path,
        stdout=output_path,
    )
    return output_path


def run_json_command(*arguments: object) -> Any:
    """Run `lexlem *arguments --json`, and return the parsed output."""
    output_path = get_work_path("accuracy/report.json")
    time_command([*LEXLEM_COMMAND, *arguments, "--json"], stdout=output_path)
    return json.loads(output_path.read_bytes())
