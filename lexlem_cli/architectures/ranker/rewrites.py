"""Learns the differences between forms and lemmas that suffix rules do not reach.

A prefix may be removed (Latvian `ne-`), be followed by a mark (Hungarian `meg+`), or be respelt (Latin `adf-`
as `aff-`), and the lemma of a number may lack its separators.
"""

import re
from collections import defaultdict

from lexlem_cli.architectures.ranker.candidate_records import (
    ANALYSER,
    DERIVED_VARIANT,
    REMOVED_PREFIX,
    RULE,
    TAG_SEPARATOR,
    Spelling,
)
from lexlem_cli.architectures.ranker.correction import CorrectedSpelling
from lexlem_cli.candidates.lexicon import Lexicon
from lexlem_cli.core.spelling import get_common_prefix_length

_MAX_PREFIX_LENGTH = 8
_MAX_RESPELT_INDEX = 3
_MIN_STEM_LENGTH = 3
_MIN_LEMMA_COUNT = 2  # the distinct lemmas that must show a rewrite
_MIN_REMOVAL_LEMMA_COUNT = 5
_REWRITTEN_LEMMA_COUNT = 2  # from the analysers, and as many from the suffix rules
_SEPARATED_NUMBER = re.compile(r"\d{1,3}(\W)\d{3}(?:\1\d{3})*")


class Rewrites:
    def __init__(self, lexicon: Lexicon) -> None:
        lemmas_by_rewrite: dict[tuple[str, str], set[str]] = defaultdict(set)
        for form in lexicon.strings.forms:
            for lemma in lexicon.get_lemmas(form):
                if not form.startswith(lemma) and (rewrite := _find_rewrite(form, lemma)):
                    lemmas_by_rewrite[rewrite].add(lemma)
        self._replacements = {  # Of a text's replacements, the most frequent is kept.
            text: replacement
            for (text, replacement), lemmas in sorted(
                lemmas_by_rewrite.items(), key=lambda item: len(item[1])
            )
            if len(lemmas) >= (_MIN_LEMMA_COUNT if replacement else _MIN_REMOVAL_LEMMA_COUNT)
        }
        texts = sorted(self._replacements, key=len, reverse=True)
        self._rewritten_prefixes = tuple(text for text in texts if self._replacements[text])
        self._removed_prefixes = tuple(text for text in texts if not self._replacements[text])

    def remove_prefix(self, spelling: Spelling) -> CorrectedSpelling | None:
        """Return an out-of-vocabulary `spelling` without a prefix that lemmas lack, if it has one."""
        form = spelling.lower_form
        if spelling.is_oov and form.isalpha() and form.startswith(self._removed_prefixes):
            stem = form.removeprefix(next(filter(form.startswith, self._removed_prefixes)))
            return CorrectedSpelling(stem, REMOVED_PREFIX) if len(stem) >= _MIN_STEM_LENGTH else None
        return None

    def add_candidates(self, spelling: Spelling) -> None:
        """Add a number without its separators, or the best candidates with their prefix rewritten."""
        form, origins, tags = spelling.lower_form, spelling.origins, spelling.tags
        if (match := _SEPARATED_NUMBER.fullmatch(form)) and match[1] in self._removed_prefixes:
            origins.setdefault(form.replace(match[1], ""), DERIVED_VARIANT)
        if not (spelling.rule_probabilities and form.startswith(self._rewritten_prefixes)):
            return
        prefix = next(filter(form.startswith, self._rewritten_prefixes))
        replacement, probabilities = self._replacements[prefix], spelling.rule_probabilities
        analysed_lemmas = [lemma for lemma, origin in origins.items() if origin >= ANALYSER]
        rule_lemmas = sorted(filter(str.islower, probabilities), key=probabilities.__getitem__, reverse=True)
        for lemma in dict.fromkeys(
            analysed_lemmas[:_REWRITTEN_LEMMA_COUNT] + rule_lemmas[:_REWRITTEN_LEMMA_COUNT]
        ):
            rest = lemma.removeprefix(prefix)
            if lemma in origins and 1 < len(rest) < len(lemma) and not lemma.startswith(replacement):
                variant = replacement + rest
                origins[variant] = origins.get(variant, 0) | RULE
                tags[variant] = f"{tags.get(lemma, '')}{TAG_SEPARATOR}w{prefix}"
                probabilities.setdefault(variant, probabilities.get(lemma, 0.0))


def _find_rewrite(form: str, lemma: str) -> tuple[str, str] | None:
    """Return the prefix or separator of `form` that `lemma` changes, and its replacement, which may be ""."""
    if form[0].isdigit():
        match = _SEPARATED_NUMBER.fullmatch(form)
        return (match[1], "") if match and lemma == form.replace(match[1], "") else None
    index = get_common_prefix_length(form, lemma[: _MAX_PREFIX_LENGTH + 1])
    if index > _MAX_PREFIX_LENGTH or len(lemma) < index + _MIN_STEM_LENGTH:
        return None
    if index == 0:
        start = form.find(lemma[:_MIN_STEM_LENGTH], 1, _MAX_PREFIX_LENGTH + _MIN_STEM_LENGTH)
        return (form[:start], "") if start > 0 and form.isalpha() else None
    if not lemma[index].isalnum() and lemma[index + 1 : index + 3] == form[index : index + 2]:
        return form[:index], lemma[: index + 1]
    if index <= _MAX_RESPELT_INDEX and lemma[index + 1 : index + 4] == form[index + 1 : index + 4]:
        return form[: index + 2], lemma[: index + 2]
    return None
