"""From counts to a value for each scale, in one pass where array code takes seven."""

from typing import Any

import numpy as np

from ...core.grid import Grid
from ...formulas import shares, totals
from . import elementary
from .compiler import helper, inlined, kernel
from .elementary import sum_of

# Numba caches a kernel on disk only if the functions that it calls have names of their own.
_log_ratio = inlined(totals.log_ratio.arithmetic(np))
_difference = inlined(totals.difference.arithmetic(np))
_shannon = inlined(shares.shannon(elementary, np.float64))
_distance_from_even = inlined(shares.distance_from_even(elementary, np.float64))


def apply_formula(formula: Any, counts: np.ndarray, grid: Grid, dtype: Any) -> np.ndarray | None:
    out, pooled = np.empty((len(counts), len(grid.scales))), grid.method == "refined"
    if counts.shape[1] == 2 and (formula is totals.log_ratio or formula is totals.difference):
        _of_two_totals(counts, grid.levels, pooled, formula is totals.log_ratio, out)
    elif type(formula) is shares.SumOverShares:
        is_shannon, patterns = formula.term is shares.shannon, float(formula.patterns)
        _over_shares(counts, grid.levels, pooled, is_shannon, patterns, formula.divisor, out)
    else:
        return None
    return out


@kernel
def _of_two_totals(
    counts: np.ndarray, levels: np.ndarray, pooled: bool, is_log_ratio: bool, out: np.ndarray
) -> None:
    for row in range(len(counts)):
        for level in range(len(levels)):
            _, offsets, _, first = levels[level]
            shorter = longer = values = 0.0
            for column in range(first, first + offsets):
                shorter, longer = shorter + counts[row, 0, column], longer + counts[row, 1, column]
                if not pooled or column == first + offsets - 1:
                    values += (
                        _log_ratio(shorter, longer)
                        if is_log_ratio
                        else _difference(shorter, longer)
                    )
                    shorter = longer = 0.0
            out[row, level] = values if pooled else values / offsets


@helper
def _sum_terms(bins: np.ndarray, is_shannon: bool, patterns: float) -> float:
    """It overwrites the bins. Patterns that have no bin add the term of a share of 0."""
    mass, even, size = sum_of(bins, len(bins)), 1 / patterns, len(bins)
    if is_shannon:
        for k in range(size):
            bins[k] = _shannon(bins[k] / mass, even)
        return sum_of(bins, size) + 0.0  # never -0
    for k in range(size):
        bins[k] = _distance_from_even(bins[k] / mass, even)
    return sum_of(bins, size) + (patterns - size) * _distance_from_even(0.0, even)


@kernel
def _over_shares(
    counts: np.ndarray,
    levels: np.ndarray,
    pooled: bool,
    is_shannon: bool,
    patterns: float,
    divisor: float,
    out: np.ndarray,
) -> None:
    bins = np.empty(counts.shape[1])
    for row in range(len(counts)):
        for level in range(len(levels)):
            _, offsets, _, first = levels[level]
            values = 0.0
            for column in range(first, first + offsets):
                carries_on = pooled and column > first
                for k in range(len(bins)):
                    bins[k] = counts[row, k, column] + (bins[k] if carries_on else 0.0)
                if not pooled or column == first + offsets - 1:
                    values += _sum_terms(bins, is_shannon, patterns)
            out[row, level] = values / divisor / (1 if pooled else offsets)
