"""The CPU counter: Numba kernels on float64 rows, with the coarse-graining fused in."""

import math
from functools import partial
from typing import Any

import numpy as np

from .. import array
from ..array.coarse import moving_sums
from ..array.templates import sharpness
from ..cost import seconds_per_row
from ..grid import Grid, blocks_in_use
from ..series import Counter, Series
from ..tallies import CrossMatches, Matches, Moments, Neighbours, Patterns, Similarities, Tally
from ..threads import for_each
from .boxes import CROSS, NEIGHBOURS, PAIRS
from .launch import Launch
from .moments import moments, prepare_rows
from .patterns import COMPARE, fill_histograms
from .ranked import count_long, count_ranked
from .rounded import count_rounded
from .similarities import sum_similarities

SHORT_SERIES = 350  # comparing every pair beats sorting up to m times this many points
LONG_SERIES = 30_000  # points from which the cores share the matching of one series
TASK_SECONDS = 0.05


def prepare(x: np.ndarray, omit: bool) -> Series:
    x = np.ascontiguousarray(x).view()
    x.setflags(write=False)  # or Numba would compile again for read-only input
    samples, lengths = np.empty(x.shape), np.empty(len(x), np.int64)
    described = np.zeros((4, len(x), 1, 1))
    gaps = prepare_rows(x, omit, samples, lengths, described)
    return Series(samples, lengths, described[0], described[1], described[2], described[3], gaps)


def count(tally: Tally, series: Series, grid: Grid, thresholds: np.ndarray) -> np.ndarray:
    launch = Launch(tally, series, grid)
    match tally:
        case Matches() | Neighbours():
            return _matches(tally, launch, thresholds)
        case Similarities():
            return _similarities(tally, launch, thresholds)
        case Patterns() if tally.size < 2**63:
            return _histograms(tally, launch, thresholds)
        case Moments():
            return launch(moments, launch.zeros(), tally.shape, tally.amplitude)
    return array.count(tally, series, grid, thresholds)


def _matches(tally: Matches | Neighbours, launch: Launch, tolerances: np.ndarray) -> np.ndarray:
    """Each kernel skips the coarse series whose tolerance is negative."""
    _, series, grid = launch
    if isinstance(tally, Matches) and tally.strict:  # d < t is d <= the float before t
        tolerances = np.where(tolerances > 0, np.nextafter(tolerances, 0), -1)
    meet = {CrossMatches: CROSS, Neighbours: NEIGHBOURS}.get(type(tally), PAIRS)
    out = launch.zeros(np.float64 if meet == NEIGHBOURS else np.int64)
    length, delay = series.samples.shape[1], tally.delay
    # The default m has kernels of its own, a third faster. All the others share theirs.
    lags = (0, delay, 2 * delay) if tally.m == 2 else np.arange(tally.m + 1) * delay

    short = SHORT_SERIES * min(tally.m, 20)
    if meet == PAIRS and not series.gaps and length // grid.scales[-1] <= short:
        launch(count_rounded, out, tolerances, lags, short, not grid.rescale)
        if tolerances.max() < 0:
            return out
    options = (lags, meet, series.split)
    if length // grid.scales[0] < LONG_SERIES:
        return launch(count_ranked, out, tolerances, *options)

    def count_offset(row: int, used: np.ndarray, scale: int, first: int, offset: int) -> None:
        if (tolerance := tolerances[row, 0, first + offset]) >= 0:
            y = np.ascontiguousarray(used[offset::scale])
            out[row, :, first + offset] = count_long(y, tolerance, *options)

    for row, samples in enumerate(series.samples):
        levels = zip(grid.levels.tolist(), moving_sums(samples, grid.scales), strict=True)
        for (scale, offsets, trim, first), sums in levels:
            used = sums[: blocks_in_use(series.lengths[row], scale, trim)]
            for_each(partial(count_offset, row, used, scale, first), range(offsets))
    return out


def _similarities(tally: Similarities, launch: Launch, tolerances: np.ndarray) -> np.ndarray:
    seconds = seconds_per_row(tally, launch.grid, launch.series.samples.shape[1])
    parts, inverses = math.ceil(seconds / TASK_SECONDS), sharpness(tolerances)
    sums: list[Any] = [None] * parts  # added in order, so that threads cannot change the rounding

    def sum_part(part: int) -> None:
        options = (tally.m, tally.delay, tally.power, part, parts)
        sums[part] = launch(sum_similarities, launch.zeros(), inverses, *options)

    for_each(sum_part, range(parts))
    return np.sum(sums, axis=0)


def _histograms(tally: Patterns, launch: Launch, cuts: np.ndarray) -> np.ndarray:
    _, series, grid = launch
    out = launch.zeros()
    shape = (tally.m, tally.delay, COMPARE[tally.compare], tally.closed_cuts)
    sparse = out.shape[1] < tally.size
    interleave, pooled = not (sparse or grid.rescale), grid.method == "refined"
    integer = np.dtype(np.int32 if tally.size < 2**31 else np.int64)
    options = (shape, tally.weighted, series.gaps, interleave, sparse, pooled, integer)
    return launch(fill_histograms, out, cuts, *options)


COUNTER = Counter(prepare, count)
