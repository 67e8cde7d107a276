"""The CPU counter: Numba kernels on float64 rows, with the coarse-graining fused in.

A kernel starts with the arguments (samples, lengths, levels, out), and fills the columns of `out`
that belong to the given rows of `Grid.levels`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import array
from ..array.coarse import moving_sums
from ..grid import Grid, blocks_in_use
from ..series import Counter, Series
from ..tallies import (
    CrossMatches,
    Matches,
    Moments,
    Neighbours,
    Patterns,
    Similarities,
    Tally,
    Templates,
)
from ..threads import for_each
from .boxes import CROSS, NEIGHBOURS, PAIRS
from .matches import count_long, count_short
from .moments import moments, prepare_rows
from .patterns import COMPARE, fill_histograms
from .similarities import sum_similarities

LONG_SERIES = 30_000  # points from which the cores share the matching of one series
TASK_SECONDS = 0.05
SHARED_SECONDS = 2e-3  # for a row, from which the cores share its scales


def prepare(x: np.ndarray, omit: bool) -> Series:
    x = np.ascontiguousarray(x).view()
    x.flags.writeable = False  # or Numba would compile again for read-only input
    samples, lengths = np.empty(x.shape), np.empty(len(x), np.int64)
    described = np.zeros((4, len(x)))
    prepare_rows(x, omit, samples, lengths, described)
    described = described.reshape(4, -1, 1, 1)
    return Series(samples, lengths, described[0], described[1], described[2], described[3], omit)


def count(tally: Tally, series: Series, grid: Grid, thresholds: np.ndarray) -> np.ndarray:
    match tally:
        case Matches() | Neighbours():
            return _matches(tally, series, grid, thresholds)
        case Similarities():
            return _similarities(tally, series, grid, thresholds)
        case Patterns() if tally.size < 2**63:
            return _histograms(tally, series, grid, thresholds)
        case Moments():
            return _launch(moments, tally, series, grid, tally.shape, tally.amplitude)
    return array.count(tally, series, grid, thresholds)


def seconds_per_row(tally: Tally, grid: Grid, length: int) -> float:
    """A rough guess, for sizing tasks."""
    seconds = 3e-9 * length * len(grid.scales)
    if not isinstance(tally, Templates):
        return seconds
    pairs = sum(grid.offsets(scale) * (length / scale) ** 2 / 2 for scale in grid.scales)
    return 5 * seconds + pairs * (tally.m + 1) * (
        5e-12 if isinstance(tally, Matches | Neighbours) else 1e-9
    )


def _launch(
    kernel: Callable, tally: Tally, series: Series, grid: Grid, *options: Any
) -> np.ndarray:
    rows, length = series.samples.shape
    out = np.zeros((rows, tally.fields(length, grid), grid.columns))

    def fill(levels: np.ndarray) -> None:
        kernel(series.samples, series.lengths, levels, out, *options)

    if len(grid.scales) > 1 and seconds_per_row(tally, grid, length) > SHARED_SECONDS:
        for_each(fill, np.array_split(grid.levels, max(len(grid.scales) // 3, 2)))
    else:
        fill(grid.levels)
    return out


def _matches(
    tally: Matches | Neighbours, series: Series, grid: Grid, tolerances: np.ndarray
) -> np.ndarray:
    if isinstance(tally, Matches) and tally.strict:  # d < t is d <= the float before t
        tolerances = np.where(tolerances > 0, np.nextafter(tolerances, 0), -1)
    meet = {CrossMatches: CROSS, Neighbours: NEIGHBOURS}.get(type(tally), PAIRS)
    options = (tally.m, tally.delay, meet, series.split)
    if series.samples.shape[1] // grid.scales[0] < LONG_SERIES:
        return _launch(count_short, tally, series, grid, tolerances, *options)

    out = np.zeros(
        (len(tolerances), 2, grid.columns), np.float64 if meet == NEIGHBOURS else np.int64
    )
    for row, samples in enumerate(series.samples):
        levels = zip(grid.levels.tolist(), moving_sums(samples, grid.scales), strict=True)
        for (scale, offsets, trim, first_column), sums in levels:
            used = sums[: blocks_in_use(series.lengths[row], scale, trim)]

            def count_offset(offset: int) -> None:
                y, column = np.ascontiguousarray(used[offset::scale]), first_column + offset  # noqa: B023
                out[row, :, column] = count_long(y, tolerances[row, 0, column], *options)  # noqa: B023

            for_each(count_offset, range(offsets))
    return out


def _similarities(
    tally: Similarities, series: Series, grid: Grid, tolerances: np.ndarray
) -> np.ndarray:
    parts = math.ceil(seconds_per_row(tally, grid, series.samples.shape[1]) / TASK_SECONDS)
    sums: list[Any] = [None] * parts  # added in order, so that threads cannot change the rounding

    def sum_part(part: int) -> None:
        options = (tolerances, tally.m, tally.delay, tally.power, part, parts)
        sums[part] = _launch(sum_similarities, tally, series, grid, *options)

    for_each(sum_part, range(parts))
    return sum(sums)


def _histograms(tally: Patterns, series: Series, grid: Grid, cuts: np.ndarray) -> np.ndarray:
    shape = (tally.m, tally.delay, COMPARE[tally.compare], tally.closed_cuts)
    sparse = tally.fields(series.samples.shape[1], grid) < tally.size
    interleave, pooled = not (sparse or grid.rescale), grid.method == "refined"
    integer = np.dtype(np.int32 if tally.size < 2**31 else np.int64)
    options = (shape, tally.weighted, series.gaps, interleave, sparse, pooled, integer)
    return _launch(fill_histograms, tally, series, grid, cuts, *options)


COUNTER = Counter(prepare, count)
