"""Derives an adapted model's `Corrections` from the words that it or its parent lemmatizes incorrectly.

A few epochs on a small corpus cannot make the network override an analyser, and more would make it forget.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from lexlem_cli.architectures.ranker.fine_tuning import map_to_parent_tags
from lexlem_cli.architectures.supervised.corrections import Corrections, Rules, build_contexts
from lexlem_cli.architectures.supervised.model import RankerModel
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.candidates.source import get_dictionary_analyses
from lexlem_cli.core.records import BLANK, Batch
from lexlem_cli.core.spelling import capitalize, has_same_numbers, is_verbatim, lower, remove_all_marks
from lexlem_cli.formats.treebank import TrainingSentence, build_treebank_batch

# n corrections override up to this ** n of the parent's occurrences, so one error cannot override thousands.
_OVERRIDE_BASE = 30
# With fewer corrections, a choice between two of the parent's own readings of a form depends on the context.
_MIN_AMBIGUOUS_FORM_WEIGHT = 3


class _Word(NamedTuple):
    form: str
    lemma: str  # the user's
    upos: str
    rejected_lemmas: set[str]  # the predictions that differ from `lemma`


class CorrectionSummary(NamedTuple):
    """What became of the corrections, which are the words whose lemma differs from the parent's."""

    correction_count: int
    context_only_count: int  # those that are learned, but only for the same neighbouring forms
    unlearned_pairs: list[tuple[str, str]]  # the form and the lemma of each one that is not learned


def learn_corrections(
    sentences: Sequence[TrainingSentence], parent: RankerModel, model: RankerModel
) -> CorrectionSummary:
    """Store in `model` the rules that give the lemmas of `sentences`, and return how many they give.

    `model` is the fine-tuned copy of `parent`. It inherits the rules that `sentences` do not contradict.
    """
    batch, gold_lemmas = build_treebank_batch(sentences), _get_annotated_lemmas(sentences)
    tagged_batch = replace(build_treebank_batch(sentences, include_tags=True), trust_tags=False)
    model.corrections = None
    parent_lemmas = parent.predict(batch).lemmas
    predictions = [parent_lemmas, model.predict(batch).lemmas, model.predict(tagged_batch).lemmas]
    tagged_words = (
        word for sentence in map_to_parent_tags(sentences, parent.ranker) for word in sentence.iter_words()
    )
    words = [
        _Word(form, lemma, tag.upos, set(predicted_lemmas) - {lemma})
        for (form, lemma, tag), *predicted_lemmas in zip(tagged_words, *predictions, strict=True)
        if lemma
    ]
    unannotated_pairs = [
        (form, lemma)
        for form, lemma, gold_lemma in zip(batch.forms, parent_lemmas, gold_lemmas, strict=True)
        if not gold_lemma
    ]
    lemma_rules = _learn_lemma_rules(words, Counter(lemma for _, lemma in unannotated_pairs), parent)
    model.corrections = corrections = _inherit_rules(parent.corrections or Corrections(), words, lemma_rules)
    corrections.by_lemma |= lemma_rules
    corrections.by_form_and_lemma |= _learn_replacement_rules(words, Counter(unannotated_pairs), parent)
    corrections.by_form_and_upos |= _learn_form_rules(words, parent)
    # Context rules come last, because they also hold the exceptions to the other rules.
    general_lemmas = model.predict(batch).lemmas
    predictions += general_lemmas, model.predict(tagged_batch).lemmas
    corrections.by_context |= _learn_context_rules(batch, gold_lemmas, predictions)
    model.store_corrections(corrections)

    final_lemmas = model.predict(batch).lemmas
    indices = [index for index, lemma in enumerate(gold_lemmas) if lemma not in ("", parent_lemmas[index])]
    return CorrectionSummary(
        len(indices),
        sum(gold_lemmas[index] == final_lemmas[index] != general_lemmas[index] for index in indices),
        [
            (batch.forms[index], gold_lemmas[index])
            for index in indices
            if gold_lemmas[index] != final_lemmas[index]
        ],
    )


def _get_annotated_lemmas(sentences: Iterable[TrainingSentence]) -> list[str]:
    """Return the lemma of each word, or "" if it has none. Unlike `lemmas`, it includes those of typos."""
    return [
        lemma or dict(sentence.typos).get(index, "")
        for sentence in sentences
        for index, lemma in enumerate(sentence.lemmas)
    ]


def _inherit_rules(corrections: Corrections, words: Sequence[_Word], lemma_rules: Rules) -> Corrections:
    """Return the rules of `corrections` that `words` do not contradict, updated with `lemma_rules`."""
    words_by_form, lemmas = _group_words(words, lambda word: [word.form]), {word.lemma for word in words}

    def rename_lemmas(rules: Rules) -> Rules:
        return {key: lemma_rules.get((lemma,), lemma) for key, lemma in rules.items()}

    def filter_form_rules(rules: Rules) -> Rules:
        return {
            key: lemma
            for key, lemma in rules.items()
            if all(word.lemma == lemma for word in words_by_form[key[0]])
        }

    return Corrections(
        {key: lemma for key, lemma in rename_lemmas(corrections.by_lemma).items() if key[0] not in lemmas},
        filter_form_rules(rename_lemmas(corrections.by_form_and_lemma)),
        filter_form_rules(rename_lemmas(corrections.by_form_and_upos)),
        rename_lemmas(corrections.by_context),
    )


