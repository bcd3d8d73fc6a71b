"""The bundled model through the command and the Python API. The sentences are invented and model-labelled."""

import random
import unicodedata

import conllu as conllu_library
import pytest
import torch
from helpers import build_conllu, get_column, get_imported_modules, run_cli, write_file

from lexlem_cli import Lemmatizer, evaluate
from lexlem_cli.architectures.generator.generator import Generator, GeneratorTables
from lexlem_cli.architectures.ranker import cache
from lexlem_cli.architectures.ranker.ranker import Ranker
from lexlem_cli.core.records import Batch
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.lemmatizer.arguments import build_untagged_batch
from lexlem_cli.model_file.archive import locate_model, read_model_file
from lexlem_cli.networks.runner import TorchRunner

SENTENCES = [
    text.split()
    for text in (
        "Laps sai poest värsket saia .",
        "Tartus asuvas lastekodus õpitakse jõgedes ujuma .",
        "Blörpinski naabrid olid eile väga väsinud",
        "Tere",
    )
]
INVARIANT_FORMS = [
    "C++",
    "<3",
    "==",
    "+/-",
    "_",
    "#",
    "😀",
    "ჭიქა",
    "m²",
    "https://example.org/a_b?x=1",
    "a" * 20_000,
]


@pytest.fixture(scope="module")
def lemmatizer():
    return Lemmatizer.load(device="cpu")


def test_predict_fills_lemmas_and_keeps_forms():
    decomposed = unicodedata.normalize("NFD", "õunad")
    text = build_conllu(
        "jõgedes", "lastekodus", "Tartus", "METSAS/_/NOUN", "sai/_/VERB", "sai/_/NOUN", decomposed
    )
    output = run_cli("predict", stdin=text).stdout
    assert get_column(output) == ["jõgi", "laste_kodu", "Tartu", "mets", "saama", "sai", "õun"]
    assert get_column(output, 1)[-1] == decomposed


@pytest.mark.parametrize("form", INVARIANT_FORMS, ids=range(len(INVARIANT_FORMS)))
def test_symbols_and_foreign_tokens_are_their_own_lemmas(lemmatizer, form):
    assert lemmatizer.lemmatize([form]) == [form]
    assert lemmatizer.lemmatize(["Ta", "kirjutas", form, "tahvlile"]) == ["tema", "kirjutama", form, "tahvel"]


def test_lemmas_are_nonempty_printable_and_normalized(lemmatizer):
    rng = random.Random(1)
    letters = "aeõkstA-=+_.'/( \u0303\xa0\xad\x1b1İß"
    forms = ["".join(rng.choices(letters, k=rng.randint(1, 12))) for _ in range(3000)]
    for lemma in lemmatizer.lemmatize(forms):
        assert lemma == unicodedata.normalize("NFC", " ".join(lemma.split())) != ""
        assert lemma.isprintable()


def test_lemmas_do_not_depend_on_other_sentences_or_cache_resets(lemmatizer, monkeypatch):
    expected = [Lemmatizer.load(device="cpu").lemmatize(words) for words in SENTENCES]
    assert list(lemmatizer.lemmatize_sentences(SENTENCES * 300)) == expected * 300
    monkeypatch.setattr(cache, "_MAX_FORM_COUNT", 8)
    small_cache_lemmatizer = Lemmatizer.load(device="cpu")
    assert [small_cache_lemmatizer.lemmatize(words) for words in SENTENCES * 2] == expected * 2


def test_a_context_vector_does_not_depend_on_which_other_words_need_one(lemmatizer):
    ranker, batch = lemmatizer.model.ranker, build_untagged_batch(SENTENCES * 2)
    encoded = ranker.encode_batch(batch)
    word_indices = (encoded.candidate_counts > 1).nonzero()[0]
    assert 0 < len(word_indices) < len(batch.forms)
    expected = ranker.encode_batch(batch, include_all_words=True).get_vectors(word_indices)
    assert encoded.get_vectors(word_indices) == pytest.approx(expected, abs=1e-5)


