"""Counting matches by scanning each template's band of neighbours in rank. Best if it is narrow."""

import numpy as np

from ..coarse import Lags, unsigned
from ..compiler import allocating, helper, inlined
from ..simd import both, largest, less, load, minus, sum_narrow, xor
from .ranking import Ranking

LANES = 16  # templates scanned at once
NEVER = 32767  # an int16 rank that matches nothing, so series must be shorter than this


@allocating
def new_table(length: int, m: int) -> np.ndarray:
    """Rows 2k and 2k + 1 hold the rank and the reach of sample k of each sorted template."""
    return np.zeros((2 * m + 2, min(length, NEVER) + 2 * LANES), np.int16)


@inlined
def _close(table: np.ndarray, ranks: int, p: int, q: int) -> object:
    """Two samples match when each one's rank is below the other's reach."""
    reaches = ranks + table.shape[1]
    return both(
        less(load(table, ranks + q, LANES), load(table, reaches + p, LANES)),
        less(load(table, ranks + p, LANES), load(table, reaches + q, LANES)),
    )


@helper
def scan_band(ranking: Ranking, n: int, lags: Lags, table: np.ndarray) -> tuple[int, int]:
    """The pairs that match at lengths m and m + 1, among n ranked samples."""
    m = len(lags) - 1
    order, rank, reach = ranking.order, ranking.rank, ranking.reach
    for p in range(n):
        table[0, p], table[1, p] = p, reach[p]
    for k in range(1, m + 1):
        lag = unsigned(lags[k])
        for p in range(n):
            later = rank[order[p] + lag]
            table[2 * k, p], table[2 * k + 1, p] = later, reach[later]
        for p in range(n):  # a template that meets a gap, or the end, matches nothing
            whole = table[2 * k + 1, p] > 0
            table[0, p], table[1, p] = table[0, p] if whole else NEVER, table[1, p] if whole else 0
    for p in range(2 * LANES):
        table[0, unsigned(n + p)], table[1, unsigned(n + p)] = NEVER, 0

    pair = 2 * table.shape[1]
    shorter = longer = 0
    for p in range(0, n, LANES):
        reaches = load(table, pair // 2 + p, LANES)
        short_hits = long_hits = xor(reaches, reaches)
        for q in range(p + 1, p + largest(minus(reaches, load(table, p, LANES)))):
            hit = less(load(table, q, LANES), reaches)
            for k in range(1, m):
                hit = both(hit, _close(table, k * pair, p, q))
            short_hits = minus(short_hits, hit)
            long_hits = minus(long_hits, both(hit, _close(table, m * pair, p, q)))
        shorter += sum_narrow(short_hits)
        longer += sum_narrow(long_hits)
    return shorter, longer
