"""The kernel that fills pattern histograms.

Each step is a simple pass over a block of the series, so that it vectorises for any m. Where the
offsets of a scale share their cut points, they take each pass together, interleaved as they are
in the moving sums.
"""

from typing import Any

import numpy as np

from ...core.grid import SCALE, Grid
from ...core.series import Series
from ...core.tally import kernel_for
from ...counts.patterns import Patterns
from ...encodings.cuts import Amplitudes, Slopes
from ...encodings.orders import Orders
from .coarse import blocks_in_use, signed, take_offset, unsigned, variances, widen
from .compiler import helper, inlined, kernel
from .launch import launch, zeros

SAMPLES, DIFFERENCES, ORDER = range(3)
COMPARE = {Amplitudes: SAMPLES, Slopes: DIFFERENCES, Orders: ORDER}
INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)
BLOCK = 4096  # vectors at a time, so that the passes stay in the cache
COPIES = 4
GOLDEN_RATIO = unsigned(0x9E3779B97F4A7C15)  # for Fibonacci hashing


@helper
def _symbolise(values: np.ndarray, n: int, cuts: np.ndarray, closed: int, out: np.ndarray) -> None:
    """The number of cut points below each value."""
    if len(cuts) == 4 and closed == 2:  # in one pass, for slopes
        a, b, c, d = cuts[0], cuts[1], cuts[2], cuts[3]
        for i in range(n):
            out[i] = (values[i] >= a) + (values[i] >= b) + (values[i] > c) + (values[i] > d)
        return
    for i in range(n):
        out[i] = 0
    for k in range(len(cuts)):
        cut = cuts[k]
        for i in range(n):
            out[i] += values[i] >= cut if k < closed else values[i] > cut


@helper
def _join_symbols(
    symbols: np.ndarray, count: int, digits: int, lag: int, radix: int, codes: np.ndarray
) -> None:
    for i in range(count):
        codes[i] = symbols[i]
    for k in range(1, digits):
        for i in range(count):
            codes[i] = codes[i] * radix + symbols[unsigned(i + k * lag)]


@helper
def _order_codes(
    y: np.ndarray, count: int, m: int, lag: int, lower: np.ndarray, codes: np.ndarray
) -> None:
    """From the last digit to the first. `lower` counts the next k samples below each sample."""
    if m == 3:  # in one pass, for the default
        for i in range(count):
            a, b, c = y[i], y[unsigned(i + lag)], y[unsigned(i + 2 * lag)]
            codes[i] = 2 * (b < a) + 2 * (c < a) + (c < b)
        return
    for i in range(count + (m - 2) * lag):
        lower[i] = 0
    for i in range(count):
        codes[i] = 0
    place = 1
    for k in range(1, m):
        place *= k
        for i in range(count + (m - 1 - k) * lag):
            lower[i] += y[unsigned(i + k * lag)] < y[i]
        for i in range(count):
            codes[i] += place * lower[unsigned(i + (m - 1 - k) * lag)]


@helper
def _renumber(
    codes: np.ndarray, count: int, known: np.ndarray, slots: np.ndarray, seen: int
) -> int:
    """Number codes as they first appear, through a hash table; return how many have appeared."""
    size = unsigned(len(slots))
    for i in range(count):
        slot = ((unsigned(codes[i]) * GOLDEN_RATIO) >> unsigned(32)) * size >> unsigned(32)
        while slots[slot] >= 0 and known[slots[slot]] != codes[i]:
            slot = slot + unsigned(1) if slot + unsigned(1) < size else unsigned(0)
        if slots[slot] < 0:
            slots[slot], known[seen], seen = seen, codes[i], seen + 1
        codes[i] = slots[slot]
    return seen


@inlined
def _scatter_lanes(
    codes: np.ndarray,
    weights: np.ndarray,
    count: int,
    lanes: int,
    phase: int,
    out: np.ndarray,
    column: int,
) -> None:
    """Vector i goes (phase + i) % lanes past the given column."""
    for i in range(min(lanes - phase, count)):
        out[unsigned(codes[i]), unsigned(column + phase + i)] += weights[i]
    for first in range(lanes - phase, count, lanes):
        for lane in range(min(lanes, count - first)):
            i = unsigned(first + lane)
            out[unsigned(codes[i]), unsigned(column + lane)] += weights[i]


