"""BERT's post-norm layers. Tensors are (batch, time, width)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_pepe.corpus.backbone import Backbone
from fairseq_pepe.models.config import PepeBaseConfig

Cache = dict[str, Tensor]
"""What one part keeps between decoding steps, batch first."""


class Embeddings(nn.Module):
    """The three tables that encoder and decoder share."""

    def __init__(self, backbone: Backbone, pieces: int) -> None:
        super().__init__()
        # The backbone or a checkpoint fills this table, and random numbers would take seconds.
        self.words = nn.Embedding.from_pretrained(torch.zeros(pieces, backbone.width), freeze=False)
        self.positions = nn.Embedding(backbone.positions, backbone.width)
        self.segments = nn.Embedding(2, backbone.width)

    def forward(self, pieces: Tensor, positions: Tensor, segments: Tensor) -> Tensor:
        positions = positions.clamp(max=self.positions.num_embeddings - 1)
        return self.words(pieces) + self.positions(positions) + self.segments(segments)


class Attention(nn.Module):
    def __init__(self, backbone: Backbone, config: PepeBaseConfig) -> None:
        super().__init__()
        self.heads, self.dropout = backbone.heads, config.attention_dropout
        self.query, self.key, self.value, self.output = (
            nn.Linear(backbone.width, backbone.width) for _ in range(4)
        )

    def keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self._split(self.key(states)), self._split(self.value(states))

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
        """`visible` broadcasts to (batch, heads, time, keys)."""
        dropout = self.dropout if self.training else 0.0
        queries = self._split(self.query(states))
        mixed = functional.scaled_dot_product_attention(queries, keys, values, visible, dropout)
        return self.output(mixed.transpose(1, 2).flatten(2))

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)


class EncoderLayer(nn.Module):
    def __init__(self, backbone: Backbone, config: PepeBaseConfig) -> None:
        super().__init__()
        self.self_attention = Attention(backbone, config)
        self.self_norm = nn.LayerNorm(backbone.width, backbone.norm_epsilon)
        self.expand = nn.Linear(backbone.width, backbone.feed_forward)
        self.contract = nn.Linear(backbone.feed_forward, backbone.width)
        self.final_norm = nn.LayerNorm(backbone.width, backbone.norm_epsilon)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, visible: Tensor) -> Tensor:
        keys, values = self.self_attention.keys_and_values(states)
        return self._feed_forward(self._attend(states, keys, values, visible))

    def _attend(self, states: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
        return self.self_norm(
            states + self.dropout(self.self_attention(states, keys, values, visible))
        )

    def _feed_forward(self, states: Tensor) -> Tensor:
        return self.final_norm(
            states + self.dropout(self.contract(functional.gelu(self.expand(states))))
        )


class DecoderLayer(EncoderLayer):
    def __init__(self, backbone: Backbone, config: PepeBaseConfig) -> None:
        super().__init__(backbone, config)
        self.cross_attention = Attention(backbone, config)
        self.cross_norm = nn.LayerNorm(backbone.width, backbone.norm_epsilon)

    def forward(  # type: ignore[override]
        self, states: Tensor, source: Tensor, source_visible: Tensor, cache: Cache
    ) -> Tensor:
        """Continue from the steps that `cache` holds, and add these to it."""
        keys, values = self.self_attention.keys_and_values(states)
        if cache:
            keys, values = (
                torch.cat([cache["keys"], keys], 2),
                torch.cat([cache["values"], values], 2),
            )
        else:
            cache["source_keys"], cache["source_values"] = self.cross_attention.keys_and_values(
                source
            )
        cache["keys"], cache["values"] = keys, values
        steps, seen = states.size(1), keys.size(2)
        earlier = torch.ones(steps, seen, dtype=torch.bool, device=states.device).tril(seen - steps)
        states = self._attend(states, keys, values, earlier)
        read = self.cross_attention(
            states, cache["source_keys"], cache["source_values"], source_visible
        )
        return self._feed_forward(self.cross_norm(states + self.dropout(read)))
