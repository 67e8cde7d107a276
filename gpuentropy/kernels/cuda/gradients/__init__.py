"""The sweeps of `kernels/sweeps.py` on a GPU.

Warps add their sums to float64 totals by atomics, so a result's last bits may differ between runs.
"""

from typing import Any

import cupy as cp
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import LEVEL_SIZE, OFFSETS, SCALE
from ....core.series import Series
from ...sweeps import Course, Sweep
from ..launch import WARP, device_rawkernel, launch, rawkernel, specialised
from ..matches.pair_by_pair import FLUSH
from ..stack import locate_by_row, offsets_here, stacks
from .meeting import meeting

PIECE_VALUES = 2**23  # threads, samples or totals at once, which bounds memory and indices


def run_sweep(
    sweep: Sweep, course: Course, samples: Array, lengths: Array, numbers: Array
) -> tuple[Array, Array]:
    """As the CPU's `run_sweep`."""
    (rows, kinds, length), levels = samples.shape, course.grid.levels
    totals = cp.zeros((rows, course.grid.columns, sweep.totals), samples.dtype)
    gradients = cp.zeros((rows, length * sweep.gives_samples), samples.dtype)
    strands = _threads_of_strand(length, levels[:, SCALE], course.delay, sweep.chain)
    threads = int((strands * levels[:, OFFSETS].astype(int)).max()) * course.delay
    most = max(PIECE_VALUES // max(threads, kinds * length, numbers[0].size, totals[0].size), 1)
    for first in range(0, rows, most):
        own = slice(first, first + most)
        inputs = (samples[own], lengths[own], numbers[own])
        totals[own] = _run_piece(sweep, course, threads, *inputs, gradients[own])
    return totals, gradients


def _run_piece(
    sweep: Sweep,
    course: Course,
    threads: int,
    samples: Array,
    lengths: Array,
    numbers: Array,
    gradients: Array,
) -> Array:
    (rows, _, length), grid = samples.shape, course.grid
    totals = cp.zeros((rows, grid.columns, sweep.totals))
    kernel = specialised(sweep_kernel, sweep, samples.dtype.type)
    # The changes go through the stack as further rows.
    joined = samples.swapaxes(0, 1).reshape(-1, length)
    series = Series(joined, lengths, None, None, None, None, gaps=True)
    extra_bytes = 8 * gradients.shape[1]
    for stack, levels in stacks(series, grid, grid.levels, totals, extra_bytes, by_row=True):
        pulls = cp.zeros(max(len(levels) * gradients.size, 1))
        arguments = (*stack, course.delay, course.split, numbers, totals, pulls)
        launch(kernel, (rows * threads, 1, len(levels)), *arguments)
        if gradients.size:
            shape = (len(levels), length, rows)
            launch(_spread, (gradients.size, 1, 1), pulls, stack.levels, *shape, gradients)
    return totals


def _threads_of_strand(length: Any, scale: Any, delay: Any, chain: Any) -> Any:
    """Whole warps, with a thread for each chain that holds any of its points."""
    return ((length // scale + delay - 1) // delay + chain - 1 + WARP - 1) // WARP * WARP


threads_of_strand = device_rawkernel(_threads_of_strand)


def sweep_kernel(sweep: Sweep, real: Any) -> Any:
    """A warp takes successive chains of one strand, and meets the later ones of every strand."""
    meet, size, chain, is_paired = meeting(sweep, real), sweep.size, sweep.chain, sweep.is_paired
    kinds, number_count, total_count, run = sweep.kinds, sweep.numbers, sweep.totals, FLUSH * chain

    @rawkernel
    def sweep_chains(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        stacked: int,
        columns: int,
        delay: int,
        split: int,
        numbers: Any,
        totals: Any,
        pulls: Any,
    ) -> None:
        thread, rows = cp.int32(jit.grid(1)), stacked // kinds
        scale = levels[LEVEL_SIZE * cp.int32(jit.blockIdx.z) + SCALE]
        width, offsets = threads_of_strand(length, scale, delay, chain), offsets_here(levels)
        place, strand = thread % width - (chain - 1), thread // width % delay
        offset, row = thread // width // delay % offsets, thread // width // delay // offsets
        if row >= rows:
            return
        start, stride, n, column = locate_by_row(levels, lengths, length, stacked, row, offset)
        count = ((min(split, n) if split > 0 else n) - strand + delay - 1) // delay
        lowest = place - thread % WARP  # of the warp
        if lowest + size > count:
            return
        home = row * columns + column
        strands = strand + 1
        if is_paired:
            strands = delay
        for other in range(0 if split > 0 else strand, strands):
            partners = (n - split - other + delay - 1) // delay
            begin = 0
            least = 0
            end = 1
            if is_paired:
                end = partners - size + 1
                if split == 0 and other == strand:
                    begin = max(lowest, 0) // chain * chain  # every warp must cut them alike
                    least = place + 1
            for first in range(begin, end, run):
                meet(
                    sums,
                    rows * length,
                    stride * delay,
                    start + strand * stride,
                    count,
                    place,
                    start + (split + other) * stride,
                    partners,
                    first,
                    min(first + run, end),
                    least,
                    numbers,
                    home * number_count,
                    totals,
                    home * total_count,
                    pulls,
                )

    return sweep_chains


@rawkernel
def _spread(pulls: Any, levels: Any, count: int, length: int, rows: int, gradients: Any) -> None:
    """A thread gathers one sample's gradient from the moving sums that hold it."""
    sample = cp.int32(jit.grid(1))
    if sample >= length * rows:
        return
    total = cp.float64(gradients[sample])
    for level in range(count):
        for back in range(min(levels[LEVEL_SIZE * level + SCALE], sample % length + 1)):
            total += pulls[level * length * rows + sample - back]
    gradients[sample] = total
