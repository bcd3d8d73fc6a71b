"""The spaCy component, in a real spaCy pipeline."""

import shutil
import subprocess
import sys

import pytest
import spacy
from generate_golden import NOUN, VERB
from helpers import GOLDEN_RANKER, write_file

from lexlem_cli import Lemmatizer, LexlemError, train


def build_pipeline(**config):
    """Return a blank Estonian pipeline with a `lexlem` component that has `config`."""
    nlp = spacy.blank("et")
    nlp.add_pipe("lexlem", config={"device": "cpu"} | config)
    return nlp


def get_lemmas(doc):
    """Return the lemma of each token of `doc`."""
    return [token.lemma_ for token in doc]


def record_batches(nlp, monkeypatch):
    """Return a list that collects the sentence lengths of each batch that the model receives."""
    model, batches = nlp.get_pipe("lexlem").lemmatizer.model, []
    predict = model.predict
    monkeypatch.setattr(
        model,
        "predict",
        lambda batch, **options: batches.append(batch.sentence_lengths) or predict(batch, **options),
    )
    return batches


@pytest.fixture(scope="module")
def nlp():
    return build_pipeline()


def test_entry_point_works_in_multiprocess_script(tmp_path):
    program = """
import spacy
if __name__ == "__main__":
    nlp = spacy.blank("et")
    nlp.add_pipe("lexlem")
    print(*[doc[0].lemma_ for doc in nlp.pipe(["Lapsed ujusid", "majas"] * 2, n_process=2, batch_size=1)])
"""
    process = subprocess.run(
        [sys.executable, write_file(tmp_path / "script.py", program)],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=120,
    )
    assert process.stdout == "laps maja laps maja\n", process.stderr


def test_whitespace_tokens_are_kept_and_hidden_from_model(nlp, monkeypatch):
    batches = record_batches(nlp, monkeypatch)
    doc = nlp(" Ema  sai\nsaia.\n\n")
    assert get_lemmas(doc) == [" ", "ema", " ", "saama", "\n", "sai", ".", "\n\n"]
    assert batches == [[4]] and not doc.has_annotation("SENT_START")
    assert [get_lemmas(doc) for doc in nlp.pipe(["", " ", "\u200b \u200b"])] == [[], [" "], ["_", "_"]]


def test_pipe_batches_and_matches_single_calls(nlp, monkeypatch):
    texts = ["Ta joob teed. Sa teed tööd.", "", "Lapsed ujusid"] * 20
    expected = [get_lemmas(nlp(text)) for text in texts]
    batches = record_batches(nlp, monkeypatch)
    assert list(map(get_lemmas, nlp.pipe(texts))) == expected
    assert batches == [[4, 4, 2] * 20]


def test_existing_sentences_tags_and_lemmas_are_used(nlp, monkeypatch):
    def build_doc():
        words, starts = ["sai", "sai", "majas"], [True, True, False]
        return spacy.tokens.Doc(
            nlp.vocab, words, pos=["NOUN", "VERB", ""], lemmas=["", "", "x"], sent_starts=starts
        )

    batches = record_batches(nlp, monkeypatch)
    assert get_lemmas(nlp(build_doc())) == ["sai", "saama", "maja"] and batches == [[1, 2]]
    assert get_lemmas(build_pipeline(keep_existing=True, ignore_tags=True)(build_doc())) == [
        "saama",
        "saama",
        "x",
    ]


def test_morph_is_used_without_pos(nlp):
    def build_doc(morph):
        return spacy.tokens.Doc(nlp.vocab, ["sai"], morphs=[morph])

    noun_features, verb_features = (
        "Case=Nom|Number=Sing",
        "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin|Voice=Act",
    )
    assert [get_lemmas(nlp(build_doc(morph))) for morph in (noun_features, verb_features)] == [
        ["sai"],
        ["saama"],
    ]
    assert get_lemmas(build_pipeline(ignore_tags=True)(build_doc(noun_features))) == ["saama"]


def test_long_document_without_sentence_boundaries(nlp):
    assert get_lemmas(nlp("Ema sai saia. " * 3000)) == ["ema", "saama", "sai", "."] * 3000
    assert set(get_lemmas(nlp("ja " * 100_001))) == {"ja"}


@pytest.mark.parametrize("as_bytes", [False, True])
def test_saved_pipeline_is_self_contained(tmp_path, as_bytes):
    model = shutil.copy(GOLDEN_RANKER, tmp_path / "toy.lexlem")
    dictionary_path = write_file(tmp_path / "words.tsv", "la\tde_r\tDET\n")
    nlp = build_pipeline(model=str(model), dictionary=str(dictionary_path), marks="strip")
    text = f"la {NOUN}ka mi {VERB}ka ."
    expected = ["der", NOUN, "mi", f"{VERB}re", "."]
    assert get_lemmas(nlp(text)) == expected
    saved = nlp.to_bytes() if as_bytes else nlp.to_disk(tmp_path / "saved")
    model.unlink()
    dictionary_path.unlink()
    loaded = (
        type(nlp).from_config(nlp.config).from_bytes(saved) if as_bytes else spacy.load(tmp_path / "saved")
    )
    assert get_lemmas(loaded(text)) == expected


def strip_plural_suffix(form):
    """Return `form` without its final s as the only candidate."""
    return [form.removesuffix("s")]


def test_config_runs_only_registered_code(tmp_path):
    raw, model = write_file(tmp_path / "raw.txt", "cats\n"), tmp_path / "model.lexlem"
    train(raw, model, arch="frequency", input_format="words", candidates=strip_plural_suffix)
    spacy.registry.misc.register("strip_plural_suffix", func=lambda: strip_plural_suffix)
    build_pipeline(model=str(model), candidates={"@misc": "strip_plural_suffix"}).to_disk(tmp_path / "saved")
    assert get_lemmas(spacy.load(tmp_path / "saved")("dogs")) == ["dog"]
    with pytest.raises(LexlemError, match="registered function"):
        build_pipeline(
            model=str(model), candidates=Lemmatizer.load(model, candidates=strip_plural_suffix).info.sources
        )
