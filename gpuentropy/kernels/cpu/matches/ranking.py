"""Ranking a series, which turns every test |a - b| <= tolerance into a test on integers.

Sorted samples p < q are within the tolerance exactly when q < reach[p]. Gaps sort last.
"""

from typing import NamedTuple

import numpy as np

from ..coarse import extremes, signed, unsigned
from ..compiler import allocating, helper, inlined
from ..simd import count_within, higher, load, lower

PROBE = 8  # sorted samples tested at once
CROWDED = 32  # samples in a bucket that are too many for an insertion sort


class Ranking(NamedTuple):
    order: np.ndarray  # the samples' places in time, by rank
    rank: np.ndarray  # by place in time; past the end of the series, as for a gap
    reach: np.ndarray  # by rank
    ascending: np.ndarray
    bucket: np.ndarray
    starts: np.ndarray


@allocating
def new_ranking(length: int, span: int) -> Ranking:
    return Ranking(
        np.empty(length, np.uint32),
        np.empty(length + span, np.uint32),
        np.empty(length + 1, np.uint32),
        np.empty(length + PROBE),
        np.empty(length, np.uint32),
        np.empty(2 * length + 3, np.uint32),
    )


@inlined
def _bucket_of(position: float, top: int) -> np.int32:
    """Buckets are only hints, so their rounding cannot change a count. NaN goes past the top."""
    return np.int32(lower(top + 1.0, lower(higher(position, 0.0), float(top))))


@inlined
def _count_buckets(y: np.ndarray, n: int, low: float, density: float, ranking: Ranking) -> int:
    """Find each sample's bucket, its place in it and where buckets start; bound the fullest."""
    bucket, place, starts, top = ranking.bucket, ranking.rank, ranking.starts, 2 * n
    for k in range(top + 2):
        starts[k] = 0
    for i in range(n):
        bucket[i] = _bucket_of((y[i] - low) * density, top)
    for i in range(n):
        place[i] = starts[bucket[i]]
        starts[bucket[i]] = place[i] + np.uint32(1)
    total = crowd = 0
    for k in range(top + 1):
        size = starts[k]
        starts[k], total, crowd = total, total + size, crowd | size
    starts[top + 1] = total
    return crowd


@inlined
def _bulk(y: np.ndarray, n: int, ranking: Ranking) -> tuple[float, float]:
    """The range of the samples, without the buckets that hold only the outermost few."""
    bucket, starts = ranking.bucket, ranking.starts
    finite = starts[2 * n + 1]
    few = finite // 32
    low, high = np.inf, -np.inf
    for i in range(n):
        if starts[bucket[i] + 1] > few and starts[bucket[i]] < finite - few:
            low, high = lower(low, y[i]), higher(high, y[i])
    return low, high


@inlined
def _insertion_pass(ascending: np.ndarray, order: np.ndarray, n: int, gap: int) -> None:
    step = unsigned(gap)
    for p in range(gap, n):
        q = unsigned(p)
        value, place = ascending[q], order[q]
        while q >= step and ascending[q - step] > value:
            ascending[q], order[q] = ascending[q - step], order[q - step]
            q -= step
            ascending[q], order[q] = value, place


@helper
def rank_series(y: np.ndarray, n: int, span: int, tolerance: float, ranking: Ranking) -> int:
    """Rank y[:n] by a bucket sort, and return how many of its samples are not gaps."""
    order, rank, reach, ascending, bucket, starts = ranking
    top = 2 * n
    low, high = extremes(y, n)
    while True:
        density = top / (high - low) if high - low > 1e-290 else 1.0
        crowd = _count_buckets(y, n, low, density, ranking)
        if crowd <= CROWDED:
            break
        least, most = _bulk(y, n, ranking)
        if not 0 < most - least < (high - low) / 4:
            break
        low, high = least, most  # outliers had squeezed the rest into a few buckets
    finite = signed(starts[top + 1])

    for i in range(n):
        p = rank[i] + starts[bucket[i]]
        order[p], ascending[p] = i, y[i]
    for p in range(n, n + PROBE):
        ascending[unsigned(p)] = np.nan
    while crowd > CROWDED:  # a Shell sort, so that a crowded bucket is not quadratic
        crowd = crowd * 3 // 7
        _insertion_pass(ascending, order, finite, crowd)
    _insertion_pass(ascending, order, finite, 1)

    for p in range(finite):
        bucket[p] = _bucket_of((ascending[p] - low + tolerance) * density, top)
    end = unsigned(0)
    for p in range(finite):  # jump to the bucket at the limit, then apply the definition's test
        guess = unsigned(max(starts[bucket[p]], 1)) - unsigned(1)
        found = count_within(load(ascending, guess, PROBE), ascending[p], tolerance)
        if unsigned(0) < found < unsigned(PROBE):
            end = guess + found
        else:
            while ascending[end] - ascending[p] <= tolerance:
                end += unsigned(1)
        reach[p], rank[order[p]] = end, p
    for p in range(finite, n):
        rank[order[unsigned(p)]] = finite
    for i in range(n, n + span):
        rank[unsigned(i)] = finite
    reach[finite] = 0
    return finite
