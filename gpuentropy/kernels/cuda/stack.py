"""The moving sums of several scales in one array, so that one launch serves them all.

It is (level, time, row), and neighbouring threads take neighbouring rows, so that loads coalesce
and no thread waits for another. For a kernel whose neighbouring threads share one row, it is
(level, row, time) instead. blockIdx.z is the level.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cupy as cp
import numpy as np
from cupyx import jit

from ...core import grid as grids
from ...core.arrays import Array
from ...core.grid import FIRST_COLUMN, LEVEL_SIZE, OFFSETS, SCALE, TRIM
from ...core.series import Series
from .launch import device_rawkernel, launch, levels_on_device, rawkernel

STACK_BYTES = 2**26  # a stack may take this much, or twice the piece's samples and counts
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


def by_column(thresholds: Array) -> Array:
    """As (thresholds, columns, rows), which is how kernels that take a stack read them."""
    return cp.ascontiguousarray(thresholds.transpose(1, 2, 0))


def zeros(series: Series, width: int, grid: grids.Grid, dtype: Any) -> Array:
    return cp.zeros((len(series.samples), width, grid.columns), dtype)


def stacks(
    series: Series,
    grid: grids.Grid,
    levels: np.ndarray,
    out: Array,
    extra_bytes: int = 0,
    by_row: bool = False,
) -> Iterator[tuple[Stack, np.ndarray]]:
    """Stacks for some of the grid's levels, each with its own. Each overwrites the one before.

    `extra_bytes` is what the caller needs besides, for one row at one level.
    """
    if not len(levels):
        return
    rows, length = series.samples.shape
    allowed = max(STACK_BYTES, 2 * (series.samples.nbytes + out.nbytes))
    fitting = allowed // (series.samples.nbytes + rows * extra_bytes)
    height = max(min(fitting, MOST_LEVELS, len(levels), (2**31 - 1) // (rows * length)), 1)
    samples, step = (series.samples, 1) if by_row else (series.samples.T, rows)
    samples, lengths = cp.ascontiguousarray(samples), cp.asarray(series.lengths, np.int32)
    sums, table = cp.empty(height * length * rows, samples.dtype), levels_on_device(levels)
    for first in range(0, len(levels), height):
        own, width = slice(first, first + height), int(levels[first - 1, SCALE]) if first else 0
        arguments = (samples, table[own], len(levels[own]), length, rows, step, width, height - 1)
        launch(_add_blocks, (length * rows, 1, 1), *arguments, sums)
        yield Stack(sums, table[own], lengths, length, rows, grid.columns), levels[own]


@rawkernel
def _add_blocks(
    samples: Any,
    levels: Any,
    count: int,
    length: int,
    rows: int,
    step: int,
    width: int,
    top: int,
    sums: Any,
) -> None:
    """One thread grows the block that starts at one sample, by the samples `step` apart.

    Unless `width` is 0, it carries on from blocks of that width, which are at level `top`.
    """
    start = cp.int32(jit.grid(1))
    if start >= length * rows:
        return
    left = length - start // step % length
    total = sums[top * length * rows + start] if width > 0 else samples[start]
    width = max(width, 1)
    for level in range(count):
        while width < min(levels[LEVEL_SIZE * level + SCALE], left):
            total += samples[start + width * step]
            width += 1
        sums[level * length * rows + start] = total


@device_rawkernel
def offsets_here(levels: Any) -> Any:
    return levels[LEVEL_SIZE * cp.int32(jit.blockIdx.z) + OFFSETS]


@device_rawkernel
def locate(levels: Any, lengths: Any, length: int, rows: int, row: int, offset: int) -> Any:
    """A coarse series' first index in the stack, its stride, its length and its column."""
    level = cp.int32(jit.blockIdx.z)
    scale = levels[LEVEL_SIZE * level + SCALE]
    used = blocks_in_use(lengths[row], scale, levels[LEVEL_SIZE * level + TRIM])
    first = (level * length + offset) * rows + row
    return (
        first,
        scale * rows,
        (used - offset + scale - 1) // scale,
        levels[LEVEL_SIZE * level + FIRST_COLUMN] + offset,
    )


@device_rawkernel
def locate_by_row(levels: Any, lengths: Any, length: int, rows: int, row: int, offset: int) -> Any:
    """The same, in a stack that is (level, row, time)."""
    _, _, n, column = locate(levels, lengths, length, rows, row, offset)
    level = cp.int32(jit.blockIdx.z)
    return (level * rows + row) * length + offset, levels[LEVEL_SIZE * level + SCALE], n, column


def sum_partials(stack: Stack, levels: np.ndarray, partials: Array, out: Array) -> None:
    """Fill the levels' columns from partials, which are (level, task, count, row).

    A level's task t is for its offset t % offsets. They are added in order, unlike atomics, so
    that results repeat.
    """
    _, tasks, width, rows = partials.shape
    threads = int(levels[:, OFFSETS].max()) * width * rows
    arguments = (partials, stack.levels, tasks, width, rows, stack.columns, out)
    launch(_sum_partials, (threads, 1, len(levels)), *arguments)


@rawkernel
def _sum_partials(
    partials: Any, levels: Any, tasks: int, width: int, rows: int, columns: int, out: Any
) -> None:
    thread = cp.int32(jit.grid(1))
    level = cp.int32(jit.blockIdx.z)
    offset = thread // (width * rows)
    offsets = offsets_here(levels)
    if offset >= offsets:
        return
    within = thread % (width * rows)
    target = (
        (within % rows * width + within // rows) * columns
        + levels[LEVEL_SIZE * level + FIRST_COLUMN]
        + offset
    )
    total = partials[(level * tasks + offset) * width * rows + within]
    for task in range(offset + offsets, tasks, offsets):
        total += partials[(level * tasks + task) * width * rows + within]
    out[target] = total
