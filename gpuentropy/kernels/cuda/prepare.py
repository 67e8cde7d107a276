"""Making rows ready in one launch, where array operations take fifty."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...core.arrays import Array
from ...core.series import PEAK, Series
from .launch import device_rawkernel, launch_blocks, rawkernel, share_in_block, specialised
from .reductions import block_greatest, block_least, block_longest, block_sum

SMALLEST_FLOAT32 = np.float64(2.0**-149)
LONGEST = 2**20  # one block takes a whole row, so a longer one alone goes to array operations


def prepare(x: Array, omit: bool) -> Series | None:
    """None leaves these rows to array code."""
    rows, length = x.shape
    if rows == 1 and length > LONGEST:
        return None
    samples, lengths = cp.empty(x.shape, x.dtype), cp.empty(rows, np.int32)
    described = cp.empty((4, rows, 1, 1), x.dtype)
    x, kernel = cp.ascontiguousarray(x), specialised(series_kernel, x.dtype.type, omit)
    arguments = (x, x.view(f"int{8 * x.itemsize}"), length, rows, samples, lengths, described)
    launch_blocks(kernel, (rows, 1, 1), length, *arguments)
    return Series(samples, lengths, described[0], described[1], described[2], described[3], omit)


def series_kernel(real: Any, omit: bool) -> Any:
    """It follows `backends.prepare`, whose comments give the reasons."""
    centred, least_size = real is np.float32, np.float64(2 * PEAK * float(np.finfo(real).tiny))
    gap = real(np.nan)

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
        row = cp.int32(jit.blockIdx.x)
        own, step = share_in_block()
        first = row * length
        low = cp.float64(gap)
        high = low
        present = 0
        end = 0
        for i in range(own, length, step):
            value = read(x, bits, first + i)
            if cp.isfinite(value):
                low = cp.fmin(low, value)
                high = cp.fmax(high, value)
                present += 1
                end = i + 1
        low = block_least(low)
        high = block_greatest(high)
        counted = block_sum(present)
        end = length if counted == length else block_longest(end) * omit
        if end == 0:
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
        for i in range(first + own, first + length, step):
            value = read(x, bits, i)
            sample = gap
            if end > 0 and cp.isfinite(value):
                sample = real((value - origin) * factor)
                total += sample
            samples[i] = sample
        mean = block_sum(total) / cp.fmax(counted, 1)
        squares = cp.float64(0)
        for i in range(first + own, first + length, step):
            squares += cp.fmax((samples[i] - mean) * (samples[i] - mean), 0)  # 0 at a gap
        sigma = cp.sqrt(block_sum(squares) / counted)

        if own == 0:
            lengths[row] = end
            described[row] = real(unit)
            described[rows + row] = real(origin * factor)
            described[2 * rows + row] = real(mean)
            described[3 * rows + row] = real(sigma) if low < high else real(0)

    return prepare_row
