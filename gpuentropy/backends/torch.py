"""PyTorch tensors: lent through DLPack, without a copy, to NumPy or to CuPy."""

from collections.abc import Sequence

import numpy as np
import torch

from ..core import dispatch
from ..core.arrays import Array
from ..core.job import Job
from ..extras import require


def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    result = dispatch.run(job, [_lend(x) for x in signals], [_lend(p) for p in sizes])
    return torch.from_dlpack(np.asarray(result) if np.isscalar(result) else result)


def _lend(x: Array) -> Array:
    if not isinstance(x, torch.Tensor):
        return x
    if x.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            "gradients do not flow through PyTorch tensors; pass x.detach(), or use JAX "
            "and gpuentropy.differentiable"
        )
    x = x.detach().float() if x.dtype == torch.bfloat16 else x.detach()
    return (require("cupy", extra="cuda13") if x.is_cuda else np).from_dlpack(x)
