"""Coarse series from moving sums, inside kernels."""

from typing import Any, TypeAlias

import numpy as np

from ...core import grid
from .compiler import helper, inlined
from .simd import filled, higher, lane, load, lower

# Where a template's samples lie: 0, delay, ..., m * delay. As a tuple, its length is compiled in.
Lags: TypeAlias = tuple[int, ...] | np.ndarray

signed: Any = np.int64
unsigned: Any = np.uint64  # Numba checks signed indices for negatives, but not these

blocks_in_use = inlined(grid.blocks_in_use)


@helper
def widen(samples: np.ndarray, sums: np.ndarray, width: int, scale: int) -> int:
    """Grow moving sums of `width` samples, 0 at first, to `scale`, which is returned."""
    for last in range(width, scale):
        if last == 0:
            for i in range(len(samples)):
                sums[i] = samples[i]
        else:
            for i in range(len(samples) - last):
                sums[i] += samples[unsigned(i + last)]
    return scale


@inlined
def take_offset(sums: np.ndarray, used: int, scale: int, offset: int, points: np.ndarray) -> int:
    """Copy one offset's series out of the first `used` moving sums, and return its length."""
    length = (used - offset + scale - 1) // scale
    for j in range(length):
        points[j] = sums[unsigned(offset + j * scale)]
    return length


@helper
def variances(
    y: np.ndarray, count: int, m: int, lag: int, total: np.ndarray, out: np.ndarray
) -> None:
    """Of each vector, or NaN if it touches a gap. About its first sample, so an offset cancels."""
    share = 1 / m
    if m == 3:  # in one pass, for the default
        for i in range(count):
            a, b = y[unsigned(i + lag)] - y[i], y[unsigned(i + 2 * lag)] - y[i]
            out[i] = (a * a + b * b - a * b) * (2 / 9)
        return
    for i in range(count):
        total[i] = out[i] = y[i] - y[i]
    for k in range(1, m):
        for i in range(count):
            rise = y[unsigned(i + k * lag)] - y[i]
            total[i] += rise
            out[i] += rise * rise
    for i in range(count):
        out[i] = (out[i] - total[i] * total[i] * share) * share


@helper
def extremes(y: np.ndarray, n: int) -> tuple[float, float]:
    """The least and the greatest of y[:n], gaps aside."""
    low, high = np.inf, -np.inf
    if n >= 8:
        lows, highs = filled(load(y, 0, 8), low), filled(load(y, 0, 8), high)
        for i in range(0, n - 7, 8):
            lows, highs = lower(lows, load(y, i, 8)), higher(highs, load(y, i, 8))
        for k in range(8):
            low, high = lower(low, lane(lows, k)), higher(high, lane(highs, k))
    for i in range(n - n % 8, n):
        low, high = lower(low, y[i]), higher(high, y[i])
    return low, high
