"""The search's `Decoding` protocol, on torch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_pepe.models.decoder import Caches
from fairseq_pepe.models.networks import Network
from fairseq_pepe.search.sources import Source


def pad_rows(rows: Sequence[list[int]], pad: int) -> Tensor:
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], True, pad)


class TorchDecoding:
    @torch.no_grad()
    def __init__(self, network: Network, sources: Sequence[Source]) -> None:
        self._network, self._tokeniser = network, network.inventory.tokeniser
        self._device = next(network.parameters()).device
        self._encoded = network.encoder(self._tensor([s.pack(self._tokeniser) for s in sources]))
        self._rows, self._live = list(range(len(sources))), self._encoded
        self._state: dict[str, Any] = {"caches": Caches(dict)}

    @torch.no_grad()
    def best_next(
        self, rows: list[int], prefixes: list[list[int]]
    ) -> tuple[list[int], list[float]]:
        if rows != self._rows:
            order = self._tensor([[self._rows.index(row) for row in rows]])[0]
            self._network.decoder.reorder_incremental_state(self._state, order)
            self._rows, self._live = (
                rows,
                self._network.encoder.reorder_encoder_out(self._live, order),
            )
        last = self._tensor([prefix[-1:] or [self._tokeniser.sep] for prefix in prefixes])
        prediction = self._network.decoder.predict(last, self._live, self._state["caches"])
        scores, options = prediction.log_probabilities[:, 0].max(dim=1)
        return prediction.pieces[options].tolist(), scores.tolist()

    @torch.no_grad()
    def score(self, rows: list[int], outputs: list[list[int]]) -> list[float]:
        end = self._tokeniser.sep
        encoded = self._network.encoder.reorder_encoder_out(self._encoded, self._tensor([rows])[0])
        prediction = self._network.decoder.predict(
            self._tensor([[end, *o] for o in outputs]), encoded
        )
        target = self._tensor([[*output, end] for output in outputs])
        return (
            prediction.of(target).masked_fill(target == self._tokeniser.pad, 0).sum(dim=1).tolist()
        )

    def _tensor(self, rows: Sequence[list[int]]) -> Tensor:
        return pad_rows(rows, self._tokeniser.pad).to(self._device)
