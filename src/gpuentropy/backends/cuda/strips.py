"""Counting matches by comparing every pair of samples once, 32 at a time, as bits."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ..arrays import Array
from .launch import THREADS, launch, rawkernel, specialised
from .stack import Stack, locate, offsets_here

LARGEST_M = 16  # strips overlap by m of their 32 columns
BUSY_THREADS = 2_000_000  # a strip's rows are cut into chunks until this many threads have work
LEAST_CHUNK = 128
ALL_BITS = np.uint32(0xFFFFFFFF)

# cupy.bitwise_count does not compile inside cupyx.jit.
_popcount = cp._core.create_ufunc("popcount", ("I->I",), "out0 = __popc(in0)")


def count_in_strips(stack: Stack, levels: np.ndarray, limits: Array, m: int, out: Array) -> None:
    """Add to `out` the pairs closer than the limits. For a delay of 1, without gaps."""
    points, offsets = stack.length // levels[:, 0], levels[:, 1]
    threads = stack.rows * int((offsets * -(-(points - m) // (32 - m))).max())
    longest = int(points.max())
    chunks = max(1, min(-(-BUSY_THREADS // (threads * len(levels))), longest // LEAST_CHUNK))
    arguments = (*stack, limits, -(-longest // chunks), out.view(np.uint64))
    launch(specialised(strip_kernel, m), (threads, chunks, len(levels)), *arguments)


def strip_kernel(m: int) -> Any:
    """One thread holds 32 samples in registers, and compares every earlier sample with them."""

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
        # In place of a local array. The compiler keeps these private slots in registers.
        runs = jit.shared_memory(cp.uint32, THREADS * m)
        slot = cp.int32(jit.threadIdx.x)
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
            runs[k * THREADS + slot] = cp.uint32(0)
        for i in range(start, stop):
            value = sums[first + i * stride]
            close = cp.uint32(0)
            for bit in jit.range(32, unroll=True):
                other = sums[first + max(left + 31 - bit, 0) * stride]
                # Three instructions a pair, where `<` takes four.
                close = (close << 1) | cp.uint32(cp.signbit(cp.abs(value - other) - limit))
            close &= ALL_BITS << cp.uint32(max(i - left + 1, 0))  # later samples only
            run = close  # runs[k] has a bit where the k + 1 samples that end here all match
            for k in jit.range(m, unroll=True):
                previous = runs[k * THREADS + slot] << 1
                runs[k * THREADS + slot] = run
                run = previous & close
            shorter += _popcount(previous)
            longer += _popcount(run)
        if shorter > 0:
            jit.atomic_add(out, 2 * row * columns + column, cp.uint64(shorter))
            jit.atomic_add(out, (2 * row + 1) * columns + column, cp.uint64(longer))

    return count_strip