def test_a_full_cache_keeps_the_forms_that_are_in_use(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_FORM_COUNT", 40)
    lemmatizer = Lemmatizer.load(device="cpu")
    generator, computed_forms = lemmatizer.model.ranker.candidate_generator, []
    generate_candidates = generator.generate_candidates
    generator.generate_candidates = lambda forms: computed_forms.extend(forms) or generate_candidates(forms)
    expected = lemmatizer.analyze(SENTENCES[0])
    for number in range(200):
        lemmatizer.lemmatize([str(number)])
        assert lemmatizer.analyze(SENTENCES[0]) == expected
    lemmatizer.lemmatize(["0"])
    assert (computed_forms.count("sai"), computed_forms.count("0")) == (1, 2)


def test_a_dictionary_word_is_not_its_own_candidate_unless_it_is_a_lemma(lemmatizer):
    generate_candidates = lemmatizer.model.ranker.candidate_generator.generate_candidates
    assert generate_candidates(["kobrastele"]).lemmas == ["kobras"]
    assert "kobras" in generate_candidates(["kobras"]).lemmas
    assert "Kobrastele" in generate_candidates(["Kobrastele"]).lemmas
    assert lemmatizer.analyze(["kobrastele"])[0].confidence > 0.9


def test_analyze_gives_confidence_alternatives_and_tags(lemmatizer):
    word = lemmatizer.analyze(SENTENCES[0])[1]
    assert (word.lemma, word.source, word.upos) == ("saama", "vabamorf", "VERB")
    assert word.alternatives[0].lemma == "sai"
    assert 0.9 < word.confidence + word.alternatives[0].probability <= 1


def test_tokenlists_are_filled_in_place(lemmatizer):
    sentences = conllu_library.parse(build_conllu("sai/_/NOUN/Case=Nom ."))
    (result,) = lemmatizer.lemmatize_tokenlists(sentences)
    assert result is sentences[0]
    assert [token["lemma"] for token in result] == ["sai", "."]
    # This context favours a verb, so the tag wins only if it is trusted.
    sentences = conllu_library.parse(build_conllu("sai/_/NOUN/Case=Nom jõgedes"))
    (result,) = Lemmatizer.load(trust_tags=True).lemmatize_tokenlists(sentences)
    assert [token["lemma"] for token in result] == ["sai", "jõgi"]


def test_missing_tags_invisible_characters_and_addresses_are_accepted(lemmatizer):
    assert lemmatizer.lemmatize(["majas\u200e", "koera"], [None, "NOUN"], [None, None]) == ["maja", "koer"]
    assert lemmatizer.lemmatize(["sai", "."], ["NOUN", None], [None, None]) == ["sai", "."]
    assert lemmatizer.analyze(["mari@example.org"])[0].confidence > 0.9


def test_lemmatize_rejects_a_string(lemmatizer):
    with pytest.raises(TypeError, match="words must be a list"):
        lemmatizer.lemmatize("Laps sai")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_agrees_with_the_exported_graphs(lemmatizer, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    file, model, batch = read_model_file(None), lemmatizer.model, Batch()
    for words in SENTENCES:
        batch.append_sentence(words)
    tables = model.ranker.tables
    torch_ranker = Ranker(tables, TorchRunner.from_file(file, "ranker", tables.build_network(), device))
    expected, actual = (
        ranker.rank_candidates(ranker.encode_batch(batch)) for ranker in (model.ranker, torch_ranker)
    )
    assert actual.lemmas == expected.lemmas
    assert actual.probabilities == pytest.approx(expected.probabilities, abs=1e-3)

    tables = GeneratorTables.from_file(file)
    torch_generator = Generator(
        tables, TorchRunner.from_file(file, "generator", tables.build_network(), device)
    )
    expected, actual = (
        generator.generate_lemmas(model.build_queries(batch))
        for generator in (model.generator, torch_generator)
    )
    assert [hypothesis.lemma for hypothesis in actual] == [hypothesis.lemma for hypothesis in expected]
    assert [hypothesis.probability for hypothesis in actual] == pytest.approx(
        [hypothesis.probability for hypothesis in expected], abs=1e-4
    )


def test_model_is_small_and_predict_imports_no_slow_library():
    assert locate_model(None).stat().st_size <= 15_000_000
    assert not get_imported_modules("predict", "--device", "cpu", stdin=build_conllu("tere")) & {
        "torch",
        "estnltk",
        "rich",
    }
    assert not get_imported_modules("--help") & {"torch", "estnltk", "numpy"}


def test_accuracy_on_real_text(data, tmp_path):
    gold = data / "et_edt/dev.conllu.xz"
    for options, min_accuracy in ((["--ignore-tags"], 97.9), ([], 98.7), (["--trust-tags"], 98.95)):
        system = write_file(tmp_path / "system.conllu", run_cli("predict", *options, gold).stdout)
        assert evaluate(system, gold).accuracy > min_accuracy


def test_real_text_gets_the_same_lemmas_in_any_order(data, lemmatizer):
    sentences = [sentence.get_column("FORM") for sentence in read_sentences(data / "et_ewt/dev.conllu.xz")]
    reversed_lemmas = list(Lemmatizer.load(device="cpu").lemmatize_sentences(reversed(sentences)))
    assert [lemmatizer.lemmatize(words) for words in sentences] == reversed_lemmas[::-1]
