"""Pattern histograms from a segment of a row that stays in shared memory through every scale.

Only the samples and the counts cross the device's memory, where a stack of moving sums would
cross it twice for each scale.
"""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ..arrays import Array
from ..grid import Grid
from ..series import Series
from ..tallies import Patterns
from .launch import THREADS, WARP, launch, rawkernel, specialised
from .stack import blocks_in_use
from .vectors import pattern_reader

SEGMENT = 2048  # samples at which a block's vectors start
OVERLAP = 256  # samples beyond those, into which they may reach
BIN_BYTES = 28 * 1024  # with a float64 segment, that is all of a block's shared memory
MOST_COUNTS = 2**26  # for all the segments of a row
LEAST_VECTORS = 8  # for a thread, to repay adding up its histogram


def block_size(tally: Patterns, grid: Grid, length: int, itemsize: int) -> int:
    """Threads for a segment, at least one for each offset; 0 if the job does not fit a block."""
    reach = tally.least_length * grid.scales[-1]
    counts = -(-length // SEGMENT) * tally.size * grid.columns
    if length > SEGMENT and (reach > OVERLAP or counts > min(12 * length, MOST_COUNTS)):
        return 0
    least = -(-grid.offsets(grid.scales[-1]) // WARP) * WARP
    most = min(BIN_BYTES // (tally.size * itemsize), THREADS) // WARP * WARP
    return min(max(length // LEAST_VECTORS // WARP * WARP, least), most) if least <= most else 0


def histograms(
    tally: Patterns, series: Series, grid: Grid, cuts: Array, weight: Any, threads: int
) -> Array:
    rows, length = series.samples.shape
    segments = -(-length // SEGMENT)
    out = cp.empty((segments, rows, tally.size, grid.columns), weight)
    kernel = specialised(segment_kernel, tally, series.samples.dtype.type, weight, threads)
    levels, lengths = cp.asarray(grid.levels), cp.asarray(series.lengths, np.int32)
    arguments = (series.samples, levels, lengths, length, rows, grid.columns, len(levels), cuts)
    launch(kernel, (segments * rows * threads, 1, 1), *arguments, out, block=threads)
    return out[0] if segments == 1 else out.sum(axis=0, dtype=weight)


def segment_kernel(tally: Patterns, real: Any, weight: Any, threads: int) -> Any:
    """Each thread fills a private histogram, so there are no float atomics, and results repeat."""
    span, delay, size = tally.least_length - 1, tally.delay, tally.size
    read_pattern = pattern_reader(tally, real, weight)

    @rawkernel
    def fill_segment(
        samples: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        count: int,
        cuts: Any,
        out: Any,
    ) -> None:
        sums = jit.shared_memory(real, SEGMENT + OVERLAP)
        bins = jit.shared_memory(weight, size * threads)
        own = cp.int32(jit.threadIdx.x)
        block = cp.int32(jit.blockIdx.x)
        row = block % rows
        start = block // rows * SEGMENT
        held = min(SEGMENT + OVERLAP, length - start)
        for i in range(own, held, threads):
            sums[i] = samples[row * length + start + i]
        for code in range(size):
            bins[code * threads + own] = weight(0)

        width = 1
        for level in range(count):
            scale = levels[4 * level]
            while width < scale:
                for i in range(own, held - width, threads):
                    sums[i] += samples[row * length + start + i + width]
                width += 1
            jit.syncthreads()

            offsets = levels[4 * level + 1]
            first_column = levels[4 * level + 3]
            sharing = threads // offsets  # the threads of one offset, which take turns
            busy = sharing * offsets
            used = blocks_in_use(lengths[row], scale, levels[4 * level + 2])
            first = (own % offsets - start) % scale + own // offsets * scale
            stop = min(used - span * scale - start, SEGMENT) if own < busy else 0
            own_cuts = (first_column + own % offsets) * rows + row
            for at in range(first, stop, sharing * scale):
                code, share = read_pattern(sums, at, delay * scale, cuts, own_cuts, columns * rows)
                bins[code * threads + own] += share
            jit.syncthreads()

            for cell in range(own, size * offsets, threads):
                code = cell // offsets
                slot = cell % busy  # one of its offset's threads, in a bank of its own
                total = weight(0)
                for _ in range(sharing):
                    total += bins[code * threads + slot]
                    bins[code * threads + slot] = weight(0)
                    slot += offsets - busy if slot + offsets >= busy else offsets
                out[(block * size + code) * columns + first_column + cell % offsets] = total

    return fill_segment
