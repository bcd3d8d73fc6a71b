"""Encoding and decoding the generator's symbols."""

import pytest

from lexlem_cli.architectures.generator.vocabulary import Query, Vocabulary
from lexlem_cli.core.records import Tag


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("METSAS", "mets"),
        ("TARTUS", "Tartu"),
        ("McDonaldi", "Mc_Donald"),
        ("NATO-le", "NATO"),
        ("İzmir'e", "İzmir"),
        ("ΟΔΟΣ", "ΟΔΟΣ"),
    ],
)
def test_a_round_trip_preserves_case_and_oov_characters(form, lemma):
    vocabulary = Vocabulary("aemst_", [])
    oov_ids = vocabulary.encode_query(Query(form, Tag("_", "_"), ())).oov_ids
    assert vocabulary.decode_lemma(vocabulary.encode_lemma(lemma, form, oov_ids), form, oov_ids) == lemma
