"""The PePe paper's decoder: BERT's layers, the tied word table, and a bias for each user."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.models.config import PepeBaseConfig
from fairseq_pepe.models.decoder import Caches, Decoder, Prediction
from fairseq_pepe.models.encoder import DualSourceEncoder, Encoded
from fairseq_pepe.models.users import UserTable
from fairseq_pepe.text.tokeniser import Tokeniser


class PaperDecoder(Decoder):
    NAMED_AXES: ClassVar = {"user_bias.weight": ("users",)}

    def __init__(
        self, inventory: Inventory, config: PepeBaseConfig, encoder: DualSourceEncoder
    ) -> None:
        super().__init__(inventory, config, encoder)
        pieces = len(inventory.tokeniser.pieces)
        self.output_bias = nn.Parameter(torch.zeros(pieces))
        self.user_bias = UserTable(len(inventory.users), pieces)

    @staticmethod
    def script(tokeniser: Tokeniser, mt: list[int], pe: list[int]) -> list[int]:
        return pe

    def predict(
        self, written: Tensor, encoded: Encoded, caches: Caches | None = None
    ) -> Prediction:
        caches = Caches(dict) if caches is None else caches
        done = caches["0"]["keys"].size(2) if caches["0"] else 0
        positions = done + torch.arange(written.size(1), device=written.device)
        states = self._run_layers(self._embed(written, positions), encoded, caches)
        # P(y_i | x, mt, y_<i) = softmax(FFN(o_i) + theta_user)
        logits = functional.linear(states, self.embeddings.words.weight, self.output_bias)
        logits = logits + self.user_bias(encoded["user"]).unsqueeze(1)
        pieces = torch.arange(logits.size(2), device=logits.device)
        return Prediction(logits.float().log_softmax(dim=2), pieces)
