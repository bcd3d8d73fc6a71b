"""Selects each word's analysis with Vabamorf's disambiguator, raw-text counts and the UD conventions."""

import re
from collections.abc import Iterator, Sequence

from context_rules import CONTEXT_RULES
from ud_tags import AnalyzedWord
from usage import (
    UsageStatistics,
    convert_candidates,
    get_analyses,
    get_compound_head,
    get_known_analyses,
    get_lemma_key,
    mark_sentence_starts,
)

from lexlem_cli.candidates.vabamorf import VabamorfHmm
from lexlem_cli.core.spelling import capitalize, remove_all_marks

_MIN_OVERRIDE_ODDS = 30  # Above these odds, raw-text counts override the disambiguator.
_RARITY_THRESHOLD = 20  # This applies to the count of a form and to the support of a lemma.
_MAX_NAME_LENGTH = 11  # A longer unknown word at a sentence start is usually a loanword or a compound.
_NAME_ENDING_PATTERN = re.compile(r"(.{2,}[aeiouüõäöy]'?)(sse|st|lt|le|ga|ks|s|l|t)")
_CASE_BY_NAME_ENDING = dict(
    zip("sse st lt le ga ks s l t".split(), "ill el abl all kom tr in ad p".split(), strict=True)
)
# A foreign name that ends in a consonant is inflected with `i`. In `-ski` and `-ini` it is part of the name.
_STEM_VOWEL_PATTERN = re.compile(r"(?<=...[^aeiouõäöü])(?<!sk|ck|in|ll|tt|cc)'?i$|'i$")
_FINAL_I_PATTERN = re.compile(r"...[^aeiouõäöü]i$")


