"""Fine-tunes a default model on a small corrected corpus. Its tokenizer and generator are unchanged."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lexlem_cli import __version__
from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker import fine_tuning, foreign
from lexlem_cli.architectures.ranker.examples import store_with_held_out_words
from lexlem_cli.architectures.ranker.settings import SETTINGS_SCHEMA
from lexlem_cli.architectures.ranker.tables import RANKER_NAME
from lexlem_cli.architectures.ranker.training import train_ranker
from lexlem_cli.architectures.supervised.correction_learning import CorrectionSummary, learn_corrections
from lexlem_cli.architectures.supervised.data import TrainingData
from lexlem_cli.architectures.supervised.model import RankerModel
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.formats.treebank import TrainingSentence, build_treebank_batch, compute_accuracy, count_words
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.weights import unpack_weights

# The ranker settings that determine the shapes or the meaning of its weights end in these.
_SHAPE_SETTING_SUFFIXES = ("width", "reaches", "features", "slots", "network", "name_suffixes")
_MAX_FOREIGN_ERROR_RATE = 0.005  # per word; ordinary web text stays below it
_MAX_REPORTED_EXAMPLES = 5


def fine_tune_model(job: TrainingJob) -> ModelFile:
    """Return a copy of `job.parent` whose lexicon and ranker are trained further on `job.files`."""
    parent = job.parent
    assert isinstance(parent, RankerModel)
    _check_options(job)
    data, parent_tables = TrainingData(job), parent.ranker.tables
    sentences, dev_sentences = data.train_sentences, data.dev_sentences
    parent_accuracy = compute_accuracy(parent.predict(data.dev_batch).lemmas, dev_sentences)
    error_rate, foreign_error_rate = _compute_error_rates(sentences, parent)
    settings = fine_tuning.build_fine_tuning_settings(
        parent_tables.settings, count_words(sentences), error_rate
    )
    if foreign_error_rate > _MAX_FOREIGN_ERROR_RATE and "ranker.detect_foreign" not in job.settings:
        job.reporter.log_message(
            "The parent mistakes this text for another language, so that detection is turned off"
        )
        settings = replace(settings, detect_foreign=False)
    settings = job.override_settings(RANKER_NAME, settings)
    settings = replace(settings, epochs=job.epochs or settings.epochs)
    sentences = fine_tuning.map_to_parent_tags(sentences, parent.ranker)
    tables, examples = fine_tuning.prepare_fine_tuning(sentences, parent_tables, settings, job)
    weights = unpack_weights(parent.file.parts[f"{RANKER_NAME}/weights.safetensors"])
    weights = fine_tuning.resize_parent_weights(weights, parent_tables, tables, examples)

    info = replace(parent.info, data=[*parent.info.data, *data.records], lexlem_version=__version__)
    file = ModelFile(info, dict(parent.file.parts))
    _, result = train_ranker(
        tables, examples, data.compute_lemma_accuracy, job, data.checkpoint, file, weights
    )
    stored_settings = SETTINGS_SCHEMA.dump(settings) | {"best_epoch": result.best_epoch}
    info.settings = info.settings | {
        f"{RANKER_NAME}.{name}": value for name, value in stored_settings.items()
    }
    info.settings |= {"seed": job.seed, "adapted from": Path(parent.file.name).name}
    model = RankerModel.from_file(file, job.device, job.sources)
    summary = learn_corrections(data.train_sentences, parent, model)
    info.scores = {
        "dev accuracy before adapting": parent_accuracy,
        "dev accuracy": compute_accuracy(model.predict(data.dev_batch).lemmas, dev_sentences),
    }
    if job.dev is None:
        store_with_held_out_words(tables, fine_tuning.map_to_parent_tags(dev_sentences, parent.ranker), file)
        model = RankerModel.from_file(file, job.device, job.sources)
        summary = learn_corrections([*data.train_sentences, *dev_sentences], parent, model)
    info.settings |= {
        "corrections": summary.correction_count,
        "corrections not learned": len(summary.unlearned_pairs),
    }
    job.reporter.log_message(_format_summary(summary))
    return file


def _compute_error_rates(sentences: Sequence[TrainingSentence], parent: RankerModel) -> tuple[float, float]:
    """Return the fraction of words that `parent` gets wrong, and the fraction that it mistakes for foreign.

    A word without a lemma counts as correct, because a file may have lemmas only where `parent` was wrong.
    """
    n_best = parent.predict(build_treebank_batch(sentences), include_n_best=True).n_best
    lemmas = (lemma for sentence in sentences for lemma in sentence.lemmas)
    error_sources = [
        options[0].source
        for options, lemma in zip(n_best, lemmas, strict=True)
        if lemma not in ("", options[0].lemma)
    ]
    return len(error_sources) / len(n_best), error_sources.count(foreign.SOURCE_NAME) / len(n_best)


def _format_summary(summary: CorrectionSummary) -> str:
    message = (
        f"Corrections: {summary.correction_count:,}. Learned only for the same neighbouring words: "
        f"{summary.context_only_count:,}. Not learned: {len(summary.unlearned_pairs):,}"
    )
    examples = [f"{lemma!r} for {form!r}" for form, lemma in dict.fromkeys(summary.unlearned_pairs)]
    if examples:
        message += (
            f", such as {', '.join(examples[:_MAX_REPORTED_EXAMPLES])}, "
            "because the same three words also occur with another lemma"
        )
    return message


def _check_options(job: TrainingJob) -> None:
    parent_option = format_option("parent")
    if job.raw:
        raise LexlemError(
            f"{format_option('raw')} cannot be combined with {parent_option}: "
            "a fine-tuned model keeps its parent's raw-text counts"
        )
    for name in job.settings:
        if not name.startswith(f"{RANKER_NAME}.") or name.endswith(_SHAPE_SETTING_SUFFIXES):
            raise LexlemError(
                f"{parent_option} keeps the generator and the ranker's shape, so it cannot change {name}"
            )
