"""The steps that add candidates to a `Spelling`. candidates.py has their order and their conditions.

Features hash the tags that these steps write, so the text of a tag is part of the model format.
"""

from collections.abc import Sequence

from lexlem_cli.architectures.ranker.candidate_records import (
    ANALYSER,
    DERIVED_VARIANT,
    FORM,
    GUESS,
    LEXICON,
    LEXICON_VARIANT,
    RULE,
    TAG_SEPARATOR,
    Spelling,
    is_attested,
)
from lexlem_cli.candidates.corpus_statistics import CorpusStatistics
from lexlem_cli.candidates.lexicon import Lexicon, get_lemma_key
from lexlem_cli.candidates.rules import AffixRules
from lexlem_cli.candidates.source import GUESS_PREFIX, Candidate
from lexlem_cli.core.spelling import (
    COMPOUND_MARK,
    capitalize,
    get_common_prefix_length,
    has_same_numbers,
    lower,
    transfer_case,
)

_MIN_NAME_LENGTH = 2
_MIN_COMMON_HEAD_COUNT = 6  # A head is common if this many of the lexicon's compounds end in it.


def add_lexicon_lemmas(spelling: Spelling, lemmas: list[str]) -> None:
    """Add the `lemmas` that the training data has for the form."""
    origins = spelling.origins
    for lemma in lemmas:
        origins[lemma] = origins.get(lemma, 0) | LEXICON


def add_analyses(spelling: Spelling, analyses_by_source: Sequence[Sequence[Candidate]]) -> None:
    """Add each analyser's lemmas with their tags, and set `spelling.is_analysed`."""
    origins, tags = spelling.origins, spelling.tags
    for source_index, analyses in enumerate(analyses_by_source):
        for lemma, tag in analyses:
            is_guess = tag.startswith(GUESS_PREFIX)
            spelling.is_analysed |= not is_guess
            origins[lemma] = origins.get(lemma, 0) | ANALYSER << source_index | GUESS * is_guess
            tags[lemma] = f"{tags.get(lemma, '')}{TAG_SEPARATOR}{tag}"


def demote_rare_compounds(spelling: Spelling, lexicon: Lexicon, rules: AffixRules) -> None:
    """Mark the analyses as guesses if all are rare compounds, and the form may be a derivation or a name.

    A name or a derivation may split into dictionary words by chance, but seldom with a common head.
    """
    origins, tags = spelling.origins, spelling.tags
    for lemma in tags:
        if not origins[lemma] & GUESS and (lemma.isalpha() or lemma[0].isupper()):
            return
        has_common_head = lexicon.count_compounds_with_same_head(lemma) >= _MIN_COMMON_HEAD_COUNT
        if has_common_head or get_lemma_key(lemma) in lexicon.last_lemma_id_by_key:
            return
    compound, form = next(iter(tags)), spelling.lower_form
    modifier = get_lemma_key(compound.rpartition(COMPOUND_MARK)[0])
    derived_lemma = rules.find_productive_lemma(form, len(form) - len(modifier)) if modifier else None
    if derived_lemma and derived_lemma not in map(get_lemma_key, tags):
        # The supposed head is a derivational suffix. It inflects alike, so the compound's tags still apply.
        origin, compound_tags = origins[compound], tags[compound]
        _mark_analyses_as_guesses(spelling)
        origins[derived_lemma], tags[derived_lemma] = origin, compound_tags
    elif spelling.form != form:  # A capitalized form may be a name, so let the suffix rules apply to it.
        _mark_analyses_as_guesses(spelling)
        spelling.is_analysed = False


def remove_unattested_form(spelling: Spelling) -> None:
    """Remove a lower-case dictionary word from its own candidates, unless a lookup gave it as a lemma."""
    form, origins = spelling.form, spelling.origins
    if origins[form] == FORM and form.islower() and form.isalpha():
        del origins[form]


def add_name_lemmas(spelling: Spelling, suffixes: Sequence[str]) -> None:
    """Add the form without each of the `suffixes` that it has, unless a lookup gave a name."""
    form = spelling.form
    if not any(lemma[0].isupper() and is_attested(origin) for lemma, origin in spelling.origins.items()):
        for suffix in filter(form[_MIN_NAME_LENGTH:].endswith, suffixes):
            _add_tagged_guess(spelling, form.removesuffix(suffix), f"n{suffix}")


def add_paradigm_guesses(spelling: Spelling, corpus_statistics: CorpusStatistics) -> None:
    """Add the lemmas that paradigms.py guessed from the raw text. The tag is the confidence grade."""
    for lemma, grade in corpus_statistics.get_guesses(spelling.lower_form).items():
        for cased_lemma in dict.fromkeys([lemma, transfer_case(lemma, spelling.form)]):
            _add_tagged_guess(spelling, cased_lemma, f"r{grade}")


