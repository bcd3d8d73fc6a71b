"""Stores a torch network in a model file: one copy of its weights, and an ONNX graph for each method."""

import copy
import io
import warnings
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.networks.network import Network
from lexlem_cli.networks.runner import INPUTS_SUFFIX, WEIGHT_PREFIX
from lexlem_cli.networks.weights import pack_weights

_MIN_INPUT_WEIGHT_SIZE = 500_000  # Only an embedding table has this many values.


def store_network(
    file: ModelFile,
    name: str,
    network: Network,
    example_inputs: Mapping[str, Sequence[Tensor]],
    use_4_bits: bool = False,
) -> None:
    """Store `network` in the parts of `file` that start with `name`.

    `example_inputs` maps each graph name to the inputs with which its method is traced. Every axis of
    an input is dynamic, and a method must use all of its inputs. `use_4_bits` is that of `pack_weights`.
    """
    network = copy.deepcopy(network).cpu().eval()
    weights = {network.get_stored_key(key): values.numpy() for key, values in network.state_dict().items()}
    file.parts[f"{name}/weights.safetensors"] = pack_weights(weights, use_4_bits)
    weight_names_by_graph = {}
    for graph_name, inputs in example_inputs.items():
        graph = _trace_graph(_MethodWrapper(network, network.get_method_name(graph_name)), inputs)
        weight_names = _externalize_weights(graph, network)
        input_names = _convert_large_weights_to_inputs(graph)
        weight_names_by_graph[graph_name] = [name for name in weight_names if name not in input_names]
        weight_names_by_graph[graph_name + INPUTS_SUFFIX] = input_names
        file.parts[f"{name}/{graph_name}.onnx"] = graph.SerializeToString()
    file.write_json(f"{name}/graphs.json", weight_names_by_graph)


class _MethodWrapper(nn.Module):
    """Exposes one method of a network as `forward`, which is the only method that the exporter traces."""

    def __init__(self, network: nn.Module, method_name: str) -> None:
        super().__init__()
        self.add_module(WEIGHT_PREFIX.removesuffix("."), network)
        self._method = getattr(network, method_name)

    def forward(self, *inputs: Tensor) -> Any:
        return self._method(*inputs)


def _trace_graph(module: nn.Module, inputs: Sequence[Tensor]) -> onnx.ModelProto:
    dynamic_axes = {
        f"input{index}": {axis: f"input{index}_{axis}" for axis in range(values.dim())}
        for index, values in enumerate(inputs)
    }
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(inputs),
            buffer,  # type: ignore[arg-type]
            input_names=list(dynamic_axes),
            dynamic_axes=dynamic_axes,
            do_constant_folding=False,  # Folding would rename the weights.
            opset_version=20,
            dynamo=False,  # The dynamo exporter takes several seconds per graph.
        )
    return onnx.load_from_string(buffer.getvalue())


def _externalize_weights(graph: onnx.ModelProto, network: Network) -> list[str]:
    """Replace each weight of `graph` with a reference to the stored copy, and return the stored names."""
    stored_names = {}
    for weight in graph.graph.initializer:
        if weight.name.startswith(WEIGHT_PREFIX):
            onnx.external_data_helper.set_external_data(weight, location="weights")
            weight.ClearField("raw_data")
            stored_key = network.get_stored_key(weight.name.removeprefix(WEIGHT_PREFIX))
            stored_names[weight.name] = WEIGHT_PREFIX + stored_key
            weight.name = stored_names[weight.name]
    for node in graph.graph.node:
        node.input[:] = [stored_names.get(name, name) for name in node.input]
    return [name.removeprefix(WEIGHT_PREFIX) for name in stored_names.values()]


def _convert_large_weights_to_inputs(graph: onnx.ModelProto) -> list[str]:
    """Return the stored names of the converted weights. ONNX Runtime copies a constant, but not an input."""
    weights = [weight for weight in graph.graph.initializer if prod(weight.dims) >= _MIN_INPUT_WEIGHT_SIZE]
    for weight in weights:
        graph.graph.input.append(
            onnx.helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
        )
        graph.graph.initializer.remove(weight)
    return [weight.name.removeprefix(WEIGHT_PREFIX) for weight in weights]
