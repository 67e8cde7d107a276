"""The moments of coarse series. A block takes each."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...core.arrays import Array
from ...core.grid import OFFSETS, SCALE, Grid
from ...core.series import Series
from ...core.tally import kernel_for
from ...counts.moments import Moments
from .launch import launch_blocks, rawkernel, share_in_block, specialised
from .reductions import block_greatest, block_sum
from .stack import by_column, locate_by_row, offsets_here, stacks, zeros


@kernel_for("cupy", Moments)
def count_moments(tally: Moments, series: Series, grid: Grid, origins: Array) -> Array:
    rows, length = series.samples.shape
    out, origins = zeros(series, tally.width, grid, origins.dtype), by_column(origins)
    kernel = specialised(moment_kernel, tally.shape, tally.amplitude, tally.width)
    for stack, levels in stacks(series, grid, grid.levels, out, by_row=True):
        blocks = (int(levels[:, OFFSETS].max()) * rows, 1, len(levels))
        points = length // int(np.median(levels[:, SCALE]))
        launch_blocks(kernel, blocks, points, *stack, origins, out)
    return out


def moment_kernel(shape: bool, amplitude: bool, width: int) -> Any:
    gap = np.float64(np.nan)

    @rawkernel
    def moments(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        origins: Any,
        out: Any,
    ) -> None:
        own, step = share_in_block()
        row, offset = cp.int32(jit.blockIdx.x) % rows, cp.int32(jit.blockIdx.x) // rows
        if offset >= offsets_here(levels):
            return
        first, stride, n, column = locate_by_row(levels, lengths, length, rows, row, offset)
        origin = cp.float64(origins[column * rows + row])

        # The mean is taken about one of the points, so that it is exact if they are equal.
        anchor = gap
        for i in range(own, n, step):
            anchor = cp.float64(sums[first + i * stride])
            if not cp.isnan(anchor):
                break
        anchor = block_greatest(anchor)
        present = 0
        rises = cp.float64(0)
        for i in range(own, n, step):
            y = cp.float64(sums[first + i * stride])
            if not cp.isnan(y):
                rises += y - anchor
                present += 1
        count = block_sum(present)
        mean = anchor + block_sum(rises) / count

        squares = cp.float64(0)
        cubes = cp.float64(0)
        fourths = cp.float64(0)
        sizes = cp.float64(0)
        roots = cp.float64(0)
        peak = cp.float64(0)
        for i in range(own, n, step):
            y = cp.float64(sums[first + i * stride])
            if not cp.isnan(y):
                square = (y - mean) * (y - mean)
                squares += square
                if shape:
                    cubes += square * (y - mean)
                    fourths += square * square
                if amplitude:
                    sizes += cp.abs(y + origin)
                    roots += cp.sqrt(cp.abs(y + origin))
                    peak = cp.fmax(peak, cp.abs(y + origin))

        # Every thread writes the same values.
        at = row * width * columns + column
        out[at] = mean + origin
        out[at + columns] = block_sum(squares) / count
        if shape:
            out[at + 2 * columns] = block_sum(cubes) / count
            out[at + 3 * columns] = block_sum(fourths) / count
        if amplitude:
            out[at + (width - 3) * columns] = block_sum(sizes) / count
            out[at + (width - 2) * columns] = block_sum(roots) / count
            out[at + (width - 1) * columns] = block_greatest(peak)

    return moments