def _learn_context_rules(batch: Batch, gold_lemmas: list[str], predictions: Sequence[list[str]]) -> Rules:
    """Return a rule for each context in which a prediction is wrong, if one gold lemma has a majority."""
    lemma_counts: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    corrected_contexts = []
    for context, lemma, *predicted_lemmas in zip(
        build_contexts(batch.forms, batch), gold_lemmas, *predictions, strict=True
    ):
        if lemma:
            lemma_counts[context][lemma] += 1
            if set(predicted_lemmas) != {lemma}:
                corrected_contexts.append(context)
    return {
        context: lemma
        for context in corrected_contexts
        for lemma, count in lemma_counts[context].items()
        if 2 * count > lemma_counts[context].total()
    }


def _learn_form_rules(words: Sequence[_Word], parent: RankerModel) -> Rules:
    """Return a rule for each form that has only one lemma in `words` and in the parent's lexicon together."""
    rules: Rules = {}
    for form, group in _group_words(words, lambda word: [word.form]).items():
        parent_lemmas = parent.lexicon.look_up_lemmas(parent.normalize_form(form), "")
        # Without a correction, an analyser's other readings stay possible: a surname may also be a noun.
        if not any(word.rejected_lemmas for word in group):
            spellings = dict.fromkeys([form, lower(form)])
            for spelling in filterfalse(is_verbatim, map(parent.normalize_form, spellings)):
                parent_lemmas += (lemma for lemma, _ in get_dictionary_analyses(parent.sources, spelling))
        if len({*parent_lemmas, *(word.lemma for word in group)}) == 1:
            rules |= {(form, upos): word.lemma for word in group for upos in (BLANK, word.upos)}
    return rules


def _learn_replacement_rules(
    words: Sequence[_Word], unannotated_counts: Counter[tuple[str, str]], parent: RankerModel
) -> Rules:
    """Return a rule for each predicted lemma of a form that `words` consistently replace with another."""
    accepted_pairs = {(word.form, word.lemma) for word in words}
    groups = _group_words(words, lambda word: [(word.form, lemma) for lemma in word.rejected_lemmas])
    rules: Rules = {}
    for (form, rejected_lemma), group in groups.items():
        lemma, lower_form = group[0].lemma, lower(parent.normalize_form(form))
        weight = _compute_weight(group, unannotated_counts[form, rejected_lemma])
        parent_count = parent.lexicon.count_occurrences(lower_form, rejected_lemma.__eq__)
        is_ambiguous = parent_count and lemma in parent.lexicon.get_lemmas(lower_form)
        if (
            (form, rejected_lemma) in accepted_pairs
            or weight < (_MIN_AMBIGUOUS_FORM_WEIGHT if is_ambiguous else 1)
            or parent_count > _OVERRIDE_BASE**weight
        ):
            continue
        rules[form, rejected_lemma] = lemma
        if lemma.islower() == rejected_lemma.islower():  # A correction of case applies to one spelling only.
            for spelling in lower(form), capitalize(form), form.upper():
                if (spelling, rejected_lemma) not in accepted_pairs:
                    rules.setdefault((spelling, rejected_lemma), lemma)
    return rules


def _learn_lemma_rules(
    words: Sequence[_Word], unannotated_counts: Counter[str], parent: RankerModel
) -> Rules:
    """Return a rule for each predicted lemma that `words` replace with another lemma of the same word."""
    accepted_lemmas = {word.lemma for word in words}
    groups = _group_words(words, lambda word: word.rejected_lemmas - accepted_lemmas)
    return {
        (rejected_lemma,): group[0].lemma
        for rejected_lemma, group in groups.items()
        if (weight := _compute_weight(group, unannotated_counts[rejected_lemma]))
        and parent.lexicon.get_lemma_count(rejected_lemma) <= _OVERRIDE_BASE**weight
        and _is_same_lexeme(rejected_lemma, group, parent)
    }


def _is_same_lexeme(rejected_lemma: str, group: Sequence[_Word], parent: RankerModel) -> bool:
    """Return whether the lemma of `group` renames `rejected_lemma`, and is not that of a homograph."""
    form, lemma, lexicon = parent.normalize_form(group[0].form), group[0].lemma, parent.lexicon
    if not any(map(str.isalpha, rejected_lemma)) or not has_same_numbers(rejected_lemma, lemma):
        return False
    # One form may be a homograph that the parent does not know, but two seldom are.
    unexplained_forms = {
        lower(word.form) for word in group if lemma not in parent.get_candidate_lemmas(word.form)
    }
    if len(unexplained_forms) > 1 or remove_all_marks(rejected_lemma) == remove_all_marks(lemma):
        return True
    dictionary_lemmas = [analysis.lemma for analysis in get_dictionary_analyses(parent.sources, form)]

    def is_attested(candidate: str) -> bool:
        return lexicon.get_lemma_count(candidate) > 0 or candidate in dictionary_lemmas

    # A new lemma that is capitalized, or is the form itself, is usually a name or a frozen form.
    is_new_spelling = lemma.islower() == rejected_lemma.islower() and get_lemma_key(lemma) != lower(form)
    return not is_attested(rejected_lemma) or (is_new_spelling and not is_attested(lemma))


def _compute_weight(group: Sequence[_Word], unannotated_count: int) -> int:
    """Return the number of corrections that `group` counts as, which is 0 if its lemmas differ.

    `unannotated_count` words have the rejected lemma as their prediction. Each cancels one correction after
    the first, because a file may have lemmas only where the parent was wrong.
    """
    return max(len(group) - unannotated_count, 1) if len({word.lemma for word in group}) == 1 else 0


def _group_words[Key: Hashable](
    words: Iterable[_Word], get_keys: Callable[[_Word], Iterable[Key]]
) -> defaultdict[Key, list[_Word]]:
    groups: defaultdict[Key, list[_Word]] = defaultdict(list)
    for word in words:
        for key in get_keys(word):
            groups[key].append(word)
    return groups
