"""The moments of coarse series."""

from typing import Any

import cupy as cp
from cupyx import jit

from ...core.arrays import Array
from ...core.grid import OFFSETS, Grid
from ...core.series import Series
from ...core.tally import kernel_for
from ...counts.moments import Moments
from .launch import launch, rawkernel, specialised
from .stack import by_column, locate, offsets_here, stacks, zeros

LONGEST = 2**15  # one thread takes a whole series, so longer ones go to array code


@kernel_for("cupy", Moments)
def count_moments(tally: Moments, series: Series, grid: Grid, origins: Array) -> Array | None:
    if series.samples.shape[1] > LONGEST:
        return None
    out, origins = zeros(series, tally.width, grid, origins.dtype), by_column(origins)
    kernel = specialised(moment_kernel, tally.shape, tally.amplitude, tally.width)
    for stack, levels in stacks(series, grid, grid.levels, out):
        threads = int(levels[:, OFFSETS].max()) * stack.rows
        launch(kernel, (threads, 1, len(levels)), *stack, origins, out)
    return out


def moment_kernel(shape: bool, amplitude: bool, width: int) -> Any:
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
        thread = cp.int32(jit.grid(1))
        row = thread % rows
        if thread // rows >= offsets_here(levels):
            return
        first, stride, n, column = locate(levels, lengths, length, rows, row, thread // rows)
        origin = cp.float64(origins[column * rows + row])

        # The mean is taken about one of the points, so that it is exact if they are equal.
        count = 0
        anchor = cp.float64(0)
        rises = cp.float64(0)
        for i in range(n):
            y = cp.float64(sums[first + i * stride])
            if not cp.isnan(y):
                anchor = y if count == 0 else anchor
                rises += y - anchor
                count += 1
        mean = anchor + rises / count

        squares = cp.float64(0)
        cubes = cp.float64(0)
        fourths = cp.float64(0)
        sizes = cp.float64(0)
        roots = cp.float64(0)
        peak = cp.float64(0)
        for i in range(n):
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

        at = row * width * columns + column
        out[at] = mean + origin
        out[at + columns] = squares / count
        if shape:
            out[at + 2 * columns] = cubes / count
            out[at + 3 * columns] = fourths / count
        if amplitude:
            out[at + (width - 3) * columns] = sizes / count
            out[at + (width - 2) * columns] = roots / count
            out[at + (width - 1) * columns] = peak

    return moments
