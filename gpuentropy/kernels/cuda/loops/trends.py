"""The residuals of a running sum about a line. A block takes one size, and a thread one box."""

from collections.abc import Sequence
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import trends as loops
from ..launch import device_rawkernel, launch_blocks, rawkernel, share_in_block
from ..reductions import block_sum

mean_square_in_box = device_rawkernel(loops.mean_square_in_box)


@kernel_for("cupy", loops.residual_squares)
def residual_squares(points: Array, present: Array, sizes: Sequence[int]) -> Array:
    *batch, length = points.shape
    out = cp.empty((*batch, len(sizes)), points.dtype)
    arguments = (cp.where(present, points, np.nan), length, cp.asarray(sizes, np.int32), out)
    launch_blocks(fill_squares, (points.size // length, len(sizes), 1), length // 2, *arguments)
    return out


@rawkernel
def fill_squares(points: Any, length: int, sizes: Any, out: Any) -> None:
    own, step = share_in_block()
    row, which = cp.int32(jit.blockIdx.x), cp.int32(jit.blockIdx.y)
    size = sizes[which]
    total = cp.float64(0)
    boxes = 0
    for box in range(own, length // size, step):
        start = row * length + box * size
        square = points[start] * 0 + mean_square_in_box(points, start, size)  # NaN at any gap
        if not cp.isnan(square):
            total += square
            boxes += 1
    out[row * cp.int32(jit.gridDim.y) + which] = block_sum(total) / cp.fmax(block_sum(boxes), 1)
