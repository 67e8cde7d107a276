"""The variance of a vector: the samples sums[at], sums[at + lag] and so on."""

from typing import Any

from cupyx import jit

from .launch import device_rawkernel


def vector_variance(size: int, real: Any) -> Any:
    """It is NaN for a vector that touches a gap."""
    unroll = size <= 17

    @device_rawkernel
    def variance(sums: Any, at: int, lag: int) -> Any:
        total = sums[at] - sums[at]
        squares = real(0)
        for k in jit.range(1, size, unroll=unroll):
            rise = sums[at + k * lag] - sums[at]  # so that an offset cancels exactly
            total += rise
            squares += rise * rise
        return (squares - total * total * real(1 / size)) * real(1 / size)

    return variance
