"""Running text in the Python API."""

import unicodedata
from itertools import islice, repeat

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli import Lemmatizer, LexlemError
from lexlem_cli.core import records

TEXT = "Lapsed ujusid jõgedes.\n\nTa elas lastekodus."
LEMMAS = ["laps", "ujuma", "jõgi", ".", "tema", "elama", "laste_kodu", "."]


@pytest.fixture(scope="module")
def lemmatizer():
    return Lemmatizer.load(device="cpu")


def test_text_methods_return_lemmas_and_words(lemmatizer):
    assert lemmatizer.lemmatize_text(TEXT) == LEMMAS
    words = lemmatizer.analyze_text(TEXT)
    assert [word.lemma for word in words] == LEMMAS
    assert [word.sentence for word in words] == [0] * 4 + [1] * 4
    assert words[6][:6] == ("lastekodus", "laste_kodu", 32, 42, 1, ("laste", "kodu"))
    for word, analysis in zip(words[4:], lemmatizer.analyze(["Ta", "elas", "lastekodus", "."]), strict=True):
        assert (word.source, word.upos, word.feats) == (analysis.source, analysis.upos, analysis.feats)
        assert word.confidence == pytest.approx(analysis.confidence, abs=1e-4)


def test_offsets_index_the_original_text(lemmatizer):
    raw_forms = [unicodedata.normalize("NFD", "Õunad"), "😀", "haig\xadlas", "lepin-\r\ngud"]
    text = "\ufeff  " + " \t".join(raw_forms)
    words = lemmatizer.analyze_text(text)
    assert [text[word.start : word.end] for word in words] == raw_forms
    assert [word.lemma for word in words] == ["õun", "😀", "haigla", "leping"]


@given(st.lists(st.text("aõÕ .,!-_\n\r\xad\u0303\u200b\x001😀", max_size=30), max_size=5))
def test_batched_texts_match_single_calls(lemmatizer, texts):
    lemmas = [lemmatizer.lemmatize_text(text) for text in texts]
    assert list(lemmatizer.lemmatize_texts(texts)) == lemmas
    for text, expected, words in zip(texts, lemmas, lemmatizer.analyze_texts(texts), strict=True):
        assert [word.lemma for word in words] == expected
        bounds = [0, *(bound for word in words for bound in (word.start, word.end)), len(text)]
        assert bounds == sorted(bounds) and all(word.parts and all(word.parts) for word in words)


@pytest.mark.parametrize("marks", ["keep", "strip"])
def test_parts_do_not_depend_on_marks(marks):
    lemmatizer = Lemmatizer.load(device="cpu", marks=marks, dictionary={"ujulas": "uju=mis_koht"})
    words = lemmatizer.analyze_text("Suvelaagris ujulas @mari_k C++")
    assert [word.parts for word in words] == [("suve", "laager"), ("ujumis", "koht"), ("@mari_k",), ("C++",)]
    assert words[0].lemma == ("suve_laager" if marks == "keep" else "suvelaager")


@pytest.mark.parametrize("dtype", [object, "string"])
def test_pandas_column_keeps_missing_rows(lemmatizer, dtype):
    posts = pd.DataFrame({"text": [TEXT, None, "", " \n", float("nan"), "majas"]}, dtype=dtype)
    assert list(lemmatizer.lemmatize_texts(posts["text"])) == [LEMMAS, [], [], [], [], ["maja"]]
    assert list(map(len, lemmatizer.analyze_texts(posts["text"]))) == [8, 0, 0, 0, 0, 1]
    assert lemmatizer.lemmatize_text(None) == lemmatizer.analyze_text(pd.NA) == []
    for invalid_texts in (posts, TEXT, [[TEXT]], [TEXT.encode()]):
        with pytest.raises(TypeError):
            list(lemmatizer.lemmatize_texts(invalid_texts))


def test_texts_are_streamed_and_may_span_batches(lemmatizer, monkeypatch):
    monkeypatch.setattr(records, "BATCH_WORDS", 10)
    assert list(islice(lemmatizer.lemmatize_texts(repeat(TEXT)), 5)) == [LEMMAS] * 5
    assert list(lemmatizer.lemmatize_texts(["majas", f"{TEXT}\n\n" * 9, "majas"])) == [
        ["maja"],
        LEMMAS * 9,
        ["maja"],
    ]


def test_sentence_over_length_limit_is_rejected(lemmatizer):
    with pytest.raises(LexlemError, match="limit"):
        lemmatizer.lemmatize_text("ja " * 100_001)
