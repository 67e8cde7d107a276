"""Counting matches by looking each sample up in a sorted tile of 63 later ones.

The samples that match it are neighbours in sorted order, so two binary searches give all their
bits. Sorting the tile pays where many samples meet it, which is in a long series.
"""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import OFFSETS, SCALE
from ..launch import device_rawkernel, launch, parts_to_fill, rawkernel, specialised
from ..stack import Stack, locate_by_row, offsets_here
from .runs import add_counts, popcount, run_counter

LEAST_POINTS = 1000  # from here it takes two thirds of the instructions of `all_pairs`
DEPTH = 6  # steps in a binary search
WIDTH = 2**DEPTH  # threads in a block, and bits in a word; a tile has one sample fewer
SAMPLE_BITS = ~np.uint64(1)
CHUNK = 2048  # samples that a block holds, to look up
LEAST_TILES = 4  # the fewest tiles for a block, when several share a chunk


def count_in_tiles(stack: Stack, levels: np.ndarray, limits: Array, m: int, out: Array) -> None:
    """Add to `out` the pairs closer than the limits. For a delay of 1, without gaps.

    The stack is one made `by_row`.
    """
    points, offsets = stack.length // levels[:, SCALE], levels[:, OFFSETS]
    threads = WIDTH * stack.rows * int((offsets * -(-(points - m) // CHUNK)).max())
    longest = int(points.max())
    groups = parts_to_fill(threads * len(levels), longest // (LEAST_TILES * WIDTH))
    groups += longest >> 26  # so that a thread's counts fit 32 bits
    kernel = specialised(tile_kernel, m, stack.sums.dtype.type)
    arguments = (*stack, limits, groups, out.view(np.uint64))
    launch(kernel, (threads, groups, len(levels)), *arguments, block=WIDTH)


@device_rawkernel
def _node(place: int) -> Any:
    """Where a search tree keeps its place-th lowest value, from 1. Node n has 2n and 2n + 1 below.

    In this order, unlike the sorted one, the searches of a warp never meet in a bank.
    """
    height = popcount(cp.uint64(place ^ (place - 1)))  # 1 for the odd places, which are leaves
    return (WIDTH + place) >> cp.int32(height)


@device_rawkernel
def _sort_tile(value: Any, tile: Any, ties: Any, trees: Any, below: Any) -> None:
    """Make a tree of the threads' samples, and one of their negatives.

    below[k] gets the bits of the k lowest, for each k that does not part equal samples.
    """
    own = cp.int32(jit.threadIdx.x)
    tile[own] = value
    ties[own] = 0
    jit.syncthreads()  # which also waits for the searches in the last tile
    first_half = cp.uint32(0)  # a 64-bit shift takes three instructions
    second_half = cp.uint32(0)
    for other in jit.range(31, -1, -1, unroll=True):
        first_half = (first_half << 1) | cp.uint32(cp.signbit(tile[other] - value))
        second_half = (second_half << 1) | cp.uint32(cp.signbit(tile[32 + other] - value))
    lower = (cp.uint64(second_half) << cp.uint64(32) | cp.uint64(first_half)) & SAMPLE_BITS
    if own == 0:
        below[WIDTH - 1] = SAMPLE_BITS
    else:
        rank = cp.int32(popcount(lower))
        below[rank] = lower
        place = rank + jit.atomic_add(ties, rank, 1) + 1
        trees[_node(place)] = value
        trees[WIDTH + _node(WIDTH - place)] = -value
    jit.syncthreads()


@device_rawkernel
def _count_under(trees: Any, root: int, value: Any, limit: Any) -> Any:
    """How many of a tree's values exceed this one by less than the limit, or not at all."""
    path = cp.uint32(0)  # a bit for each turn, 1 to the right
    for level in jit.range(DEPTH, unroll=True):
        excess = trees[root + (1 << level) + cp.int32(path)] - value
        path = (path << 1) | cp.uint32(cp.signbit(excess - limit))
    return cp.int32(path)


def tile_kernel(m: int, real: Any) -> Any:
    """A block holds a chunk of one series, and its threads share that out for each later tile."""
    count_runs, step = run_counter(m, np.uint64, WIDTH), WIDTH - 1 - m

    @rawkernel
    def count_tiles(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        limits: Any,
        groups: int,
        out: Any,
    ) -> None:
        chunk = jit.shared_memory(real, CHUNK + m)
        tile = jit.shared_memory(real, WIDTH)
        ties = jit.shared_memory(cp.int32, WIDTH)
        trees = jit.shared_memory(real, 2 * WIDTH)
        below = jit.shared_memory(cp.uint64, WIDTH)
        runs = jit.shared_memory(cp.uint64, WIDTH * m)
        own = cp.int32(jit.threadIdx.x)
        row = cp.int32(jit.blockIdx.x) % rows
        task = cp.int32(jit.blockIdx.x) // rows
        offsets = offsets_here(levels)
        first, stride, n, column = locate_by_row(levels, lengths, length, rows, row, task % offsets)
        start = task // offsets * CHUNK
        rightmost = n - WIDTH - cp.int32(jit.blockIdx.y) * step
        for i in range(own, min(CHUNK + m, rightmost + WIDTH - start), WIDTH):
            chunk[i] = sums[first + (start + i) * stride]

        limit = limits[column * rows + row]
        shorter = cp.uint32(0)
        longer = cp.uint32(0)
        for left in range(rightmost, start - step, -groups * step):
            _sort_tile(sums[first + max(left + own, 0) * stride], tile, ties, trees, below)
            count = min(CHUNK + m, left + WIDTH - 1 - start)
            share = (count - m + WIDTH - 1) // WIDTH | 1  # odd, so each thread reads its own bank
            for k in jit.range(m, unroll=True):
                runs[k * WIDTH + own] = cp.uint64(0)
            for i in range(own * share, min(own * share + share + m, count)):
                too_low = WIDTH - 1 - _count_under(trees, WIDTH, -chunk[i], limit)
                close = below[_count_under(trees, 0, chunk[i], limit)] & ~below[too_low]
                some_shorter, some_longer = count_runs(runs, close, start + i - left)
                shorter += some_shorter
                longer += some_longer
        add_counts(out, row, columns, column, shorter, longer)

    return count_tiles
