"""Trains a model on a treebank: the tokenizer, then the ranker, then the generator."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from lexlem_cli.architectures.generator.generator import Generator
from lexlem_cli.architectures.generator.settings import GENERATOR_SETTINGS_SCHEMA
from lexlem_cli.architectures.generator.training import (
    GeneratorExample,
    deduplicate_examples,
    train_generator,
)
from lexlem_cli.architectures.job import MAIN_NETWORK_BY_ARCH, TrainingJob
from lexlem_cli.architectures.ranker.examples import prepare_training, store_with_held_out_words
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.architectures.ranker.settings import SETTINGS_SCHEMA, RankerSettings
from lexlem_cli.architectures.ranker.training import train_ranker
from lexlem_cli.architectures.supervised.data import TrainingData
from lexlem_cli.architectures.supervised.ensemble import (
    ENSEMBLE_PART,
    ENSEMBLE_SCHEMA,
    MAX_SCORED_CONFIDENCE,
    choose_ensemble_weights,
    collect_low_confidence_words,
    run_generator,
)
from lexlem_cli.architectures.supervised.fine_tuning import fine_tune_model
from lexlem_cli.architectures.supervised.generator_plan import GeneratorPlan, choose_generator_plan
from lexlem_cli.architectures.supervised.model import (
    READS_LEXICON_SETTING,
    LexEnLemModel,
    RankerModel,
    SupervisedModel,
    generate_with_fallback,
)
from lexlem_cli.architectures.supervised.override_checks import (
    check_derived_settings,
    check_generator_overrides,
    check_ranker_overrides,
)
from lexlem_cli.architectures.supervised.queries import QueryBuilder
from lexlem_cli.candidates.cached import store_analyses
from lexlem_cli.candidates.registry import ANALYSERS, store_sources
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.spelling import is_verbatim
from lexlem_cli.formats.treebank import build_treebank_batch, compute_accuracy, count_words
from lexlem_cli.model_file.archive import ModelFile, ModelInfo
from lexlem_cli.networks.device import resolve_device
from lexlem_cli.tokenizer.training import train_tokenizer

_MAX_PRECOMPUTED_FORM_COUNT = 350_000  # of the raw text
# With fewer training words the generator learns too little, and with more it adds nothing to the ranker.
_GENERATOR_GAIN_WORD_COUNTS = range(5000, 100_000)


def train_ranker_model(job: TrainingJob) -> ModelFile:
    """Train a default model, or fine-tune `job.parent` if it is set."""
    job = replace(job, device=resolve_device(job.device))
    if isinstance(job.parent, RankerModel):
        check_ranker_overrides(job, job.parent.ranker.candidate_generator)
        return fine_tune_model(job)
    for source in job.sources:
        if source.reads_context:
            raise LexlemError(
                f"{format_option('candidates', source.name)} reads context, "
                f"so it needs {format_option('arch', 'lexenlem')}"
            )
    trainer = _RankerModelTrainer(job)
    return trainer.train_model(trainer.data.compute_lemma_accuracy, reads_lexicon=False)


def train_lexenlem_model(job: TrainingJob) -> ModelFile:
    """Train a LexEnLem model. Its ranker is the tagger, so the ranker's dev score is tag accuracy."""
    trainer = _LexEnLemTrainer(replace(job, device=resolve_device(job.device)))
    return trainer.train_model(trainer.data.compute_tag_accuracy, reads_lexicon=job.is_lexicon_requested)


