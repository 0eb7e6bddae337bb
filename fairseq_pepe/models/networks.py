"""The architectures `pepe_base` and `pepe`."""

from typing import Any, ClassVar, Self

import torch
from fairseq.models import FairseqEncoderDecoderModel, register_model
from torch import Tensor, nn

from fairseq_pepe.corpus.backbone import load_pretrained
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.models.config import PepeBaseConfig, PepeConfig
from fairseq_pepe.models.copy_decoder import CopyGuidedDecoder
from fairseq_pepe.models.decoder import Decoder
from fairseq_pepe.models.encoder import DualSourceEncoder
from fairseq_pepe.models.paper_decoder import PaperDecoder
from fairseq_pepe.models.pretrained import initialise
from fairseq_pepe.models.users import UserTable

_EXTRA_STATE = "_extra_state"


class Network(FairseqEncoderDecoderModel):
    """A dual-source encoder, a personal decoder, and a discriminator where there are clusters."""

    DECODER: ClassVar[type[Decoder]]
    encoder: DualSourceEncoder
    decoder: Decoder

    def __init__(self, inventory: Inventory, config: PepeBaseConfig) -> None:
        encoder = DualSourceEncoder(inventory, config, self.DECODER.FIRST_POSITION)
        super().__init__(encoder, self.DECODER(inventory, config, encoder))
        self.inventory = inventory
        clusters = inventory.clusters
        self.discriminator = nn.Linear(inventory.backbone.width, clusters) if clusters else None

    @classmethod
    def build_model(cls, cfg: PepeBaseConfig, task: Any) -> Self:
        return cls(task.inventory, cfg)

    def start_from_backbone(self) -> None:
        initialise(self.encoder, self.decoder, load_pretrained(self.inventory.backbone.name))

    def train_only_users(self) -> None:
        self.requires_grad_(False)
        for module in self.modules():
            if isinstance(module, UserTable):
                module.requires_grad_(True)

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, for_loss: bool = False, **_: object
    ) -> tuple[Any, Any]:
        """Return what fairseq expects or, `for_loss`, a `Prediction` and the [CLS] states."""
        encoded = self.encoder(src_tokens)
        if for_loss:
            return self.decoder.predict(prev_output_tokens, encoded), encoded["states"][:, 0]
        return self.decoder(prev_output_tokens, encoded)

    def max_positions(self) -> None:
        """Set no limit for fairseq to filter by: long segments are split instead."""

    def get_extra_state(self) -> dict[str, Any]:
        return self.inventory.to_record()

    def set_extra_state(self, state: dict[str, Any]) -> None:
        """Keep this inventory: `upgrade_state_dict` has fitted the weights to it."""

    def upgrade_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Fit a checkpoint's tables to this inventory by name. New rows keep their start."""
        if _EXTRA_STATE not in state_dict:  # fairseq's moving average passes bare weights.
            return
        saved = Inventory.from_record(
            state_dict[_EXTRA_STATE], self.inventory.tokeniser, "checkpoint"
        )
        ours = self.state_dict()
        self._require_same_ties(state_dict)
        for name, axes in self.decoder.NAMED_AXES.items():
            key = f"decoder.{name}"
            lists = [(getattr(saved, axis), getattr(self.inventory, axis)) for axis in axes]
            state_dict[key] = _carry_over(state_dict[key], ours[key], lists)
        if saved.clusters != self.inventory.clusters:
            for key in ("discriminator.weight", "discriminator.bias"):
                state_dict.pop(key, None)
                state_dict.update({key: ours[key]} if key in ours else {})

    def _require_same_ties(self, state_dict: dict[str, Any]) -> None:
        """Refuse different weights for one tied parameter, of which torch would keep the last."""
        first_names: dict[Tensor, str] = {}
        for name, parameter in self.named_parameters(remove_duplicate=False):
            first = first_names.setdefault(parameter, name)
            if first != name and not torch.equal(state_dict[first], state_dict[name]):
                raise ValueError(
                    f"{name} is tied here but not in the checkpoint: add --untie-self-attention"
                )


def _carry_over(
    saved: Tensor, fresh: Tensor, lists: list[tuple[tuple[Any, ...], tuple[Any, ...]]]
) -> Tensor:
    """Copy `saved` into `fresh` wherever both of an axis's (saved, fresh) lists have the name."""
    old_index, new_index = [], []
    for axis, (old_names, new_names) in enumerate(lists):
        rows = {name: row for row, name in enumerate(old_names)}
        shared = [(rows[name], row) for row, name in enumerate(new_names) if name in rows]
        old, new = torch.tensor(shared, dtype=torch.long).view(-1, 2).T
        shape = [-1] + [1] * (len(lists) - axis - 1)
        old_index.append(old.reshape(shape))
        new_index.append(new.reshape(shape))
    result = fresh.to(saved, copy=True)
    result[tuple(new_index)] = saved[tuple(old_index)]
    return result


@register_model("pepe_base", dataclass=PepeBaseConfig)
class PepeBase(Network):
    """The model of Lee et al. 2022."""

    DECODER = PaperDecoder


@register_model("pepe", dataclass=PepeConfig)
class Pepe(Network):
    """The same with a copy-guided decoder, sized for a CPU."""

    DECODER = CopyGuidedDecoder