@inlined
def _scatter_one(
    codes: np.ndarray,
    weights: np.ndarray,
    count: int,
    copies: np.ndarray,
    out: np.ndarray,
    column: int,
) -> None:
    """All go to one column. With few bins, through copies, or each add awaits the last."""
    bins = len(out)
    if 8 * COPIES * bins > count:
        for i in range(count):
            out[unsigned(codes[i]), unsigned(column)] += weights[i]
        return
    for slot in range(COPIES * bins):
        copies[slot] = 0
    for i in range(count):
        copies[unsigned(COPIES * codes[i] + (i & (COPIES - 1)))] += weights[i]
    for slot in range(COPIES * bins):
        out[slot // COPIES, column] += copies[slot]


@kernel
def fill_histograms(
    samples: np.ndarray,
    lengths: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
    cuts: np.ndarray,
    shape: tuple[int, int, int, int],
    weighted: bool,
    gaps: bool,
    interleave: bool,
    sparse: bool,
    pooled: bool,
    integer: np.dtype,
) -> None:
    """`shape` is (m, delay, what to compare, closed cuts), and `integer` can hold any code."""
    m, delay, compare, closed = shape
    length, radix = samples.shape[1], cuts.shape[1] + 1
    overlap = ((m - 1) * delay + 1) * levels[-1, SCALE]
    block = length if sparse else max(BLOCK, 8 * overlap)  # sparse bins are numbered in one go
    size = min(block + overlap, length)
    sums, points, spare, weights = np.empty(size), np.empty(size), np.empty(size), np.ones(size)
    symbols, codes = np.empty(size, integer), np.empty(size, integer)
    known, slots = np.empty(size * sparse, integer), np.empty(3 * out.shape[1] * sparse, np.int64)
    seen, blocks = 0, (length + block - 1) // block
    for task in range(len(samples) * blocks):
        row, start, width = task // blocks, task % blocks * block, signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            width = widen(samples[row, start : start + size], sums, width, scale)
            used = blocks_in_use(lengths[row], scale, trim) - start
            used = min(used, block + (m - 1) * delay * scale)  # for the vectors that start here
            lanes = signed(offsets if interleave else 1)
            for offset in range(0, offsets, lanes):
                y, n, column = sums, used, first_column + offset
                if lanes < scale:
                    y, n = points, take_offset(sums, used, scale, (offset - start) % scale, points)
                lag = lanes * delay
                count = n - (m - 1) * lag
                if count <= 0:
                    continue

                if compare == ORDER:
                    _order_codes(y, count, m, lag, symbols, codes)
                elif compare == SAMPLES:
                    _symbolise(y, n, cuts[row, :, column], closed, symbols)
                    _join_symbols(symbols, count, m, lag, radix, codes)
                else:
                    for i in range(n - lag):
                        spare[i] = y[unsigned(i + lag)] - y[i]
                    _symbolise(spare, n - lag, cuts[row, :, column], closed, symbols)
                    _join_symbols(symbols, count, m - 1, lag, radix, codes)

                if weighted or gaps:
                    variances(y, count, m, lag, spare, weights)
                if gaps:
                    for i in range(count):
                        weights[i] = 0 if np.isnan(weights[i]) else weights[i] if weighted else 1
                if sparse:
                    if offset == 0 or not pooled:
                        seen = 0
                        for slot in range(len(slots)):
                            slots[slot] = -1
                    seen = _renumber(codes, count, known, slots, seen)
                if lanes == 1:
                    _scatter_one(codes, weights, count, spare, out[row], column)
                else:
                    _scatter_lanes(codes, weights, count, lanes, start % lanes, out[row], column)


@kernel_for("numpy", Patterns)
def count_patterns(
    tally: Patterns, series: Series, grid: Grid, cuts: np.ndarray
) -> np.ndarray | None:
    encoding: Any = tally.encoding
    if type(encoding) not in COMPARE or encoding.size >= 2**63 or callable(tally.weighted):
        return None
    out = zeros(tally, series, grid)
    shape = (encoding.m, encoding.delay, COMPARE[type(encoding)], encoding.closed)
    sparse = out.shape[1] < encoding.size
    interleave, pooled = not (sparse or grid.rescale), grid.method == "refined"
    integer = INT32 if encoding.size < 2**31 else INT64
    options = (shape, bool(tally.weighted), series.gaps, interleave, sparse, pooled, integer)
    launch(fill_histograms, tally, series, grid, out, cuts, *options)
    return out
