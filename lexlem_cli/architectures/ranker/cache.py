"""Caches everything that depends on the form alone, so that each distinct form is computed once."""

import pickle
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from lexlem_cli.architectures.ranker import foreign
from lexlem_cli.architectures.ranker.candidate_records import (
    MAX_CANDIDATES,
    TYPO,
    CandidateBatch,
    is_attested,
)
from lexlem_cli.architectures.ranker.features import extract_features
from lexlem_cli.architectures.ranker.tables import RankerTables
from lexlem_cli.core import arrays
from lexlem_cli.core.arrays import Array
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.networks.runner import Runner

# The cache is full when it exceeds this many forms, or the candidates or characters of as many typical ones.
_MAX_FORM_COUNT = 150_000
_CANDIDATES_PER_FORM = 2
_CHARACTERS_PER_FORM = 50
_MIN_HEADROOM = 20_000  # forms that one call can add beyond that limit
_FORMS_PER_RUN = 256  # The network's arrays for this many forms fit in the CPU cache.
_MAX_PENDING_EXPORTS = 32  # runs of the network; older ones are dropped, which bounds a message's size


class CacheEntries(NamedTuple):
    """The computed entries of several forms. See `FormCache` for the meaning of each field."""

    forms: list[str]
    form_vectors: Array
    candidate_counts: Array
    likely_counts: Array
    is_oov: Array
    foreign_scores: Array
    lemmas: list[str]
    origins: Array
    prior_logits: Array
    candidate_vectors: Array


