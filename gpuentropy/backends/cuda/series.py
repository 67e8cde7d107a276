"""Making rows ready in one launch, where array operations take fifty."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from .. import array
from ..arrays import Array
from ..series import PEAK, Series
from .launch import WARP, launch, rawkernel, specialised
from .warps import warp_greatest, warp_least, warp_sum

LONGEST = 2**15  # samples; one warp takes a whole row, so longer ones go to array operations


def prepare(x: Array, omit: bool) -> Series:
    rows, length = x.shape
    if omit or length > LONGEST:
        return array.prepare(x, omit)
    samples, lengths = cp.empty(x.shape, x.dtype), cp.empty(rows, np.int32)
    described = cp.empty((4, rows, 1, 1), x.dtype)
    arguments = (cp.ascontiguousarray(x), length, rows, samples, lengths, described)
    launch(specialised(series_kernel, x.dtype.type), (rows * WARP, 1, 1), *arguments)
    return Series(samples, lengths, described[0], described[1], described[2], described[3], False)


def series_kernel(real: Any) -> Any:
    """It follows `array.prepare`, which gives the reasons."""
    centred, least_size = real is np.float32, real(2 * PEAK) * np.finfo(real).tiny

    @rawkernel
    def prepare_row(
        x: Any, length: int, rows: int, samples: Any, lengths: Any, described: Any
    ) -> None:
        row = cp.int32(jit.grid(1)) // WARP
        if row >= rows:
            return
        start = row * length + cp.int32(jit.threadIdx.x) % WARP
        stop = row * length + length
        low = x[row * length]
        high = low
        for i in range(start, stop, WARP):
            low = cp.minimum(low, x[i])  # which keeps a NaN
            high = cp.maximum(high, x[i])
        low = warp_least(low)
        high = warp_greatest(high)
        usable = cp.isfinite(low) & cp.isfinite(high)
        if not usable:
            low = real(0)
            high = real(0)

        origin = real(0)
        if centred:
            origin = cp.fmax(low, real(0)) + cp.fmin(high, real(0))
        spread = cp.fmax(high - origin, origin - low)
        size = spread if spread > 0 else cp.abs(origin) if origin != 0 else real(PEAK)
        unit = cp.ldexp(real(1 / PEAK), cp.int32(cp.floor(cp.log2(cp.fmax(size, least_size)))))

        total = cp.float64(0)
        for i in range(start, stop, WARP):
            samples[i] = (x[i] - origin) / unit if usable else real(0)
            total += samples[i]
        mean = warp_sum(total) / length
        squares = cp.float64(0)
        for i in range(start, stop, WARP):
            squares += (samples[i] - mean) * (samples[i] - mean)
        sigma = cp.sqrt(warp_sum(squares) / length)

        if start == row * length:
            lengths[row] = length if usable else 0
            described[row] = unit
            described[rows + row] = origin / unit
            described[2 * rows + row] = real(mean)
            described[3 * rows + row] = real(sigma) if low < high else real(0)

    return prepare_row
