"""Runs a trained ranker: call `encode_batch`, and pass its result to `rank_candidates` or `predict_tags`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

import numpy as np

from lexlem_cli.architectures.ranker.cache import FormCache
from lexlem_cli.architectures.ranker.tables import RANKER_NAME, RankerTables
from lexlem_cli.architectures.ranker.truecasing import truecase_forms
from lexlem_cli.candidates.source import Source
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.records import BLANK, Batch, Option, Tag
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.runner import Runner, open_runner

_CPU_WORDS_PER_RUN = 1000  # The network's arrays for this many words fit in the CPU cache.
_CUDA_WORDS_PER_RUN = 50_000
_MAX_TAG_LOG_ODDS = 3.3  # the most evidence that an untrusted input tag can contribute
_TAG_EXPONENT = 3


@dataclass
class EncodedBatch:
    """A batch after the context layers. It is valid until the ranker encodes another batch."""

    batch: Batch
    # Arrays of shape (words,).
    form_indices: Array  # into the cache
    candidate_counts: Array
    has_tag: Array  # whether the input has a UPOS or FEATS
    is_tag_untrusted: Array  # whether that tag is weighed against the context
    vector_indices: Array  # into `vectors`; only meaningful for the words that were encoded
    vectors: Array  # (encoded words, width)

    def get_vectors(self, word_indices: Array) -> Array:
        """Return the context vectors of these encoded words, with shape (len(word_indices), width)."""
        return self.vectors[self.vector_indices[word_indices]]


@dataclass
class Ranking:
    """The probabilities of a batch's candidates. It is valid until the ranker encodes another batch."""

    ranker: Ranker
    probabilities: Array  # (candidates,); a word's total is below 1, because all may be wrong
    # One entry per word.
    form_indices: Array  # into the cache
    candidate_counts: Array
    candidate_offsets: Array  # into `probabilities`
    lemmas: list[str]  # the most probable candidate
    confidences: Array  # its probability

    def get_n_best(self, word_indices: Array) -> list[list[Option]]:
        """Return the candidates of each of these words, most probable first."""
        cache, counts = self.ranker.cache, self.candidate_counts[word_indices]
        probabilities = self.probabilities[
            arrays.concatenate_ranges(self.candidate_offsets[word_indices], counts)
        ]
        order = np.lexsort((-probabilities, arrays.compute_segment_ids(counts)))
        cache_indices = arrays.concatenate_ranges(
            cache.candidate_offsets[self.form_indices[word_indices]], counts
        )[order]
        origins = cache.origins[cache_indices].tolist()
        name_by_origin = {
            origin: self.ranker.candidate_generator.get_source_name(origin) for origin in set(origins)
        }
        lemmas = map(cache.lemmas.__getitem__, cache_indices.tolist())
        source_names = map(name_by_origin.__getitem__, origins)
        scored_lemmas = map(Option, lemmas, probabilities[order].tolist(), source_names, strict=True)
        return [list(islice(scored_lemmas, count)) for count in counts.tolist()]

    def find_low_confidence_oov_words(self, threshold: float) -> Array:
        """Return the indices of the out-of-vocabulary words whose confidence is below `threshold`."""
        return (self.ranker.cache.is_oov[self.form_indices] & (self.confidences < threshold)).nonzero()[0]


