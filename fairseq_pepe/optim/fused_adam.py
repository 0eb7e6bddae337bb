"""AdamW in torch's fused kernel, which updates many tensors in one call."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

State = dict[str, Tensor]
"""A weight's `step`, `exp_avg` and `exp_avg_sq`."""


class FusedAdam(torch.optim.Optimizer):
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """torch leaves `step` where it was saved, and the kernel needs it beside its weight."""
        super().load_state_dict(state_dict)
        for weight, state in self.state.items():
            state["step"] = state["step"].to(weight.device, torch.float32)

    def _state_of(self, weight: Tensor) -> State:
        if not (state := self.state[weight]):
            state["step"] = weight.new_zeros((), dtype=torch.float32)
            state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(weight) for _ in range(2))
        return state


def update(
    weights: Sequence[Tensor],
    gradients: Sequence[Any],
    states: Sequence[State],
    settings: dict[str, Any],
) -> None:
    means, squares, steps = (
        [state[name] for state in states] for name in ("exp_avg", "exp_avg_sq", "step")
    )
    adamw(
        [*weights], [*gradients], means, squares, [], steps,
        fused=True, amsgrad=False, maximize=False,
        beta1=settings["betas"][0], beta2=settings["betas"][1],
        lr=settings["lr"], eps=settings["eps"], weight_decay=settings["weight_decay"],
    )  # fmt: skip
