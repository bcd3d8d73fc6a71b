"""Runs a network's graphs on NumPy arrays: in ONNX Runtime on a CPU, and in torch on CUDA or in training."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from lexlem_cli.core.arrays import Array
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors
from lexlem_cli.networks.device import has_cuda
from lexlem_cli.networks.weights import unpack_weights

if TYPE_CHECKING:
    from lexlem_cli.networks.network import Network

WEIGHT_PREFIX = "network."  # precedes each weight's name in a stored graph
INPUTS_SUFFIX = "/inputs"  # follows a graph's name in graphs.json, for the weights that it takes as inputs
CUDA_DEVICE = "cuda"
# Initializing CUDA takes about 4 s, so it is deferred until a network has used several times that on the CPU.
_CPU_SECONDS_BEFORE_CUDA = 15.0
_CUDA_TRIAL_SECONDS = 3.0  # the time on CUDA after which its speed is compared with the CPU's
_MIN_CUDA_ROW_COUNT = 64  # With fewer rows, the transfer to the GPU takes longer than the CPU computation.


class Runner(Protocol):
    """Calling a runner computes the graph `graph_name` on `inputs`, and returns the graph's outputs."""

    @property
    def is_on_cuda(self) -> bool: ...

    def __call__(self, graph_name: str, *inputs: Array) -> list[Array]: ...


def open_runner(file: ModelFile, name: str, device: str, build_network: Callable[[], Network]) -> Runner:
    """Return a runner for the network that is stored as `name`. `build_network` is called only for CUDA."""

    def open_cuda_runner() -> Runner:
        return TorchRunner.from_file(file, name, build_network(), CUDA_DEVICE)

    if device == "auto":
        return AutoRunner(OnnxRunner(file, name), open_cuda_runner)
    return OnnxRunner(file, name) if device == "cpu" else open_cuda_runner()


@dataclass(slots=True)
class _Timing:
    """The totals of the large calls on one device."""

    seconds: float = 0.0
    row_count: int = 0


class AutoRunner:
    """Starts on the CPU, and moves large calls to CUDA once they have taken enough CPU time.

    Each worker process decides independently. It returns to the CPU permanently if CUDA is slower or
    raises an error, as it does when the GPU is out of memory or after a fork.
    """

    def __init__(self, cpu_runner: Runner, open_cuda_runner: Callable[[], Runner]) -> None:
        self._cpu_runner = cpu_runner
        self._open_cuda_runner: Callable[[], Runner] | None = open_cuda_runner  # None after one attempt
        self._cuda_runner: Runner | None = None
        self._cpu_timing, self._cuda_timing = _Timing(), _Timing()

    @property
    def is_on_cuda(self) -> bool:
        return self._cuda_runner is not None

    def __call__(self, graph_name: str, *inputs: Array) -> list[Array]:
        if len(inputs[0]) < _MIN_CUDA_ROW_COUNT or not (self._cuda_runner or self._open_cuda_runner):
            return self._cpu_runner(graph_name, *inputs)
        try:
            if self._open_cuda_runner and self._cpu_timing.seconds >= _CPU_SECONDS_BEFORE_CUDA:
                open_cuda_runner, self._open_cuda_runner = self._open_cuda_runner, None
                self._cuda_runner = open_cuda_runner() if has_cuda() else None
            if self._cuda_runner:
                outputs = _time_call(self._cuda_runner, graph_name, inputs, self._cuda_timing)
                if self._is_cuda_slower():
                    self._cuda_runner = None
                return outputs
        except RuntimeError:
            self._cuda_runner = None
        return _time_call(self._cpu_runner, graph_name, inputs, self._cpu_timing)

    def _is_cuda_slower(self) -> bool:
        cpu, cuda = self._cpu_timing, self._cuda_timing
        return (
            cuda.seconds > _CUDA_TRIAL_SECONDS and cuda.seconds * cpu.row_count > cpu.seconds * cuda.row_count
        )


def _time_call(runner: Runner, graph_name: str, inputs: Sequence[Array], timing: _Timing) -> list[Array]:
    """Return the outputs of `runner`, and add the call's duration and row count to `timing`."""
    start_time = time.perf_counter()
    outputs = runner(graph_name, *inputs)
    timing.seconds += time.perf_counter() - start_time
    timing.row_count += len(inputs[0])
    return outputs


class OnnxRunner:
    """Runs the network that is stored as `name` on the CPU. Each graph is opened on first use."""

    is_on_cuda = False

    def __init__(self, file: ModelFile, name: str) -> None:
        self._file = file
        self._name = name
        self._sessions: dict[str, tuple[Any, dict[str, Any]]] = {}

    def __call__(self, graph_name: str, *inputs: Array) -> list[Array]:
        if graph_name not in self._sessions:
            with wrap_load_errors(self._file.name):
                self._sessions[graph_name] = self._open_session(graph_name)
        session, weight_feed = self._sessions[graph_name]
        return session.run(
            None, weight_feed | {f"input{index}": values for index, values in enumerate(inputs)}
        )

    def _open_session(self, graph_name: str) -> tuple[Any, dict[str, Any]]:
        """Return the graph's session, and by name the weights that it takes as inputs."""
        # Otherwise the import writes a device ID to the home directory, and a thread reports to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows has separate telemetry events.
        names_by_graph = self._file.read_json(f"{self._name}/graphs.json")
        weight_names, input_names = (
            names_by_graph[graph_name],
            names_by_graph.get(graph_name + INPUTS_SUFFIX, []),
        )
        weights = unpack_weights(
            self._file.parts[f"{self._name}/weights.safetensors"], weight_names + input_names
        )
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights[name]) for name in weight_names]
        options = onnxruntime.SessionOptions()
        options.add_external_initializers([WEIGHT_PREFIX + name for name in weight_names], values)
        options.intra_op_num_threads = 1  # Parallelism comes from worker processes.
        options.log_severity_level = 4  # Errors are raised, so they need not be logged.
        # A tensor's `location` could name any file. Without that key, an unsupplied tensor is an error.
        graph = self._file.parts[f"{self._name}/{graph_name}.onnx"].replace(b"location", b"checksum")
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        return session, {WEIGHT_PREFIX + name: weights[name] for name in input_names}


class TorchRunner:
    """Runs a torch network, without gradients, on the device that holds its weights."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.is_on_cuda = next(network.parameters()).is_cuda

    @classmethod
    def from_file(cls, file: ModelFile, name: str, network: Network, device: str) -> TorchRunner:
        """Load the weights that are stored as `name` into `network`, and return its runner on `device`."""
        network.load_weights(unpack_weights(file.parts[f"{name}/weights.safetensors"]))
        return cls(network.to(device).eval())

    def __call__(self, graph_name: str, *inputs: Array) -> list[Array]:
        import torch

        device = next(self._network.parameters()).device
        method = getattr(self._network, self._network.get_method_name(graph_name))
        # By default cuDNN's LSTM rounds to TF32, and its results would differ from the CPU's.
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            outputs = method(*(torch.from_numpy(values).to(device) for values in inputs))
        return [output.cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]
