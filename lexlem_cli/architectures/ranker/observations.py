"""Counts the words of training sentences, and builds the lexicon and the suffix rules from the counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.tags import TagSet
from lexlem_cli.candidates.lexicon import Lexicon, Observation, get_lemma_key
from lexlem_cli.candidates.normalization import SpellingNormalizer
from lexlem_cli.candidates.rules import AffixRules
from lexlem_cli.core.spelling import is_verbatim, lower
from lexlem_cli.formats.treebank import TrainingSentence


def count_observations(
    sentences: Iterable[TrainingSentence], tag_set: TagSet, normalizer: SpellingNormalizer
) -> Counter[Observation]:
    """Return the counts of the words of `sentences`, with normalized forms and without verbatim tokens."""
    counts: Counter[Observation] = Counter()
    word_counts = Counter(word for sentence in sentences for word in sentence.iter_words())
    for (form, lemma, tag), count in word_counts.items():
        if not is_verbatim(form):
            counts[
                Observation(normalizer.normalize_form(form), lemma, tag.upos, tag_set.id_by_tag.get(tag, -1))
            ] += count
    return counts


def build_lexicon_and_rules(counts: Mapping[Observation, int], tag_set: TagSet) -> tuple[Lexicon, AffixRules]:
    """Return the lexicon of the observations in `counts`, and the suffix rules learned from them."""
    pairs = dict.fromkeys((lower(word.form), get_lemma_key(word.lemma)) for word in counts if word.lemma)
    return Lexicon.from_observations(counts, [tag.upos for tag in tag_set.tags]), AffixRules.from_pairs(pairs)


def rebuild_lexicon(
    candidate_generator: CandidateGenerator, counts: Mapping[Observation, int], tag_set: TagSet
) -> CandidateGenerator:
    """Return a copy of `candidate_generator` whose lexicon and suffix rules are built from `counts`."""
    lexicon, rules = build_lexicon_and_rules(counts, tag_set)
    return replace(candidate_generator, lexicon=lexicon, rules=rules)
