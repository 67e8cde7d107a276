"""Coarse series from moving sums, inside kernels."""

import numpy as np

from .. import grid
from .compiler import helper, inlined

unsigned = np.uint64  # as an index, it spares Numba's check for negative ones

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
