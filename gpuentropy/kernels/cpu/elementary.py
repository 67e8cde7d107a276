"""Exponentials, logarithms, angles and sums in forms that vectorise, which the system's do not."""

import math

import numpy as np

from .compiler import inlined, reordering
from .simd import bits_of, float_of, fused, higher, lower

LN2 = math.log(2)
ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits
EXP2_SERIES = tuple(LN2**k / math.factorial(k) for k in range(12, -1, -1))
LOG2_SERIES = tuple(2 / LN2 / k for k in range(19, 0, -2))
ARCTAN_SERIES = tuple((-1) ** k / (2 * k + 1) for k in range(19, -1, -1))
ARCTAN_TAIL, ARCTAN_HEAD = ARCTAN_SERIES[:10], ARCTAN_SERIES[10:]
TAN_22_5 = math.sqrt(2) - 1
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


@inlined
def exp(x: float) -> float:
    return exp2(x * (1 / LN2))


@inlined
def arctan2(y: float, x: float) -> float:
    """To rounding error, by the series about the nearest multiple of 45°. A zero has no sign."""
    small, large = lower(abs(x), abs(y)), higher(abs(x), abs(y))
    is_diagonal = small > TAN_22_5 * large
    above, below = small - is_diagonal * large, large + is_diagonal * small
    z = above / (below if below > 0 else 1.0)
    total = 0.0
    for coefficient in ARCTAN_TAIL:  # in two loops, since a longer one would not be unrolled
        total = fused(total, z * z, coefficient)
    for coefficient in ARCTAN_HEAD:
        total = fused(total, z * z, coefficient)
    angle = fused(total, z, math.pi / 4 if is_diagonal else 0.0)
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0 else angle
    return -angle if y < 0 else angle


@reordering
def sum_of(values: np.ndarray, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += values[j]
    return total
