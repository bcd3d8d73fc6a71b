"""The `Lemmatizer`, as Python programs call it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import build_conllu, get_column, run_cli, write_file

from lexlem_cli import Lemmatizer

WORDS, LEMMAS = ["Lapsed", "ujusid", "jõgedes"], ["laps", "ujuma", "jõgi"]
MISSING_VALUES = [None, float("nan"), np.float32("nan"), pd.NA]


@pytest.fixture(scope="module")
def lemmatizer():
    return Lemmatizer.load(device="cpu")


def run_script(directory, program):
    """Run the Python source `program` in a subprocess, assert success, and return its stdout."""
    path = write_file(directory / "script.py", program)
    process = subprocess.run([sys.executable, path], capture_output=True, encoding="utf-8", timeout=120)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_upos_is_case_insensitive(lemmatizer):
    assert lemmatizer.lemmatize(["sai"], upos=["noun"]) == ["sai"]
    assert lemmatizer.analyze(["sai"], upos=["Noun"]) == lemmatizer.analyze(["sai"], upos=["NOUN"])
    assert get_column(run_cli("predict", stdin=build_conllu("sai/_/noun", "sai/_/verb")).stdout) == [
        "sai",
        "saama",
    ]


def test_invalid_arguments_raise_errors_that_name_them(lemmatizer):
    with pytest.raises(TypeError, match="upos must be a list, got the string 'NOUN'"):
        lemmatizer.lemmatize([*WORDS, "."], upos="NOUN")
    with pytest.raises(ValueError, match=r"len\(upos\) is 1, expected len\(words\) = 3"):
        lemmatizer.lemmatize(WORDS, upos=["NOUN"])
    with pytest.raises(TypeError, match="each item of words must be a string, got list"):
        lemmatizer.lemmatize([WORDS])
    with pytest.raises(TypeError, match="one of its columns"):
        lemmatizer.lemmatize(pd.DataFrame({"form": WORDS}))
    with pytest.raises(TypeError, match="a sentence must be a list, got the string 'Lapsed'"):
        list(lemmatizer.lemmatize_sentences(WORDS))


def test_generator_may_reuse_its_list(lemmatizer):
    def iter_sentences():
        words = []
        for word in WORDS:
            words[:] = [word]
            yield words

    assert list(lemmatizer.lemmatize_sentences(iter_sentences())) == [[lemma] for lemma in LEMMAS]


@pytest.mark.parametrize(
    "container", [tuple, iter, np.array, lambda values: pd.Series(values, index=[7, 5, 5])]
)
def test_words_and_tags_may_be_any_iterable(lemmatizer, container):
    tags = ["NOUN", "VERB", "NOUN"]
    assert lemmatizer.lemmatize(container(WORDS), container(tags)) == LEMMAS
    words = lemmatizer.analyze(container(WORDS), container(tags))
    assert words == lemmatizer.analyze(WORDS, tags) and type(words[0].form) is str
    assert list(lemmatizer.lemmatize_sentences(container([WORDS] * 3))) == [LEMMAS] * 3


@pytest.mark.parametrize("missing", MISSING_VALUES, ids=repr)
def test_missing_value_keeps_its_index(lemmatizer, missing):
    assert lemmatizer.lemmatize(["majas", missing, 2020], [missing] * 3) == ["maja", "_", "2020"]
    assert lemmatizer.lemmatize(missing) == lemmatizer.analyze(missing) == []
    assert list(lemmatizer.lemmatize_sentences([missing, WORDS, [], missing])) == [[], LEMMAS, [], []]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_fork_while_another_thread_lemmatizes(tmp_path):
    program = """
import os, signal, threading, time
from lexlem_cli import Lemmatizer

lemmatizer, started = Lemmatizer.load(device="cpu"), threading.Event()
predict = lemmatizer.model.predict

def predict_with_delay(batch, **options):
    started.set()
    time.sleep(0.3)
    return predict(batch, **options)

lemmatizer.model.predict = predict_with_delay
threading.Thread(target=lemmatizer.lemmatize, args=[["koerad"]]).start()
started.wait()
if os.fork() == 0:
    signal.alarm(30)
    print(*lemmatizer.lemmatize(["kassid"]), flush=True)
    os._exit(0)
os.wait()
print(*lemmatizer.lemmatize(["majas"]))
"""
    assert run_script(tmp_path, program).split() == ["kass", "maja"]


def test_pickled_lemmatizer_keeps_dictionary_and_marks(tmp_path):
    program = """
import multiprocessing, joblib
from lexlem_cli import Lemmatizer

if __name__ == "__main__":
    lemmatizer = Lemmatizer.load(device="cpu", dictionary={"koerad": "peni"}, marks="strip")
    sentences = [["Koerad"], ["lastekodus"]]
    lemmatizer.lemmatize(["majas"])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(lemmatizer.lemmatize, sentences))
    print(joblib.Parallel(2)(map(joblib.delayed(lemmatizer.lemmatize), sentences)))
"""
    assert run_script(tmp_path, program).splitlines() == ["[['peni'], ['lastekodu']]"] * 2