class _ModelTrainer(ABC):
    """The training steps that both architectures share."""

    model_class: type[SupervisedModel]
    ranker_word_budget: int  # the target number of words over all epochs, unless `job.epochs` is set

    def __init__(self, job: TrainingJob) -> None:
        self.job = job
        self.data = TrainingData(job)
        self.file = ModelFile(ModelInfo(job.arch, data=self.data.records, settings={"seed": job.seed}))

    @abstractmethod
    def train_and_store_generator(self, ranker: Ranker, query_builder: QueryBuilder) -> None:
        """Choose a plan and a dev score for the generator, and call `execute_generator_plan`."""

    def train_model(self, score_ranker: Callable[[Ranker], float], *, reads_lexicon: bool) -> ModelFile:
        """Return the trained model. With `reads_lexicon`, the generator gets the lexicon's candidates too."""
        job, data, file = self.job, self.data, self.file
        store_sources(job.sources, file)
        with job.reporter.track_stage("training the tokenizer"):
            train_tokenizer(data.train_sentences, job.language.abbreviations).store(file)
        file.info.settings[READS_LEXICON_SETTING] = reads_lexicon
        settings = job.override_settings("ranker", RankerSettings())
        settings = settings.scale_to_training_data(count_words(data.train_sentences), self.ranker_word_budget)
        settings = replace(settings, epochs=self.resolve_epoch_count("ranker", settings.epochs))
        with data.open_raw_corpus() as raw_text:
            settings = settings.copy_with_raw_text_features() if raw_text else settings
            tables, examples = prepare_training(
                data.train_sentences, data.tag_only_sentences, raw_text, settings, job
            )
        check_derived_settings(job, tables.settings)
        check_ranker_overrides(job, tables.candidate_generator)
        dev_word_count = len(data.dev_lemmas) * tables.candidate_generator.policy.prefer_last_epoch
        ranker, result = train_ranker(
            tables, examples, score_ranker, job, data.checkpoint, file, dev_word_count=dev_word_count
        )
        self.store_precomputed_analyses(ranker, raw_text.form_counts if raw_text else Counter())
        self.record_settings(
            "ranker", SETTINGS_SCHEMA.dump(tables.settings) | {"best_epoch": result.best_epoch}
        )
        self.train_and_store_generator(
            ranker, QueryBuilder(job.sources, ranker.candidate_generator.lexicon if reads_lexicon else None)
        )

        # Score the stored model, whose weights are quantized, because that is the one that users run.
        model = self.model_class.from_file(file, job.device, job.sources)
        for score_name, has_gold_tags in (("dev accuracy", False), ("dev accuracy, gold tags", True)):
            prediction = model.predict(build_treebank_batch(data.dev_sentences, include_tags=has_gold_tags))
            file.info.scores[score_name] = compute_accuracy(prediction.lemmas, data.dev_sentences)
        if job.dev is None:
            store_with_held_out_words(tables, data.dev_sentences, file)
        return file

    def store_precomputed_analyses(self, ranker: Ranker, raw_form_counts: Counter[str]) -> None:
        """Store each built-in analyser's results for the training forms and the frequent raw-text forms."""
        forms = [form for form, _ in raw_form_counts.most_common(_MAX_PRECOMPUTED_FORM_COUNT)]
        forms += ranker.candidate_generator.lexicon.seen_forms
        for source in ranker.candidate_generator.sources:
            if source.name in ANALYSERS:
                store_analyses(source, filterfalse(is_verbatim, forms), self.file)

    def execute_generator_plan(
        self,
        plan: GeneratorPlan,
        query_builder: QueryBuilder,
        score_generator: Callable[[Generator], float],
        dev_word_count: int = 0,
    ) -> Generator:
        """Report `plan`, then train and store the generator. `train_generator` gets the last two."""
        job, sentences, lexicon = self.job, self.data.train_sentences, query_builder.lexicon
        if plan.max_train_word_count:
            sentences = sentences[:: count_words(sentences) // plan.max_train_word_count + 1]
        tags = [tag for sentence in sentences for tag in sentence.tags]
        lemmas = (lemma for sentence in sentences for lemma in sentence.lemmas)
        queries = replace(query_builder, lexicon=None).build_queries(build_treebank_batch(sentences), tags)
        examples = deduplicate_examples(
            GeneratorExample(
                query, tuple(lexicon.look_up_lemmas(query.form, query.tag.upos) if lexicon else ()), lemma
            )
            for query, lemma in zip(queries, lemmas, strict=True)
            if lemma and not is_verbatim(query.form)
        )
        check_generator_overrides(job, reads_lexicon=lexicon is not None)
        settings = job.override_settings("generator", plan.default_settings)
        settings = settings.scale_to_data(len(examples), plan.example_budget)
        settings = replace(settings, epochs=self.resolve_epoch_count("generator", settings.epochs))
        job.reporter.log_message(
            f"Generator plan: {plan.name}, because {plan.reason}. Hidden size: {settings.hidden_size}. "
            f"Examples: {len(examples):,}. Epochs: at most {settings.epochs}"
        )
        generator, result = train_generator(
            examples, settings, score_generator, job, self.data.checkpoint, self.file, dev_word_count
        )
        self.record_settings(
            "generator", GENERATOR_SETTINGS_SCHEMA.dump(settings) | {"best_epoch": result.best_epoch}
        )
        return generator

    def resolve_epoch_count(self, network_name: str, default_count: int) -> int:
        """Apply `job.epochs`, which sets the main network's epoch count and caps the other's default."""
        job = self.job
        if job.epochs is None or job.settings.get(f"{network_name}.epochs"):
            return default_count
        is_main_network = network_name == MAIN_NETWORK_BY_ARCH[job.arch]
        return job.epochs if is_main_network else min(job.epochs, default_count)

    def record_settings(self, prefix: str, settings: dict[str, Any]) -> None:
        """Add `settings` to the manifest, under keys of the form `prefix.name`."""
        self.file.info.settings |= {f"{prefix}.{name}": value for name, value in settings.items()}


class _RankerModelTrainer(_ModelTrainer):
    model_class = RankerModel
    ranker_word_budget = 2_500_000

    def train_and_store_generator(self, ranker: Ranker, query_builder: QueryBuilder) -> None:
        gold_lemmas, policy = self.data.dev_lemmas, ranker.candidate_generator.policy
        self.file.info.scores["dev accuracy, ranker alone"] = self.data.compute_lemma_accuracy(ranker)
        encoded_batch = ranker.encode_batch(self.data.dev_batch, include_oov_words=True)
        words = collect_low_confidence_words(
            ranker, encoded_batch, ranker.rank_candidates(encoded_batch), query_builder, MAX_SCORED_CONFIDENCE
        )
        words = [word for word in words if gold_lemmas[word.word_index]]
        plan = choose_generator_plan(
            self.job.arch,
            has_reliable_analyser=policy.shorten_generator_training,
            has_low_confidence_words=bool(words),
        )
        words = words[: plan.max_dev_word_count]
        self.job.reporter.log_message(f"The generator is scored on {len(words):,} low-confidence dev words")

        def score_generator(generator: Generator) -> float:
            hypotheses = generator.generate_lemmas([word.query for word in words])
            correct_count = sum(
                hypothesis.lemma == gold_lemmas[word.word_index]
                for word, hypothesis in zip(words, hypotheses, strict=True)
            )
            return 100 * correct_count / max(len(words), 1)

        generator = self.execute_generator_plan(
            plan, query_builder, score_generator, len(words) * policy.prefer_last_epoch
        )
        has_suitable_size = count_words(self.data.train_sentences) in _GENERATOR_GAIN_WORD_COUNTS
        weights = ENSEMBLE_SCHEMA.dump(
            choose_ensemble_weights(
                words,
                run_generator(generator, words),
                gold_lemmas,
                is_gain_expected=has_suitable_size and not policy.shorten_generator_training,
            )
        )
        self.file.write_json(ENSEMBLE_PART, weights)
        self.record_settings("blend", weights)
        if not weights["threshold"]:
            self.job.warn_about_unused_settings(
                "generator.", "this model never runs its generator to predict"
            )


class _LexEnLemTrainer(_ModelTrainer):
    model_class = LexEnLemModel
    ranker_word_budget = 2_100_000

    def train_and_store_generator(self, ranker: Ranker, query_builder: QueryBuilder) -> None:
        plan = choose_generator_plan(
            self.job.arch, has_reliable_analyser=ranker.candidate_generator.policy.shorten_generator_training
        )
        queries = query_builder.build_queries(
            self.data.dev_batch, ranker.predict_all_tags(self.data.dev_batch)
        )

        def score_generator(generator: Generator) -> float:
            lemma_by_query = generate_with_fallback(generator, queries)
            return compute_accuracy(
                [lemma_by_query[query].lemma for query in queries], self.data.dev_sentences
            )

        self.execute_generator_plan(plan, query_builder, score_generator)
