"""The base class of the networks that are stored in model files."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import nn

from lexlem_cli.core.arrays import Array


class Network(nn.Module):
    """A torch module whose weights and graphs are stored under explicit names."""

    # The stored name of each attribute that holds weights, at any depth, except torch's own.
    stored_attributes: ClassVar[Mapping[str, str]] = {}
    # The method from which each stored graph is exported.
    graph_methods: ClassVar[Mapping[str, str]] = {}

    def get_stored_key(self, key: str) -> str:
        """Return the name under which the `state_dict` entry `key` is stored."""
        return ".".join(self.stored_attributes.get(name, name) for name in key.split("."))

    def get_method_name(self, graph_name: str) -> str:
        """Return the name of the method that computes the stored graph `graph_name`."""
        return self.graph_methods.get(graph_name, graph_name)

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        """Set all weights from `weights`, which is keyed by stored names."""
        self.load_state_dict(
            {key: torch.from_numpy(weights[self.get_stored_key(key)]) for key in self.state_dict()}
        )
