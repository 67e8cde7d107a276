"""The CPU counter: Numba kernels on float64 rows, with the coarse-graining fused in."""

import math
from functools import partial

import numpy as np

from .. import array
from ..array.coarse import moving_sums
from ..array.templates import sharpness
from ..cost import seconds_per_row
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
    WeightedMatches,
)
from ..threads import for_each
from .boxes import CROSS, NEIGHBOURS, PAIRS, WEIGHTED
from .launch import launch, zeros
from .long_templates import count_long_templates
from .moments import moments, prepare_rows
from .patterns import COMPARE, fill_histograms
from .ranked import count_long, count_ranked
from .rounded import count_rounded
from .similarities import sum_similarities

SHORT_SERIES = 350  # comparing every pair beats sorting up to m times this many points
LONG_SERIES = 30_000  # points from which the cores share the matching of one series
LONG_TEMPLATE = 64  # above this m, ranks take too much memory unless the series is short
MOST_RANKS = 2**18
TASK_SECONDS = 0.05
MEET = {Matches: PAIRS, CrossMatches: CROSS, WeightedMatches: WEIGHTED, Neighbours: NEIGHBOURS}
INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)


def prepare(x: np.ndarray, omit: bool) -> Series:
    x = np.ascontiguousarray(x).view()
    x.setflags(write=False)  # or Numba would compile again for read-only input
    samples, lengths = np.empty(x.shape), np.empty(len(x), np.int64)
    described = np.zeros((4, len(x), 1, 1))
    gaps, skips = prepare_rows(x, omit, samples, lengths, described)
    unit, origin, mean, sigma = described[0], described[1], described[2], described[3]
    return Series(samples, lengths, unit, origin, mean, sigma, gaps, skips)


def count(tally: Tally, series: Series, grid: Grid, thresholds: np.ndarray) -> np.ndarray:
    if isinstance(tally, (Matches, Neighbours)):
        return _matches(tally, series, grid, thresholds)
    if isinstance(tally, Patterns) and tally.size < 2**63:
        return _histograms(tally, series, grid, thresholds)
    if isinstance(tally, Similarities):
        return _similarities(tally, series, grid, thresholds)
    if isinstance(tally, Moments):
        out = zeros(tally, series, grid)
        launch(moments, tally, series, grid, out, thresholds, tally.shape, tally.amplitude)
        return out
    return array.count(tally, series, grid, thresholds)


def _matches(
    tally: Matches | Neighbours, series: Series, grid: Grid, tolerances: np.ndarray
) -> np.ndarray:
    """Each kernel skips the coarse series whose tolerance is negative."""
    meet, length, delay = MEET[type(tally)], series.samples.shape[1], tally.delay
    if isinstance(tally, Matches) and tally.strict:  # d < t is d <= the float before t
        tolerances = np.where(tolerances > 0, np.nextafter(tolerances, 0), -1)
    out = zeros(tally, series, grid, np.float64 if meet >= WEIGHTED else np.int64)
    # The default m has kernels of its own, a third faster. All the others share theirs.
    lags = (0, delay, 2 * delay) if tally.m == 2 else np.arange(tally.m + 1) * delay

    short = SHORT_SERIES * min(tally.m, 20)
    if meet == PAIRS and not series.gaps and length // grid.scales[-1] <= short:
        arguments = (out, tolerances, lags, short, not grid.rescale)
        if not launch(count_rounded, tally, series, grid, *arguments):
            return out
    options = (lags, meet, series.split)
    points = length // grid.scales[0]
    has_long_templates = tally.m > LONG_TEMPLATE and tally.m * length > MOST_RANKS
    count_one = count_long_templates if has_long_templates else count_long
    if points < LONG_SERIES and not has_long_templates:
        launch(count_ranked, tally, series, grid, out, tolerances, *options)
        return out

    def count_offset(row: int, used: np.ndarray, scale: int, first: int, offset: int) -> None:
        if (tolerance := tolerances[row, 0, first + offset]) >= 0:
            y = np.ascontiguousarray(used[offset::scale])
            out[row, :, first + offset] = count_one(y, tolerance, *options)

    for row, samples in enumerate(series.samples):
        levels = zip(grid.levels.tolist(), moving_sums(samples, grid.scales), strict=True)
        for (scale, offsets, trim, first), sums in levels:
            used = sums[: blocks_in_use(series.lengths[row], scale, trim)]
            for_each(partial(count_offset, row, used, scale, first), range(offsets))
    return out


def _similarities(
    tally: Similarities, series: Series, grid: Grid, tolerances: np.ndarray
) -> np.ndarray:
    seconds = seconds_per_row(tally, grid, series.samples.shape[1])
    parts, inverses = math.ceil(seconds / TASK_SECONDS), sharpness(tolerances)
    sums = [zeros(tally, series, grid) for _ in range(parts)]

    def sum_part(part: int) -> None:
        options = (tally.m, tally.delay, tally.power, part, parts)
        launch(sum_similarities, tally, series, grid, sums[part], inverses, *options)

    for_each(sum_part, range(parts))
    return np.sum(sums, axis=0)  # in order, so that threads cannot change the rounding


def _histograms(tally: Patterns, series: Series, grid: Grid, cuts: np.ndarray) -> np.ndarray:
    out = zeros(tally, series, grid)
    shape = (tally.m, tally.delay, COMPARE[tally.compare], tally.closed_cuts)
    sparse = out.shape[1] < tally.size
    interleave, pooled = not (sparse or grid.rescale), grid.method == "refined"
    integer = INT32 if tally.size < 2**31 else INT64
    options = (shape, tally.weighted, series.gaps, interleave, sparse, pooled, integer)
    launch(fill_histograms, tally, series, grid, out, cuts, *options)
    return out


COUNTER = Counter(prepare, count)
