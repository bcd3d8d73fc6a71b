"""Learning paradigms from raw text with `train --raw`."""

import toy
from helpers import build_conllu, run_cli, write_file

from lexlem_cli import Lemmatizer
from lexlem_cli.architectures.ranker.paradigms import guess_edits
from lexlem_cli.core.edits import Edit


def test_raw_text_distinguishes_the_end_of_a_stem_from_an_inflection(tmp_path):
    """Half of the words in `-ka` are plurals. Only their other forms, in the raw text, show which."""
    stems, other_stems = toy.generate_stems(400, "raw"), toy.generate_stems(40, "other")
    lemmas = [stem + "ka" * (index % 2) for index, stem in enumerate(stems)]
    ka_sentences = [f"la/la {stem}ka/{lemma}" for stem, lemma in zip(stems, lemmas, strict=True)]
    other_sentences = [f"la/la {stem}{suffix}/{stem}" for stem in other_stems for suffix in ("", "lu", "mo")]
    sentences = [
        sentence
        for offset in range(10)
        for sentence in ka_sentences[:300][offset::10] + other_sentences[offset::10]
    ]
    paradigms = (f"la {lemma} {lemma}lu {lemma}mo.\n" for lemma in [*lemmas, *other_stems])
    options = ["--raw", write_file(tmp_path / "raw.txt", "".join(paradigms)), "--epochs", 6]
    run_cli(
        "train", *options, "--set", "generator.hidden_size=8", stdin=build_conllu(*sentences), cwd=tmp_path
    )
    lemmatizer = Lemmatizer.load(tmp_path / "model.lexlem")
    predicted_lemmas = [lemmatizer.lemmatize(["la", f"{stem}ka"])[1] for stem in stems[300:]]
    assert sum(map(str.__eq__, predicted_lemmas, lemmas[300:], strict=True)) >= 95
    get_guesses = lemmatizer.model.ranker.candidate_generator.corpus_statistics.get_guesses
    best_guesses = [max(scores := get_guesses(f"{lemma}mo"), key=scores.get) for lemma in lemmas[300:]]
    assert sum(map(str.__eq__, best_guesses, lemmas[300:], strict=True)) >= 95
    assert [record.role for record in lemmatizer.info.data] == ["train", "dev", "raw"]


def test_an_edit_that_only_one_word_has_is_not_guessed_for_that_word():
    stems = toy.generate_stems(100, "raw")
    pairs = [(stem + suffix, stem) for stem in stems for suffix in ("", "lu")] + [("tivoxy", "tivoq")]
    guesses = guess_edits({form: 2 for form, _ in pairs} | {"tivoq": 2}, pairs, 0)
    assert Edit("lu", "") in guesses[f"{stems[0]}lu"] and Edit("xy", "q") not in guesses["tivoxy"]
    assert not guess_edits({"tivoxy": 2}, pairs, 0)  # One word is too few to learn from.
