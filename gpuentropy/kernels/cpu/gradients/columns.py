"""The outer loops of a sweep, which are the same for every program."""

import numpy as np

from ..coarse import blocks_in_use, signed, take_offset, unsigned, widen
from ..compiler import allocating, helper, kernel, reordering
from ..loops.arithmetic import run_loop
from .lanes import VECTOR_BYTES
from .meeting import ADDRESSES, FIRST, OWN_STOP, STOP, TOTALS

# Partners are met a run at a time, to stay in the nearest cache. After a tile of vectors has met a
# run, its totals move on to float64, before float32 could lose what is added to them.
RUN = 256
TILE = 1024

POINTS, USABLE, PULLS = 0, 2, 3  # the rows of the work; after the points come their changes


@allocating
def _aligned_zeros(size: int, like: np.ndarray) -> np.ndarray:
    room = np.zeros(size + VECTOR_BYTES, like.dtype)
    skip = -signed(room.ctypes.data) % VECTOR_BYTES // room.itemsize
    return room[skip : skip + size]


@allocating
def _table(work: np.ndarray, by_lane: np.ndarray, kinds: int, shape: tuple, lanes: int) -> np.ndarray:
    places, delay, _, _ = shape
    table = np.zeros(ADDRESSES + (kinds + 2) * places + 1, np.int64)
    usable, step = ADDRESSES + kinds * places, delay * work.itemsize
    table[usable] = work[USABLE].ctypes.data
    for k in range(places):
        for kind in range(kinds):
            table[ADDRESSES + kind * places + k] = signed(work[POINTS + kind].ctypes.data) + k * step
        table[usable + 1 + k] = signed(work[PULLS].ctypes.data) + k * step
        table[usable + 1 + places + k] = signed(by_lane.ctypes.data) + k * step * lanes
    return table


@helper
def _mark_usable(work: np.ndarray, n: int, shape: tuple, lanes: int) -> int:
    """Finds the vectors that touch no gap, fills the gaps, and returns the number of vectors."""
    (places, delay, split, _), points, usable = shape, work[POINTS], work[USABLE]
    span = (places - 1) * delay
    count = max(n - span, 0)
    for i in range(count):
        usable[i] = 1
    for k in range(places):
        for i in range(count):
            usable[i] = 0 if np.isnan(points[unsigned(i + k * delay)]) else usable[i]
    for i in range(max(split - span, 0), split):
        usable[i] = 0
    for i in range(count, count + lanes):
        usable[i] = 0
    for i in range(n):
        points[i] = 0 if np.isnan(points[i]) else points[i]
    return count


@reordering
def _move_lanes(by_lane: np.ndarray, lanes: int, count: int, out: np.ndarray) -> None:
    """Adds each of `count` sets of lanes to its place in `out`, and clears them."""
    for k in range(count):
        total = 0.0
        for lane in range(lanes):
            total += by_lane[unsigned(k * lanes + lane)]
        out[k] += total
    for i in range(count * lanes):
        by_lane[i] = 0


@helper
def _meet_all(
    table: np.ndarray,
    numbers: np.ndarray,
    count: int,
    shape: tuple,
    inner: tuple,
    share: tuple,
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    (_, _, split, is_paired), (address, lanes), (part, parts) = shape, inner, share
    table[OWN_STOP] = split if split else count
    for first in range(split, count if is_paired else 1, RUN):
        table[STOP] = min(first + RUN, count)
        own_stop = min(table[OWN_STOP], table[STOP] - 1) if is_paired else count
        for tile in range(0, own_stop, TILE * parts):
            for start in range(tile + part * lanes, min(tile + TILE * parts, own_stop), lanes * parts):
                table[FIRST] = max(first, start + 1)
                run_loop(address, table, numbers, start)
            _move_lanes(totals, lanes, len(out), out)


@helper
def _spread(by_sum: np.ndarray, used: int, scale: int, gradient: np.ndarray) -> None:
    """A moving sum's gradient goes to each of its samples."""
    for k in range(scale):
        for i in range(used):
            gradient[unsigned(i + k)] += by_sum[i]
    for i in range(used):
        by_sum[i] = 0


@kernel
def sweep_columns(
    samples: np.ndarray,
    lengths: np.ndarray,
    numbers: np.ndarray,
    levels: np.ndarray,
    shape: tuple[int, int, int, int],
    inner: tuple[int, int],
    share: tuple[int, int],
    out: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """`shape` is (places, delay, split, is_paired), `inner` is (address, lanes), and `share` is
    (part, parts): it takes only that part of the vectors. There are no gradients but for PULL.
    """
    (_, kinds, length), lanes, pulls = samples.shape, inner[1], gradients.shape[1] > 0
    room = length + lanes + (shape[0] - 1) * shape[1]
    sums, work = np.empty((kinds, length), samples.dtype), np.zeros((4, room), samples.dtype)
    by_lane = _aligned_zeros(length * lanes * pulls * shape[3], work)
    totals, by_sum = _aligned_zeros(out.shape[2] * lanes, work), np.zeros(length * pulls, work.dtype)
    table = _table(work, by_lane, kinds, shape, lanes)
    table[TOTALS] = totals.ctypes.data
    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            for kind in range(kinds):
                widen(samples[row, kind], sums[kind], width, scale)
            width, used = signed(scale), blocks_in_use(lengths[row], scale, trim)
            for offset in range(offsets):
                column, n = first_column + offset, 0
                for kind in range(kinds):
                    n = take_offset(sums[kind], used, scale, offset, work[POINTS + kind])
                count = _mark_usable(work, n, shape, lanes)
                own_numbers, own_out = numbers[row, column], out[row, column]
                _meet_all(table, own_numbers, count, shape, inner, share, totals, own_out)
                if pulls:
                    _move_lanes(by_lane, lanes, n * shape[3], work[PULLS])
                    for j in range(n):
                        by_sum[unsigned(offset + j * scale)] = work[PULLS, j]
                    for j in range(min(n + lanes, room)):
                        work[PULLS, j] = 0
            if pulls:
                _spread(by_sum, used, scale, gradients[row])
