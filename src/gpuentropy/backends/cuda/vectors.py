"""Device functions of one vector: the samples sums[at], sums[at + lag] and so on."""

from typing import Any

import cupy as cp
from cupyx import jit

from ..tallies import Patterns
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


def _pattern_code(tally: Patterns) -> Any:
    m, cuts, closed, digits = tally.m, tally.cuts, tally.closed_cuts, len(tally.radices)
    differences, unroll = tally.compare == "differences", tally.cuts <= 16

    @device_rawkernel
    def by_order(sums: Any, at: int, lag: int, cut_points: Any, own: int, step: int) -> Any:
        code = 0
        for k in jit.range(digits, unroll=True):
            code *= m - k
            for later in jit.range(1, m, unroll=True):
                if later > k:
                    code += cp.int32(sums[at + later * lag] < sums[at + k * lag])
        return code

    @device_rawkernel
    def by_cuts(sums: Any, at: int, lag: int, cut_points: Any, own: int, step: int) -> Any:
        code = 0
        for k in jit.range(digits, unroll=True):
            value = sums[at + k * lag]
            if differences:
                value = sums[at + (k + 1) * lag] - value
            code *= cuts + 1
            for c in jit.range(cuts, unroll=unroll):
                cut = cut_points[own + c * step]
                code += cp.int32(value >= cut if c < closed else value > cut)
        return code

    return by_order if tally.compare == "order" else by_cuts


def pattern_reader(tally: Patterns, real: Any, weight: Any) -> Any:
    """It gives a vector's bin, and what to add there. Cut point c is cuts[own + c * step]."""
    code_of, variance_of = _pattern_code(tally), vector_variance(tally.m, real)
    weighted = tally.weighted

    @device_rawkernel
    def read_pattern(sums: Any, at: int, lag: int, cuts: Any, own: int, step: int) -> Any:
        variance = variance_of(sums, at, lag)
        share = weight(cp.isfinite(variance))
        if weighted:
            share = cp.fmax(variance, real(0))  # 0 for NaN
        return code_of(sums, at, lag, cuts, own, step), share

    return read_pattern
