"""The two models that are trained on a treebank. Both have a ranker and a generator, in different roles."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lexlem_cli.architectures.generator.generator import SOURCE_NAME, Generator, Hypothesis
from lexlem_cli.architectures.generator.vocabulary import Query
from lexlem_cli.architectures.model import Model
from lexlem_cli.architectures.ranker import foreign
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.architectures.supervised.corrections import Corrections
from lexlem_cli.architectures.supervised.ensemble import (
    ENSEMBLE_PART,
    ENSEMBLE_SCHEMA,
    collect_low_confidence_words,
    run_generator,
)
from lexlem_cli.architectures.supervised.queries import QueryBuilder
from lexlem_cli.candidates.registry import open_analyser
from lexlem_cli.candidates.source import Source
from lexlem_cli.core.records import Batch, Option, Prediction
from lexlem_cli.core.spelling import has_same_numbers, is_verbatim, normalize_text
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors
from lexlem_cli.networks.device import check_device

READS_LEXICON_SETTING = "generator.reads_lexicon"

# A key of `ENSEMBLE_PART`. An older release rejects an unknown key, but would ignore an unknown part.
_CORRECTIONS_KEY = "corrections"
_MAX_CACHED_QUERY_COUNT = 200_000
_FALLBACK_PROBABILITY = 0.5


class SupervisedModel(Model):
    """The base class of the models that have a ranker and a generator."""

    has_tagger = True

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        check_device(device)
        self.is_on_cuda = device == "cuda"
        # The ranker caches candidates by form, so its sources must not read context.
        substitute = file.info.settings.get("ranker.in_place_of_context")
        context_free_sources = [
            open_analyser(substitute)
            if substitute and source.reads_context
            else source.get_context_free_source()
            for source in sources
        ]
        self.ranker = Ranker.load(file, context_free_sources, device)
        self.lexicon = self.ranker.candidate_generator.lexicon
        query_lexicon = self.lexicon if file.info.settings[READS_LEXICON_SETTING] else None
        self.query_builder = QueryBuilder(sources, query_lexicon)

    @cached_property
    def generator(self) -> Generator:
        """The generator. It is loaded on first use, because many runs never need it."""
        with wrap_load_errors(self.file.name):
            return Generator.from_file(self.file, self.device)

    def normalize_form(self, form: str) -> str:
        """Return `form` in the spelling that the lexicon uses."""
        return self.ranker.candidate_generator.normalizer.normalize_form(normalize_text(form))

    def has_seen_form(self, form: str) -> bool:
        return self.normalize_form(form) in self.lexicon.seen_forms

    def get_candidate_lemmas(self, form: str) -> list[str]:
        form = normalize_text(form)
        if is_verbatim(form):
            return []
        source_lemmas = [
            candidate.lemma for source in self.sources for candidate in source.get_candidates_safely(form)
        ]
        return list(dict.fromkeys([*source_lemmas, *self.lexicon.look_up_lemmas(form, "")]))

    def build_queries(self, batch: Batch) -> list[Query]:
        """Tag `batch` with the ranker, and return the generator's query for each word."""
        predicted_tags = self.ranker.predict_all_tags(batch.drop_placeholder_tags(), correct_upos=True)
        return self.query_builder.build_queries(batch, predicted_tags)


