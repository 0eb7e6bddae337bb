"""A checkpoint, decoded with torch."""

from collections.abc import Sequence
from pathlib import Path

import torch

from fairseq_pepe.models.checkpoints import load_network
from fairseq_pepe.models.decoding import TorchDecoding
from fairseq_pepe.search.greedy import Decoding
from fairseq_pepe.search.sources import Source


class TorchRuntime:
    def __init__(self, checkpoint: Path) -> None:
        self._network = load_network(checkpoint).to("cuda" if torch.cuda.is_available() else "cpu")
        self.inventory = self._network.inventory

    def start(self, sources: Sequence[Source]) -> Decoding:
        return TorchDecoding(self._network, sources)
