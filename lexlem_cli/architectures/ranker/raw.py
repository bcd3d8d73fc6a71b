"""Derives two things from raw text: statistics of forms and lemmas, and labelled examples of homonyms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np

from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.paradigms import guess_edits
from lexlem_cli.architectures.ranker.tags import TagSet
from lexlem_cli.architectures.rawtext import SENTENCE_BOUNDARY_ID, FormIdSequence
from lexlem_cli.candidates.corpus_statistics import UNAMBIGUOUS_COLUMN, CorpusStatistics, WordFrequencies
from lexlem_cli.candidates.lexicon import Observation, get_lemma_key
from lexlem_cli.candidates.source import Candidate, get_dictionary_analyses
from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import lower
from lexlem_cli.formats.treebank import TrainingSentence

NO_TAG = Tag(BLANK, BLANK)

_MIN_RAW_FREQUENCY = 30
_MAX_TREEBANK_FREQUENCY = 3
_MIN_LOG2_RATIO = 5  # between the counts of a dominant lemma's unambiguous forms and of any other lemma's
_MAX_EXAMPLES_PER_FORM = 40
_WINDOW_SIZE = 4  # words on each side of a homonym


@dataclass
class RawCorpus:
    """A tokenized raw text."""

    form_counts: Counter[str]  # by form, in the order of the form ids, which start at 1
    id_chunks: FormIdSequence  # the text as form ids


def compute_corpus_statistics(
    form_counts: Mapping[str, int], candidate_generator: CandidateGenerator, seed: int
) -> CorpusStatistics:
    """Return the statistics of the raw text's forms, and of the lemmas to which they may belong.

    No lemma is looked up in the lexicon, because that would leak each fold's labels into its features.
    """
    lexicon, sources = candidate_generator.lexicon, candidate_generator.sources
    word_frequencies = WordFrequencies.from_counts(form_counts, lexicon.strings.forms)
    guesses = {}
    if candidate_generator.policy.guess_paradigms:
        translation = str.maketrans(word_frequencies.letter_map)
        known_pairs = dict.fromkeys(
            (form.translate(translation), get_lemma_key(lemma).translate(translation))
            for form in lexicon.strings.forms
            for lemma in lexicon.get_lemmas(form)
        )
        guesses = guess_edits(word_frequencies.counts, known_pairs, seed)

    def compute_lemma_weights(form: str) -> dict[str, float]:
        weights = {
            get_lemma_key(lemma): 1.0 for source in sources for lemma, _ in source.get_candidates_safely(form)
        }
        form = lower(form)
        if guesses:
            return {edit.apply(form): weight for edit, weight in guesses.get(form, {}).items()} | weights
        return weights or candidate_generator.rules.generate_candidates(form, form_counts.__contains__, 4)

    return CorpusStatistics.from_frequencies(word_frequencies, compute_lemma_weights, guesses)


def build_homonym_examples(
    raw_corpus: RawCorpus,
    candidate_generator: CandidateGenerator,
    observations: Iterable[Observation],
    tag_set: TagSet,
    seed: int,
) -> list[TrainingSentence]:
    """Return shuffled windows of the raw text, in each of which one homonym is labelled.

    The homonym is frequent in the raw text, rare in the treebank, and ambiguous within one word class. Its
    label is the lemma whose unambiguous forms are by far the most frequent.
    """
    lexicon, sources = candidate_generator.lexicon, candidate_generator.sources
    tag_ids_by_analyser_tag: dict[str, Counter[int]] = defaultdict(Counter)
    for observation in observations:
        for lemma, analyser_tag in get_dictionary_analyses(sources, observation.form):
            tag_ids_by_analyser_tag[analyser_tag][observation.tag_id] += lemma == observation.lemma
    forms = ["", *raw_corpus.form_counts]
    label_by_form_id: dict[int, tuple[str, Tag]] = {}
    sampling_rates = np.zeros(len(forms))
    for form_id, (form, count) in enumerate(raw_corpus.form_counts.items(), 1):
        if (
            count < _MIN_RAW_FREQUENCY
            or not form.islower()
            or lexicon.count_occurrences(form) > _MAX_TREEBANK_FREQUENCY
        ):
            continue
        if analyses := _find_dominant_analyses(
            get_dictionary_analyses(sources, form), candidate_generator.corpus_statistics
        ):
            lemma, analyser_tag = analyses[0]
            tag_ids = +tag_ids_by_analyser_tag[analyser_tag]
            tag = tag_set.tags[tag_ids.most_common(1)[0][0]] if tag_ids and len(analyses) == 1 else NO_TAG
            label_by_form_id[form_id] = lemma, tag
            sampling_rates[form_id] = min(isqrt(count) / 2, _MAX_EXAMPLES_PER_FORM) / count

    rng = np.random.default_rng(seed)
    examples = []
    for form_ids in map(np.asarray, raw_corpus.id_chunks):
        for index in np.flatnonzero(rng.random(len(form_ids)) < sampling_rates[form_ids]).tolist():
            left_context = _truncate_at_boundary(
                form_ids[max(index - _WINDOW_SIZE, 0) : index][::-1].tolist()
            )[::-1]
            window = left_context + _truncate_at_boundary(form_ids[index : index + _WINDOW_SIZE + 1].tolist())
            example = TrainingSentence(
                [forms[form_id] for form_id in window], [""] * len(window), [NO_TAG] * len(window)
            )
            example.lemmas[len(left_context)], example.tags[len(left_context)] = label_by_form_id[
                form_ids[index]
            ]
            examples.append(example)
    return [examples[index] for index in rng.permutation(len(examples))]


def _find_dominant_analyses(
    analyses: Sequence[Candidate], corpus_statistics: CorpusStatistics | None
) -> list[Candidate]:
    """Return the analyses of the dominant lemma, if `analyses` have several lemmas and one word class."""
    keys = list(dict.fromkeys(get_lemma_key(lemma) for lemma, _ in analyses))
    if not corpus_statistics or len(keys) < 2 or len({tag.partition(" ")[0] for _, tag in analyses}) > 1:
        return []
    log_counts = corpus_statistics.get_rows(keys)[:, UNAMBIGUOUS_COLUMN]
    *_, (second_log_count, _), (best_log_count, best_key) = sorted(zip(log_counts, keys, strict=True))
    if best_log_count < second_log_count + _MIN_LOG2_RATIO:
        return []
    return [analysis for analysis in analyses if get_lemma_key(analysis.lemma) == best_key]


def _truncate_at_boundary(form_ids: list[int]) -> list[int]:
    """Return the `form_ids` before the first sentence boundary."""
    return form_ids[: form_ids.index(SENTENCE_BOUNDARY_ID)] if SENTENCE_BOUNDARY_ID in form_ids else form_ids
