"""LexEnLem's network: one encoder for the form and its tags, one for its candidates, and a decoder."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn

from lexlem_cli.architectures.generator.settings import GeneratorSettings
from lexlem_cli.architectures.generator.vocabulary import (
    END,
    FIRST_CHARACTER_ID,
    FIRST_OOV_ID,
    PAD,
    START,
    Vocabulary,
)
from lexlem_cli.networks.dropout import Dropout
from lexlem_cli.networks.network import Network

_PADDING_INPUT = 30.0  # large enough to saturate an LSTM gate


class BiLstm(nn.Module):
    """A bidirectional LSTM whose results do not depend on padding.

    An extra input, which is non-zero only for padding, sets the input gate to 0 and the forget gate to 1, so
    the cell state is unchanged. Packed sequences have the same effect, but miss torch's fast CPU kernels.
    """

    def __init__(self, settings: GeneratorSettings) -> None:
        super().__init__()
        self.direction_size = settings.hidden_size // 2
        self.lstm = nn.LSTM(
            settings.embedding_size + 1, self.direction_size, batch_first=True, bidirectional=True
        )
        padding_weights = torch.tensor([-1.0, 1.0, 0.0, 0.0]).repeat_interleave(self.direction_size)
        for name in ("weight_ih_l0", "weight_ih_l0_reverse"):
            self.lstm.get_parameter(name).data[:, -1] = padding_weights

    def forward(self, embeddings: Tensor, symbol_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the states [batch, length, hidden], and the final hidden and cell states [batch, hidden]."""
        padding_input = (symbol_ids == PAD)[..., None] * _PADDING_INPUT
        states, (hidden, cell) = self.lstm(torch.cat([embeddings, padding_input], 2))
        end_mask = (symbol_ids == END)[:, None].to(states.dtype)
        forward_hidden = (end_mask @ states)[:, 0, : self.direction_size]
        return states, torch.cat([forward_hidden, hidden[1]], 1), torch.cat([cell[0], cell[1]], 1)


class Attention(nn.Module):
    """Soft dot-product attention."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.query_projection = nn.Linear(hidden_size, hidden_size, bias=False)

    def forward(
        self, decoder_states: Tensor, encoder_states: Tensor, symbol_ids: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the context vectors [batch, steps, hidden] and the weights [batch, steps, length]."""
        scores = (encoder_states @ self.query_projection(decoder_states).transpose(1, 2)).transpose(1, 2)
        weights = scores.masked_fill((symbol_ids == PAD)[:, None], -1e4).float().softmax(2)
        return weights @ encoder_states, weights


class GeneratorNetwork(Network):
    """An encoder-decoder whose output mixes generating a symbol with copying one from either input."""

    stored_attributes: ClassVar[Mapping[str, str]] = {
        "embedding": "embedding",
        "form_encoder": "form_encoder",
        "candidate_encoder": "candidate_encoder",
        "lstm": "lstm",
        "hidden_projection": "first_hidden",
        "cell_projection": "first_cell",
        "decoder": "decoder",
        "form_attention": "form_attention",
        "candidate_attention": "candidate_attention",
        "query_projection": "query",
        "merge_layer": "merge",
        "output_layer": "letters",
        "copy_gate": "gate",
    }
    graph_methods: ClassVar[Mapping[str, str]] = {"encode": "encode", "decode": "decode"}

    def __init__(self, settings: GeneratorSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        hidden_size = settings.hidden_size // 2 * 2
        self.output_size = vocabulary.output_size
        self.embedding = nn.Embedding(len(vocabulary.symbols), settings.embedding_size)
        self.dropout = Dropout(settings.dropout)
        self.form_encoder = BiLstm(settings)
        self.candidate_encoder = BiLstm(settings)
        self.hidden_projection = nn.Linear(2 * hidden_size, hidden_size)
        self.cell_projection = nn.Linear(2 * hidden_size, hidden_size)
        self.decoder = nn.LSTM(settings.embedding_size, hidden_size, batch_first=True)
        self.form_attention = Attention(hidden_size)
        self.candidate_attention = Attention(hidden_size)
        self.merge_layer = nn.Linear(3 * hidden_size, hidden_size)
        self.output_layer = nn.Linear(hidden_size, vocabulary.output_size)
        self.copy_gate = nn.Linear(hidden_size, 3)  # generate, copy from the form, copy from the candidates

    def encode(self, form_ids: Tensor, candidate_ids: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Encode two inputs of shape [batch, length].

        Return both encoders' states [batch, length, hidden], and the decoder's initial hidden and cell
        states [batch, hidden].
        """
        form_states, form_hidden, form_cell = self.form_encoder(self._embed_symbols(form_ids), form_ids)
        candidate_states, candidate_hidden, candidate_cell = self.candidate_encoder(
            self._embed_symbols(candidate_ids), candidate_ids
        )
        hidden = self.hidden_projection(torch.cat([form_hidden, candidate_hidden], 1))
        cell = self.cell_projection(torch.cat([form_cell, candidate_cell], 1))
        return form_states, candidate_states, hidden, cell

    def decode(
        self,
        previous_ids: Tensor,
        form_ids: Tensor,
        candidate_ids: Tensor,
        form_states: Tensor,
        candidate_states: Tensor,
        hidden: Tensor,
        cell: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Run the decoder on `previous_ids` [batch, steps], given the inputs and outputs of `encode`.

        Return the next symbol's distribution [batch, steps, output size], the new hidden and cell states,
        and the attention weights [batch, steps, length] over the form and over the candidates.
        """
        states, (hidden, cell) = self.decoder(self._embed_symbols(previous_ids), (hidden[None], cell[None]))
        form_context, form_weights = self.form_attention(states, form_states, form_ids)
        candidate_context, candidate_weights = self.candidate_attention(
            states, candidate_states, candidate_ids
        )
        merged = self.dropout(
            self.merge_layer(torch.cat([states, form_context, candidate_context], 2)).tanh()
        )
        gate = self.copy_gate(merged).float().softmax(2)
        copy_probabilities = torch.cat([gate[..., 1:2] * form_weights, gate[..., 2:] * candidate_weights], 2)
        input_ids = torch.cat([form_ids, candidate_ids], 1)
        copy_ids = input_ids.masked_fill(input_ids >= self.output_size, PAD)  # A label cannot be copied.
        copy_ids = copy_ids[:, None].expand_as(copy_probabilities)
        generation_probabilities = gate[..., :1] * self.output_layer(merged).float().softmax(2)
        distributions = generation_probabilities.scatter_add(2, copy_ids, copy_probabilities)
        return distributions, hidden[0], cell[0], form_weights, candidate_weights

    def build_example_inputs(self) -> dict[str, list[Tensor]]:
        """Return the inputs with which each graph is traced for export."""
        symbol_ids = [torch.full((2, length), START) for length in (3, 4, 5)]
        states = [torch.zeros(2, *shape, self.decoder.hidden_size) for shape in ((4,), (5,), (), ())]
        return {"encode": symbol_ids[1:], "decode": [*symbol_ids, *states]}

    def _embed_symbols(self, symbol_ids: Tensor) -> Tensor:
        """Look up the embeddings. All OOV characters share one."""
        is_oov = (symbol_ids >= FIRST_OOV_ID) & (symbol_ids < FIRST_CHARACTER_ID)
        return self.dropout(self.embedding(symbol_ids.masked_fill(is_oov, FIRST_OOV_ID)))
