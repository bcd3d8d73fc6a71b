"""Altered copies of training sentences."""

from dataclasses import replace
from types import SimpleNamespace

from lexlem_cli import Lemmatizer
from lexlem_cli.architectures.ranker.augmentation import SentenceAugmenter
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.core.records import Tag
from lexlem_cli.formats.treebank import TrainingSentence

SENTENCE = TrainingSentence(
    ["Mart", "magas", "."],
    ["Mart", "magama", "."],
    [Tag("PROPN", "_"), Tag("VERB", "_"), Tag("PUNCT", "_")],
)


def test_markup_encloses_lowercase_words_and_keeps_their_lemmas():
    settings = RankerSettings(markup_share=1, recased_share=0, misspelt_share=0)
    candidate_generator = replace(Lemmatizer.load().model.ranker.candidate_generator, settings=settings)
    job = SimpleNamespace(seed=0, language=SimpleNamespace(substitutions={}), names=[])
    copies = SentenceAugmenter([SENTENCE], candidate_generator, job).augment_sentences([SENTENCE] * 300, [])
    assert {(" ".join(copy.forms), " ".join(copy.lemmas)) for copy in copies} == {
        (f"Mart {opening} magas {closing} .", f"Mart {opening} magama {closing} .")
        for opening, closing in (
            ('"', '"'),
            ("„", "“"),
            ("**", "**"),
            ("_", "_"),
            ("<b>", "</b>"),
            ("&quot;", "&quot;"),
        )
    }
