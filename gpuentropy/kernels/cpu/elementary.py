"""Exponentials, logarithms and sums in forms that vectorise, which the system's do not."""

import math

import numpy as np

from .compiler import inlined, reordering
from .simd import bits_of, float_of, fused

LN2 = math.log(2)
ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits
EXP2_SERIES = tuple(LN2**k / math.factorial(k) for k in range(12, -1, -1))
LOG2_SERIES = tuple(2 / LN2 / k for k in range(19, 0, -2))
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp2(x: float) -> float:
    """2 ** x to rounding error, and 0 for subnormals."""
    shifted = min(max(x, -1023.0), 1023.0) + ROUNDER
    fraction = min(max(x, -1023.0), 1023.0) - (shifted - ROUNDER)
    power = 0.0
    for coefficient in EXP2_SERIES:
        power = fused(power, fraction, coefficient)
    return power * float_of((bits_of(shifted) + 1023) << 52)


@inlined
def log2(x: float) -> float:
    """Of a positive number, to rounding error, by the series for atanh."""
    exponent = (bits_of(x) - ROOT_HALF_BITS) >> 52
    mantissa = float_of(bits_of(x) - (exponent << 52))
    z = (mantissa - 1) / (mantissa + 1)
    total = 0.0
    for coefficient in LOG2_SERIES:
        total = fused(total, z * z, coefficient)
    return fused(total, z, float_of(bits_of(ROUNDER) + exponent) - ROUNDER)


@inlined
def log(x: float) -> float:
    return log2(x) * LN2


@reordering
def sum_of(values: np.ndarray, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += values[j]
    return total
