"""`train`: trains a model of any architecture, and saves it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.overrides import validate_overrides
from lexlem_cli.architectures.registry import ARCHITECTURES, import_train_function, load_model
from lexlem_cli.candidates.registry import LEXICON, NONE, SourceSpec, open_sources, to_spec_list
from lexlem_cli.candidates.simplemma import find_dictionary_code, format_dictionary_hint
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.spelling import is_plain_name, normalize_text
from lexlem_cli.formats.inputs import read_forms
from lexlem_cli.languages import find_language, resolve_language_code
from lexlem_cli.lemmatizer.lemmatizer import Device
from lexlem_cli.model_file.archive import ModelInfo, locate_model
from lexlem_cli.streams.paths import COMPRESSORS, STDOUT, StrPath, get_source_name, to_path_list
from lexlem_cli.streams.writing import check_output_is_not_input


def train(
    files: StrPath | Iterable[StrPath],
    output: StrPath = "model.lexlem",
    *,
    arch: str = "ranker",
    language: str | None = None,
    candidates: SourceSpec | Iterable[SourceSpec] = (),
    dev: StrPath | None = None,
    raw: StrPath | Iterable[StrPath] = (),
    names: StrPath | None = None,
    parent: StrPath | None = None,
    input_format: Literal["conllu", "text", "words"] = "conllu",
    encoding: str = "utf-8",
    seed: int = 1,
    epochs: int | None = None,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    licence: str = "",
    credit: str = "",
    force: bool = False,
    reporter: ProgressReporter | None = None,
) -> ModelInfo:
    """Train a model on `files`, save it as `output`, and return its manifest.

    The parameters correspond to the options of `lexlem train`. `candidates` are analysers or word lists,
    `dev` is CoNLL-U on which the best epoch is selected, `raw` is unannotated text that supplements a
    treebank, `names` is a file of proper nouns, and `parent` is a model to fine-tune.
    `settings` overrides fields of `RankerSettings` and `GeneratorSettings`, as in
    `{"ranker.dropout": 0.3}`. `reporter` receives the progress messages.
    Repeating the call resumes an interrupted run.
    """
    paths, raw_paths, specs = to_path_list(files), to_path_list(raw), to_spec_list(candidates)
    reporter = reporter or ProgressReporter()
    table_paths = [spec for spec in specs if isinstance(spec, str | os.PathLike) and Path(spec).is_file()]
    other_paths = filter(None, [dev, names, parent and locate_model(parent)])
    check_model_output(output, [*paths, *raw_paths, *table_paths, *other_paths], force=force)
    if arch not in ARCHITECTURES:
        raise LexlemError(f"arch must be one of {', '.join(ARCHITECTURES)}, not {arch!r}")
    settings = validate_overrides(settings or {}, arch, epochs)
    if epochs and arch == "frequency":
        reporter.log_message(
            f"Warning: {format_option('epochs')} has no effect, because a frequency model only counts lemmas"
        )
    train_model = import_train_function(arch)
    checkpoint = get_checkpoint_path(output)
    parent_model = None if parent is None else load_model(parent, "cpu", specs)
    if parent_model and (kind := arch if arch != "ranker" else parent_model.info.kind) != "ranker":
        raise LexlemError(
            f"{format_option('parent')} can fine-tune only a ranker model, not a {kind} one; "
            "train a new model instead"
        )
    language = language or (parent_model.info.language if parent_model else None)
    sources = parent_model.sources if parent_model else _open_training_sources(specs, language, reporter)
    model_language = resolve_language_code(
        language, {source.language for source in sources if source.language}
    )
    job = TrainingJob(
        arch=arch,
        language=find_language(model_language),
        files=paths,
        input_format=input_format,
        encoding=encoding,
        raw=raw_paths,
        names=[] if names is None else _read_names(names, arch, encoding),
        parent=parent_model,
        dev=dev,
        sources=sources,
        is_lexicon_requested=LEXICON in specs,
        seed=seed,
        epochs=epochs,
        device=device,
        settings=settings,
        checkpoint=checkpoint,
        reporter=reporter,
    )
    file = train_model(job)
    if failure_count := sum(source.failure_count for source in sources):
        reporter.log_message(
            f"Warning: the analyser raised {failure_count:,} errors; it gave no candidates for those words"
        )
    file.info.language = model_language
    # A fine-tuned model contains its parent's words, so the parent's terms still apply.
    file.info.licence = "; ".join(dict.fromkeys(filter(None, [file.info.licence, licence])))
    file.info.credit = "; ".join(dict.fromkeys(filter(None, [file.info.credit, credit])))
    file.save(output)
    checkpoint.unlink(missing_ok=True)
    return file.info


def _open_training_sources(
    specs: list[SourceSpec], language: str | None, reporter: ProgressReporter
) -> list[Source]:
    """Open `specs`. If it is empty, open the analyser of `language`, or else suggest its dictionary."""
    code = resolve_language_code(language, set())
    if not specs and (analyser_name := find_language(code).analyser_name):
        reporter.log_message(
            f"Using {format_option('candidates', analyser_name)} for the language {code!r}; "
            f"to train without it, pass {format_option('candidates', NONE)}"
        )
        specs = [analyser_name]
    elif not specs and find_dictionary_code(code):
        reporter.log_message(format_dictionary_hint(code))
    return open_sources(specs, code)


def _read_names(path: StrPath, arch: str, encoding: str) -> list[str]:
    if arch != "ranker":
        raise LexlemError(f"{format_option('names')} needs {format_option('arch', 'ranker')}, not {arch!r}")
    words = (normalize_text(word) for line in read_forms(path, "words", encoding) for word in line)
    if not (names := list(dict.fromkeys(filter(is_plain_name, words)))):
        raise LexlemError(f"{get_source_name(path)} has no capitalized names")
    return names


def get_checkpoint_path(output: StrPath) -> Path:
    """Return the path of the checkpoint of a run that trains the model `output`."""
    return Path(f"{output}.checkpoint")


def check_model_output(output: StrPath, inputs: Iterable[StrPath], *, force: bool) -> None:
    """Raise `LexlemError` if saving a model as `output` would fail or overwrite a protected file."""
    check_output_is_not_input(output, inputs)
    if output == STDOUT or Path(output).suffix in COMPRESSORS:
        raise LexlemError(f"a model is one zip file, so it cannot be written to {output}; try NAME.lexlem")
    if Path(output).is_dir():
        raise LexlemError(f"{output} is a directory; {format_option('output')} must name a file")
    if Path(output).exists() and not force:
        raise LexlemError(
            f"{output} already exists; pass {format_option('force', True)} to replace it, "
            f"or change {format_option('output')}"
        )
    if not os.access(Path(output).parent, os.W_OK):
        raise LexlemError(f"cannot write {output}: its directory is missing or read-only")
