"""Prepares a trained ranker, the parent, for fine-tuning on a small corpus without its original data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.examples import Examples, build_examples, extend_vocabularies
from lexlem_cli.architectures.ranker.observations import count_observations, rebuild_lexicon
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.architectures.ranker.tables import RankerTables
from lexlem_cli.architectures.ranker.vocabulary import FeatureVocabulary
from lexlem_cli.candidates.cached import MemoizedSource
from lexlem_cli.candidates.lexicon import Observation, get_lemma_key
from lexlem_cli.candidates.normalization import SpellingNormalizer, learn_substitutions
from lexlem_cli.candidates.source import get_dictionary_analyses
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.treebank import TrainingSentence, build_treebank_batch, split_folds


def build_fine_tuning_settings(parent: RankerSettings, word_count: int, error_rate: float) -> RankerSettings:
    """Return the settings for fine-tuning on `word_count` words, of which the parent misses `error_rate`.

    The network keeps the parent's shape, and gains the default features that it lacks, if it has free slots.
    """
    defaults = RankerSettings()
    form_features = dict.fromkeys([*parent.form_features, *defaults.form_features])
    candidate_features = dict.fromkeys([*parent.candidate_features, *defaults.candidate_features])
    return replace(
        defaults,
        epochs=5,
        # A low error rate gives a low learning rate, which limits forgetting.
        learning_rate=min(max(error_rate**2 / 24, 0.00005), 0.002),
        weight_decay=0.0,
        folds=2,
        least_count=3,
        slots=parent.slots,
        width=parent.width,
        candidate_width=parent.candidate_width,
        reaches=parent.reaches,
        # A small corpus is not enough to learn to rank new kinds of candidate.
        doubt_compounds=parent.doubt_compounds,
        mend_typos=parent.mend_typos,
        offer_kin=parent.offer_kin,
        apply_rewrites=parent.apply_rewrites,
        name_suffixes=parent.name_suffixes,
        whole_name_bonus=parent.whole_name_bonus,
        name_capital_bonus=parent.name_capital_bonus,
        truecase=parent.truecase,
        detect_foreign=parent.detect_foreign,
        prune_dictionary_words=parent.prune_dictionary_words,
        pruning=parent.pruning,
        batch_words=min(max(word_count // 50, 50), 1000),
        form_features=tuple(form_features)[: parent.slots],
        candidate_features=tuple(candidate_features)[: parent.slots],
    )


def map_to_parent_tags(sentences: Sequence[TrainingSentence], parent: Ranker) -> list[TrainingSentence]:
    """Return `sentences` with each tag replaced by the nearest one in the tag set of `parent`.

    A missing tag is predicted. If the parent gets that word's lemma wrong, the UPOS is the gold lemma's.
    """
    tag_set, lexicon = parent.tables.tag_set, parent.candidate_generator.lexicon
    untagged_batch = build_treebank_batch(sentences)
    predicted_tags = parent.predict_all_tags(untagged_batch)
    predicted_lemmas = parent.rank_candidates(parent.encode_batch(untagged_batch)).lemmas
    batch = replace(
        build_treebank_batch(sentences, include_tags=True), trust_tags=False
    ).drop_placeholder_tags()
    batch.upos = list(map(tag_set.normalize_upos, batch.upos))
    gold_lemmas = [lemma for sentence in sentences for lemma in sentence.lemmas]
    upos_ids = lexicon.arrays.lemma_upos_ids[lexicon.get_lemma_ids(gold_lemmas)].tolist()
    for index, lemma in enumerate(gold_lemmas):
        if batch.upos[index] == BLANK and lemma != predicted_lemmas[index]:
            batch.upos[index] = lexicon.strings.upos[upos_ids[index]] or BLANK

    def find_known_tag(tag: Tag, fallback: Tag) -> Tag:
        tag = tag if tag in tag_set.id_by_tag or tag.feats == BLANK else tag_set.find_nearest_tag(*tag)
        return tag if tag in tag_set.id_by_tag else fallback

    tags = map(find_known_tag, parent.predict_all_tags(batch), predicted_tags, strict=True)
    return [sentence._replace(tags=[next(tags) for _ in sentence.forms]) for sentence in sentences]


def prepare_fine_tuning(
    sentences: Sequence[TrainingSentence], parent: RankerTables, settings: RankerSettings, job: TrainingJob
) -> tuple[RankerTables, Examples]:
    """Return the tables of `parent` extended with `sentences`, and the examples on which to fine-tune."""
    parent_counts, tag_set = parent.candidate_generator.lexicon.to_observations(), parent.tag_set
    sources = list(map(MemoizedSource, parent.candidate_generator.sources))
    candidate_generator = replace(parent.candidate_generator, sources=sources, settings=settings)
    normalizer = _learn_normalizer(sentences, parent_counts, candidate_generator, job)
    candidate_generator.normalizer = normalizer
    counts = parent_counts + count_observations(sentences, tag_set, normalizer)
    folds = split_folds(sentences, settings.folds)
    examples = build_examples(folds, candidate_generator, counts, tag_set, job)
    vocabularies = extend_vocabularies(
        parent.form_vocabulary, parent.candidate_vocabulary, examples, settings.least_count
    )
    candidate_generator = rebuild_lexicon(candidate_generator, counts, tag_set)
    return RankerTables(settings, candidate_generator, *vocabularies, tag_set), examples


def resize_parent_weights(
    weights: dict[str, Array], parent: RankerTables, tables: RankerTables, examples: Examples
) -> dict[str, Array]:
    """Return the parent's `weights`, keyed by stored names, with embeddings resized for `tables`.

    The new rows are initialized so that they change no prediction.
    """
    return weights | {
        "word_features.weight": _resize_embedding(
            weights["word_features.weight"],
            len(parent.settings.form_features),
            parent.form_vocabulary,
            tables.form_vocabulary,
            examples.form_features,
        ),
        "candidate_features.weight": _resize_embedding(
            weights["candidate_features.weight"],
            len(parent.settings.candidate_features),
            parent.candidate_vocabulary,
            tables.candidate_vocabulary,
            examples.candidate_features,
        ),
    }


def _learn_normalizer(
    sentences: Sequence[TrainingSentence],
    parent_counts: Counter[Observation],
    parent: CandidateGenerator,
    job: TrainingJob,
) -> SpellingNormalizer:
    """Return a normalizer for the old and the new forms, with the letter substitutions in `sentences`."""

    def has_lemma(form: str, key: str) -> bool:
        lemmas = [analysis.lemma for analysis in get_dictionary_analyses(parent.sources, form)]
        return key in map(get_lemma_key, [*lemmas, *parent.lexicon.get_lemmas(form)])

    words = [word for sentence in sentences for word in sentence.iter_words()]
    pairs = dict.fromkeys((lower(form), get_lemma_key(lemma)) for form, lemma, _ in words if lemma.islower())
    if learned := learn_substitutions(pairs, has_lemma):
        summary = ", ".join(
            f"{substitute} for {letters}" for substitute in learned for letters in learned[substitute]
        )
        job.reporter.log_message(f"Letter substitutions in the new text: {summary}")
    form_counts = Counter(form for form, _, _ in words)
    for observation, count in parent_counts.items():
        form_counts[observation.form] += count
    merged: dict[str, dict[str, float]] = {}
    for substitutions in (learned, parent.normalizer.substitutions, job.language.substitutions):
        for substitute, probabilities in substitutions.items():
            merged.setdefault(substitute, {}).update(probabilities)
    return SpellingNormalizer.from_form_counts(form_counts, merged)


def _resize_embedding(
    embedding: Array,
    old_feature_count: int,
    old_vocabulary: FeatureVocabulary,
    new_vocabulary: FeatureVocabulary,
    features: Array,
) -> Array:
    """Return `embedding` with a row for each id of `new_vocabulary`, which was extended from `features`.

    A new value starts as a copy of its slot's row for unknown values, which is zero for a new feature.
    """
    resized = np.zeros((new_vocabulary.size, embedding.shape[1]), np.float32)
    resized[: len(embedding)] = embedding
    resized[1 + old_feature_count : 1 + features.shape[1]] = 0
    new_ids, first_indices = np.unique(new_vocabulary.get_ids(features), return_index=True)
    resized[new_ids] = resized[old_vocabulary.get_ids(features).flatten()[first_indices]]
    return resized