class FormCache:
    """Arrays indexed by form and by candidate. When one is full, only the forms in use are kept."""

    # One entry per form.
    form_vectors: Array  # (forms, width): the input of the context layers
    candidate_offsets: Array  # the index of the form's first candidate
    candidate_counts: Array
    likely_counts: Array  # The likely candidates come first. The rest compete only if the input has a UPOS.
    is_oov: Array
    foreign_scores: Array  # See foreign.py.
    # One entry per candidate.
    lemmas: list[str]
    origins: Array
    prior_logits: Array  # the score without context
    vector_indices: Array  # the row in `candidate_vectors`; a form's only candidate has none
    candidate_vectors: Array  # (rows, candidate_width)

    def __init__(self, tables: RankerTables, run_graph: Runner) -> None:
        self._tables = tables
        self._run_graph = run_graph
        self._pending_entries: deque[CacheEntries] = deque(maxlen=0)
        self._reset(0)

    def get_or_compute_indices(self, forms: Sequence[str]) -> Array:
        """Return each form's index in the per-form arrays. The indices are valid until the next call."""
        indices = np.fromiter(map(self._index_by_form.get, forms, repeat(-1)), np.int64, len(forms))
        self._is_reused[indices] = True
        misses = (indices < 0).nonzero()[0]
        if not len(misses):
            return indices
        missing_forms = list(map(forms.__getitem__, misses.tolist()))
        new_forms = sorted(set(missing_forms))  # Sorted lookups reuse an analyser's cached dictionary pages.
        if not self._has_capacity(len(new_forms)):
            reused_entries = self._get_reused_entries()
            self._reset(len(set(forms)))
            self._store_entries(reused_entries)
            return self.get_or_compute_indices(forms)
        for start in range(0, len(new_forms), _FORMS_PER_RUN):
            entries = self._compute_entries(new_forms[start : start + _FORMS_PER_RUN])
            self._store_entries(entries)
            self._pending_entries.append(entries)
        indices[misses] = np.fromiter(
            map(self._index_by_form.__getitem__, missing_forms), np.int64, len(misses)
        )
        return indices

    def export_entries(self) -> bytes:
        """Return a message with the entries computed since `import_entries`, or `b""` if there are none."""
        pending_entries, self._pending_entries = self._pending_entries, deque(maxlen=0)
        return pickle.dumps(pending_entries, pickle.HIGHEST_PROTOCOL) if pending_entries else b""

    def import_entries(self, messages: Iterable[bytes]) -> None:
        """Store the entries of `messages`, which are other workers' non-empty `export_entries` results.

        It also starts recording new entries, so a process that is not a worker keeps no second copy.
        """
        self._pending_entries = deque(maxlen=_MAX_PENDING_EXPORTS)
        for message in messages:
            for entries in pickle.loads(message):
                if self._has_capacity(len(entries.forms)):
                    self._store_entries(entries)

    def _has_capacity(self, new_form_count: int) -> bool:
        return (
            new_form_count <= self._headroom
            and self._form_count <= _MAX_FORM_COUNT
            and len(self.lemmas) <= _MAX_FORM_COUNT * _CANDIDATES_PER_FORM
            and self._character_count <= _MAX_FORM_COUNT * _CHARACTERS_PER_FORM
        )

    def _get_reused_entries(self) -> CacheEntries:
        """Return the entries that were read again since they were stored, up to half of the capacity."""
        # An entry is imported again if this process has computed it too, so an index may have no form.
        forms, indices = list(self._index_by_form), np.fromiter(self._index_by_form.values(), np.int64)
        sizes = np.maximum(
            self.candidate_counts[indices] / _CANDIDATES_PER_FORM,
            np.fromiter(map(len, forms), np.int64) / _CHARACTERS_PER_FORM,
        )
        is_reused = self._is_reused[indices]
        is_kept = is_reused & ((np.maximum(sizes, 1) * is_reused).cumsum() <= _MAX_FORM_COUNT / 2)
        indices = indices[is_kept]
        counts = self.candidate_counts[indices]
        candidate_indices = arrays.concatenate_ranges(self.candidate_offsets[indices], counts)
        vector_indices = self.vector_indices[candidate_indices[(counts > 1).repeat(counts)]]
        return CacheEntries(
            forms=list(compress(forms, is_kept.tolist())),
            form_vectors=self.form_vectors[indices],
            candidate_counts=counts,
            likely_counts=self.likely_counts[indices],
            is_oov=self.is_oov[indices],
            foreign_scores=self.foreign_scores[indices],
            lemmas=list(map(self.lemmas.__getitem__, candidate_indices.tolist())),
            origins=self.origins[candidate_indices],
            prior_logits=self.prior_logits[candidate_indices],
            candidate_vectors=self.candidate_vectors[vector_indices],
        )

    def _reset(self, new_form_count: int) -> None:
        """Empty the cache, and size it so that one call can add `new_form_count` forms."""
        settings = self._tables.settings
        self._headroom = max(new_form_count, _MIN_HEADROOM)
        form_capacity = _MAX_FORM_COUNT + self._headroom
        candidate_capacity = _MAX_FORM_COUNT * _CANDIDATES_PER_FORM + self._headroom * MAX_CANDIDATES
        self._index_by_form: dict[str, int] = {}
        self._form_count = self._character_count = self._vector_count = 0
        # The pages of `np.empty` use no memory until they are written.
        self.form_vectors = np.empty((form_capacity, settings.width), np.float32)
        self.candidate_offsets = np.empty(form_capacity, np.int64)
        self.candidate_counts = np.empty(form_capacity, np.int64)
        self.likely_counts = np.empty(form_capacity, np.int64)
        self.is_oov = np.empty(form_capacity, np.bool_)
        self.foreign_scores = np.empty(form_capacity, np.float32)
        self._is_reused = np.zeros(form_capacity + 1, np.bool_)  # The last item absorbs the index -1.
        self.lemmas = []
        self.origins = np.empty(candidate_capacity, np.int32)
        self.prior_logits = np.empty(candidate_capacity, np.float32)
        self.vector_indices = np.empty(candidate_capacity, np.int32)
        self.candidate_vectors = np.empty((candidate_capacity, settings.candidate_width), np.float16)

    def _compute_entries(self, forms: list[str]) -> CacheEntries:
        """Generate and score the candidates of `forms`, and prune those that are unlikely and unattested."""
        tables = self._tables
        candidates = tables.candidate_generator.generate_candidates(forms)
        form_features, candidate_features = extract_features(candidates, tables.candidate_generator)
        counts, origins = np.array(candidates.candidate_counts), np.array(candidates.origins, np.int32)
        form_indices = arrays.compute_segment_ids(counts)
        form_vectors, candidate_vectors, prior_logits = self._run_graph(
            "forms",
            tables.form_vocabulary.get_ids(form_features),
            tables.candidate_vocabulary.get_ids(candidate_features),
            form_indices,
            arrays.build_padded_indices(counts, int(counts.max())),
        )
        prior_logits = prior_logits - candidates.compute_typo_penalties()
        if tables.settings.whole_name_bonus or tables.settings.name_capital_bonus:
            prior_logits += candidates.compute_name_bonuses(tables.settings)
        is_likely = arrays.compute_segment_softmax(prior_logits, counts) >= tables.settings.pruning
        is_likely[arrays.compute_segment_argmax(prior_logits, counts)] = True
        if any(candidates.is_mid_sentence_capital):
            is_likely[_find_best_names(candidates, prior_logits)] = True
        kept = (is_likely | is_attested(origins)).nonzero()[0]
        kept = kept[np.lexsort((~is_likely[kept], form_indices[kept]))]
        kept_counts = np.bincount(form_indices[kept])
        return CacheEntries(
            forms=forms,
            form_vectors=form_vectors,
            candidate_counts=kept_counts,
            likely_counts=np.bincount(form_indices[is_likely]),
            is_oov=np.array(candidates.is_oov),
            foreign_scores=foreign.score_forms(candidates, tables.candidate_generator),
            # A suffix rule can leave a space at the end of a lemma.
            lemmas=[normalize_text(candidates.output_lemmas[index]) for index in kept.tolist()],
            origins=(origins | TYPO * candidates.find_typo_candidates())[kept],
            prior_logits=prior_logits[kept],
            candidate_vectors=candidate_vectors[kept[kept_counts[form_indices[kept]] > 1]].astype(np.float16),
        )

    def _store_entries(self, entries: CacheEntries) -> None:
        counts = entries.candidate_counts
        span = slice(self._form_count, self._form_count + len(entries.forms))
        self.form_vectors[span], self.is_oov[span] = entries.form_vectors, entries.is_oov
        self.foreign_scores[span] = entries.foreign_scores
        self.candidate_counts[span], self.likely_counts[span] = counts, entries.likely_counts
        self.candidate_offsets[span] = len(self.lemmas) + arrays.compute_segment_offsets(counts)
        self._index_by_form.update(zip(entries.forms, range(span.start, span.stop), strict=True))
        self._form_count = span.stop
        self._character_count += sum(map(len, entries.forms))

        span = slice(len(self.lemmas), len(self.lemmas) + len(entries.lemmas))
        self.lemmas += entries.lemmas
        self.origins[span], self.prior_logits[span] = entries.origins, entries.prior_logits
        self.vector_indices[span] = self._vector_count + (counts > 1).repeat(counts).cumsum() - 1

        span = slice(self._vector_count, self._vector_count + len(entries.candidate_vectors))
        self.candidate_vectors[span] = entries.candidate_vectors
        self._vector_count = span.stop


def _find_best_names(candidates: CandidateBatch, prior_logits: Array) -> Array:
    """Return the index of the best capitalized candidate of each capitalized form inside a sentence."""
    is_name = [lemma[0].isupper() for lemma in candidates.lemmas]
    counts = np.array(candidates.candidate_counts)
    best_indices = arrays.compute_segment_argmax(np.where(is_name, prior_logits, -np.inf), counts)
    return best_indices[candidates.is_mid_sentence_capital]
