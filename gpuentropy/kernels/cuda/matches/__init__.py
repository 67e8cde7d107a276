"""Comparing templates on a GPU.

| A coarse series of N points                  | Kernel         | How                              |
|----------------------------------------------|----------------|----------------------------------|
| N below 1,000                                | `all_pairs`    | Every pair, 32 at a time         |
| From there                                   | `sorted_tiles` | Looking up 63 samples at a time  |
| From 100,000, for m of 2 or more, any delay  | `long_series`  | Only templates that sort nearby  |
| A delay, a gap, m above 16, or another tally | `pair_by_pair` | One thread for each template     |

Take x = 3 1 4 1 5 2 4 9, with m = 2 and a tolerance of 1. The first two kernels give each sample a
word, whose bit j says whether it is close to a later sample j:

    j          0 1 2 3 4 5 6 7
    x[0] = 3   . . 1 . . 1 1 .
    x[1] = 1   . . . 1 . 1 . .
    x[2] = 4   . . . . 1 . 1 .
    x[3] = 1   . . . . . 1 . .

Two templates match where the 1s run down a diagonal. So `runs` shifts each word one place, and
intersects it with the next. From x[0] and x[1] that leaves bit 3: the templates at places 0 and 2
match. It leaves bit 4 with x[2], so they match at length 3 too. `all_pairs` finds a word by 32
subtractions. `sorted_tiles` finds it by two searches among the samples in order, 1 1 2 3 4 4 5 9,
where those that are close to any value lie side by side.
"""

from typing import Any

import cupy as cp
import numpy as np

from ....core.arrays import Array
from ....core.grid import SCALE, Grid, blocks_in_use
from ....core.relaxation import sharpness
from ....core.series import Series
from ....core.tally import kernel_for
from ....core.windows import moving_sums
from ....counts.templates import (
    CrossMatches,
    Matches,
    Neighbours,
    Similarities,
    Templates,
    WeightedMatches,
)
from ..stack import by_column, stacks, zeros
from . import all_pairs, long_series, pair_by_pair, runs, sorted_tiles


@kernel_for("cupy", Matches, CrossMatches, WeightedMatches, Neighbours, Similarities)
def compare_templates(tally: Any, series: Series, grid: Grid, tolerances: Array) -> Array:
    tolerances = by_column(tolerances)[0]
    if isinstance(tally, Similarities):
        return _pair_by_pair(tally, series, grid, sharpness(tolerances))
    limits = _limits(tolerances, tally.strict)
    if isinstance(tally, WeightedMatches):
        return _pair_by_pair(tally, series, grid, limits)
    if isinstance(tally, Neighbours):
        sums = _pair_by_pair(tally, series, grid, limits)
        return sums[:, :2] / sums[:, 2:] - cp.log(sums[:, 2:])
    return _matches(tally, series, grid, limits)


def _limits(tolerances: Array, strict: bool) -> Array:
    """Kernels test d < limit. For d <= t, that is the float after t, and never a subnormal."""
    if strict:
        return tolerances
    after = cp.nextafter(tolerances, tolerances.dtype.type(np.inf))
    return cp.maximum(after, np.finfo(tolerances.dtype).tiny)


def _pair_by_pair(
    tally: Templates, series: Series, grid: Grid, limits: Array, wanted: Any = ...
) -> Array:
    """The columns of levels that are not `wanted` are 0."""
    out = zeros(series, pair_by_pair.width(tally), grid, np.float64)
    extra = series.samples.shape[1] * out.shape[1] * out.itemsize
    for stack, levels in stacks(series, grid, grid.levels[wanted], out, extra):
        pair_by_pair.score_templates(stack, levels, limits, tally, series.split, out)
    return out


def _matches(tally: Matches, series: Series, grid: Grid, limits: Array) -> Array:
    length, m = series.samples.shape[1], tally.m
    if series.gaps or series.split or m > runs.LARGEST_M:
        return _pair_by_pair(tally, series, grid, limits).astype(np.int64)

    out, points = zeros(series, 2, grid, np.int64), length // grid.levels[:, SCALE]
    is_long = (points >= long_series.LONG_SERIES + tally.span) & (m > 1)
    if is_long.any():
        _long_matches(tally, series, grid.levels[is_long], limits, out)
    if tally.delay > 1:
        return out + _pair_by_pair(tally, series, grid, limits, ~is_long).astype(np.int64)
    is_short = points < sorted_tiles.LEAST_POINTS
    for stack, levels in stacks(series, grid, grid.levels[~is_long & ~is_short], out, by_row=True):
        sorted_tiles.count_in_tiles(stack, levels, limits, m, out)
    for stack, levels in stacks(series, grid, grid.levels[~is_long & is_short], out):
        all_pairs.count_all_pairs(stack, levels, limits, m, out)
    return out


def _long_matches(
    tally: Matches, series: Series, levels: np.ndarray, limits: Array, out: Array
) -> None:
    for row, length in enumerate(series.lengths.tolist()):
        all_sums = moving_sums(series.samples[row], levels[:, SCALE].tolist())
        for (scale, offsets, trim, first), sums in zip(levels.tolist(), all_sums, strict=True):
            for offset in range(offsets if length else 0):
                y = sums[offset : blocks_in_use(length, scale, trim) : scale]
                limit = limits[first + offset, row : row + 1]
                counts = long_series.count_in_stripes(y, limit, tally.m, tally.delay)
                out[row, :, first + offset] = counts
