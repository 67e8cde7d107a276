"""Counting matches between long templates, in memory that does not grow with their length.

The pairs of templates that are a fixed distance apart lie along one diagonal of the matrix of
differences. One difference that is too large rules out every pair that includes it. So each pair
is tested from its last sample back, and a failure skips up to m pairs.
"""

from threading import Lock

import numpy as np

from ....core.threads import for_each
from ..coarse import Lags, unsigned
from ..compiler import inlined, kernel
from .by_rank import reduce_long
from .wide_bands import CROSS, NEIGHBOURS, WEIGHTED

TASK_PAIRS = 2**25  # a few hundredths of a second, even if every pair matches


@inlined
def _apart(y: np.ndarray, i: int, distance: int) -> float:
    return abs(y[unsigned(i)] - y[unsigned(i + distance)])


@kernel
def _count_diagonals(
    y: np.ndarray,
    tolerance: float,
    m: int,
    delay: int,
    pairing: int,
    split: int,
    distances: tuple[int, int],
    each: np.ndarray,
) -> tuple[int, int]:
    """Unless `each` is empty, both templates of a matching pair gain 1 in it."""
    span, shorter, longer = m * delay, 0, 0
    for distance in range(*distances):
        first, stop = 0, len(y) - span - distance
        extendable = stop
        if pairing == CROSS:
            first, stop = max(split - distance, 0), min(stop, split - span)
        elif pairing == NEIGHBOURS:
            stop += delay
        for i in range(first, min(first + delay, stop)):
            tested = i  # the samples from i up to here are known to be close
            while i < stop:
                last = i + span - delay
                while last >= tested and _apart(y, last, distance) <= tolerance:
                    last -= delay
                failed, tested = last >= tested, i + span
                if failed:
                    i = last + delay
                    continue
                end = _apart(y, i + span, distance) if i < extendable else np.nan
                counted, extended = pairing == NEIGHBOURS or not np.isnan(end), end <= tolerance
                shorter, longer = shorter + counted, longer + extended
                for place in range(i, i + distance + 1 if each.size else i, max(distance, 1)):
                    each[0, place] += counted
                    each[1, place] += extended
                i += delay
    return shorter, longer


def count_long_templates(
    y: np.ndarray, tolerance: float, lags: Lags, pairing: int, split: int
) -> tuple[float, float]:
    """One series, in tasks that share the cores and are short enough for Ctrl-C."""
    for_templates = pairing >= WEIGHTED  # which count their matches with themselves too
    totals, each = np.zeros(2, np.int64), np.zeros((2, len(y) * for_templates), np.uint32)
    options, lock = (len(lags) - 1, lags[1], pairing, split), Lock()
    step = max(TASK_PAIRS // max(len(y), 1), 1)

    def count_part(first: int) -> None:
        own = np.zeros_like(each)
        counts = _count_diagonals(y, tolerance, *options, (first, first + step), own)
        with lock:
            totals[:] += counts
            each[:] += own

    for_each(count_part, range(0 if for_templates else 1, len(y), step))
    if for_templates:
        places = np.flatnonzero(each[0]).astype(np.uint32)
        return reduce_long(np.ascontiguousarray(each[:, places]), y, places, lags, pairing)
    return totals[0], totals[1]
