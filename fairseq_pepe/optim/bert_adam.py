"""The optimiser `bert_adam`, with which Correia and Martins train.

It differs from fairseq's Adam in three ways. It clips each tensor's gradient by itself, it does
not correct its moments' bias, and it decays no bias or norm.
"""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from fairseq_pepe.models.config import flag
from fairseq_pepe.optim.fused_adam import FusedAdam, State, update

_LATE_STEP = 1e9
"""The kernel divides the moments by 1 - beta ** step, which is 1 this late."""


@dataclass
class BertAdamConfig(FairseqAdamConfig):
    clip_tensor_norm: float = flag(1.0, "clip each tensor's gradient to this norm; 0 does not")


class _BertAdam(FusedAdam):
    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            if weights and group["clip"] > 0:
                gradients = [weight.grad for weight in weights]
                norms = torch.stack(torch._foreach_norm(gradients))
                factors = (group["clip"] / (norms + 1e-6)).clamp(max=1)
                torch._foreach_mul_(gradients, factors.unbind())
            for is_matrix in (True, False):
                some = [weight for weight in weights if (weight.dim() > 1) == is_matrix]
                settings = group | {"weight_decay": group["weight_decay"] * is_matrix}
                update(some, [w.grad for w in some], [*map(self._state_of, some)], settings)

    def _state_of(self, weight: torch.Tensor) -> State:
        if not self.state[weight]:
            super()._state_of(weight)["step"].fill_(_LATE_STEP)
        return self.state[weight]


@register_optimizer("bert_adam", dataclass=BertAdamConfig)
class BertAdam(FairseqOptimizer):
    def __init__(self, cfg: BertAdamConfig, params: Any) -> None:
        super().__init__(cfg)
        self._optimizer = _BertAdam(params, self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return FairseqAdam.optimizer_config.fget(self) | {"clip": self.cfg.clip_tensor_norm}
