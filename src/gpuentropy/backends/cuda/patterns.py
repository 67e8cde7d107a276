"""Pattern histograms. Each thread fills a private one, so there are no float atomics."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ..arrays import Array
from ..tallies import Patterns
from .launch import THREADS, WARP, device_rawkernel, launch, rawkernel, specialised
from .moments import vector_variance
from .stack import Stack, locate, offsets_here, sum_partials

SHARED_BYTES = 48 * 1024
MOST_CHUNKS = 8192


def count_tasks(tally: Patterns, length: int, levels: np.ndarray) -> int:
    """Threads for one row at one level. Each has enough vectors to repay its histogram."""
    chunks = min(length // max(128, 2 * tally.size), MOST_CHUNKS)
    return max(chunks, int(levels[:, 1].max()))


def fill_histograms(
    stack: Stack, levels: np.ndarray, cuts: Array, tally: Patterns, out: Array
) -> None:
    real = stack.sums.dtype.type
    weight = real if tally.weighted else np.int32
    fitting = SHARED_BYTES // (tally.size * np.dtype(weight).itemsize) // WARP * WARP
    shared = min(fitting, THREADS)
    tasks = count_tasks(tally, stack.length, levels)
    partials = (cp.empty if shared else cp.zeros)(
        (len(levels), tasks, tally.size, stack.rows), weight
    )
    kernel = specialised(histogram_kernel, tally, real, weight, shared)
    arguments = (*stack, cuts, tasks, partials)
    launch(kernel, (tasks * stack.rows, 1, len(levels)), *arguments, block=shared or THREADS)
    sum_partials(stack, levels, partials, out)


def pattern_code(tally: Patterns) -> Any:
    """A device function that gives the number of the pattern in the vector at `at`."""
    m, cuts, closed, digits = tally.m, tally.cuts, tally.closed_cuts, len(tally.radices)
    differences, unroll = tally.compare == "differences", tally.cuts <= 16

    @device_rawkernel
    def by_order(sums: Any, at: int, lag: int, cut_points: Any, own: int, step: int) -> Any:
        code = 0
        for k in jit.range(digits, unroll=True):
            code *= m - k
            for later in jit.range(1, m, unroll=True):
                if later > k:
                    code += cp.int32(sums[at + later * lag] < sums[at + k * lag])
        return code

    @device_rawkernel
    def by_cuts(sums: Any, at: int, lag: int, cut_points: Any, own: int, step: int) -> Any:
        code = 0
        for k in jit.range(digits, unroll=True):
            value = sums[at + k * lag]
            if differences:
                value = sums[at + (k + 1) * lag] - value
            code *= cuts + 1
            for c in jit.range(cuts, unroll=unroll):
                cut = cut_points[own + c * step]
                code += cp.int32(value >= cut if c < closed else value > cut)
        return code

    return by_order if tally.compare == "order" else by_cuts


def histogram_kernel(tally: Patterns, real: Any, weight: Any, shared: int) -> Any:
    """The bins are in shared memory for blocks of `shared` threads or, if that is 0, in place."""
    m, delay, size, weighted = tally.m, tally.delay, tally.size, tally.weighted
    code_of, variance_of = pattern_code(tally), vector_variance(m, real)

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
        vectors = max(n - (m - 1) * delay, 0)
        chunk = (vectors + chunks - 1) // chunks
        start = task // offsets * chunk
        home = (cp.int32(jit.blockIdx.z) * tasks + task) * size * rows + row
        if shared:
            bins = jit.shared_memory(weight, shared * size)
            slot = cp.int32(jit.threadIdx.x)
            for code in range(size):
                bins[code * shared + slot] = weight(0)

        lag = delay * stride
        for i in range(start, min(start + chunk, vectors)):
            at = first + i * stride
            variance = variance_of(sums, at, lag)
            share = weight(1)
            if weighted:
                share = variance
            # Outside the branch, so that the cut points are loaded once.
            code = code_of(sums, at, lag, cuts, column * rows + row, columns * rows)
            if not cp.isnan(variance):
                if shared:
                    bins[code * shared + slot] += share
                else:
                    partials[home + code * rows] += share

        if shared:
            for code in range(size):
                partials[home + code * rows] = bins[code * shared + slot]

    return fill_histogram
