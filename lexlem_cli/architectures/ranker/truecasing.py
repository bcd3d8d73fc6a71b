"""Decides which capitals may indicate a name: those inside a sentence, unless it is in Title Case."""

from itertools import accumulate, compress, count

from lexlem_cli.architectures.ranker.candidate_records import MID_SENTENCE_MARKER
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.candidates.corpus_statistics import CAPITALIZED_COLUMN, FREQUENCY_COLUMN
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.candidates.source import get_dictionary_analyses
from lexlem_cli.core.records import Batch
from lexlem_cli.core.spelling import is_verbatim, normalize_text

_MAX_LOWERCASE_LENGTH = 3  # Title Case may leave a word of this length in lower case.
_MIN_COMMON_WORD_COUNT = 3  # after the first word; a sentence with fewer may be an institution's name
_ALWAYS_CAPITALIZED = 4  # The raw-text statistics give the capitalized fraction in quarters.


def truecase_forms(batch: Batch, candidate_generator: CandidateGenerator) -> list[str]:
    """Return the forms of `batch` as the ranker reads them. `batch` is not modified."""
    forms = _lowercase_titles(batch, candidate_generator)
    if "position" not in candidate_generator.settings.form_features:
        return forms
    marked_forms = forms.copy()
    sentence_starts = set(accumulate(batch.sentence_lengths, initial=0))
    for index in compress(count(), map(str.istitle, forms)):
        # A sentence or a quotation may start after any sign except a comma.
        if index not in sentence_starts and (forms[index - 1][-1:].isalnum() or forms[index - 1] == ","):
            marked_forms[index] += MID_SENTENCE_MARKER
    return marked_forms


def _lowercase_titles(batch: Batch, candidate_generator: CandidateGenerator) -> list[str]:
    """Return the forms of `batch`, with the common words of each Title Case sentence in lower case."""
    forms = batch.forms
    for span in batch.iter_sentence_slices() if candidate_generator.settings.truecase else ():
        lowercase_forms = filter(str.islower, forms[span])
        if any(len(form) > _MAX_LOWERCASE_LENGTH and form[0].islower() for form in lowercase_forms):
            continue
        title_indices = [index for index in range(span.start, span.stop) if forms[index].istitle()]
        if len(title_indices) <= _MIN_COMMON_WORD_COUNT:
            continue
        lower_forms = {
            index: candidate_generator.lowercase_form(normalize_text(forms[index]))
            for index in title_indices[1:]
        }
        indices = [index for index, form in lower_forms.items() if _is_common_word(form, candidate_generator)]
        if len(indices) < _MIN_COMMON_WORD_COUNT:
            continue
        if candidate_generator.policy.lowercase_oov_title_words:
            indices += [
                index for index, form in lower_forms.items() if _is_oov_common_word(form, candidate_generator)
            ]
        forms = forms.copy() if forms is batch.forms else forms
        for index in indices:
            forms[index] = lower_forms[index]
    return forms


def _is_common_word(lower_form: str, candidate_generator: CandidateGenerator) -> bool:
    """Return whether the form's lemma is usually in lower case, in the lexicon or else in an analyser."""
    lexicon = candidate_generator.lexicon
    if frequency := lexicon.count_occurrences(lower_form):
        return 2 * lexicon.count_occurrences(lower_form, str.islower) > frequency
    return not is_verbatim(lower_form) and any(
        lemma.islower() for lemma, _ in get_dictionary_analyses(candidate_generator.sources, lower_form)
    )


def _is_oov_common_word(lower_form: str, candidate_generator: CandidateGenerator) -> bool:
    """Return whether the form is outside the lexicon, and neither raw text nor its stem implies a name."""
    lexicon, corpus_statistics = candidate_generator.lexicon, candidate_generator.corpus_statistics
    if lexicon.count_occurrences(lower_form):
        return False
    if corpus_statistics and (row := corpus_statistics.get_rows([lower_form])[0])[FREQUENCY_COLUMN]:
        return row.item(CAPITALIZED_COLUMN) < _ALWAYS_CAPITALIZED
    stems = [
        lemma
        for lemma in lexicon.find_prefix_neighbor_lemmas(lower_form)
        if lower_form.startswith(get_lemma_key(lemma))
    ]
    return not stems or any(map(str.islower, stems))
