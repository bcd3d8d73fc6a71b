"""The statistics that training collects: the lexicon's UPOS IDs and the counts of raw text."""

import pytest
import toy

from lexlem_cli import LexlemError
from lexlem_cli.candidates.corpus_statistics import (
    FREQUENCY_COLUMN,
    OTHER_FORMS_COLUMN,
    UNAMBIGUOUS_COLUMN,
    CorpusStatistics,
    WordFrequencies,
)
from lexlem_cli.candidates.lexicon import Lexicon, Observation


def test_a_upos_keeps_its_id_when_the_lexicon_gains_another():
    noun, abbreviation = Observation("a", "a", "NOUN", 0), Observation("b", "b", "ABBR", -1)
    old_lexicon, new_lexicon = (
        Lexicon.from_observations(dict.fromkeys(observations, 1), ["NOUN"])
        for observations in ([noun], [noun, abbreviation])
    )
    assert old_lexicon.strings.upos.index("NOUN") == new_lexicon.strings.upos.index("NOUN")


def test_raw_text_may_substitute_a_letter_but_must_have_words():
    known_forms = [f"v{stem}" for stem in toy.generate_stems(30, "latin")] + ["u"]
    frequencies = WordFrequencies.from_counts(
        {form.replace("v", "u"): 4 for form in known_forms}, known_forms
    )
    statistics = CorpusStatistics.from_frequencies(frequencies, lambda form: {form[:2]: 1.0}, {})
    assert statistics.get_rows([known_forms[0], "absent"])[:, FREQUENCY_COLUMN].tolist() == [3, 0]
    assert statistics.get_rows([known_forms[0][:2]])[0, UNAMBIGUOUS_COLUMN] > 0
    assert not statistics.get_rows([known_forms[0]])[0, OTHER_FORMS_COLUMN]
    with pytest.raises(LexlemError, match="no words"):
        WordFrequencies.from_counts({"12": 1}, known_forms)
