"""Making rows ready in one launch, where array operations take fifty."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...core.arrays import Array
from ...core.series import PEAK, Series
from .launch import WARP, device_rawkernel, launch, rawkernel, specialised
from .warps import warp_greatest, warp_least, warp_sum

SMALLEST_FLOAT32 = np.float64(2.0**-149)
LONGEST = 2**15  # one warp takes a whole row, so longer ones go to array operations


def prepare(x: Array, omit: bool) -> Series | None:
    """None leaves these rows to array code."""
    rows, length = x.shape
    if omit or length > LONGEST:
        return None
    samples, lengths = cp.empty(x.shape, x.dtype), cp.empty(rows, np.int32)
    described = cp.empty((4, rows, 1, 1), x.dtype)
    x = cp.ascontiguousarray(x)
    arguments = (x, x.view(f"int{8 * x.itemsize}"), length, rows, samples, lengths, described)
    launch(specialised(series_kernel, x.dtype.type), (rows * WARP, 1, 1), *arguments)
    return Series(samples, lengths, described[0], described[1], described[2], described[3], False)


def series_kernel(real: Any) -> Any:
    """It follows `backends.prepare`, whose comments give the reasons."""
    centred, least_size = real is np.float32, np.float64(2 * PEAK * float(np.finfo(real).tiny))

    @device_rawkernel
    def read(x: Any, bits: Any, i: int) -> Any:
        """As a float64. A card takes a subnormal float32 for 0, so that is read from its bits."""
        if centred:  # noqa: SIM102 (the transpiler must drop this branch whole)
            if x[i] == 0:
                size = cp.float64(bits[i] & 0x7FFFFFFF) * SMALLEST_FLOAT32
                return -size if bits[i] < 0 else size
        return cp.float64(x[i])

    @rawkernel
    def prepare_row(
        x: Any, bits: Any, length: int, rows: int, samples: Any, lengths: Any, described: Any
    ) -> None:
        row = cp.int32(jit.grid(1)) // WARP
        if row >= rows:
            return
        start = row * length + cp.int32(jit.threadIdx.x) % WARP
        stop = row * length + length
        low = read(x, bits, row * length)
        high = low
        for i in range(start, stop, WARP):
            value = read(x, bits, i)
            low = cp.minimum(low, value)  # which keeps a NaN
            high = cp.maximum(high, value)
        low = warp_least(low)
        high = warp_greatest(high)
        usable = cp.isfinite(low) & cp.isfinite(high)
        if not usable:
            low = cp.float64(0)
            high = cp.float64(0)

        origin = cp.float64(0)
        if centred:
            origin = cp.fmax(low, 0) + cp.fmin(high, 0)
        spread = cp.fmax(high - origin, origin - low)
        size = spread if spread > 0 else cp.abs(origin) if origin != 0 else cp.float64(PEAK)
        exponent = cp.int32(cp.floor(cp.log2(cp.fmax(size, least_size))))
        unit = cp.ldexp(cp.float64(1 / PEAK), exponent)
        factor = 1 / unit

        total = cp.float64(0)
        for i in range(start, stop, WARP):
            samples[i] = real((read(x, bits, i) - origin) * factor) if usable else real(0)
            total += samples[i]
        mean = warp_sum(total) / length
        squares = cp.float64(0)
        for i in range(start, stop, WARP):
            squares += (samples[i] - mean) * (samples[i] - mean)
        sigma = cp.sqrt(warp_sum(squares) / length)

        if start == row * length:
            lengths[row] = length if usable else 0
            described[row] = real(unit)
            described[rows + row] = real(origin * factor)
            described[2 * rows + row] = real(mean)
            described[3 * rows + row] = real(sigma) if low < high else real(0)

    return prepare_row
