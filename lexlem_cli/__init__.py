"""lexlem fills the LEMMA column of CoNLL-U. The names in `__all__` are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexlem_cli.architectures.checker.model import Checker as Checker
    from lexlem_cli.core.errors import InputError as InputError
    from lexlem_cli.core.errors import LexlemError as LexlemError
    from lexlem_cli.core.records import Analysis as Analysis
    from lexlem_cli.core.records import Option as Option
    from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer as Lemmatizer
    from lexlem_cli.lemmatizer.lemmatizer import TextWord as TextWord
    from lexlem_cli.pipeline.options import PredictOptions as PredictOptions
    from lexlem_cli.tasks.apply.applying import apply_findings as apply_findings
    from lexlem_cli.tasks.apply.dictionary import write_dictionary as write_dictionary
    from lexlem_cli.tasks.audit.auditing import audit_lemmas as audit_lemmas
    from lexlem_cli.tasks.audit.auditing import check_lemmas as check_lemmas
    from lexlem_cli.tasks.audit.folds import audit_folds as audit_folds
    from lexlem_cli.tasks.frequencies import document_frequencies as document_frequencies
    from lexlem_cli.tasks.frequencies import lemma_frequencies as lemma_frequencies
    from lexlem_cli.tasks.predict.corpus import predict_corpus as predict_corpus
    from lexlem_cli.tasks.predict.stream import predict_files as predict_files
    from lexlem_cli.tasks.score.breakdowns import classify_error as classify_error
    from lexlem_cli.tasks.score.evaluation import evaluate as evaluate
    from lexlem_cli.tasks.score.resampling import bootstrap as bootstrap
    from lexlem_cli.tasks.train import train as train
    from lexlem_cli.tasks.train_checker import train_checker as train_checker

__version__ = "0.3.0"

# Each export is imported on first access, so that a command loads only the modules that it needs.
_MODULE_BY_EXPORT = {
    "Analysis": "core.records",
    "Checker": "architectures.checker.model",
    "InputError": "core.errors",
    "Lemmatizer": "lemmatizer.lemmatizer",
    "LexlemError": "core.errors",
    "Option": "core.records",
    "PredictOptions": "pipeline.options",
    "TextWord": "lemmatizer.lemmatizer",
    "apply_findings": "tasks.apply.applying",
    "audit_folds": "tasks.audit.folds",
    "audit_lemmas": "tasks.audit.auditing",
    "bootstrap": "tasks.score.resampling",
    "check_lemmas": "tasks.audit.auditing",
    "classify_error": "tasks.score.breakdowns",
    "document_frequencies": "tasks.frequencies",
    "evaluate": "tasks.score.evaluation",
    "lemma_frequencies": "tasks.frequencies",
    "predict_corpus": "tasks.predict.corpus",
    "predict_files": "tasks.predict.stream",
    "train": "tasks.train",
    "train_checker": "tasks.train_checker",
    "write_dictionary": "tasks.apply.dictionary",
}
__all__ = list(_MODULE_BY_EXPORT)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_BY_EXPORT:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_BY_EXPORT[name]}"), name)
