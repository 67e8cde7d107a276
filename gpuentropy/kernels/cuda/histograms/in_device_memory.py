"""Pattern histograms of any size and at any scale, each thread's own in the device's memory."""

from typing import Any

import cupy as cp
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import OFFSETS, Grid
from ....core.series import Series
from ....counts.patterns import Patterns
from ..launch import THREADS, launch, rawkernel, specialised
from ..stack import locate, offsets_here, stacks, sum_partials
from .sliding import bin_type, vector_adder

MOST_CHUNKS = 8192


def histograms(tally: Patterns, series: Series, grid: Grid, cuts: Array) -> Array:
    (rows, length), real = series.samples.shape, series.samples.dtype.type
    out = cp.empty((rows, tally.width, grid.columns), bin_type(tally, real))
    kernel = specialised(histogram_kernel, tally, real)
    # Each thread has enough vectors to repay its histogram.
    chunks = min(length // max(128, 2 * tally.width), MOST_CHUNKS)
    extra = max(chunks, grid.offsets(grid.scales[-1])) * tally.width * out.itemsize
    for stack, levels in stacks(series, grid, grid.levels, out, extra):
        tasks = max(chunks, int(levels[:, OFFSETS].max()))
        partials = cp.zeros((len(levels), tasks, tally.width, rows), out.dtype)
        launch(kernel, (tasks * rows, 1, len(levels)), *stack, cuts, tasks, partials)
        sum_partials(stack, levels, partials, out)
    return out


def histogram_kernel(tally: Patterns, real: Any) -> Any:
    span, size = tally.least_length - 1, tally.width
    add_vectors = vector_adder(tally, real, THREADS)

    @rawkernel
    def fill_histogram(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        cuts: Any,
        tasks: int,
        partials: Any,
    ) -> None:
        thread = cp.int32(jit.grid(1))
        row = thread % rows
        task = thread // rows
        offsets = offsets_here(levels)
        chunks = tasks // offsets
        if task >= chunks * offsets:
            return
        first, stride, n, column = locate(levels, lengths, length, rows, row, task % offsets)
        part = task // offsets
        at = column * rows + row
        step = columns * rows
        home = (cp.int32(jit.blockIdx.z) * tasks + task) * size * rows + row
        add_vectors(
            sums, first, stride, n - span, part, chunks, cuts, at, step, partials, home, rows
        )

    return fill_histogram
