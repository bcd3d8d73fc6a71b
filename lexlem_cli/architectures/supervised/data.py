"""Reads the train and dev sentences of one run, and reports their statistics."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import eq
from statistics import fmean
from tempfile import TemporaryFile

from lexlem_cli import __version__
from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.architectures.ranker.raw import RawCorpus
from lexlem_cli.architectures.rawtext import FormIdSequence, RawText
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import is_verbatim
from lexlem_cli.formats.treebank import (
    TrainingSentence,
    build_treebank_batch,
    compute_accuracy,
    count_words,
    has_lemmas,
    read_treebank,
    split_train_dev,
)
from lexlem_cli.model_file.archive import DataRecord
from lexlem_cli.networks.trainer import Checkpoint
from lexlem_cli.streams.paths import StrPath, get_source_name

_MAX_SAMPLE_SIZE = 2000  # the (form, lemma) pairs on which a candidate source's recall is estimated


class TrainingData:
    """The sentences of `job`, and the checkpoint that belongs to them."""

    def __init__(self, job: TrainingJob) -> None:
        if job.input_format != "conllu":
            raise LexlemError(
                f"{format_option('arch', job.arch)} is trained on CoNLL-U; "
                f"for {format_option('input_format', job.input_format)} "
                f"use {format_option('arch', 'unsupervised')}"
            )
        self._job = job
        self.records: list[DataRecord] = []
        self.train_sentences: list[TrainingSentence] = []
        self.tag_only_sentences: list[TrainingSentence] = []  # from the files that have tags but no lemmas
        for path in job.files:
            allow_tags_only = bool(self.train_sentences) and not job.parent
            sentences = read_treebank(path, job.encoding, allow_tags_only=allow_tags_only)
            if has_lemmas(sentences):
                self.train_sentences += sentences
                self._add_record("train", path, sentences)
            else:
                self.tag_only_sentences += sentences
                self._add_record("tags", path, sentences)
        if job.dev is None:
            self.train_sentences, self.dev_sentences = split_train_dev(self.train_sentences)
            self._add_record("dev", "held out from train", self.dev_sentences)
        else:
            self.dev_sentences = read_treebank(job.dev, job.encoding)
            self._add_record("dev", job.dev, self.dev_sentences)
        self.dev_batch = build_treebank_batch(self.dev_sentences)
        self.dev_lemmas = [lemma for sentence in self.dev_sentences for lemma in sentence.lemmas]
        sample = self._sample_form_lemma_pairs()
        candidates_by_source = [
            [source.get_candidates_safely(form) for form, _ in sample] for source in job.sources
        ]
        self._report_statistics()
        for source, candidate_lists in zip(job.sources, candidates_by_source, strict=True):
            self._validate_source(source, candidate_lists, [lemma for _, lemma in sample])
        self.checkpoint = Checkpoint(job.checkpoint, self._compute_fingerprint())
        if self.checkpoint.is_stale:
            job.reporter.log_message(f"Restarting: {job.checkpoint} was saved with other data or options")

    @contextmanager
    def open_raw_corpus(self) -> Iterator[RawCorpus | None]:
        """Yield the counted raw text, or `None` if the job has none. Its form IDs are in a temporary file."""
        job = self._job
        if not job.raw:
            yield None
            return
        with TemporaryFile() as stream:
            text = RawText(job.raw, "text", job.encoding, job.language.abbreviations)
            id_sequence = FormIdSequence(stream)
            form_counts = text.count_forms(job.reporter, id_sequence)
            for record in text.records:
                job.reporter.log_message(
                    f"raw: {record.name}, {record.sentences:,} sentences, {record.words:,} words"
                )
            self.records += text.records
            yield RawCorpus(form_counts, id_sequence)

    def compute_lemma_accuracy(self, ranker: Ranker) -> float:
        """Return the percentage of dev words whose lemma `ranker` predicts correctly without tags."""
        return compute_accuracy(
            ranker.rank_candidates(ranker.encode_batch(self.dev_batch)).lemmas, self.dev_sentences
        )

    def compute_tag_accuracy(self, ranker: Ranker) -> float:
        """Return the percentage of dev words whose UPOS and FEATS `ranker` predicts correctly."""
        gold_tags = (tag for sentence in self.dev_sentences for tag in sentence.tags)
        return 100 * fmean(map(eq, ranker.predict_all_tags(self.dev_batch), gold_tags, strict=True))

    def _sample_form_lemma_pairs(self) -> list[tuple[str, str]]:
        distinct_pairs = {
            (form, lemma)
            for sentence in self.train_sentences
            for form, lemma, _ in sentence.iter_words()
            if lemma
        }
        pairs = sorted((form, lemma) for form, lemma in distinct_pairs if not is_verbatim(form))
        if not pairs:
            raise LexlemError("the training sentences have no ordinary word with a lemma")
        return pairs[:: len(pairs) // _MAX_SAMPLE_SIZE + 1]

    def _compute_fingerprint(self) -> str:
        """Hash all inputs of the run except the training examples, which the training loop hashes."""
        job = self._job
        options = (
            __version__,
            job.arch,
            job.is_lexicon_requested,
            job.seed,
            job.epochs,
            sorted(job.settings.items()),
        )
        dev_columns = [(sentence.forms, sentence.lemmas, sentence.tags) for sentence in self.dev_sentences]
        digest = hashlib.sha256()
        for value in (options, dev_columns, job.parent and job.parent.info):
            digest.update(ascii(value).encode())
        return digest.hexdigest()

    def _add_record(self, role: str, path: StrPath, sentences: Sequence[TrainingSentence]) -> None:
        record = DataRecord.from_path(role, path, len(sentences), count_words(sentences))
        self.records.append(record)
        self._job.reporter.log_message(
            f"{role}: {get_source_name(path)}, {record.sentences:,} sentences, {record.words:,} words"
        )

    def _report_statistics(self) -> None:
        job, sentences = self._job, self.train_sentences
        word_count = count_words(sentences)
        lemma_counts = Counter(lemma for sentence in sentences for lemma in sentence.lemmas)
        forms = {form for sentence in sentences for form in sentence.forms}
        unlabelled_count = lemma_counts.pop("", 0)
        tagged_count = sum(tag.upos != BLANK for sentence in sentences for tag in sentence.tags)
        job.reporter.log_message(
            f"Training on {word_count:,} words: {len(forms):,} distinct forms, {len(lemma_counts):,} lemmas, "
            f"UPOS on {tagged_count / word_count:.0%}; {unlabelled_count:,} have no lemma or are misspelt"
        )
        names = [source.name for source in job.sources]
        names += (
            ["lexicon", "suffix rules"] if job.arch == "ranker" else ["lexicon"] * job.is_lexicon_requested
        )
        job.reporter.log_message(f"Candidates: {', '.join(names) or 'none'}. Device: {job.device}")

    def _validate_source(
        self, source: Source, candidate_lists: Sequence[Sequence[Candidate]], gold_lemmas: Sequence[str]
    ) -> None:
        """Report how often `source` proposes the gold lemma. Raise `LexlemError` if it only fails."""
        if not any(candidate_lists) and source.last_error:
            raise LexlemError(
                f"{format_option('candidates', source.name)} only raises errors, "
                f"such as {source.last_error!r}"
            )
        recall = fmean(
            get_lemma_key(lemma) in [get_lemma_key(candidate.lemma) for candidate in candidates]
            for lemma, candidates in zip(gold_lemmas, candidate_lists, strict=True)
        )
        message = f"{source.name} proposes the gold lemma for {recall:.0%} of the distinct words"
        self._job.reporter.log_message(
            message if recall else f"Warning: {message}, so the model will learn to ignore it"
        )
