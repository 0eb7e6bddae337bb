"""One BERT encoder over src and mt (Correia and Martins 2019)."""

import torch
from fairseq.models import FairseqEncoder
from torch import Tensor, nn

from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.models.config import PepeBaseConfig
from fairseq_pepe.models.layers import Embeddings, EncoderLayer

Encoded = dict[str, Tensor]
"""Batch first: `states`, `pieces` and `present` by position; `user` and `mt_start` by row."""


def depth(wanted: int, available: int) -> int:
    return min(wanted, available) if wanted > 0 else available


class DualSourceEncoder(FairseqEncoder):
    def __init__(self, inventory: Inventory, config: PepeBaseConfig, mt_position: int) -> None:
        """`mt_position` is that of mt's first piece."""
        super().__init__(None)
        self._mt_position = mt_position
        backbone, tokeniser = inventory.backbone, inventory.tokeniser
        self._pad, self._sep, self._first_user = tokeniser.pad, tokeniser.sep, len(tokeniser.pieces)
        self.embeddings = Embeddings(backbone, len(tokeniser.pieces))
        self.norm = nn.LayerNorm(backbone.width, backbone.norm_epsilon)
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(
            EncoderLayer(backbone, config)
            for _ in range(depth(config.encoder_layers, backbone.layers))
        )

    def forward(self, src_tokens: Tensor, **_: object) -> Encoded:
        """Read rows that `Source.pack` laid out, padded on the right."""
        user, pieces = src_tokens[:, 0] - self._first_user, src_tokens[:, 1:]
        mt_start = (pieces == self._sep).int().argmax(dim=1) + 1
        places = torch.arange(pieces.size(1), device=pieces.device)
        segments = (places >= mt_start[:, None]).long()
        # Positions restart for mt, so the decoder's step k has the position of mt's piece k.
        positions = places - segments * (mt_start[:, None] - self._mt_position)
        present = pieces != self._pad
        states = self.dropout(self.norm(self.embeddings(pieces, positions, segments)))
        for layer in self.layers:
            states = layer(states, present[:, None, None])
        return {
            "states": states,
            "pieces": pieces,
            "present": present,
            "user": user,
            "mt_start": mt_start,
        }

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return {name: value.index_select(0, new_order) for name, value in encoder_out.items()}
