"""Generates each form's candidate lemmas. `CandidateGenerator._build_spelling` has the order of the steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lexlem_cli.architectures.ranker import candidate_steps as steps
from lexlem_cli.architectures.ranker.analogies import Analogies
from lexlem_cli.architectures.ranker.analyser_policy import AnalyserPolicy
from lexlem_cli.architectures.ranker.candidate_records import (
    ANALYSER,
    FORM,
    LEXICON,
    LEXICON_VARIANT,
    MID_SENTENCE_MARKER,
    NO_CORRECTION,
    TYPO,
    CandidateBatch,
    Spelling,
)
from lexlem_cli.architectures.ranker.correction import MIN_RELIABLE_FREQUENCY, SpellingCorrector
from lexlem_cli.architectures.ranker.dictionary_evidence import DictionaryEvidence
from lexlem_cli.architectures.ranker.rewrites import Rewrites
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.candidates.corpus_statistics import CorpusStatistics
from lexlem_cli.candidates.lexicon import Lexicon, get_lemma_key
from lexlem_cli.candidates.normalization import SpellingNormalizer
from lexlem_cli.candidates.rules import AffixRules
from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.core.spelling import is_plain_name, is_verbatim, lower, normalize_text

# Replaces a verbatim token, which may be very long, in the features. No normalized form contains a tab.
_VERBATIM_PLACEHOLDER = "\t@"
_SYMBOL = re.compile(r"[+<>=#*^~|\\@$_{}]")


@dataclass
class CandidateGenerator:
    sources: Sequence[Source]
    lexicon: Lexicon
    rules: AffixRules
    normalizer: SpellingNormalizer
    corpus_statistics: CorpusStatistics | None
    trust_analysers: bool  # See analyser_policy.py.
    settings: RankerSettings

    @cached_property
    def policy(self) -> AnalyserPolicy:
        return AnalyserPolicy.from_trust(self.trust_analysers, self.settings)

    @cached_property
    def detects_foreign_text(self) -> bool:
        return self.settings.detect_foreign and self.has_complete_dictionary

    @cached_property
    def prunes_dictionary_words(self) -> bool:
        return self.settings.prune_dictionary_words and self.trust_analysers and self.has_complete_dictionary

    @cached_property
    def has_complete_dictionary(self) -> bool:
        return any(source.is_exhaustive for source in self.sources)

    @cached_property
    def analogies(self) -> Analogies:
        return Analogies(self.lexicon)

    @cached_property
    def dictionary_evidence(self) -> DictionaryEvidence | None:
        for index, source in enumerate(self.sources):
            if source.dictionary:
                return DictionaryEvidence(source.dictionary, ANALYSER << index, self.lexicon, self.rules)
        return None

    @cached_property
    def rewrites(self) -> Rewrites | None:
        return Rewrites(self.lexicon) if self.settings.apply_rewrites else None

    @cached_property
    def _corrector(self) -> SpellingCorrector:
        return SpellingCorrector(
            self.sources, self.lexicon, self.normalizer, self.corpus_statistics, self.policy.correct_typos
        )

    def generate_candidates(self, forms: Sequence[str]) -> CandidateBatch:
        """Return the candidates of `forms`: first those of a corrected spelling, then the form's own."""
        normalizer, corrector = self.normalizer, self._corrector
        batch = CandidateBatch(is_mid_sentence_capital=[form.endswith(MID_SENTENCE_MARKER) for form in forms])
        forms = list(map(normalize_text, forms))  # This also removes the marker.
        normalized_forms = [
            _VERBATIM_PLACEHOLDER if is_verbatim(form) else normalizer.normalize_form(form) for form in forms
        ]
        # Analysing all forms in one pass keeps the analyser in the CPU cache.
        all_analyses = list(map(self._analyze_form, normalized_forms))
        for form, normalized_form, analyses in zip(forms, normalized_forms, all_analyses, strict=True):
            original = self._build_spelling(normalized_form, NO_CORRECTION, analyses)
            spellings = [original]
            correction = corrector.find_correction(original)
            if self.rewrites and not correction:
                correction = self.rewrites.remove_prefix(original)
            if correction:
                analyses = self._analyze_form(correction.form)
                spellings.insert(0, self._build_spelling(correction.form, correction.kind, analyses))
            lemmas = batch.add_spellings(spellings)
            is_unchanged = normalized_form == form
            is_exact = is_unchanged and (original.is_analysed or form.isascii() or form.islower())
            batch.output_lemmas += (
                lemmas if is_exact else self._denormalize_lemmas(lemmas, form, normalized_form)
            )
            batch.is_oov.append(original.is_oov and is_unchanged and not correction)
        return batch

    def _analyze_form(self, form: str) -> list[Sequence[Candidate]]:
        """Return each source's analyses. For a name, the name suffixes replace their slow guesses."""
        if form == _VERBATIM_PLACEHOLDER:
            return []
        if self._uses_name_suffixes(form):
            return [source.get_entries(form) for source in self.sources]
        return [source.get_candidates_safely(form) for source in self.sources]

    def _uses_name_suffixes(self, form: str) -> bool:
        return bool(self.settings.name_suffixes) and is_plain_name(form)

    def _build_spelling(
        self, form: str, correction: int, analyses_by_source: Sequence[Sequence[Candidate]]
    ) -> Spelling:
        """Run the chain of steps on one spelling. Earlier candidates are kept when there are too many."""
        lexicon, rules, corpus_statistics, policy = (
            self.lexicon,
            self.rules,
            self.corpus_statistics,
            self.policy,
        )
        lower_form = self.lowercase_form(form)
        lexicon_lemmas = lexicon.get_lemmas(lower_form)
        is_word = lower_form[-1] in rules.last_letters and (form.isalpha() or not _SYMBOL.search(form))

        # 1. The form itself.
        spelling = Spelling(
            form, lower_form, correction, is_word and not lexicon_lemmas, {form: FORM}, {}, {}
        )
        # 2. Lookup, in the training data and in the analysers.
        steps.add_lexicon_lemmas(spelling, lexicon_lemmas)
        steps.add_analyses(spelling, analyses_by_source)
        if spelling.is_analysed and spelling.is_oov and policy.demote_rare_compounds:
            steps.demote_rare_compounds(spelling, lexicon, rules)
        if spelling.is_analysed and self.prunes_dictionary_words:
            steps.remove_unattested_form(spelling)
        # 3. Guesses, unless the lookup is reliable.
        if self._uses_name_suffixes(form):
            steps.add_name_lemmas(spelling, self.settings.name_suffixes)
        is_trusted = spelling.is_analysed and policy.skip_rules_for_analysed_forms
        if is_word and not is_trusted and lexicon.count_occurrences(lower_form) < MIN_RELIABLE_FREQUENCY:
            has_candidates = bool(lexicon_lemmas or spelling.tags)
            if self.settings.offer_kin and corpus_statistics:
                steps.add_paradigm_guesses(spelling, corpus_statistics)
            if self.settings.offer_kin and not has_candidates:
                steps.add_prefix_neighbor_lemmas(spelling, lexicon)
            steps.add_rule_lemmas(spelling, rules, lexicon, corpus_statistics, has_candidates=has_candidates)
            if self.dictionary_evidence:
                self.dictionary_evidence.add_candidates(spelling)
        spelling.joined_tags = "".join(spelling.tags.values())
        # 4. Variants of all the above, in marks and case.
        if is_word:
            steps.add_variants(spelling, lexicon)
        # 5. A filter, so that no candidate changes a number.
        if spelling.rule_probabilities or not form.isalpha():
            steps.remove_changed_numbers(spelling)
        # 6. Variants in a prefix, or in a number's separators.
        if self.rewrites:
            self.rewrites.add_candidates(spelling)
        return spelling

    def lowercase_form(self, form: str) -> str:
        """Return `form` in lower case. `I` becomes `ı` if the language has it and the `i` form is unknown."""
        if "I" in form and "ı" in self.rules.last_letters and not self.lexicon.count_occurrences(lower(form)):
            form = form.replace("I", "ı")
        return lower(form)

    def get_source_name(self, origin: int) -> str:
        """Return the source that is reported to the user for a candidate with the bits `origin`."""
        if origin & TYPO:
            return "typo"
        for source_index, source in enumerate(self.sources):
            if origin & ANALYSER << source_index:
                return source.name
        if origin & (LEXICON | LEXICON_VARIANT):
            return "lexicon"
        return "form" if origin & FORM else "rule"

    def _denormalize_lemmas(self, lemmas: list[str], form: str, normalized_form: str) -> list[str]:
        """Restore a verbatim token, or the accents that were removed from a name or an unknown word."""
        if normalized_form == _VERBATIM_PLACEHOLDER:
            return [form]
        return [
            self.normalizer.restore_accents(lemma, form)
            if (lemma == normalized_form or not lemma.islower())
            and (
                get_lemma_key(lemma) not in self.lexicon.last_lemma_id_by_key
                or (lemma.istitle() and self._keeps_accents_of_names)
            )
            else lemma
            for lemma in lemmas
        ]

    @cached_property
    def _keeps_accents_of_names(self) -> bool:
        """Whether a name in the treebank has a foreign accent. If none has, accents are only reading aids."""
        names = filter(str.isalpha, filter(str.istitle, self.lexicon.strings.lemmas))
        return any(self.normalizer.normalize_form(name) != name for name in names)
