"""Device functions that combine a value from each thread of a warp. All 32 must call them."""

from typing import Any

import cupy as cp
from cupyx import jit

from .launch import device_rawkernel

WHOLE_WARP = 0xFFFFFFFF


def _across_warp(combine: Any) -> Any:
    @device_rawkernel
    def reduce(value: Any) -> Any:
        for level in jit.range(5, unroll=True):
            value = combine(value, jit.shfl_xor_sync(WHOLE_WARP, value, 1 << level))
        return value

    return reduce


warp_sum, warp_least, warp_greatest = map(_across_warp, (cp.add, cp.minimum, cp.maximum))
