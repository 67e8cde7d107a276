"""Counting matches in one long series, by testing only the templates that sort nearby.

Templates are sorted by the stripe that their first sample lies in, then by their second sample.
A template's later matches then lie in two short ranges: one in its own stripe, one in the next.
"""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ..launch import launch, rawkernel, specialised

LONG_SERIES = 100_000  # points from which this overtakes comparing every pair


def count_in_stripes(y: Array, limit: Array, m: int, delay: int) -> Array:
    """Pairs closer than the limit, an array of one, at lengths m and m + 1. For m of 2 or more."""
    n = len(y) - m * delay
    order, starts, stops = _candidates(y[:n], y[delay : delay + n], limit)
    templates = cp.concatenate([y[k * delay : k * delay + n][order] for k in range(m + 1)])
    counts = cp.empty((2, 2 * n), np.int32)
    arguments = (templates, starts, stops, limit, n, counts)
    launch(specialised(candidate_kernel, m), (2 * n, 1, 1), *arguments)
    return counts.sum(axis=1)


def _candidates(first: Array, second: Array, limit: Array) -> tuple[Array, Array, Array]:
    """The templates' order, and the starts and stops of their 2n ranges in that order."""
    n, first, second = len(first), first.astype(np.float64), second.astype(np.float64)
    reach = cp.minimum(limit.astype(np.float64), 1e300) * 1.001  # so rounding loses no candidate
    stripe = cp.floor(first / (reach + cp.abs(first).max() * 2.0**-50 + 1e-300))
    stripes, values = cp.sort(stripe), cp.sort(second)

    # Keys are integers, made of ranks: a float key would lose candidates beside a huge spike.
    key = cp.searchsorted(stripes, stripe) * (n + 1) + cp.searchsorted(values, second)
    order = cp.argsort(key)
    key, second = key[order], second[order]
    own = key - key % (n + 1)
    following = cp.searchsorted(stripes, stripes, "right") * (n + 1)
    low = cp.searchsorted(values, second - reach)
    high = cp.searchsorted(values, second + reach, "right")
    starts = [cp.arange(1, n + 1), cp.searchsorted(key, following + low)]
    stops = [cp.searchsorted(key, own + high), cp.searchsorted(key, following + high)]
    return order, cp.concatenate(starts).astype(np.int32), cp.concatenate(stops).astype(np.int32)


def candidate_kernel(m: int) -> Any:
    """One thread tests one template against one of its ranges."""

    @rawkernel
    def count_candidates(
        templates: Any, starts: Any, stops: Any, limits: Any, n: int, counts: Any
    ) -> None:
        thread = cp.int32(jit.grid(1))
        if thread >= 2 * n:
            return
        own = thread % n
        limit = limits[0]
        shorter = 0
        longer = 0
        for other in range(starts[thread], stops[thread]):
            hit = 1
            for k in jit.range(m + 1, unroll=True):
                if k == m:
                    shorter += hit
                hit &= cp.int32(cp.abs(templates[k * n + other] - templates[k * n + own]) < limit)
            longer += hit
        counts[thread] = shorter
        counts[2 * n + thread] = longer

    return count_candidates
