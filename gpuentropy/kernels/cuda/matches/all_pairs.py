"""Counting matches by comparing every pair of samples once, 32 at a time, as bits."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import OFFSETS, SCALE
from ..launch import THREADS, launch, parts_to_fill, rawkernel, specialised
from ..stack import Stack, locate, offsets_here
from .runs import add_counts, run_counter

LEAST_CHUNK = 128  # the fewest samples for a thread, when several share a strip


def count_all_pairs(stack: Stack, levels: np.ndarray, limits: Array, m: int, out: Array) -> None:
    """Add to `out` the pairs closer than the limits. For a delay of 1, without gaps."""
    points, offsets = stack.length // levels[:, SCALE], levels[:, OFFSETS]
    threads = stack.rows * int((offsets * -(-(points - m) // (32 - m))).max())
    longest = int(points.max())
    chunks = parts_to_fill(threads * len(levels), longest // LEAST_CHUNK)
    arguments = (*stack, limits, -(-longest // chunks), out.view(np.uint64))
    launch(specialised(strip_kernel, m), (threads, chunks, len(levels)), *arguments)


def strip_kernel(m: int) -> Any:
    """One thread holds 32 samples in registers, and compares every earlier sample with them."""
    count_runs = run_counter(m, np.uint32, THREADS)

    @rawkernel
    def count_strip(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        limits: Any,
        chunk: int,
        out: Any,
    ) -> None:
        runs = jit.shared_memory(cp.uint32, THREADS * m)
        thread = cp.int32(jit.grid(1))
        row = thread % rows
        task = thread // rows
        offsets = offsets_here(levels)
        first, stride, n, column = locate(levels, lengths, length, rows, row, task % offsets)
        left = n - 32 - task // offsets * (32 - m)  # strips overlap, so that templates stay whole
        start = cp.int32(jit.blockIdx.y) * chunk
        stop = min(start + chunk + m, left + 31)
        if start + m >= stop:
            return

        limit = limits[column * rows + row]
        shorter = cp.uint32(0)
        longer = cp.uint32(0)
        for k in jit.range(m, unroll=True):
            runs[k * THREADS + cp.int32(jit.threadIdx.x)] = cp.uint32(0)
        for i in range(start, stop):
            value = sums[first + i * stride]
            close = cp.uint32(0)
            for bit in jit.range(32, unroll=True):
                other = sums[first + max(left + 31 - bit, 0) * stride]
                # Three instructions a pair, where `<` takes four.
                close = (close << 1) | cp.uint32(cp.signbit(cp.abs(value - other) - limit))
            some_shorter, some_longer = count_runs(runs, close, i - left)
            shorter += some_shorter
            longer += some_longer
        add_counts(out, row, columns, column, shorter, longer)

    return count_strip
