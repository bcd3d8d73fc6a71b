"""When the device `auto` switches to CUDA. torch on the CPU is the substitute for CUDA."""

import pytest
import toy
from helpers import GOLDEN_RANKER, get_column

from lexlem_cli import Lemmatizer
from lexlem_cli.networks import runner

FORMS = get_column(toy.generate_treebank(), 1)


@pytest.fixture
def torch_calls(monkeypatch):
    """The names of the graphs that have run in torch."""
    graph_names, run_graph = [], runner.TorchRunner.__call__

    def record_call(self, graph_name, *inputs):
        graph_names.append(graph_name)
        return run_graph(self, graph_name, *inputs)

    monkeypatch.setattr(runner, "has_cuda", lambda: True)
    monkeypatch.setattr(runner, "CUDA_DEVICE", "cpu")
    monkeypatch.setattr(runner.TorchRunner, "__call__", record_call)
    return graph_names


def test_auto_starts_on_the_cpu_and_moves_only_large_batches_of_a_long_job(torch_calls, monkeypatch):
    lemmatizer = Lemmatizer.load(GOLDEN_RANKER)
    cpu_lemmas = lemmatizer.lemmatize(FORMS)
    assert not torch_calls
    monkeypatch.setattr(runner, "_CPU_SECONDS_BEFORE_CUDA", 1e-9)
    assert lemmatizer.lemmatize(FORMS[:5]) and not torch_calls
    assert lemmatizer.lemmatize(FORMS) == cpu_lemmas
    assert "context" in torch_calls


def test_auto_returns_to_the_cpu_when_cuda_fails(torch_calls, monkeypatch):
    def raise_out_of_memory(self, graph_name, *inputs):
        torch_calls.append(graph_name)
        raise RuntimeError("CUDA out of memory")

    monkeypatch.setattr(runner, "_CPU_SECONDS_BEFORE_CUDA", 0)
    monkeypatch.setattr(runner.TorchRunner, "__call__", raise_out_of_memory)
    model_path = GOLDEN_RANKER.with_stem("ranker-vabamorf")
    assert Lemmatizer.load(model_path).lemmatize(FORMS) == Lemmatizer.load(
        model_path, device="cpu"
    ).lemmatize(FORMS)
    assert torch_calls == ["forms"]
