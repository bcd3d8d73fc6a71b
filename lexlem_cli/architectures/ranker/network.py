"""The ranker's network. Sentences are concatenated without padding, and index arrays give the neighbours."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.networks.dropout import Dropout
from lexlem_cli.networks.network import Network

MASKED_LOGIT = -1e4
COMMON_TAG_COUNT = 256  # A word's predicted tag embedding is an average over this many most frequent tags.

_CONTEXT_QUERY_WEIGHT = 0.3


class EmbeddingSum(nn.Module):
    """Maps ids of shape (rows, ids per row) to the sum of each row's embeddings. Id 0 is padding."""

    def __init__(self, vocabulary_size: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary_size, width) * 0.05)
        self.weight.data[0] = 0
        self.dropout = dropout

    def forward(self, ids: Tensor) -> Tensor:
        if not self.training:  # `embedding_bag` would be exported as a loop.
            return functional.embedding(ids, self.weight).sum(1)
        kept_ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        return functional.embedding_bag(kept_ids, self.weight, mode="sum", padding_idx=0) / (1 - self.dropout)


class ContextLayer(nn.Module):
    """A convolution over a word and one neighbour on each side."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolution = nn.Linear(3 * width, width)
        self.dropout = Dropout(dropout)

    def forward(self, word_vectors: Tensor, windows: Tensor) -> Tensor:
        """Return the residual, with shape (windows, width), for the middle word of each window.

        `windows` has shape (windows, 3), and holds word indices counted from 1. Index 0 is padding.
        """
        padded = functional.pad(word_vectors, (0, 0, 1, 0))
        return self.dropout(self.convolution(_select_rows(self.norm(padded), windows).flatten(1)).relu())


class RankerNetwork(Network):
    stored_attributes: ClassVar[Mapping[str, str]] = {
        "form_embedding": "word_features",
        "candidate_embedding": "candidate_features",
        "form_to_candidate": "word_to_candidate",
        "candidate_hidden_layer": "candidate_hidden",
        "prior_layer": "prior",
        "candidates_to_form": "candidates_to_word",
        "context_layers": "layers",
        "norm": "norm",
        "convolution": "mix",
        "context_norm": "context_norm",
        "query_layer": "query",
        "input_tag_embedding": "given_tags",
        "interaction_layer": "match",
        "output_layer": "verdict",
        "output_tag_embedding": "predicted_tags",
    }
    graph_methods: ClassVar[Mapping[str, str]] = {
        "forms": "encode_forms",
        "context": "encode_context",
        "scores": "score_candidates",
        "tag_scores": "score_tags",
    }

    def __init__(
        self,
        settings: RankerSettings,
        form_vocabulary_size: int,
        candidate_vocabulary_size: int,
        part_vocabulary_size: int,
        tag_parts: Tensor,
    ) -> None:
        """`tag_parts` holds the part ids of every known tag, as `TagSet.encode_tags` returns them."""
        super().__init__()
        width, candidate_width = settings.width, settings.candidate_width
        self.dropout = Dropout(settings.dropout)
        self.form_embedding = EmbeddingSum(form_vocabulary_size, width, settings.feature_dropout)
        self.candidate_embedding = EmbeddingSum(
            candidate_vocabulary_size, candidate_width, settings.feature_dropout
        )
        self.form_to_candidate = nn.Linear(width, candidate_width)
        self.candidate_hidden_layer = nn.Linear(candidate_width, candidate_width)
        self.prior_layer = nn.Linear(candidate_width, 1)
        self.candidates_to_form = nn.Linear(candidate_width, width)
        self.context_layers = nn.ModuleList(ContextLayer(width, settings.dropout) for _ in settings.reaches)
        self.context_norm = nn.LayerNorm(width)
        self.query_layer = nn.Linear(width, candidate_width)
        self.input_tag_embedding = EmbeddingSum(part_vocabulary_size, candidate_width)
        self.interaction_layer = nn.Linear(candidate_width, candidate_width)
        self.output_layer = nn.Linear(candidate_width, 1)
        self.output_tag_embedding = EmbeddingSum(part_vocabulary_size, width)
        self.tag_parts: Tensor
        self.register_buffer("tag_parts", tag_parts, persistent=False)

    def encode_forms(
        self,
        form_feature_ids: Tensor,
        candidate_feature_ids: Tensor,
        form_indices: Tensor,
        padded_indices: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the form vectors, the candidate vectors and the candidates' prior logits.

        Their shapes are (forms, width), (candidates, candidate_width) and (candidates,). The feature ids have
        one row per form and one per candidate. `form_indices` gives each candidate's form, and each row of
        `padded_indices` lists one form's candidates, padded with -1.
        """
        form_vectors = self.form_embedding(form_feature_ids)
        embeddings = self.dropout(self.candidate_embedding(candidate_feature_ids))
        hidden = (
            embeddings + _select_rows(self.form_to_candidate(self.dropout(form_vectors)), form_indices)
        ).relu()
        candidate_vectors = embeddings + self.candidate_hidden_layer(hidden).relu()
        prior_logits = self.prior_layer(candidate_vectors)[:, 0]
        # The weighted mean of a form's candidates tells the neighbouring words about its likely lemmas.
        indices = padded_indices.clamp(min=0)
        weights = prior_logits[indices].masked_fill(padded_indices < 0, MASKED_LOGIT).softmax(1).detach()
        mean_vectors = (weights[:, None] @ _select_rows(candidate_vectors, indices))[:, 0]
        return form_vectors + self.candidates_to_form(mean_vectors), candidate_vectors, prior_logits

    def encode_context(self, word_vectors: Tensor, windows: Tensor, word_indices: Tensor) -> Tensor:
        """Return the context vectors of the words at `word_indices`, with shape (len(word_indices), width).

        `word_vectors` has each word's form vector. `windows` is (layers, words, 3): see `ContextLayer`.
        """
        # From the last layer back, select the windows of the words that the next layer reads.
        windows_by_layer = [_select_rows(windows[-1], word_indices)]
        for layer_index in reversed(range(len(self.context_layers) - 1)):
            read_indices, row_indices = functional.pad(windows_by_layer[0].flatten(), (1, 0)).unique(
                return_inverse=True
            )
            layer_windows = _select_rows(windows[layer_index], read_indices[1:] - 1)
            windows_by_layer[:1] = layer_windows, row_indices[1:].view(-1, 3)
        word_vectors = self.dropout(word_vectors)
        for layer, layer_windows in zip(self.context_layers, windows_by_layer, strict=True):
            residuals = layer(word_vectors, layer_windows)
            word_vectors = _select_rows(word_vectors, layer_windows[:, 1] - 1) + residuals
        return self.dropout(self.context_norm(word_vectors))

    def score_candidates(
        self,
        context_vectors: Tensor,
        input_tag_parts: Tensor,
        word_indices: Tensor,
        candidate_vectors: Tensor,
    ) -> Tensor:
        """Return what the context and the tag add to each candidate's prior logit, with shape (candidates,).

        `context_vectors` and `input_tag_parts` have one row per word. A row of zeros means that the word has
        no input tag, and its predicted tag is used. `word_indices` gives each candidate's word.
        """
        # The choice rests mostly on the tag, which generalises better than the context vector itself.
        common_tags = self.tag_parts[:COMMON_TAG_COUNT]
        tag_probabilities = (context_vectors @ self.output_tag_embedding(common_tags).T).softmax(1).detach()
        has_tag = (input_tag_parts[:, :1] > 0).float()
        context_queries = self.query_layer(context_vectors) * _CONTEXT_QUERY_WEIGHT
        if self.training:  # Drop the context for half of the tagged words, so that a tag can decide alone.
            context_queries = context_queries * (torch.rand_like(has_tag) >= has_tag / 2)
        tag_queries = self.input_tag_embedding(input_tag_parts) + (1 - has_tag) * (
            tag_probabilities @ self.input_tag_embedding(common_tags)
        )
        queries = _select_rows(context_queries + tag_queries, word_indices)
        hidden = self.interaction_layer(queries * candidate_vectors) + queries + candidate_vectors
        return self.output_layer(hidden.relu())[:, 0]

    def score_tags(self, context_vectors: Tensor) -> Tensor:
        """Return the logit of every known tag for each context vector, with shape (words, tags)."""
        return context_vectors @ self.output_tag_embedding(self.tag_parts).T

    def build_export_inputs(self) -> dict[str, list[Tensor]]:
        """Return example inputs for tracing each graph, by the graph's stored name."""
        ids, indices = torch.zeros(2, 3, dtype=torch.long), torch.arange(2)
        word_vectors = torch.zeros(2, self.query_layer.in_features)
        return {
            "forms": [ids, ids.clone(), indices, ids.clone()],
            "context": [word_vectors, ids.repeat(len(self.context_layers), 1, 1) + 1, indices],
            "scores": [word_vectors, ids, indices, torch.zeros(2, self.query_layer.out_features)],
            "tag_scores": [word_vectors],
        }


def _select_rows(table: Tensor, indices: Tensor) -> Tensor:
    """Return `table[indices]` by way of `index_select`, whose gradient is fast and deterministic."""
    if indices.dim() == 1:
        return table.index_select(0, indices)
    return table.index_select(0, indices.flatten()).view(-1, indices.shape[1], table.shape[1])
