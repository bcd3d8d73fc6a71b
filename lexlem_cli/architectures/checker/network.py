"""The torch networks of the `combined` and `rnn` checkers."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn

from lexlem_cli.architectures.checker.records import Label
from lexlem_cli.networks.network import Network

HIDDEN_SIZE = 256

_EMBEDDING_SIZE = 32
_FEATURE_DROPOUT = 0.4
_DROPOUT = 0.2


class CombinedNetwork(Network):
    """A multilayer perceptron over the standardized dense features and the summed sparse embeddings."""

    stored_attributes: ClassVar[Mapping[str, str]] = {
        "dense_mean": "mean",
        "dense_scale": "spread",
        "sparse_embedding": "clues",
        "layers": "layers",
    }
    graph_methods: ClassVar[Mapping[str, str]] = {"forward": "forward"}

    def __init__(self, dense_features: Tensor, sparse_feature_count: int) -> None:
        """The training set's `dense_features`, with shape (examples, features), set the standardization."""
        super().__init__()
        self.dense_mean = nn.Buffer(dense_features.mean(0))
        self.dense_scale = nn.Buffer(dense_features.std(0) + 0.1)
        self.sparse_embedding = nn.Embedding(sparse_feature_count + 1, _EMBEDDING_SIZE, padding_idx=0)
        self.sparse_embedding.weight.data *= 0.02
        self.layers = nn.Sequential(
            nn.Linear(len(self.dense_mean) + _EMBEDDING_SIZE, HIDDEN_SIZE),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(HIDDEN_SIZE, len(Label)),
        )

    def forward(self, dense_features: Tensor, sparse_ids: Tensor) -> Tensor:
        """Return logits with shape (batch, len(Label)), given the outputs of `encode_features`."""
        dropout_mask = nn.functional.dropout(torch.ones(sparse_ids.shape), _FEATURE_DROPOUT, self.training)
        embedding_sums = (self.sparse_embedding(sparse_ids) * dropout_mask.unsqueeze(2)).sum(1)
        standardized = (dense_features - self.dense_mean) / self.dense_scale
        return self.layers(torch.cat([standardized, embedding_sums], 1))


class RnnNetwork(Network):
    """An Elman RNN over one-hot symbols, classified from its last hidden state."""

    stored_attributes: ClassVar[Mapping[str, str]] = {"rnn": "rnn", "output_layer": "output"}
    graph_methods: ClassVar[Mapping[str, str]] = {"forward": "forward"}

    def __init__(self, symbol_count: int) -> None:
        super().__init__()
        self.rnn = nn.RNN(symbol_count, HIDDEN_SIZE, batch_first=True)
        self.output_layer = nn.Linear(HIDDEN_SIZE, len(Label))

    def forward(self, symbol_ids: Tensor, last_indices: Tensor) -> Tensor:
        """Return logits with shape (batch, len(Label)), given the outputs of `encode_symbols`."""
        states, _ = self.rnn(nn.functional.one_hot(symbol_ids, self.rnn.input_size).float())
        return self.output_layer(states[torch.arange(last_indices.size(0)), last_indices])
