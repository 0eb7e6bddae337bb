"""The gradient's norm, where torch was built for CUDA.

Without NVIDIA's apex, fairseq launches a kernel for each tensor. It also puts the norm on the GPU
if there is one, and then fails to clip under --cpu.
"""

import torch
from fairseq import utils
from torch import Tensor


def total_norm(gradients: list[Tensor]) -> Tensor:
    return torch.stack(torch._foreach_norm(gradients, 2, dtype=torch.float32)).norm()


if torch.backends.cuda.is_built() and not utils.multi_tensor_l2norm_available:
    utils.multi_tensor_l2norm_available, utils.multi_tensor_total_norm = True, total_norm