class Labeller:
    def __init__(self, usage: UsageStatistics) -> None:
        self._usage = usage
        self._hmm = VabamorfHmm("vabamorf-hmm")

    def label_sentence(self, forms: Sequence[str]) -> list[AnalyzedWord]:
        """Return one analysis for each of a sentence's `forms`."""
        truecased_forms = list(self._truecase_forms(forms))
        analyses_by_word = [
            convert_candidates(*pair)
            for pair in zip(truecased_forms, self._hmm.disambiguate(truecased_forms), strict=True)
        ]
        words = [
            self._select_analysis(form, analyses)
            for form, analyses in zip(truecased_forms, analyses_by_word, strict=True)
        ]
        for index in range(len(words)):
            for rule in CONTEXT_RULES:
                words[index] = rule(words, index) or words[index]
        return [word._replace(form=form) for word, form in zip(words, forms, strict=True)]

    def _truecase_forms(self, forms: Sequence[str]) -> Iterator[str]:
        """Yield `forms` without the capitals of sentence starts and headings, so only names keep theirs."""
        counts = self._usage.form_counts
        for index, (form, is_sentence_start) in enumerate(
            zip(forms, mark_sentence_starts(forms), strict=True)
        ):
            lower_form = form.lower()
            next_form = forms[index + 1] if index + 1 < len(forms) else ""
            if form == lower_form:
                yield form
            elif form.isupper() and len(form) > 1:
                # A short word in capitals is an abbreviation or a numeral, except in a heading.
                neighbours = (next_form, *forms[max(index - 1, 0) : index])
                is_heading = len(form) > 4 or any(neighbour.isupper() for neighbour in neighbours)
                is_listed = any(word.pos != "Y" for word in get_known_analyses(lower_form))
                is_word = is_heading and is_listed and counts[lower_form] > counts[form]
                is_name = len(form) > 3 and counts[form.title()] > max(counts[form], counts[lower_form])
                yield form.title() if is_name else lower_form if is_word else form
            elif not is_sentence_start or counts[form] > counts[lower_form]:
                yield form
            elif (
                counts[form]
                and next_form.istitle()
                and any(word.pos == "H" for word in get_known_analyses(form))
            ):
                yield form  # a first name before a surname
            elif counts[lower_form] or (
                get_known_analyses(lower_form) and all(word.pos != "H" for word in get_known_analyses(form))
            ):
                yield lower_form
            else:
                yield (
                    lower_form
                    if len(form) > _MAX_NAME_LENGTH and form.isalpha() and not get_known_analyses(form)
                    else form
                )

    def _select_analysis(self, form: str, analyses: Sequence[AnalyzedWord]) -> AnalyzedWord:
        """Return the analysis of `form`, given the `analyses` that the disambiguator kept."""
        if not analyses:
            return AnalyzedWord(form, form, "N" if form[0].isdigit() else "?")
        # Prefer the singular where it has the same form as the plural, as for `mis` and `kes`.
        analyses = sorted(analyses, key=lambda word: word.inflection.startswith("pl"))
        # Symbols and numbers keep their dashes, which Vabamorf changes. Abbreviations keep their case.
        is_non_alphabetic = not any(map(str.isalpha, form))
        if is_non_alphabetic or (form.isupper() and analyses[0].lemma.upper() == form):
            return analyses[0]._replace(lemma=form)
        # In `NATO-riik` and `Eesti-sisene` only the first part is a name.
        if form.rpartition("-")[2][:1].isupper() and not form.isupper() and analyses[0].pos != "Y":
            return self._select_name_analysis(form, analyses)
        word = self._usage.select_most_frequent(analyses)
        # The disambiguator models only tags, so it may analyse `kopeerides` as a form of `kopeer`.
        may_be_spurious = word.pos in "SAV" and word.lemma != form and "=" not in word.lemma
        if may_be_spurious and self._usage.compute_support(word) < _RARITY_THRESHOLD:
            competitor = self._usage.select_most_frequent(
                [analysis for analysis in get_known_analyses(form) if analysis.pos in "SAV"] or [word]
            )
            if self._usage.compute_odds(competitor, word) > _MIN_OVERRIDE_ODDS and not (
                word.pos == "A" and competitor.pos == "V"
            ):
                return competitor
        return word

    def _select_name_analysis(self, form: str, analyses: Sequence[AnalyzedWord]) -> AnalyzedWord:
        """Analyse a form that truecasing left capitalized as a proper noun: `Liidu` gives `Liit`."""
        known_analyses = get_known_analyses(form)
        inflections = {word.inflection for word in analyses}

        def filter_by_pos(pos_tags: str) -> list[AnalyzedWord]:
            words = [word for word in known_analyses if word.pos in pos_tags]
            return [word for word in words if word.inflection in inflections] or words

        if proper_analyses := filter_by_pos("H"):
            word = max(
                proper_analyses,
                key=lambda analysis: self._usage.form_counts[remove_all_marks(analysis.lemma)],
            )
        elif common_analyses := filter_by_pos("SAGC"):
            word = self._usage.select_most_frequent(common_analyses)
            if not self._usage.compute_support(word):
                word = self._resolve_rare_compound(word)
        elif known_analyses and analyses[0].pos != "H":
            return analyses[0]._replace(is_reliable=False)
        else:
            word = self._find_attested_name(form) or self._guess_name(form, analyses)
        return word._replace(lemma=capitalize(word.lemma), pos="H")

    def _resolve_rare_compound(self, word: AnalyzedWord) -> AnalyzedWord:
        """Check a compound analysis without support, because a foreign name may parse as a compound."""
        name = self._find_attested_name(word.form)
        if name and all(
            analysis.lemma != word.lemma for analysis in get_known_analyses(remove_all_marks(name.lemma))
        ):
            return name
        head_support = self._usage.compute_support(get_compound_head(word))
        is_short = word.lemma.count("_") < 2 and (
            head_support > 0 or get_lemma_key(word) == word.form.lower()
        )
        return word._replace(is_reliable=word.is_reliable and (is_short or head_support > _RARITY_THRESHOLD))

    def _find_attested_name(self, form: str) -> AnalyzedWord | None:
        """Return an analysis of the name `form` whose lemma, the nominative, occurs in the text, or None."""
        counts = self._usage.form_counts
        stem, case = self._split_ending(form)
        guesses = {remove_all_marks(word.lemma): word.lemma for word in reversed(get_analyses(form))}
        for lemma in (_STEM_VOWEL_PATTERN.sub("", stem), *guesses, stem):
            if lemma != form and len(lemma) > 2 and counts[lemma] * 10 > counts[form] and lemma[0].isupper():
                return AnalyzedWord(form, guesses.get(lemma, lemma), "H", f"sg {case}")
        return None

    def _guess_name(self, form: str, analyses: Sequence[AnalyzedWord]) -> AnalyzedWord:
        stem, case = self._split_ending(form)
        is_rare = self._usage.form_counts[form] < _RARITY_THRESHOLD
        if len(form) - len(stem) > 1 and is_rare:
            return AnalyzedWord(form, _STEM_VOWEL_PATTERN.sub("", stem), "H", f"sg {case}")
        if is_rare and _FINAL_I_PATTERN.search(form):
            # The `i` may be the name's own, so the model learns such names from the list of names instead.
            return AnalyzedWord(form, form[:-1], "H", analyses[0].inflection, is_reliable=False)
        identity_analyses = [word for word in analyses if remove_all_marks(word.lemma) == form]
        return identity_analyses[-1] if identity_analyses else analyses[0]._replace(is_reliable=False)

    def _split_ending(self, form: str) -> tuple[str, str]:
        """Return the stem and the case of the name `form`.

        It has no ending if it also occurs with one: `Kristeli` shows that `Kristel` is a stem.
        """
        match = _NAME_ENDING_PATTERN.fullmatch(form)
        if not match or any(
            self._usage.form_counts[form + suffix] for suffix in ("i", "e", "ile", "ele", "iga")
        ):
            return form, "g"
        return match[1].rstrip("'"), _CASE_BY_NAME_ENDING[match[2]]
