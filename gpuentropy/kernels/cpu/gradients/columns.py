"""The outer loops of a sweep, which are the same for every program.

A coarse series is laid out so that a vector's samples are neighbours, whatever the delay. With a
delay of 2, points 0 to 7 become `_ _ 0 2 4 6 _ 1 3 5 7 _ _`, where _ is a gap. The gaps at the ends
give room to the chains and lanes that overhang.
"""

import numpy as np

from ..coarse import blocks_in_use, signed, unsigned, widen
from ..compiler import allocating, helper, kernel
from ..loops.arithmetic import run_loop
from ..simd import load, sum_lanes
from .lanes import VECTOR_BYTES
from .meeting import FIRST, PARTNER_PULLS, POINTS, PULLS, STOP, TABLE_SIZE, TOTALS, USABLE

# Partners are met a run at a time, to stay in the nearest cache. After a tile of vectors has met a
# run, its totals move on to float64, before float32 could lose what is added to them.
RUN_CHAINS = 32
TILE = 1024


@allocating
def _aligned_zeros(size: int, like: np.ndarray) -> np.ndarray:
    room = np.zeros(size + VECTOR_BYTES, like.dtype)
    skip = -signed(room.ctypes.data) % VECTOR_BYTES // room.itemsize
    return room[skip : skip + size]


@helper
def _lay_out(
    order: np.ndarray, at: int, first: int, stop: int, scale: int, delay: int, gap: int, room: int
) -> int:
    """Lists range(first, stop, scale) from order[at], then `room` gaps, and returns their end."""
    for start in range(first, min(first + delay * scale, stop), scale):
        count = (stop - start - 1) // (delay * scale) + 1
        for j in range(count):
            order[unsigned(at + j)] = start + j * delay * scale
        order[at + count] = gap
        at += count + 1
    for j in range(room):
        order[unsigned(at + j)] = gap
    return at + room


@helper
def _take_points(
    sums: np.ndarray, order: np.ndarray, end: int, size: int, work: np.ndarray
) -> None:
    """Also finds the vectors that touch no gap, and then fills the gaps with 0."""
    for kind in range(len(sums)):
        for i in range(end):
            work[POINTS + kind, i] = sums[kind, order[i]]
    points, usable = work[POINTS], work[USABLE]
    for i in range(end):
        usable[i] = 1
    for k in range(size):
        for i in range(end - k):
            usable[i] = 0 if np.isnan(points[unsigned(i + k)]) else usable[i]
    for kind in range(len(sums) - 1, -1, -1):
        row = work[POINTS + kind]
        for i in range(end):
            row[i] = 0 if np.isnan(points[i]) else row[i]


@helper
def _move_lanes(by_lane: np.ndarray, lanes: int, count: int, out: np.ndarray) -> None:
    """Adds each of `count` sets of lanes to its place in `out`, and clears them."""
    for k in range(count):
        for eight in range(k * lanes, (k + 1) * lanes, 8):
            out[k] += sum_lanes(load(by_lane, eight, 8))
    for i in range(count * lanes):
        by_lane[i] = 0


@helper
def _meet_all(
    table: np.ndarray,
    numbers: np.ndarray,
    reach: tuple[int, int, int],
    chain: int,
    inner: tuple[int, int],
    share: tuple[int, int],
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    """`reach` is where the vectors stop, and where their partners start and stop."""
    (own_stop, partners, stop), (address, lanes), (part, parts) = reach, inner, share
    for first in range(partners, stop, RUN_CHAINS * chain):
        table[STOP] = min(first + RUN_CHAINS * chain, stop)
        last = min(own_stop, table[STOP] - 1)
        for tile in range(0, last, TILE * parts):
            for start in range(tile + part * lanes, min(tile + TILE * parts, last), lanes * parts):
                table[FIRST] = first + max((start - first) // chain + 1, 0) * chain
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
    shape: tuple[int, int, int, int, int],
    inner: tuple[int, int],
    share: tuple[int, int],
    out: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """`inner` is (address, lanes), and `share` is (part, parts): it takes only that part of the
    vectors. The gradients have no length unless the sweep adds to samples.
    """
    (size, chain, delay, split, is_paired), lanes = shape, inner[1]
    (_, kinds, length), pulls = samples.shape, gradients.shape[1] > 0
    gap, room = length, lanes + chain + size  # the sums have one more place, which is a gap
    sums, by_sum = np.zeros((kinds, length + 1), samples.dtype), np.zeros(length + 1, samples.dtype)
    sums[0, gap] = np.nan
    order = np.full(length + 2 * delay + 3 * room, gap, np.uint32)
    work = np.zeros((PULLS + 1, len(order)), samples.dtype)
    by_lane = _aligned_zeros(len(order) * lanes * pulls * is_paired, work)
    totals, table = _aligned_zeros(out.shape[2] * lanes, work), np.zeros(TABLE_SIZE, np.int64)
    for k in range(len(work)):
        table[k] = work[k].ctypes.data
    table[PARTNER_PULLS], table[TOTALS] = by_lane.ctypes.data, totals.ctypes.data

    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            for kind in range(kinds):
                widen(samples[row, kind], sums[kind], width, scale)
            width, used = signed(scale), blocks_in_use(lengths[row], scale, trim)
            for offset in range(offsets):
                column, stop = first_column + offset, min(split, used) if split else used
                end = _lay_out(order, chain - 1, signed(offset), stop, width, delay, gap, room)
                own_stop = end - room - size
                reach = (own_stop, chain - 1, own_stop) if is_paired else (own_stop, end, end + 1)
                if split:
                    second, end = end, _lay_out(order, end, stop, used, width, delay, gap, room)
                    reach = (own_stop, second, end - room - size)
                _take_points(sums, order, end, size, work)
                own_numbers, own_out = numbers[row, column], out[row, column]
                _meet_all(table, own_numbers, reach, chain, inner, share, totals, own_out)
                if pulls:
                    _move_lanes(by_lane, lanes, end * is_paired, work[PULLS])
                    for i in range(end):
                        by_sum[order[i]], work[PULLS, i] = work[PULLS, i], 0
            if pulls:
                _spread(by_sum, used, scale, gradients[row])
