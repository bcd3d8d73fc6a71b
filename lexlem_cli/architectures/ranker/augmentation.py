"""Generates training sentences with what real text has and treebanks lack. They do not enter the lexicon."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.imperatives import ImperativeAugmenter
from lexlem_cli.architectures.ranker.names import NameAugmenter
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.candidates.source import get_dictionary_analyses
from lexlem_cli.core.records import Tag
from lexlem_cli.core.spelling import capitalize, lower
from lexlem_cli.formats.treebank import TaggedWord, TrainingSentence

_OPEN_CLASSES = ("NOUN", "VERB", "ADJ")
_MARKUP_PAIRS = ('"', '"'), ("„", "“"), ("**", "**"), ("_", "_"), ("<b>", "</b>"), ("&quot;", "&quot;")
_MARKED_WORD_RATE = 0.2
_MIN_TAG_MAPPING_COUNT = 20  # analyses that are needed to map a treebank tag to an analyser tag


class SentenceAugmenter:
    def __init__(
        self,
        sentences: Sequence[TrainingSentence],
        candidate_generator: CandidateGenerator,
        job: TrainingJob,
    ) -> None:
        """Collect homonyms from `sentences`. `job` supplies the seed, the language and any list of names."""
        self._settings = candidate_generator.settings
        self._add_typos = candidate_generator.policy.correct_typos
        self._rng = Random(job.seed)
        self._replacements = [
            (letter, substitute)
            for substitute, letters in job.language.substitutions.items()
            for letter in list(letters)[:1]
        ]
        word_counts = Counter(word for sentence in sentences for word in sentence.iter_words() if word[1])
        self._homonyms_by_tag = _find_homonyms_by_tag(word_counts, candidate_generator)
        self._imperatives = ImperativeAugmenter(word_counts, self._homonyms_by_tag, self._rng)
        self._names = (
            NameAugmenter(job.names, word_counts, candidate_generator.sources, self._rng)
            if job.names
            else None
        )

    def augment_sentences(
        self, sentences: Sequence[TrainingSentence], tag_only_sentences: Sequence[TrainingSentence]
    ) -> Iterator[TrainingSentence]:
        """Yield altered copies of a random sample of `sentences`, at the rates in the settings.

        Some are also made from `tag_only_sentences`, whose unaltered text would otherwise outnumber them.
        """
        settings, names, all_sentences = self._settings, self._names, [*sentences, *tag_only_sentences]
        augmentations = [
            (sentences, settings.recased_share, self._change_case),
            (sentences, settings.misspelt_share / 2, self._substitute_letters),
            (sentences, settings.misspelt_share / 2 * self._add_typos, self._insert_typo),
            (sentences, settings.homonym_share, self._substitute_homonyms),
            (all_sentences, settings.command_share, self._imperatives.build_command),
            (all_sentences, settings.fragment_rate, self._imperatives.start_at_imperative_form),
            (all_sentences, settings.non_command_rate, self._imperatives.substitute_first_word),
        ]
        if settings.markup_share:  # A rate of 0 would still draw random numbers, and change other samples.
            augmentations.append((sentences, settings.markup_share, self._add_markup))
        if names:
            for transform in names.substitute_names, names.substitute_plural_subject, names.add_speaker:
                augmentations.append((all_sentences, settings.name_rate, transform))
        for originals, rate, transform in augmentations:
            for sentence in originals:
                if self._rng.random() < rate and (words := transform(list(sentence.iter_words()))):
                    forms, lemmas, tags = map(list, zip(*words, strict=True))
                    if forms != sentence.forms:
                        yield TrainingSentence(forms, lemmas, tags)

    def _change_case(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Convert the whole sentence to upper case, lower case or Title Case."""
        convert_case = self._rng.choice([str.upper, lower, capitalize])
        return [(convert_case(form), lemma, tag) for form, lemma, tag in words]

    def _substitute_letters(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Apply a random subset of the substitutions throughout the sentence, as one writer would."""
        for letter, substitute in self._replacements:
            if self._rng.random() < 0.5:
                words = [
                    (
                        form.replace(letter, substitute).replace(capitalize(letter), capitalize(substitute)),
                        lemma,
                        tag,
                    )
                    for form, lemma, tag in words
                ]
        return words

    def _insert_typo(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Misspell one word, and lower-case the names, as examples of unknown forms that are not typos."""
        words = [(lower(form) if tag.upos == "PROPN" else form, lemma, tag) for form, lemma, tag in words]
        index = self._rng.randrange(len(words))
        form, lemma, tag = words[index]
        if len(form) > 4 and form.isalpha() and lemma.islower():
            offset = self._rng.randrange(1, len(form) - 1)
            first, second, extra = form[offset], form[offset + 1], self._rng.choice(form)
            # A deletion (at twice the rate), a transposition, a doubling, a wrong letter and an insertion.
            typos = [
                second,
                second,
                second + first,
                first * 2 + second,
                extra + second,
                first + extra + second,
            ]
            words[index] = (form[:offset] + self._rng.choice(typos) + form[offset + 2 :], lemma, tag)
        return words

    def _add_markup(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Enclose some lower-case words in quotation marks or markup, which must not change any lemma."""
        if (sign_tag := words[-1][2]).upos != "PUNCT":
            return []
        new_words: list[TaggedWord] = []
        for word in words:
            if word[0].islower() and self._rng.random() < _MARKED_WORD_RATE:
                opening, closing = self._rng.choice(_MARKUP_PAIRS)
                new_words += (opening, opening, sign_tag), word, (closing, closing, sign_tag)
            else:
                new_words.append(word)
        return new_words

    def _substitute_homonyms(self, words: list[TaggedWord]) -> list[TaggedWord]:
        """Replace words by ambiguous forms with the same tag, to train context to override the prior."""
        indices = [index for index, (_, _, tag) in enumerate(words) if tag in self._homonyms_by_tag]
        for index in self._rng.sample(indices, min(len(indices), 1 + len(words) // 8)):
            original_form, _, tag = words[index]
            form, lemma = self._rng.choice(self._homonyms_by_tag[tag])
            words[index] = (capitalize(form) if original_form[0].isupper() else form, lemma, tag)
        return words


def _find_homonyms_by_tag(
    word_counts: Counter[TaggedWord], candidate_generator: CandidateGenerator
) -> dict[Tag, list[tuple[str, str]]]:
    """Return, for each treebank tag, the (form, lemma) pairs of ambiguous forms that the tag disambiguates.

    A pair is repeated in proportion to the logarithm of its form's frequency.
    """
    form_counts: Counter[str] = Counter()
    upos_by_lemma = defaultdict(set)
    for (form, lemma, tag), count in word_counts.items():
        form_counts[lower(form)] += count
        upos_by_lemma[lemma].add(tag.upos)
    analyses_by_form = {
        form: get_dictionary_analyses(candidate_generator.sources, form)
        for form in form_counts
        if form.isalpha()
    }
    analyser_tags_by_tag: dict[Tag, Counter[str]] = defaultdict(Counter)
    for form, lemma, tag in word_counts:
        if tag.upos in _OPEN_CLASSES:
            analyses = analyses_by_form.get(lower(form), [])
            analyser_tags_by_tag[tag].update(analysis.tag for analysis in analyses if analysis.lemma == lemma)
    pairs_by_analyser_tag: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for form, analyses in analyses_by_form.items():
        # The treebank may also have the form as a lemma that even a complete dictionary lacks.
        keys = {form} if candidate_generator.has_complete_dictionary and form in upos_by_lemma else set()
        if len(keys | {get_lemma_key(analysis.lemma) for analysis in analyses}) > 1:
            for lemma, analyser_tag in analyses:
                if analyser_tag and [analysis.tag for analysis in analyses].count(analyser_tag) == 1:
                    pairs_by_analyser_tag[analyser_tag] += [(form, lemma)] * form_counts[form].bit_length()
    pairs_by_tag = {
        tag: [
            (form, lemma)
            for form, lemma in pairs_by_analyser_tag[analyser_tags.most_common(1)[0][0]]
            if tag.upos in upos_by_lemma[lemma]
        ]
        for tag, analyser_tags in analyser_tags_by_tag.items()
        if analyser_tags.total() >= _MIN_TAG_MAPPING_COUNT
    }
    return {tag: pairs for tag, pairs in pairs_by_tag.items() if pairs}
