"""Audits a treebank by cross-validation: each fold with a model that was trained on the other folds."""

from collections.abc import Iterable
from contextlib import closing
from itertools import batched

from lexlem_cli.candidates.registry import SourceSpec, to_spec_list
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.formats.conllu import ConlluSentence
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.lemmatizer.lemmatizer import Device, Lemmatizer
from lexlem_cli.streams.paths import StrPath, get_source_name, to_path_list
from lexlem_cli.tasks.audit.auditing import iter_conllu_batches
from lexlem_cli.tasks.audit.detectors import AnnotatedBatch, FoldDetector
from lexlem_cli.tasks.audit.fold_training import FoldOptions, train_fold_models
from lexlem_cli.tasks.audit.lemma_usage import LemmaUsage
from lexlem_cli.tasks.audit.report import FOLDS_THRESHOLD, Audit

_MIN_SENTENCE_COUNT = 4  # With two folds, each model needs a train sentence and a dev sentence.


def audit_folds(
    files: StrPath | Iterable[StrPath],
    folds: int = 5,
    *,
    candidates: SourceSpec | Iterable[SourceSpec] = (),
    language: str | None = None,
    threshold: float = FOLDS_THRESHOLD,
    ignore_tags: bool = False,
    trust_tags: bool = False,
    device: Device = "auto",
    jobs: int | None = None,
    encoding: str = "utf-8",
    reporter: ProgressReporter | None = None,
) -> Audit:
    """Return the lemmas of the treebank `files` that are wrong with a probability of at least `threshold`.

    The sentences are split into `folds` parts, and each part is checked by a model that `train` makes from
    the others, with `candidates`, `language` and `device`. `ignore_tags` and `trust_tags` apply to that
    check. `jobs` limits the number of worker processes, by default to one per core. `reporter` receives the
    progress messages; those about training are logged in the workers.
    """
    for name, value, minimum in (("folds", folds, 2), ("jobs", jobs, 1)):
        if value is not None and value < minimum:
            raise LexlemError(f"{format_option(name)} must be at least {minimum}, got {value}")
    paths = list(dict.fromkeys(to_path_list(files)))
    names, detector = list(map(get_source_name, paths)), FoldDetector(threshold)
    sentences: list[ConlluSentence] = []
    batches: list[AnnotatedBatch] = []  # one per sentence
    for path in paths:
        file_sentences = list(read_sentences(path, encoding))
        groups = batched(file_sentences, 1, strict=True)
        file_batches = iter_conllu_batches(path, groups, detector.concordance, ignore_tags=ignore_tags)
        for sentence, batch in zip(file_sentences, file_batches, strict=True):
            if batch.annotations:
                sentences.append(sentence)
                batches.append(batch)
    if not sentences:
        return detector.build_audit(names)
    if len(sentences) < (minimum := max(folds, _MIN_SENTENCE_COUNT)):
        raise LexlemError(
            f"{format_option('folds', folds)} needs at least {minimum:,} sentences with lemmas, "
            f"but the input has {len(sentences):,}"
        )
    usage = LemmaUsage(annotation for batch in batches for annotation in batch.annotations.values())
    options = FoldOptions(to_spec_list(candidates), language, device, reporter or ProgressReporter())
    # Interleaved folds let each model learn the names and terms of every document.
    fold_sentences = [sentences[index::folds] for index in range(folds)]
    with closing(train_fold_models(fold_sentences, options, jobs)) as models:
        for checked_count, (index, model_path) in enumerate(models, 1):
            lemmatizer = Lemmatizer.load(
                model_path, device="cpu", candidates=options.candidates, trust_tags=trust_tags
            )
            detector.check_fold(batches[index::folds], lemmatizer, usage)
            options.reporter.log_message(f"Audited {checked_count} of {folds} folds")
    return detector.build_audit(names)
