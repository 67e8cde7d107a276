"""Integers that stand for fractions of full scale, as audio's do.

They stay narrow until they reach a device. On the host their dtype is a record of one field, so
that no slice or copy forgets what they mean, and arithmetic on them raises.
"""

import numpy as np

from .arrays import FLOAT64, Array

FIELD = "fraction"


def fixed_point(integers: np.ndarray) -> np.ndarray:
    return integers.view([(FIELD, integers.dtype)])


def is_fixed_point(samples: Array) -> bool:
    return samples.dtype.names is not None


def as_stored(samples: np.ndarray) -> np.ndarray:
    """The integers of fixed-point samples, and any other samples as they are."""
    return samples[FIELD] if is_fixed_point(samples) else samples


def fractions(integers: Array, dtype: np.dtype | None = None) -> Array:
    """Exact in float64, since the scale is a power of two."""
    floats = integers.astype(dtype or FLOAT64)
    floats *= 2.0 ** (1 - 8 * integers.dtype.itemsize)
    return floats


def as_numbers(samples: Array, dtype: np.dtype | None = None) -> Array:
    return fractions(samples[FIELD], dtype) if is_fixed_point(samples) else samples
