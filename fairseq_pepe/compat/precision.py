"""Half precision with optimisers that tell one tensor from another.

fairseq hands an optimiser fp32 copies of the weights. They lose their class, by which `lazy_adam`
knows a user table, and under --fp16 they are joined into one tensor.
"""

from typing import Any

from fairseq.optim.fp16_optimizer import FP16Optimizer

_BY_TENSOR = ("lazy_adam", "bert_adam")
_build_optimizer = FP16Optimizer.build_optimizer.__func__


def _build_with_like_copies(cls: Any, /, cfg: Any, params: Any, **options: Any) -> Any:
    if getattr(cfg.optimizer, "_name", None) not in _BY_TENSOR:
        return _build_optimizer(cls, cfg, params, **options)
    cfg.common.fp16_no_flatten_grads = True
    optimizer = _build_optimizer(cls, cfg, params, **options)
    for weight, copy in zip(params, optimizer.fp32_params, strict=True):
        copy.__class__ = type(weight)
    return optimizer


FP16Optimizer.build_optimizer = classmethod(_build_with_like_copies)
