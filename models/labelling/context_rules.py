"""Rules that correct Vabamorf's disambiguator where the UD conventions depend on the context."""

from collections.abc import Sequence
from itertools import zip_longest

from ud_tags import NOMINAL_POS_TAGS, AnalyzedWord, get_clause_context, has_agreement
from usage import get_analyses, get_known_analyses

from lexlem_cli.core.spelling import remove_all_marks

_MONTHS = "jaanuar veebruar märts aprill mai juuni juuli august september oktoober november detsember".split()


def _resolve_participle(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Analyse a past participle as a verb in a compound tense, and as an adjective if it is an attribute."""
    form = words[index].form
    if not form.endswith("ud"):
        return None
    verbs = [word for word in get_analyses(form) if word.inflection in ("nud", "tud")]
    adjectives = [word for word in get_analyses(form) if word.pos == "A" and not word.inflection]
    if not verbs or not adjectives or words[index].pos == "H":
        return None
    verb = next((word for word in verbs if word.lemma == words[index].lemma), verbs[-1])
    before, after = get_clause_context(words, index)
    if before and before[0].lemma in ("ei", "ega"):
        return verb
    finite_verb = next((word for word in before if word.is_finite), None)
    remaining_words = (
        after[2:] if len(after) > 2 and after[0].pos == "J" and _is_participle(after[1]) else after
    )
    if not remaining_words or remaining_words[0].pos not in "SHACUYOG":
        # With no noun after it, it is an attribute only in a clause that has a full verb of its own.
        has_verb = any(
            word.is_finite and word.lemma not in ("olema", "saama", "ei") for word in (*before, *after)
        )
        return adjectives[0] if has_verb and verb.inflection == "tud" and remaining_words else verb
    if not finite_verb or finite_verb.lemma not in ("olema", "ei"):
        return adjectives[0]
    between = before[: before.index(finite_verb)]
    if verb.lemma == "olema" or (between and between[0].pos == "J"):
        return verb
    # An auxiliary governs only one participle, and an attribute is between its modifiers and its noun.
    is_auxiliary_used = (
        any(word.pos == "V" and _is_participle(word) for word in between) or finite_verb.lemma == "ei"
    )
    has_later_participle = any(
        _is_participle(word) and (not following or following.pos not in NOMINAL_POS_TAGS)
        for word, following in zip_longest(remaining_words, remaining_words[1:])
    ) and all(word.pos != "J" for word in remaining_words)
    is_modified = verb.inflection == "tud" and any(
        word.lemma == "poolt" or word.case in ("Gen", "Com", "Ela", "Tra") for word in between[:1]
    )
    return adjectives[0] if is_auxiliary_used or has_later_participle or is_modified else verb


def _is_participle(word: AnalyzedWord) -> bool:
    return word.form.endswith(("nud", "tud", "dud")) and word.pos in "AV"


def _resolve_pronoun(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Select the lemma of an ambiguous pronoun.

    Vabamorf already gives `meie` the lemma `mina`, and `enda` the lemma `ise`, as the guidelines do.
    """
    word = words[index]
    if word.form in ("end", "mina", "sina"):  # Their other analyses are an abbreviation and rare nouns.
        return next(analysis for analysis in get_analyses(word.form) if analysis.pos == "P")
    if word.pos != "P" or not word.form.startswith(("nei", "nend")):
        return None
    # `see` and `tema` share their oblique plurals. Only `see` agrees with a noun or heads a relative clause.
    following = words[index + 1 : index + 3]
    is_head = [other.lemma for other in following] in ([",", "kes"], [",", "mis"])
    if is_head or (following and has_agreement(word, following[0])):
        return word._replace(lemma="see", is_reliable=True)
    # Otherwise use `tema` for owners and recipients, who are mostly people, and `see` for objects.
    lemma = {"Ade": "tema", "All": "tema", "Abl": "tema", "Par": "see"}.get(word.case)
    return word._replace(lemma=lemma, is_reliable=True) if lemma else None


def _resolve_sentence_adverb(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Prefer the adverb analysis of a translative that agrees with no other word: `näiteks`, `teiseks`."""
    word = words[index]
    if word.case != "Tra" or word.pos == "A":
        return None
    before, after = get_clause_context(words, index)
    is_modified = bool(before) and before[0].case in ("Gen", "Tra")
    is_attribute = word.pos != "S" and bool(after) and after[0].case == "Tra"
    if is_modified or is_attribute or (before and word.pos not in "SO"):
        return None
    return next((analysis for analysis in get_known_analyses(word.form) if analysis.pos == "D"), None)


def _resolve_adposition(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Prefer the adposition analysis of a converb, if the dictionary has one: `alates`."""
    if words[index].inflection != "des":
        return None
    return next((analysis for analysis in get_known_analyses(words[index].form) if analysis.pos == "K"), None)


def _resolve_month(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Prefer the name of a month after a day number: there, `mail` is not a form of `maa`."""
    if index and words[index - 1].form.rstrip(".").isdigit() and words[index].lemma not in _MONTHS:
        return next(
            (analysis for analysis in get_known_analyses(words[index].form) if analysis.lemma in _MONTHS),
            None,
        )
    return None


def _resolve_name_case(words: Sequence[AnalyzedWord], index: int) -> AnalyzedWord | None:
    """Select the case of a name whose nominative and genitive are the same: a genitive precedes its head."""
    word = words[index]
    is_uninflected = word.pos == "H" and remove_all_marks(word.lemma) == word.form
    if not is_uninflected or word.case not in ("Nom", "Gen") or word.form[-1] not in "aeiouõäöüy":
        return None
    following = words[index + 1] if index + 1 < len(words) else None
    if following and following.pos in "SK":
        return word._replace(inflection="sg g")
    if not following or following.is_finite or following.pos in "DNYZ" or _is_only_name(following):
        return word._replace(inflection="sg n")
    return None


def _is_only_name(word: AnalyzedWord) -> bool:
    return word.pos == "H" and not get_known_analyses(word.form.lower())


# Each rule returns a replacement for `words[index]`, or None to keep it.
CONTEXT_RULES = (
    _resolve_participle,
    _resolve_pronoun,
    _resolve_sentence_adverb,
    _resolve_adposition,
    _resolve_month,
    _resolve_name_case,
)
