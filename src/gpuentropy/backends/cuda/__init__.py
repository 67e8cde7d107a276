"""The CUDA counter: cupyx.jit kernels. Their indices are int32, which bounded pieces allow."""

from typing import Any

import cupy as cp
import numpy as np

from .. import array
from ..array.coarse import moving_sums
from ..array.templates import sharpness
from ..arrays import Array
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
from . import moments, patterns, runs, segments, stripes, strips, templates, tiles
from .series import prepare
from .stack import stacks


def count(tally: Tally, series: Series, grid: Grid, thresholds: Array) -> Array:
    length = series.samples.shape[1]
    by_row = cp.ascontiguousarray(thresholds.transpose(1, 2, 0))  # as kernels read them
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
            return _histograms(tally, series, grid, by_row)
        case Moments() if length <= moments.LONGEST:
            out = _zeros(series, tally.fields(length, grid), grid, thresholds.dtype)
            for stack, levels in stacks(series, grid, grid.levels, out):
                moments.find_moments(stack, levels, by_row, tally, out)
            return out
    return array.count(tally, series, grid, thresholds)


def _zeros(series: Series, fields: int, grid: Grid, dtype: type) -> Array:
    return cp.zeros((len(series.samples), fields, grid.columns), dtype)


def _histograms(tally: Patterns, series: Series, grid: Grid, cuts: Array) -> Array:
    weight = series.samples.dtype if tally.weighted else np.dtype(np.int32)
    if threads := segments.block_size(tally, grid, series.samples.shape[1], weight.itemsize):
        return segments.histograms(tally, series, grid, cuts, weight.type, threads)
    return patterns.histograms(tally, series, grid, cuts, weight.type)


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
    for stack, levels in stacks(series, grid, grid.levels[~is_long], out):
        tiled = int((length // levels[:, 0] >= tiles.LEAST_POINTS).sum())
        if tiled:
            tiles.count_in_tiles(stack, levels[:tiled], limits, m, out)
        if tiled < len(levels):
            strips.count_in_strips(stack.above(tiled), levels[tiled:], limits, m, out)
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


COUNTER = Counter(prepare, count)
