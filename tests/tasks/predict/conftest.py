import pytest
import unreliable
from corpus_directory import TEXT
from helpers import run_cli, write_file

from lexlem_cli import PredictOptions, predict_files
from lexlem_cli.pipeline import pipeline


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """Return a function that lemmatizes a string into a file in this process, which is faster."""
    monkeypatch.setattr(pipeline, "WORDS_BEFORE_WORKERS", 0)

    def predict(text, input_format, jobs=1, **options):
        options = PredictOptions(input_format=input_format, device="cpu", **options)
        predict_files(write_file(tmp_path / "in", text), tmp_path / "out", options, jobs=jobs)
        return (tmp_path / "out").read_bytes().decode()

    return predict


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """A directory of six files. Its parent is the working directory."""
    unreliable.set_environment(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in ("a", "b", "c", "deep/a", "deep/b", "deep/c"):
        write_file(tmp_path / f"in/{name}.conllu", TEXT)
    return tmp_path / "in"


@pytest.fixture
def run_corpus(unreliable_options, corpus):
    return lambda *options, **kwargs: run_cli(
        "predict", *unreliable_options, "in", "--output-dir", "out", *options, **kwargs
    )