class RankerModel(SupervisedModel):
    """The ranker selects each lemma. The generator rescores only low-confidence out-of-vocabulary words."""

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        stored = file.read_json(ENSEMBLE_PART)
        tables = stored.pop(_CORRECTIONS_KEY, None)
        self.corrections = Corrections.from_dict(file, tables) if tables else None
        self.ensemble_weights = ENSEMBLE_SCHEMA.load(file, stored)

    def store_corrections(self, corrections: Corrections) -> None:
        """Replace the corrections of this model, and those in its file."""
        self.corrections = corrections
        stored = ENSEMBLE_SCHEMA.dump(self.ensemble_weights)
        self.file.write_json(ENSEMBLE_PART, stored | {_CORRECTIONS_KEY: corrections.to_dict()})

    def predict(
        self, batch: Batch, *, include_n_best: bool = False, include_tags: bool = False
    ) -> Prediction:
        batch, word_indices = batch.drop_placeholder_tags(), np.arange(len(batch.forms))
        ranker, threshold = self.ranker, self.ensemble_weights.threshold
        encoded_batch = ranker.encode_batch(
            batch, include_all_words=include_tags, include_oov_words=threshold > 0
        )
        ranking = ranker.rank_candidates(encoded_batch)
        prediction = Prediction(ranking.lemmas)
        if include_n_best:
            prediction.n_best = ranking.get_n_best(word_indices)
        if include_tags:
            prediction.tags = ranker.predict_tags(encoded_batch, word_indices)
        if words := collect_low_confidence_words(
            ranker, encoded_batch, ranking, self.query_builder, threshold
        ):
            for word, hypothesis in zip(words, run_generator(self.generator, words), strict=True):
                rescored_lemmas = self.ensemble_weights.rescore_lemmas(word, hypothesis)
                prediction.lemmas[word.word_index] = rescored_lemmas[0].lemma
                if include_n_best:
                    prediction.n_best[word.word_index] = rescored_lemmas
        foreign_scores = ranker.cache.foreign_scores[encoded_batch.form_indices]
        foreign_probabilities = foreign.find_foreign_words(foreign_scores, batch.sentence_lengths)
        for index, probability in foreign_probabilities.items():
            prediction.lemmas[index] = normalize_text(batch.forms[index])
            if include_n_best:
                prediction.n_best[index] = [
                    Option(prediction.lemmas[index], probability, foreign.SOURCE_NAME)
                ]
        if self.corrections:
            self.corrections.correct_prediction(batch, prediction, foreign_probabilities)
        return prediction


class LexEnLemModel(SupervisedModel):
    """The generator decodes every lemma. The ranker serves only as the tagger."""

    def __init__(self, file: ModelFile, sources: Sequence[Source], device: str) -> None:
        super().__init__(file, sources, device)
        self._lemma_cache: dict[Query, Option] = {}

    def predict(
        self, batch: Batch, *, include_n_best: bool = False, include_tags: bool = False
    ) -> Prediction:
        queries, cache = self.build_queries(batch), self._lemma_cache
        if len(cache) > _MAX_CACHED_QUERY_COUNT:
            cache.clear()
        uncached_queries = [query for query in dict.fromkeys(queries) if query not in cache]
        new_lemmas = generate_with_fallback(self.generator, uncached_queries)
        cache.update((query, lemma) for query, lemma in new_lemmas.items() if not is_verbatim(query.form))
        scored_lemmas = [new_lemmas.get(query) or cache[query] for query in queries]
        return Prediction(
            [scored_lemma.lemma for scored_lemma in scored_lemmas],
            [[scored_lemma] for scored_lemma in scored_lemmas] if include_n_best else [],
            [query.tag for query in queries] if include_tags else [],
        )


def generate_with_fallback(generator: Generator, queries: Sequence[Query]) -> dict[Query, Option]:
    """Return a lemma for each query. An invalid output is replaced by the first candidate or the form."""
    lemma_by_query = {query: Option(query.form, 1.0, "form") for query in queries}
    decodable_queries = [query for query in lemma_by_query if not is_verbatim(query.form)]
    for query, hypothesis in zip(
        decodable_queries, generator.generate_lemmas(decodable_queries), strict=True
    ):
        lemma_by_query[query] = _select_lemma(query, hypothesis)
    return lemma_by_query


def _select_lemma(query: Query, hypothesis: Hypothesis) -> Option:
    if hypothesis.lemma:
        return Option(hypothesis.lemma, hypothesis.probability, SOURCE_NAME)
    for lemma in query.candidates:
        if has_same_numbers(query.form, lemma):
            return Option(lemma, _FALLBACK_PROBABILITY, "candidate")
    return Option(query.form, _FALLBACK_PROBABILITY, "form")
