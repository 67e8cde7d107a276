"""Counting matches in short series by comparing every pair, rounded down to 16 bits.

The rounding makes the tolerance a whole number of steps. Samples fewer steps apart then match,
and samples more steps apart do not. The rare pair that is exactly so far apart gets the
definition's own test, so the counts are exact.

A word holds 16 diagonals: its bit b says whether a sample matches the (first + b)th after it.
Templates match where the words of all their samples do. The offsets of a scale can stay
interleaved, as they are in the moving sums, so vectors are full however short the series are.
"""

from typing import NamedTuple

import numpy as np

from ....core.grid import FIRST_COLUMN, OFFSETS
from ..coarse import Lags, blocks_in_use, extremes, signed, take_offset, unsigned, widen
from ..compiler import helper, inlined, kernel
from ..simd import (
    add_ones,
    both,
    distance,
    either,
    equal,
    filled,
    lanes_set,
    less,
    load,
    ones,
    shift_in,
    store,
    xor,
)

LANES = BITS = 16
STEPS = 32000  # across a series' range, so that differences fit an int16
PHASE = 0.3183098861837907  # keeps round numbers away from the edges of steps
EDGE = 1e-9  # for a sample this near a step's edge, floating-point error might decide a pair


class Scratch(NamedTuple):
    steps: np.ndarray
    words: np.ndarray
    partners: np.ndarray  # a bit for each of the next 16 places where a template starts
    shorter: np.ndarray  # each template's matches with later ones
    longer: np.ndarray


@inlined
def _round_down(y: np.ndarray, n: int, tolerance: float, steps: np.ndarray) -> int:
    """Return the tolerance in steps, or 0 if rounding cannot be trusted."""
    low, high = extremes(y, n)
    if not tolerance > 1e-290:
        return 0
    reach = int(STEPS * tolerance / (high - low)) if tolerance < high - low else STEPS
    density, on_edges = reach / tolerance, 0
    for i in range(n):
        position = (y[i] - low) * density + PHASE
        steps[i] = np.int32(position)
        on_edges += position - np.floor(position) < EDGE
    return 0 if on_edges else reach


@inlined
def _exact_word(y: np.ndarray, n: int, i: int, first: int, stride: int, tolerance: float) -> int:
    word = 0
    for bit in range(BITS):
        other = y[unsigned(min(i + (first + bit) * stride, n - 1))]
        word |= (abs(other - y[unsigned(i)]) <= tolerance) << bit
    return word


@inlined
def _fill_words(
    y: np.ndarray, n: int, first: int, stride: int, tolerance: float, reach: int, scratch: Scratch
) -> int:
    """Return how many words needed the exact test."""
    steps, words, doubts = scratch.steps, scratch.words, 0
    limit, count = filled(load(steps, 0, LANES), np.int16(reach)), n - first * stride
    for i in range(0, count, LANES):
        own = load(steps, i, LANES)
        word = unsure = xor(own, own)
        for bit in range(BITS):
            apart = distance(load(steps, i + (first + bit) * stride, LANES), own)
            word, unsure = shift_in(word, less(apart, limit)), either(unsure, equal(apart, limit))
        store(words, i, word)
        pending = lanes_set(unsure)
        while pending:
            at = min(i + ones(~pending & (pending - 1)), count - 1)
            words[unsigned(at)] = _exact_word(y, n, at, first, stride, tolerance)
            pending &= pending - 1
            doubts += 1
    return doubts


@helper
def _count_each(
    y: np.ndarray, n: int, stride: int, lags: Lags, tolerance: float, scratch: Scratch
) -> bool:
    """Fill `shorter` and `longer` for `stride` interleaved series, unless too much is in doubt."""
    steps, words, partners, shorter, longer = scratch
    m, reach = len(lags) - 1, _round_down(y, n, tolerance, steps)
    if reach == 0:
        return False
    templates = n - lags[m] * stride
    for i in range(templates + LANES):
        shorter[i], longer[i], partners[i] = 0, 0, -1
    for left in range(BITS):
        start = templates - left * stride
        for i in range(max(start, 0), start + (stride if left else LANES)):
            partners[i] = (1 << left) - 1

    for first in range(1, (templates + stride - 1) // stride, BITS):
        if _fill_words(y, n, first, stride, tolerance, reach, scratch) > 8 + n // 16:
            return False
        for i in range(0, templates - first * stride, LANES):
            hits = both(load(partners, i + first * stride, LANES), load(words, i, LANES))
            for k in range(1, m):
                hits = both(hits, load(words, i + lags[k] * stride, LANES))
            store(shorter, i, add_ones(load(shorter, i, LANES), hits))
            hits = both(hits, load(words, i + lags[m] * stride, LANES))
            store(longer, i, add_ones(load(longer, i, LANES), hits))
    return True


@kernel
def count_all_pairs(
    samples: np.ndarray,
    lengths: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
    tolerances: np.ndarray,
    lags: Lags,
    longest: int,
    interleave: bool,
) -> bool:
    """The coarse series of up to `longest` points, without gaps. Returns whether any are left.

    It makes the tolerance of each series that it counts negative, and leaves the others: those
    with many ties at the tolerance, or with a spike that makes the steps too coarse.
    """
    size, counted = samples.shape[1], 0
    sums, points = np.empty(size), np.empty(size)
    room = np.zeros((5, size + BITS * levels[-1, OFFSETS] + 2 * LANES), np.int16)
    scratch = Scratch(room[0], room[1], room[2], room[3], room[4])
    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            if size // scale > longest:
                continue
            width = widen(samples[row], sums, width, scale)
            used = blocks_in_use(lengths[row], scale, trim)
            stride = signed(offsets if interleave else 1)
            for offset in range(0, offsets, stride):
                y, n, column = sums, used, first_column + offset
                if stride < scale:
                    y, n = points, take_offset(sums, used, scale, offset, points)
                if not _count_each(y, n, stride, lags, tolerances[row, 0, column], scratch):
                    continue
                for k in range(stride):
                    shorter = longer = 0
                    for i in range(k, n - lags[-1] * stride, stride):
                        shorter += scratch.shorter[unsigned(i)]
                        longer += scratch.longer[unsigned(i)]
                    out[row, 0, column + k], out[row, 1, column + k] = shorter, longer
                    tolerances[row, 0, column + k] = -1
                counted += stride
    columns = levels[-1, FIRST_COLUMN] + levels[-1, OFFSETS] - levels[0, FIRST_COLUMN]
    return counted < len(samples) * columns