class Ranker:
    def __init__(self, tables: RankerTables, run_graph: Runner) -> None:
        self.tables = tables
        self.candidate_generator = tables.candidate_generator
        self.cache = FormCache(tables, run_graph)
        self._run_graph = run_graph

    @classmethod
    def load(cls, file: ModelFile, sources: Sequence[Source], device: str) -> Self:
        """Load the ranker in `file` onto `device`, with `sources` as its analysers."""
        tables = RankerTables.load(file, sources)
        return cls(tables, open_runner(file, RANKER_NAME, device, tables.build_network))

    @property
    def _words_per_run(self) -> int:
        return _CUDA_WORDS_PER_RUN if self._run_graph.is_on_cuda else _CPU_WORDS_PER_RUN

    def encode_batch(
        self, batch: Batch, *, include_all_words: bool = False, include_oov_words: bool = False
    ) -> EncodedBatch:
        """Look up the candidates of `batch`, and compute a context vector for each word that has several.

        `predict_tags` needs a vector for other words too: `include_all_words` computes one for every word,
        and `include_oov_words` for the out-of-vocabulary words.
        """
        cache = self.cache
        form_indices = cache.get_or_compute_indices(truecase_forms(batch, self.candidate_generator))
        has_upos, has_feats = _is_filled(batch.upos), _is_filled(batch.feats)
        counts = np.where(has_upos, cache.candidate_counts[form_indices], cache.likely_counts[form_indices])
        needs_vector = (counts > 1) | cache.is_oov[form_indices] & include_oov_words | include_all_words
        has_tag = has_upos | has_feats
        may_overrule_tags = has_tag.any() and not batch.trust_tags
        return EncodedBatch(
            batch=batch,
            form_indices=form_indices,
            candidate_counts=counts,
            has_tag=has_tag,
            is_tag_untrusted=has_tag & _has_context(batch) if may_overrule_tags else np.zeros_like(has_tag),
            vector_indices=needs_vector.cumsum() - 1,
            vectors=self._encode_context(form_indices, np.array(batch.sentence_lengths), needs_vector),
        )

    def _encode_context(self, form_indices: Array, sentence_lengths: Array, needs_vector: Array) -> Array:
        """Return the context vectors of the words that `needs_vector` marks."""
        if not needs_vector.any():
            return np.empty((0, 0))
        ends = sentence_lengths.cumsum()
        run_ids = ends // self._words_per_run
        run_starts = (run_ids[1:] != run_ids[:-1]).nonzero()[0] + 1
        vectors, reaches = [], self.tables.settings.reaches
        for first, last in pairwise([0, *run_starts.tolist(), len(ends)]):
            span = slice(ends[first] - sentence_lengths[first], ends[last - 1])
            if len(target_indices := needs_vector[span].nonzero()[0]):
                form_vectors = self.cache.form_vectors.take(form_indices[span], 0)
                windows = arrays.build_context_windows(sentence_lengths[first:last], reaches)
                vectors += self._run_graph("context", form_vectors, windows, target_indices)
        return np.concatenate(vectors)

    def rank_candidates(self, encoded: EncodedBatch) -> Ranking:
        """Return the probability of each word's candidates, given its context and any input tag."""
        batch, counts, cache = encoded.batch, encoded.candidate_counts, self.cache
        cache_indices = arrays.concatenate_ranges(cache.candidate_offsets[encoded.form_indices], counts)
        offsets, prior_logits = arrays.compute_segment_offsets(counts), cache.prior_logits[cache_indices]

        def score_candidates(word_indices: Array, tag_parts: Array) -> tuple[Array, Array]:
            """Return the indices of these words' candidates, and their logits in context."""
            indices = arrays.concatenate_ranges(offsets[word_indices], counts[word_indices])
            vectors = cache.candidate_vectors[cache.vector_indices[cache_indices[indices]]].astype(np.float32)
            (context_logits,) = self._run_graph(
                "scores",
                encoded.get_vectors(word_indices),
                tag_parts,
                arrays.compute_segment_ids(counts[word_indices]),
                vectors,
            )
            return indices, prior_logits[indices] + context_logits

        logits = prior_logits.copy()
        is_ambiguous, is_untrusted = counts > 1, encoded.is_tag_untrusted
        # A word with an untrusted tag is scored twice: without the tag here, and with it below.
        is_scored_untagged = is_ambiguous & (is_untrusted | ~encoded.has_tag)
        for word_indices in self._split_into_runs(is_scored_untagged.nonzero()[0]):
            indices, untagged_logits = score_candidates(
                word_indices, np.zeros((len(word_indices), 1), np.int64)
            )
            logits[indices] = untagged_logits
        for word_indices in self._split_into_runs((is_ambiguous & encoded.has_tag).nonzero()[0]):
            tags = [(batch.upos[index], batch.feats[index]) for index in word_indices.tolist()]
            indices, tagged_logits = score_candidates(word_indices, self.tables.tag_set.encode_tags(tags))
            run_counts = counts[word_indices]
            combined_logits = _combine_logits(
                tagged_logits, logits[indices], prior_logits[indices], run_counts
            )
            logits[indices] = np.where(
                np.repeat(is_untrusted[word_indices], run_counts), combined_logits, tagged_logits
            )
        probabilities = arrays.compute_segment_softmax(logits, counts)
        best_indices = arrays.compute_segment_argmax(probabilities, counts)
        lemmas = list(map(cache.lemmas.__getitem__, cache_indices[best_indices].tolist()))
        return Ranking(
            self, probabilities, encoded.form_indices, counts, offsets, lemmas, probabilities[best_indices]
        )

    def predict_all_tags(self, batch: Batch, *, correct_upos: bool = False) -> list[Tag]:
        """Encode `batch`, and return the result of `predict_tags` for all of its words."""
        return self.predict_tags(
            self.encode_batch(batch, include_all_words=True),
            np.arange(len(batch.forms)),
            correct_upos=correct_upos,
        )

    def predict_tags(
        self, encoded: EncodedBatch, word_indices: Array, *, correct_upos: bool = False
    ) -> list[Tag]:
        """Return each of these words' input tag, completed from the most probable tag that agrees with it.

        With `correct_upos`, an untrusted input UPOS that is very improbable in its context is replaced.
        """
        tag_set, batch = self.tables.tag_set, encoded.batch
        tags = []
        for run_indices in self._split_into_runs(word_indices):
            (run_logits,) = self._run_graph("tag_scores", encoded.get_vectors(run_indices))
            best_ids = run_logits.argmax(1).tolist()
            for index, logits, best_id in zip(run_indices.tolist(), run_logits, best_ids, strict=True):
                upos, feats = tag_set.normalize_upos(batch.upos[index]), batch.feats[index]
                best_tag = tag_set.tags[best_id]
                if upos not in (BLANK, best_tag.upos) and (correct_upos or feats == BLANK):
                    matching_ids = tag_set.ids_by_upos.get(upos)
                    matching_id = matching_ids[logits[matching_ids].argmax()] if matching_ids else best_id
                    is_improbable = logits[best_id] - logits[matching_id] > _MAX_TAG_LOG_ODDS
                    if correct_upos and encoded.is_tag_untrusted[index] and is_improbable:
                        upos, feats = best_tag
                    elif feats == BLANK and matching_ids:
                        feats = tag_set.tags[matching_id].feats
                elif feats == BLANK:
                    feats = best_tag.feats
                tags.append(Tag(best_tag.upos if upos == BLANK else upos, feats))
        return tags

    def _split_into_runs(self, word_indices: Array) -> Iterator[Array]:
        size = self._words_per_run
        return (word_indices[start : start + size] for start in range(0, len(word_indices), size))


