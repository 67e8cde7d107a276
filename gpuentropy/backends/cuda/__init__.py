"""The CUDA counter: cupyx.jit kernels. Their indices are int32, which bounded pieces allow."""

from typing import Any, TypeGuard

import cupy as cp
import numpy as np

from .. import array
from ..array.coarse import moving_sums
from ..array.templates import sharpness
from ..arrays import Array
from ..formulas import OfTwoTotals, SumOverShares
from ..grid import Grid, blocks_in_use
from ..series import Counter, Series
from ..tallies import (
    Matches,
    Moments,
    Neighbours,
    Patterns,
    Similarities,
    Tally,
    Templates,
    WeightedMatches,
)
from . import moments, patterns, runs, segments, stripes, strips, templates, tiles, totals
from .series import prepare
from .stack import stacks


def count(tally: Tally, series: Series, grid: Grid, thresholds: Array) -> Array:
    length = series.samples.shape[1]
    if _fits_segments(tally, grid, length, thresholds.dtype):
        return segments.histograms(tally, series, grid, thresholds)
    by_row = cp.ascontiguousarray(thresholds.transpose(1, 2, 0))  # as the other kernels read them
    match tally:
        case WeightedMatches():
            return _pair_by_pair(tally, series, grid, _limits(by_row[0], tally.strict))
        case Matches():
            return _matches(tally, series, grid, _limits(by_row[0], tally.strict))
        case Neighbours():
            sums = _pair_by_pair(tally, series, grid, _limits(by_row[0], strict=False))
            return sums[:, :2] / sums[:, 2:] - cp.log(sums[:, 2:])
        case Similarities():
            return _pair_by_pair(tally, series, grid, sharpness(by_row[0]))
        case Patterns() if tally.fields(length, grid) == tally.size:
            return patterns.histograms(tally, series, grid, by_row)
        case Moments() if length <= moments.LONGEST:
            out = _zeros(series, tally.fields(length, grid), grid, thresholds.dtype)
            for stack, levels in stacks(series, grid, grid.levels, out):
                moments.find_moments(stack, levels, by_row, tally, out)
            return out
    return array.count(tally, series, grid, thresholds)


def values(
    tally: Tally, formula: Any, series: Series, grid: Grid, thresholds: Array
) -> Array | None:
    if isinstance(formula, OfTwoTotals):
        counts = count(tally, series, grid, thresholds)
        return totals.apply_formula(formula, counts, grid, thresholds.dtype)
    if keeps_no_counts(tally, formula, grid, series.samples.shape[1], thresholds.dtype):
        return segments.values(tally, formula, series, grid, thresholds)
    return None


def keeps_no_counts(
    tally: Tally, formula: Any, grid: Grid, length: int, dtype: np.dtype
) -> TypeGuard[Patterns]:
    """Whether the formula is applied to histograms that never leave shared memory."""
    whole_rows = isinstance(formula, SumOverShares) and length <= segments.SEGMENT
    return whole_rows and _fits_segments(tally, grid, length, dtype)


def _fits_segments(tally: Tally, grid: Grid, length: int, dtype: np.dtype) -> TypeGuard[Patterns]:
    return isinstance(tally, Patterns) and segments.block_size(tally, grid, length, dtype) > 0


def _zeros(series: Series, fields: int, grid: Grid, dtype: type) -> Array:
    return cp.zeros((len(series.samples), fields, grid.columns), dtype)


def _limits(tolerances: Array, strict: bool) -> Array:
    """d <= t is d < the float after t. CuPy flushes subnormals, hence the floor."""
    if strict:
        return tolerances
    after = cp.nextafter(tolerances, tolerances.dtype.type(np.inf))
    return cp.maximum(after, np.finfo(tolerances.dtype).tiny)


def _pair_by_pair(
    tally: Templates, series: Series, grid: Grid, limits: Array, wanted: Any = ...
) -> Array:
    """The columns of levels that are not `wanted` are 0."""
    out = _zeros(series, templates.fields(tally), grid, np.float64)
    extra = series.samples.shape[1] * out.shape[1] * out.itemsize
    for stack, levels in stacks(series, grid, grid.levels[wanted], out, extra):
        templates.compare_templates(stack, levels, limits, tally, series.split, out)
    return out


def _matches(tally: Matches, series: Series, grid: Grid, limits: Array) -> Array:
    length, m = series.samples.shape[1], tally.m
    if series.gaps or series.split or m > runs.LARGEST_M:
        return _pair_by_pair(tally, series, grid, limits).astype(np.int64)

    out, points = _zeros(series, 2, grid, np.int64), length // grid.levels[:, 0]
    is_long = (points >= stripes.LONG_SERIES + tally.span) & (m > 1)
    if is_long.any():
        _long_matches(tally, series, grid.levels[is_long], limits, out)
    if tally.delay > 1:
        return out + _pair_by_pair(tally, series, grid, limits, ~is_long).astype(np.int64)
    is_short = points < tiles.LEAST_POINTS
    for stack, levels in stacks(series, grid, grid.levels[~is_long & ~is_short], out, by_row=True):
        tiles.count_in_tiles(stack, levels, limits, m, out)
    for stack, levels in stacks(series, grid, grid.levels[~is_long & is_short], out):
        strips.count_in_strips(stack, levels, limits, m, out)
    return out


def _long_matches(
    tally: Matches, series: Series, levels: np.ndarray, limits: Array, out: Array
) -> None:
    for row, length in enumerate(series.lengths.tolist()):
        all_sums = moving_sums(series.samples[row], levels[:, 0].tolist())
        for (scale, offsets, trim, first), sums in zip(levels.tolist(), all_sums, strict=True):
            for offset in range(offsets if length else 0):
                y = sums[offset : blocks_in_use(length, scale, trim) : scale]
                limit = limits[first + offset, row : row + 1]
                counts = stripes.count_in_stripes(y, limit, tally.m, tally.delay)
                out[row, :, first + offset] = counts


COUNTER = Counter(prepare, count, values=values)