def add_prefix_neighbor_lemmas(spelling: Spelling, lexicon: Lexicon) -> None:
    """Add the lemmas of the lexicon forms that share the longest prefixes. The tags measure the overlap."""
    form = spelling.lower_form
    for lemma, neighbor in lexicon.find_prefix_neighbor_lemmas(form).items():
        prefix_length = get_common_prefix_length(form, neighbor)
        _add_tagged_guess(
            spelling,
            lemma,
            f"k{min(prefix_length - get_common_prefix_length(form, get_lemma_key(lemma)), 2)}",
        )
        _add_tagged_guess(spelling, lemma, f"{min(prefix_length, 6)} {min(len(neighbor) - prefix_length, 3)}")


def add_rule_lemmas(
    spelling: Spelling,
    rules: AffixRules,
    lexicon: Lexicon,
    corpus_statistics: CorpusStatistics | None,
    *,
    has_candidates: bool,
) -> None:
    """Add the most probable outputs of the suffix rules, in lower case and in the form's own case.

    With `has_candidates`, fewer are added, and only the lexicon decides which outputs are known lemmas.
    """
    form, is_lowercase = spelling.form, spelling.form == spelling.lower_form
    is_in_lexicon = lexicon.last_lemma_id_by_key.__contains__
    is_known_lemma = (
        (lambda key: is_in_lexicon(key) or corpus_statistics.is_lemma(key))
        if corpus_statistics and not has_candidates
        else is_in_lexicon
    )
    max_count = 3 if has_candidates else 8 if is_lowercase else 5
    probabilities = rules.generate_candidates(spelling.lower_form, is_known_lemma, max_count)
    if not is_lowercase:
        probabilities = {
            cased_lemma: probability
            for lemma, probability in probabilities.items()
            for cased_lemma in (lemma, transfer_case(lemma, form))
        }
    spelling.rule_probabilities = probabilities
    for lemma in probabilities:
        spelling.origins[lemma] = spelling.origins.get(lemma, 0) | RULE


def add_variants(spelling: Spelling, lexicon: Lexicon) -> None:
    """Add the candidates' variants in marks and case, on which analysers and treebanks disagree most."""
    origins, tags, probabilities = spelling.origins, spelling.tags, spelling.rule_probabilities
    is_capitalized = spelling.form != spelling.lower_form
    for lemma, origin in list(origins.items()):
        lexicon_variants = lexicon.get_lemmas_with_key(get_lemma_key(lemma))
        derived_variants = []
        if origin >= ANALYSER and ("=" in lemma or "+" in lemma):
            derived_variants += [lemma.replace("=", ""), lemma.replace("+", "")]
        if is_capitalized and (origin & (FORM | LEXICON) or not origin & (GUESS | RULE)):
            derived_variants += [lower_lemma := lower(lemma), capitalize(lower_lemma)]
        for variant in lexicon_variants + derived_variants:
            if variant != lemma and variant.strip():
                origin_bit = LEXICON_VARIANT if variant in lexicon_variants else DERIVED_VARIANT
                origins[variant] = origins.get(variant, 0) | origin_bit
                if lemma in tags:
                    tags.setdefault(variant, tags[lemma])
                if lemma in probabilities:
                    probabilities.setdefault(variant, probabilities[lemma])


def remove_changed_numbers(spelling: Spelling) -> None:
    """Remove the candidates whose digits differ from the form's.

    The exception is a lexicon lemma without digits: it shows that they stand for letters, as in `v2ga`.
    """
    form = spelling.form
    spelling.origins = {
        lemma: origin
        for lemma, origin in spelling.origins.items()
        if has_same_numbers(form, lemma)
        or (origin & LEXICON and form[0].isalpha() and not any(map(str.isdigit, lemma)))
    }


def _add_tagged_guess(spelling: Spelling, lemma: str, tag: str) -> None:
    spelling.origins[lemma] = spelling.origins.get(lemma, 0) | RULE
    spelling.tags[lemma] = f"{spelling.tags.get(lemma, '')}{TAG_SEPARATOR}{tag}"


def _mark_analyses_as_guesses(spelling: Spelling) -> None:
    for lemma, tags in spelling.tags.items():
        if not spelling.origins[lemma] & GUESS:
            spelling.origins[lemma] |= GUESS
            spelling.tags[lemma] = tags.replace(TAG_SEPARATOR, TAG_SEPARATOR + GUESS_PREFIX)
