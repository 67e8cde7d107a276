"""Device functions that combine a value from each thread of a warp or a block.

All its threads must call them, and all get the result.
"""

from typing import Any

import cupy as cp
from cupyx import jit

from .launch import WARP, device_rawkernel

WHOLE_WARP = 0xFFFFFFFF


def _across_warp(combine: Any) -> Any:
    @device_rawkernel
    def reduce(value: Any) -> Any:
        for level in jit.range(5, unroll=True):
            value = combine(value, jit.shfl_xor_sync(WHOLE_WARP, value, 1 << level))
        return value

    return reduce


def _across_block(combine: Any, kind: Any = cp.float64) -> Any:
    across_warp = _across_warp(combine)

    @device_rawkernel
    def reduce(value: Any) -> Any:
        by_warp = jit.shared_memory(kind, WARP)
        total = across_warp(kind(value))
        if jit.blockDim.x > WARP:
            jit.syncthreads()  # other warps may still be reading the last result
            by_warp[cp.int32(jit.threadIdx.x) // WARP] = total
            jit.syncthreads()
            total = by_warp[0]
            for warp in range(1, cp.int32(jit.blockDim.x) // WARP):
                total = combine(total, by_warp[warp])
        return total

    return reduce


warp_sum = _across_warp(cp.add)
# The least and the greatest pass over a NaN.
block_sum, block_least, block_greatest = map(_across_block, (cp.add, cp.fmin, cp.fmax))
block_longest = _across_block(cp.maximum, cp.int32)
