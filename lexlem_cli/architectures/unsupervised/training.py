"""Trains a `frequency` or an `unsupervised` model. Lemmas in the training files are never read."""

from collections import Counter
from collections.abc import Callable
from tempfile import TemporaryFile

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.model import Model
from lexlem_cli.architectures.rawtext import FormIdSequence, RawText
from lexlem_cli.architectures.unsupervised.counts import FormTable, build_form_table
from lexlem_cli.architectures.unsupervised.fitting import ScoreFitter
from lexlem_cli.architectures.unsupervised.model import (
    FORMS_PART,
    IDENTITY_PROBABILITY_PART,
    LEMMA_COUNTS_PART,
    FrequencyModel,
    UnsupervisedModel,
)
from lexlem_cli.architectures.unsupervised.settings import DEFAULT_ITERATION_COUNT, EvidenceWeights
from lexlem_cli.candidates.registry import LEXICON, store_sources
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.formats.treebank import build_treebank_batch, compute_accuracy, count_words, read_treebank
from lexlem_cli.model_file.archive import DataRecord, ModelFile, ModelInfo


def train_frequency_model(job: TrainingJob) -> ModelFile:
    """Train a `FrequencyModel` on the raw text in `job.files`, and return its model file."""
    return _train_model(job, _count_lemmas, FrequencyModel)


def train_unsupervised_model(job: TrainingJob) -> ModelFile:
    """Train an `UnsupervisedModel` on the raw text in `job.files`, and return its model file."""
    return _train_model(job, _fit_scores, UnsupervisedModel)


def _train_model(
    job: TrainingJob, fit_model: Callable[[TrainingJob, ModelFile], None], model_class: type[Model]
) -> ModelFile:
    """Run `fit_model` on a new file, and score the dev set. Nothing is random, so the seed is unused."""
    _check_job(job)
    dev = read_treebank(job.dev, job.encoding) if job.dev is not None else []
    file = ModelFile(ModelInfo(job.arch))
    store_sources(job.sources, file)
    fit_model(job, file)
    if job.dev is not None:
        lemmas = model_class(file, job.sources, "cpu").predict(build_treebank_batch(dev)).lemmas
        file.info.scores["dev accuracy"] = compute_accuracy(lemmas, dev)
        file.info.data.append(DataRecord.from_path("dev", job.dev, len(dev), count_words(dev)))
    return file


def _count_lemmas(job: TrainingJob, file: ModelFile) -> None:
    """Store for each lemma the number of training words that have it as a candidate."""
    table = _read_raw_text(job, file)
    counts: Counter[str] = Counter()
    for candidates, count in zip(table.candidates, table.counts, strict=True):
        for candidate in candidates:
            counts[candidate.lemma] += count
    file.write_json(LEMMA_COUNTS_PART, counts)


def _fit_scores(job: TrainingJob, file: ModelFile) -> None:
    """Fit the `ScoreTables`, and store them in `file`."""
    iteration_count = file.info.settings["rounds"] = job.epochs or DEFAULT_ITERATION_COUNT
    with TemporaryFile() as stream:
        word_order = FormIdSequence(stream)
        table = _read_raw_text(job, file, word_order)
        with job.reporter.track_stage("Counting neighbours"):
            fitter = ScoreFitter(table, word_order)
    fitter.fit(EvidenceWeights(), iteration_count, job.reporter).store(file)


def _check_job(job: TrainingJob) -> None:
    arch = format_option("arch", job.arch)
    if job.is_lexicon_requested:
        raise LexlemError(
            f"{arch} reads no lemmas, so it has no lexicon; leave out {format_option('candidates', LEXICON)}"
        )
    if not job.sources:
        raise LexlemError(
            f"{arch} needs {format_option('candidates')}: a TSV of forms and lemmas, "
            "vabamorf, simplemma, or package.module:function"
        )
    for source in job.sources:
        if source.reads_context:
            raise LexlemError(
                f"{arch} needs every candidate of a form, but {source.name} chooses among them in context; "
                "use a source that reads only the form"
            )
    if job.raw:
        raise LexlemError(
            f"{arch} reads all training files as raw text; pass the text as one of them, "
            f"not as {format_option('raw')}"
        )
    if job.settings:
        raise LexlemError(f"{arch} has no setting {', '.join(job.settings)}")


def _read_raw_text(job: TrainingJob, file: ModelFile, word_order: FormIdSequence | None = None) -> FormTable:
    """Read the text, report its candidate coverage, and store its data records and vocabulary in `file`."""
    text = RawText(job.files, job.input_format, job.encoding, job.language.abbreviations)
    table = build_form_table(text.count_forms(job.reporter, word_order), job.sources, job.reporter)
    word_count = sum(table.counts)
    counts_by_ambiguity = [0, 0, 0]  # words with no, one and several candidates
    for candidates, count in zip(table.candidates, table.counts, strict=True):
        counts_by_ambiguity[min(len(candidates), 2)] += count
    unknown_count, unambiguous_count, ambiguous_count = counts_by_ambiguity
    if unknown_count == word_count:
        has_failures = any(source.failure_count for source in job.sources)
        hint = (
            "the analyser raised errors"
            if has_failures
            else "check that the source and the text have the same language and spelling"
        )
        raise LexlemError(
            f"{format_option('candidates')} offers no lemma for any word of {text.name}; {hint}"
        )
    sentence_count = sum(record.sentences for record in text.records)
    job.reporter.log_message(
        f"Raw text: {sentence_count:,} sentences, {word_count:,} words, {len(table.forms) - 1:,} forms"
    )
    job.reporter.log_message(
        f"Candidates: several for {ambiguous_count / word_count:.1%} of the words, "
        f"one for {unambiguous_count / word_count:.1%}, none for {unknown_count / word_count:.1%}"
    )
    file.info.data += text.records
    _store_vocabulary(table, file)
    return table


def _store_vocabulary(table: FormTable, file: ModelFile) -> None:
    """Store the forms, and the probability that a form with candidates is its own lemma."""
    file.write_json(FORMS_PART, table.forms[1:])
    probabilities = [
        any(candidate.lemma == form for candidate in candidates) / len(candidates)
        for form, candidates in zip(table.forms, table.candidates, strict=True)
        if candidates
    ]
    file.write_json(IDENTITY_PROBABILITY_PART, (sum(probabilities) + 1) / (len(probabilities) + 2))
