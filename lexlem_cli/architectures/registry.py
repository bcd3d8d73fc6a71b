"""The table of architectures, and the functions that load their models and trainers."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from lexlem_cli.candidates.registry import SourceSpec
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.model_file.archive import ModelFile, read_model_file, wrap_load_errors
from lexlem_cli.streams.paths import StrPath

if TYPE_CHECKING:
    from lexlem_cli.architectures.model import Model

CHECKER_KIND = "checker"  # the `kind` of every checker's file; the setting "method" distinguishes them


class ArchitectureSpec(NamedTuple):
    """References of the form `module:name` within this package, which are imported on demand."""

    model_class: str
    train_function: str


# The first entry of each table is the default.
ARCHITECTURES = {
    "ranker": ArchitectureSpec("supervised.model:RankerModel", "supervised.training:train_ranker_model"),
    "lexenlem": ArchitectureSpec(
        "supervised.model:LexEnLemModel", "supervised.training:train_lexenlem_model"
    ),
    "frequency": ArchitectureSpec(
        "unsupervised.model:FrequencyModel", "unsupervised.training:train_frequency_model"
    ),
    "unsupervised": ArchitectureSpec(
        "unsupervised.model:UnsupervisedModel", "unsupervised.training:train_unsupervised_model"
    ),
}
CHECKER_METHODS = {
    "combined": ArchitectureSpec("checker.model:CombinedChecker", "checker.training:train_combined"),
    "rnn": ArchitectureSpec("checker.model:RnnChecker", "checker.training:train_rnn"),
    "svm": ArchitectureSpec("checker.model:SvmChecker", "checker.svm_training:train_svm"),
}


def load_model(
    model: StrPath | ModelFile | None, device: str = "auto", candidates: Iterable[SourceSpec] = ()
) -> Model:
    """Open the lemmatizer `model` on `device`. `candidates` are the callables that it was trained with."""
    file = _open_model_file(model)
    if file.info.kind == CHECKER_KIND:
        raise LexlemError(f"{file.name} is a checker model, which does not lemmatize")
    return _import_object(ARCHITECTURES[file.info.kind].model_class).from_file(file, device, candidates)


def load_checker(model: StrPath | ModelFile) -> Any:
    """Open a `model` that `train_checker` wrote, and return its `Checker`."""
    file = _open_model_file(model)
    if file.info.kind != CHECKER_KIND:
        raise LexlemError(
            f"{file.name} is a {file.info.kind} model, not one from train-checker; "
            f"pass it as {format_option('model')}"
        )
    with wrap_load_errors(file.name):
        file.check_supported_names("method", [method := file.info.settings["method"]], CHECKER_METHODS)
        return _import_object(CHECKER_METHODS[method].model_class)(file)


def _open_model_file(model: StrPath | ModelFile | None) -> ModelFile:
    file = model if isinstance(model, ModelFile) else read_model_file(model)
    file.check_supported_names("kind of model", [file.info.kind], [*ARCHITECTURES, CHECKER_KIND])
    return file


def import_train_function(name: str) -> Any:
    """Import the function that trains the architecture or checker method `name`.

    That function takes a job and returns a `ModelFile`. Raise `LexlemError` if it needs torch or onnx and
    the installation, being for prediction only, lacks them.
    """
    # By default torch's idle threads busy-wait, which stalls a loaded machine. It reads this on import.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        return _import_object((ARCHITECTURES | CHECKER_METHODS)[name].train_function)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "onnx"):
            raise
        raise LexlemError(
            f"training needs torch and onnx, but {error.name} is not installed; run `pip install torch onnx`"
        ) from None


def _import_object(reference: str) -> Any:
    module_name, object_name = reference.split(":")
    return getattr(import_module(f"{__package__}.{module_name}"), object_name)
