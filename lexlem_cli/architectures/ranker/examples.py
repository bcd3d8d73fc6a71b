"""Converts a treebank into the ranker's tables, and into arrays of features and labels for training."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.analyser_policy import (
    MIN_TRUSTED_RECALL,
    AnalyserPolicy,
    compute_analyser_recall,
    format_trust_decision,
    has_frequent_typos,
)
from lexlem_cli.architectures.ranker.augmentation import SentenceAugmenter
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.dictionary_features import (
    add_dictionary_features,
    reject_dictionary_features,
)
from lexlem_cli.architectures.ranker.features import extract_features
from lexlem_cli.architectures.ranker.name_generator import find_name_suffixes
from lexlem_cli.architectures.ranker.observations import (
    build_lexicon_and_rules,
    count_observations,
    rebuild_lexicon,
)
from lexlem_cli.architectures.ranker.raw import (
    NO_TAG,
    RawCorpus,
    build_homonym_examples,
    compute_corpus_statistics,
)
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.architectures.ranker.tables import RankerTables
from lexlem_cli.architectures.ranker.tags import TagSet
from lexlem_cli.architectures.ranker.truecasing import truecase_forms
from lexlem_cli.architectures.ranker.vocabulary import FeatureVocabulary
from lexlem_cli.candidates.cached import MemoizedSource
from lexlem_cli.candidates.corpus_statistics import FREQUENCY_COLUMN
from lexlem_cli.candidates.lexicon import Lexicon, Observation
from lexlem_cli.candidates.normalization import SpellingNormalizer
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import capitalize, is_verbatim
from lexlem_cli.formats.treebank import TrainingSentence, build_treebank_batch, split_folds
from lexlem_cli.model_file.archive import ModelFile

UNLABELLED = -100  # the label of a word that is excluded from the loss

_MIN_LEAKED_COUNT = 3  # A dictionary may have learned a form that the treebank has this often.
_HIDDEN_ENTRY_RATE = 0.1  # of the rarer forms


class Examples(NamedTuple):
    """The training data as flat arrays. A form has one row for each fold in which it occurs."""

    form_features: Array  # (forms, form features): values that a `FeatureVocabulary` maps to ids
    candidate_counts: Array  # (forms,)
    candidate_features: Array  # (candidates, candidate features)
    sentence_lengths: Array  # (sentences,)
    form_indices: Array  # (words,): each word's row in `form_features`
    labels: Array  # (words,): 1 + the correct candidate's index, 0 if none is correct, or UNLABELLED
    tag_ids: Array  # (words,)


def prepare_training(
    sentences: Sequence[TrainingSentence],
    tag_only_sentences: Sequence[TrainingSentence],
    raw_corpus: RawCorpus | None,
    settings: RankerSettings,
    job: TrainingJob,
) -> tuple[RankerTables, Examples]:
    """Return the tables of a new ranker, and the examples on which to train its network.

    `tag_only_sentences` have no lemmas. They train the context layers, and do not enter the lexicon.
    """
    sources = [MemoizedSource(source.get_context_free_source()) for source in job.sources]
    tag_counts = Counter(tag for sentence in (*sentences, *tag_only_sentences) for tag in sentence.tags)
    tag_set = TagSet(tag for tag, _ in tag_counts.most_common())
    form_counts = Counter(form for sentence in sentences for form in sentence.forms)
    normalizer = SpellingNormalizer.from_form_counts(form_counts, job.language.substitutions)
    counts = count_observations(sentences, tag_set, normalizer)

    recall = compute_analyser_recall(counts, sources)
    trust_analysers = recall >= MIN_TRUSTED_RECALL
    if any(source.dictionary for source in sources):
        settings = add_dictionary_features(settings)
        if not (trust_analysers or has_frequent_typos(sentences)):
            settings = replace(settings, mend_typos=False)
    else:
        reject_dictionary_features(settings)
    policy = AnalyserPolicy.from_trust(trust_analysers, settings)
    job.reporter.log_message(format_trust_decision(trust_analysers, recall, policy))
    if policy.use_analogies:
        switches = {
            name: job.settings.get(f"ranker.{name}", True) for name in ("offer_kin", "apply_rewrites")
        }
        settings = replace(settings.copy_with_analogies(), **switches)
    if job.names and trust_analysers and not settings.name_suffixes:
        settings = replace(settings, name_suffixes=find_name_suffixes(counts))

    lexicon, rules = build_lexicon_and_rules(counts, tag_set)
    candidate_generator = CandidateGenerator(
        sources, lexicon, rules, normalizer, None, trust_analysers, settings
    )
    folds = split_folds(sentences, settings.folds)
    if raw_corpus:
        with job.reporter.track_stage("finding the lemmas of the raw text"):
            corpus_statistics = compute_corpus_statistics(
                raw_corpus.form_counts, candidate_generator, job.seed
            )
            candidate_generator.corpus_statistics = corpus_statistics
            homonyms = build_homonym_examples(raw_corpus, candidate_generator, counts, tag_set, job.seed)
        coverage = np.mean(corpus_statistics.get_rows(lexicon.strings.forms)[:, FREQUENCY_COLUMN] > 0)
        job.reporter.log_message(f"The raw text has {coverage:.0%} of the treebank's distinct forms")
        if homonyms := homonyms[: len(sentences) // 4]:
            job.reporter.log_message(
                f"Labelled {len(homonyms):,} ambiguous words of the raw text by their other forms"
            )
            tag_set = TagSet(dict.fromkeys([*tag_set.tags, NO_TAG]))
            folds = [[*fold, *homonyms[index :: len(folds)]] for index, fold in enumerate(folds)]
            homonym_counts = count_observations(homonyms, tag_set, normalizer)
            counts += Counter({word: count for word, count in homonym_counts.items() if word.lemma})
            candidate_generator = rebuild_lexicon(candidate_generator, counts, tag_set)

    examples = build_examples(folds, candidate_generator, counts, tag_set, job, tag_only_sentences)
    empty_vocabulary = FeatureVocabulary(settings.slots)
    vocabularies = extend_vocabularies(empty_vocabulary, empty_vocabulary, examples, settings.least_count)
    return RankerTables(settings, candidate_generator, *vocabularies, tag_set), examples


def build_examples(
    folds: Sequence[Sequence[TrainingSentence]],
    candidate_generator: CandidateGenerator,
    counts: Counter[Observation],
    tag_set: TagSet,
    job: TrainingJob,
    tag_only_sentences: Sequence[TrainingSentence] = (),
) -> Examples:
    """Return the examples of `folds` and of their augmented copies.

    Each fold's lexicon and rules are built from `counts` minus the fold's own words. Otherwise every word
    would be in the lexicon, and the network would learn to rely on the lexicon alone.
    """
    augmenter = SentenceAugmenter(
        [sentence for fold in folds for sentence in fold],
        candidate_generator,
        job,
    )
    fold_examples: list[Examples] = []
    rng = Random(job.seed)
    with job.reporter.track_stage("finding candidates", len(folds)) as advance:
        for fold_index, fold in enumerate(folds):
            other_counts = counts - count_observations(fold, tag_set, candidate_generator.normalizer)
            fold_generator = rebuild_lexicon(candidate_generator, other_counts, tag_set)
            sources = _hide_dictionary_entries(fold_generator, candidate_generator.lexicon, rng)
            fold_generator = replace(fold_generator, sources=sources)
            tag_only_fold = tag_only_sentences[fold_index :: len(folds)]
            sentences = [*fold, *augmenter.augment_sentences(fold, tag_only_fold), *tag_only_fold]
            form_offset = sum(len(examples.form_features) for examples in fold_examples)
            fold_examples.append(_build_fold_examples(sentences, fold_generator, tag_set, form_offset))
            advance(1)
    return Examples(*map(np.concatenate, zip(*fold_examples, strict=True)))


def extend_vocabularies(
    form_vocabulary: FeatureVocabulary,
    candidate_vocabulary: FeatureVocabulary,
    examples: Examples,
    min_count: int,
) -> tuple[FeatureVocabulary, FeatureVocabulary]:
    """Return copies of both vocabularies that also have the frequent feature values of `examples`."""
    return (
        form_vocabulary.build_extended(examples.form_features, min_count),
        # Most candidates are wrong, so a value needs twice the count to be worth an embedding.
        candidate_vocabulary.build_extended(examples.candidate_features, 2 * min_count),
    )


def store_with_held_out_words(
    tables: RankerTables, held_out: Sequence[TrainingSentence], file: ModelFile
) -> None:
    """Store `tables` in `file` with the words of `held_out` added to the lexicon. Call it after scoring."""
    counts = tables.candidate_generator.lexicon.to_observations()
    counts = counts + count_observations(held_out, tables.tag_set, tables.candidate_generator.normalizer)
    extended_tables = copy(tables)
    extended_tables.candidate_generator = rebuild_lexicon(tables.candidate_generator, counts, tables.tag_set)
    extended_tables.store(file)


def _hide_dictionary_entries(
    fold_generator: CandidateGenerator, full_lexicon: Lexicon, rng: Random
) -> list[Source]:
    """Return the fold's sources, with a dictionary lacking some of the forms that only this fold has.

    simplemma corrects its entries for the frequent forms of UD's train sets, so it knows those better than
    it knows new text. A few other forms are hidden too, in case it has all of this treebank.
    """
    if not fold_generator.dictionary_evidence:
        return list(fold_generator.sources)
    forms = {
        spelling
        for form in full_lexicon.strings.forms
        if not fold_generator.lexicon.count_occurrences(form)
        and (full_lexicon.count_occurrences(form) >= _MIN_LEAKED_COUNT or rng.random() < _HIDDEN_ENTRY_RATE)
        for spelling in (form, capitalize(form))
    }
    return [
        source.dictionary.copy_without_entries(forms) if source.dictionary else source
        for source in fold_generator.sources
    ]


def _build_fold_examples(
    sentences: Sequence[TrainingSentence],
    candidate_generator: CandidateGenerator,
    tag_set: TagSet,
    form_offset: int,
) -> Examples:
    """Return the examples of one fold. `form_offset` is the number of form rows in the earlier folds."""
    _, lemmas, tags = zip(*(word for sentence in sentences for word in sentence.iter_words()), strict=True)
    forms = truecase_forms(build_treebank_batch(sentences), candidate_generator)
    index_by_form = {form: index for index, form in enumerate(dict.fromkeys(forms))}
    batch = candidate_generator.generate_candidates(list(index_by_form))
    output_lemmas = iter(batch.output_lemmas)
    candidates = [list(islice(output_lemmas, count)) for count in batch.candidate_counts]

    def get_label(form: str, lemma: str) -> int:
        if not lemma:
            return UNLABELLED
        form_candidates = candidates[index_by_form[form]]
        if lemma in form_candidates:
            return form_candidates.index(lemma) + 1
        return int(is_verbatim(form))  # A verbatim token's only candidate always counts as correct.

    labels = list(map(get_label, forms, lemmas, strict=True))
    sentence_offset = 0
    for sentence in sentences:
        for word_index, intended_lemma in sentence.typos:
            # A misspelt word is labelled only if its intended lemma is a candidate.
            index = sentence_offset + word_index
            labels[index] = get_label(forms[index], intended_lemma) or UNLABELLED
        sentence_offset += len(sentence.forms)
    form_features, candidate_features = extract_features(batch, candidate_generator)
    return Examples(
        form_features=form_features,
        candidate_counts=np.array(batch.candidate_counts),
        candidate_features=candidate_features,
        sentence_lengths=np.array([len(sentence.forms) for sentence in sentences]),
        form_indices=np.array([form_offset + index_by_form[form] for form in forms]),
        labels=np.array(labels),
        tag_ids=np.array([tag_set.id_by_tag[tag] for tag in tags]),
    )
