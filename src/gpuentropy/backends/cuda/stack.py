"""The moving sums of several scales in one array, so that one launch serves them all.

It is (level, time, row), and neighbouring threads take neighbouring rows, so that loads coalesce
and no thread waits for another. blockIdx.z is the level.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cupy as cp
import numpy as np
from cupyx import jit

from .. import grid as grids
from ..arrays import Array
from ..series import Series
from .launch import device_rawkernel, launch, rawkernel

STACK_BYTES = 2**26  # unless the rows are so many that a few levels take more
LEAST_LEVELS = 4
MOST_LEVELS = 1024

blocks_in_use = device_rawkernel(grids.blocks_in_use)


class Stack(NamedTuple):
    """The first arguments of every kernel."""

    sums: Array
    levels: Array  # rows of Grid.levels
    lengths: Array
    length: int
    rows: int
    columns: int  # of the whole grid


def stacks(
    series: Series, grid: grids.Grid, levels: np.ndarray, bytes_per_level: int = 0
) -> Iterator[tuple[Stack, np.ndarray]]:
    """Stacks for some of the grid's levels, each with its own. Each overwrites the one before.

    `bytes_per_level` is what the caller needs besides, for one row.
    """
    if not len(levels):
        return
    rows, length = series.samples.shape
    size = rows * (length * series.samples.itemsize + bytes_per_level)
    height = min(
        max(STACK_BYTES // size, LEAST_LEVELS if rows > 1 else 1), MOST_LEVELS, len(levels)
    )
    samples, lengths = cp.ascontiguousarray(series.samples.T), series.lengths.astype(np.int32)
    sums, table = cp.empty(height * length * rows, samples.dtype), cp.asarray(levels)
    for first in range(0, len(levels), height):
        own = slice(first, first + height)
        arguments = (samples, table[own], len(levels[own]), length, rows, sums)
        launch(_add_blocks, (length * rows, 1, 1), *arguments)
        yield Stack(sums, table[own], lengths, length, rows, grid.columns), levels[own]


@rawkernel
def _add_blocks(samples: Any, levels: Any, height: int, length: int, rows: int, sums: Any) -> None:
    """One thread grows the block that starts at one sample, left to right."""
    start = cp.int32(jit.grid(1))
    if start >= length * rows:
        return
    left = length - start // rows
    total = samples[start]
    width = 1
    for level in range(height):
        while width < min(levels[4 * level], left):
            total += samples[start + width * rows]
            width += 1
        sums[level * length * rows + start] = total


@device_rawkernel
def offsets_here(levels: Any) -> Any:
    return levels[4 * cp.int32(jit.blockIdx.z) + 1]


@device_rawkernel
def locate(levels: Any, lengths: Any, length: int, rows: int, row: int, offset: int) -> Any:
    """A coarse series' first index in the stack, its stride, its length and its column."""
    level = cp.int32(jit.blockIdx.z)
    scale = levels[4 * level]
    used = blocks_in_use(lengths[row], scale, levels[4 * level + 2])
    first = (level * length + offset) * rows + row
    return first, scale * rows, (used - offset + scale - 1) // scale, levels[4 * level + 3] + offset


def new_partials(levels: np.ndarray, tasks: int, fields: int, rows: int, dtype: Any) -> Array:
    """Zeros as (level, task, field, row). A level's task t is for its offset t % offsets."""
    return cp.zeros((len(levels), tasks, fields, rows), dtype)


def add_partials(stack: Stack, levels: np.ndarray, partials: Array, out: Array) -> None:
    """Add up each coarse series' tasks. In order, unlike atomics, so that results repeat."""
    _, tasks, fields, rows = partials.shape
    threads = int(levels[:, 1].max()) * fields * rows
    arguments = (partials, stack.levels, tasks, fields, rows, stack.columns, out)
    launch(_add_partials, (threads, 1, len(levels)), *arguments)


@rawkernel
def _add_partials(
    partials: Any, levels: Any, tasks: int, fields: int, rows: int, columns: int, out: Any
) -> None:
    thread = cp.int32(jit.grid(1))
    level = cp.int32(jit.blockIdx.z)
    offset = thread // (fields * rows)
    if offset >= offsets_here(levels):
        return
    within = thread % (fields * rows)
    target = (within % rows * fields + within // rows) * columns + levels[4 * level + 3] + offset
    total = out[target]
    for task in range(offset, tasks, offsets_here(levels)):
        total += partials[(level * tasks + task) * fields * rows + within]
    out[target] = total
