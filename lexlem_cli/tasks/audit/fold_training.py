"""Trains the model of each fold in a worker process."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lexlem_cli.architectures.registry import import_train_function
from lexlem_cli.candidates.registry import SourceSpec
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.system import count_usable_cores
from lexlem_cli.formats.conllu import STANDARD_COLUMNS, ConlluSentence
from lexlem_cli.lemmatizer.lemmatizer import Device
from lexlem_cli.pipeline.workers import WorkerPool
from lexlem_cli.tasks.train import train

_EPOCH_COUNT = 4
# A full generator would take three quarters of the time, and it only rescores low-confidence words.
_MINIMAL_GENERATOR_SETTINGS = {
    "generator.epochs": 1,
    "generator.hidden_size": 8,
    "generator.embedding_size": 8,
    "generator.batch_size": 512,
}
# The progress, and the warnings other than those about the settings above.
_FORWARDED_MESSAGE_PATTERN = re.compile(r"ranker epoch|Warning: (?!generator\.)")


class FoldOptions(NamedTuple):
    """The arguments of `train` that all folds share."""

    candidates: list[SourceSpec]
    language: str | None
    device: Device
    reporter: ProgressReporter


class _Fold(NamedTuple):
    fold_index: int
    treebank_path: Path  # the sentences of the other folds
    model_path: Path
    max_thread_count: int


class _FoldTrainer:
    """The state of a worker."""

    def __init__(self, options: FoldOptions) -> None:
        self.options = options

    def train_model(self, fold: _Fold) -> _Fold:
        """Write `fold.model_path`, and return `fold`."""
        import torch

        torch.set_num_threads(min(torch.get_num_threads(), fold.max_thread_count))
        options = self.options
        train(
            fold.treebank_path,
            fold.model_path,
            language=options.language,
            candidates=options.candidates,
            epochs=_EPOCH_COUNT,
            device=options.device,
            settings=_MINIMAL_GENERATOR_SETTINGS,
            force=True,  # The pool retries the fold of a killed worker.
            reporter=_FoldReporter(options.reporter, fold.fold_index),
        )
        return fold


class _FoldReporter(ProgressReporter):
    """Forwards messages with the fold's number. It has no progress bar, because workers share a terminal."""

    def __init__(self, reporter: ProgressReporter, fold_index: int) -> None:
        self._reporter = reporter
        self._fold_index = fold_index

    def log_message(self, message: str) -> None:
        if _FORWARDED_MESSAGE_PATTERN.match(message):
            self._reporter.log_message(f"Fold {self._fold_index + 1}: {message}")


def train_fold_models(
    folds: Sequence[Sequence[ConlluSentence]], options: FoldOptions, jobs: int | None
) -> Generator[tuple[int, Path]]:
    """Yield the index of each of `folds`, as completed, and the path of a model trained on the others.

    There are at most `jobs` workers, by default one per core. Closing the generator terminates them and then
    deletes the models.
    """
    import_train_function("ranker")  # This reports a missing torch, and forked workers share the import.
    core_count = count_usable_cores()
    process_count = min(len(folds), jobs or core_count)
    options.reporter.log_message(
        f"Training {len(folds)} models for {_EPOCH_COUNT} epochs each, {process_count} at a time"
    )
    texts = ["".join(map(_serialize_words, sentences)) for sentences in folds]
    pool = WorkerPool(
        _FoldTrainer(options), process_count, _FoldTrainer.train_model, _make_worker_death_error
    )
    with TemporaryDirectory(prefix="lexlem-folds-") as directory, closing(pool):

        def write_treebank(index: int) -> _Fold:
            path = Path(directory, f"fold-{index + 1}.conllu")
            path.write_text("".join(texts[:index] + texts[index + 1 :]), encoding="utf-8")
            return _Fold(index, path, path.with_suffix(".lexlem"), max(1, core_count // process_count))

        for fold in pool.map(map(write_treebank, range(len(folds))), in_order=False):
            yield fold.fold_index, fold.model_path


def _serialize_words(sentence: ConlluSentence) -> str:
    """Return the words of `sentence` in the standard columns, because its file may be CoNLL-U Plus."""
    rows = zip(*(sentence.get_column(name) for name in STANDARD_COLUMNS if name != "ID"), strict=True)
    return "".join("\t".join((str(word_id), *row)) + "\n" for word_id, row in enumerate(rows, 1)) + "\n"


def _make_worker_death_error(fold: _Fold) -> LexlemError:
    return LexlemError(
        f"every worker that trained fold {fold.fold_index + 1} was killed or crashed; "
        f"if memory is the cause, pass {format_option('jobs', 1)}"
    )