def _is_filled(column: list[str]) -> Array:
    """Return whether each value of `column` is not `BLANK`."""
    if column.count(BLANK) == len(column):
        return np.zeros(len(column), np.bool_)
    return np.fromiter(map(BLANK.__ne__, column), np.bool_, len(column))


def _has_context(batch: Batch) -> Array:
    """Return, for each word, whether its sentence has at least two forms that start with a letter."""
    sentence_indices = arrays.compute_segment_ids(np.array(batch.sentence_lengths))
    is_alphabetic = [form[:1].isalpha() for form in batch.forms]
    return np.bincount(sentence_indices, is_alphabetic)[sentence_indices] > 1


def _combine_logits(
    tagged_logits: Array, untagged_logits: Array, prior_logits: Array, counts: Array
) -> Array:
    """Return one logit per candidate, treating the input tag as noisy evidence.

    `tagged_logits` and `untagged_logits` are the network's outputs with and without the input tag, and
    `counts` is the candidate count of each word. Half of the context-free `prior_logits` is subtracted, so
    that a tag can override the most frequent lemma. The result keeps the normalizer of `tagged_logits`.
    """

    def normalize_weights(weights: Array) -> tuple[Array, Array]:
        sums = np.repeat(np.add.reduceat(weights, arrays.compute_segment_offsets(counts)), counts)
        return weights / sums, sums

    tag_probabilities, tag_sums = normalize_weights(np.exp(np.clip(tagged_logits, -60, 60), dtype=np.float64))
    probability_floor = np.exp(-_MAX_TAG_LOG_ODDS / _TAG_EXPONENT)
    tag_likelihoods = (tag_probabilities + probability_floor) ** _TAG_EXPONENT
    context_weights = np.exp(np.clip(untagged_logits - prior_logits / 2, -60, 60), dtype=np.float64)
    probabilities, _ = normalize_weights(tag_likelihoods * context_weights)
    return np.log(probabilities * tag_sums)
