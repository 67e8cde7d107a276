"""Kernels that count matching templates through their ranks, for any length and any tally."""

from functools import partial
from threading import Lock

import numpy as np

from ....core.threads import for_each, interruptibly
from ..coarse import Lags, blocks_in_use, signed, take_offset, variances, widen
from ..compiler import allocating, helper, inlined, kernel
from .narrow_bands import NEVER, new_table, scan_band
from .ranking import Ranking, new_ranking, rank_series
from .wide_bands import (
    BLOCK,
    NEIGHBOURS,
    PAIRS,
    WEIGHTED,
    Boxes,
    count_in_boxes,
    find_boxes,
    new_boxes,
)

WIDE_BAND = 400  # candidates for each template, above which bitsets overtake the scan
TASK_STEPS = 2**21  # lookups in the bitsets for one task, which take about 10 ms
SLOW_TO_RANK = 2_000_000  # points that take a noticeable part of a second

_new_boxes = allocating(new_boxes)


@inlined
def _band_is_narrow(ranking: Ranking, n: int) -> bool:
    if n >= NEVER:
        return False
    candidates = 0
    for p in range(n):
        candidates += ranking.reach[p] - p
    return candidates <= n * WIDE_BAND


@helper
def _mean_log_share(matches: np.ndarray) -> float:
    """Over the templates that exist, each of which matches itself."""
    templates, logs, product = 0, 0.0, 1.0
    for count in matches:
        templates += count > 0
        product *= max(count, 1)  # one logarithm of a product is far quicker than many
        if product > 1e290:
            logs, product = logs + np.log(product), 1.0
    return (logs + np.log(product)) / templates - np.log(templates)


@allocating
def _reduce_each(
    each: np.ndarray, y: np.ndarray, places: np.ndarray, lags: Lags, pairing: int
) -> tuple[float, float]:
    if pairing == NEIGHBOURS:
        return _mean_log_share(each[0]), _mean_log_share(each[1])
    # A pair gives half of each template's variance, and no template pairs with itself.
    spare, weights = np.empty(len(y)), np.empty(len(y))
    variances(y, len(y) - lags[-1], len(lags), lags[1], spare, weights)
    shorter = longer = 0.0
    for box in range(each.shape[1]):
        shorter += (each[0, box] - 1) * weights[places[box]]
        longer += (each[1, box] - 1) * weights[places[box]]
    return shorter / 2, longer / 2


@kernel
def count_by_rank(
    samples: np.ndarray,
    lengths: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
    tolerances: np.ndarray,
    lags: Lags,
    pairing: int,
    split: int,
) -> None:
    """Every coarse series of every row, unless its tolerance is negative."""
    size, span = samples.shape[1], lags[-1]
    sums, y = np.empty(size), np.empty(size)
    ranking, table = new_ranking(size, span), new_table(size, len(lags) - 1)
    room = _new_boxes(size, len(lags) - 1)
    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            width = widen(samples[row], sums, width, scale)
            used = blocks_in_use(lengths[row], scale, trim)
            for offset in range(offsets):
                column = first_column + offset
                tolerance = tolerances[row, 0, column]
                if tolerance < 0:
                    continue
                length = take_offset(sums, used, scale, offset, y)
                n = rank_series(y, length, span, tolerance, ranking)
                if pairing == PAIRS and _band_is_narrow(ranking, n):
                    shorter, longer = scan_band(ranking, n, lags, table)
                else:
                    points, boxes = find_boxes(ranking, n, lags, pairing, split, room)
                    found = Boxes(room.points, room.boxes[:boxes], room.places)
                    each = np.zeros((2, boxes * (pairing >= WEIGHTED)), np.uint32)
                    shorter, longer = count_in_boxes(found, n, lags, signed(0), points, each)
                    if pairing >= WEIGHTED:
                        totals = _reduce_each(each, y[:length], room.places, lags, pairing)
                        out[row, 0, column], out[row, 1, column] = totals
                        continue
                out[row, 0, column], out[row, 1, column] = shorter, longer


@kernel
def _find_long_boxes(
    y: np.ndarray, tolerance: float, lags: Lags, pairing: int, split: int, room: Boxes
) -> tuple[int, int, int]:
    ranking = new_ranking(len(y), lags[-1])
    n = rank_series(y, len(y), lags[-1], tolerance, ranking)
    points, boxes = find_boxes(ranking, n, lags, pairing, split, room)
    return n, points, boxes


@kernel
def _count_part(
    found: Boxes, gap: int, lags: Lags, first: int, stop: int, each: np.ndarray
) -> tuple[int, int]:
    return count_in_boxes(found, gap, lags, first, stop, each)


@kernel
def reduce_long(
    each: np.ndarray, y: np.ndarray, places: np.ndarray, lags: Lags, pairing: int
) -> tuple[float, float]:
    return _reduce_each(each, y, places, lags, pairing)


def count_long_series(
    y: np.ndarray, tolerance: float, lags: Lags, pairing: int, split: int
) -> tuple[float, float]:
    """One long series, in tasks that share the cores and are short enough for Ctrl-C."""
    room = new_boxes(len(y), len(lags) - 1)
    find = partial(_find_long_boxes, y, tolerance, lags, pairing, split, room)
    gap, count, found = interruptibly(find) if len(y) > SLOW_TO_RANK else find()
    boxes = room.boxes[:found]
    lows, highs = (np.ascontiguousarray(boxes[:, 0, end]) for end in (0, 1))
    band = (highs.sum(dtype=float) - lows.sum(dtype=float)) / max(count, 1)
    step = BLOCK * max(1, int(TASK_STEPS / (len(lags) * (band + BLOCK) + gap / 8)))
    totals, lock = np.zeros(2, np.int64), Lock()
    each = np.zeros((2, len(boxes) * (pairing >= WEIGHTED)), np.uint32)

    def count_part(first: int) -> None:
        stop = min(first + step, count)
        met = slice(
            highs.searchsorted(np.uint32(first), "right"), lows.searchsorted(np.uint32(stop))
        )
        own = np.zeros_like(each[:, met])
        counts = _count_part(room._replace(boxes=boxes[met]), gap, lags, first, stop, own)
        with lock:
            totals[:] += counts
            each[:, met] += own

    for_each(count_part, range(0, count, step))
    if pairing >= WEIGHTED:
        return reduce_long(each, y, room.places, lags, pairing)
    return totals[0], totals[1]
