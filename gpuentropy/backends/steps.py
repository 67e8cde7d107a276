"""The steps of every measure, on every backend: series -> thresholds -> counts -> formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..coarse.blocks import count_by_arrays
from ..coarse.made import made_series
from ..core.arrays import Array, is_masked, is_traced, namespace, root
from ..core.grid import Grid
from ..core.inputs import refuse_gaps
from ..core.job import Job
from ..core.relaxation import floored
from ..core.rounding import exact_samples
from ..core.series import Series
from ..core.tally import Kernel, Tally
from ..counts.moments import Moments
from .prepare import in_one_unit, prepare, standardised

MOST_COUNTS = 2**20  # that one row may hold at once


@dataclass(frozen=True, slots=True)
class Counting:
    """How a backend does the heavy steps. The defaults are array code, for any library."""

    prepare: Callable[[Array, bool], Series] = prepare  # (rows of floats, whether to omit gaps)
    kernels: Mapping[Any, Kernel] = field(default_factory=dict)
    # These two give a value for each scale, as (rows, scales), or None to leave the formula to
    # array code. The first takes (formula, counts, grid, dtype). The second does the counting too,
    # takes (tally, formula, series, grid, thresholds), and gives NaN for a row to skip.
    apply_formula: Callable[[Any, Array, Grid, np.dtype], Array | None] | None = None
    count_to_values: Callable[[Tally, Any, Series, Grid, Array], Array | None] | None = None
    temperature: Array | None = None  # under `differentiable`

    def counts(self, tally: Tally, series: Series, grid: Grid, thresholds: Array) -> Array:
        kernel = self.kernels.get(type(tally))
        if kernel and (counts := kernel(tally, series, grid, thresholds)) is not None:
            return counts
        counts = count_by_arrays(tally, series, grid, thresholds, self.temperature, self.kernels)
        if self.temperature is not None and tally.relaxes and tally.additive:
            return floored(counts)
        return counts


BY_ARRAYS = Counting()


def compute(
    job: Job, counting: Counting, signals: Sequence[Array], sizes: Sequence[Array], dtype: np.dtype
) -> Array:
    """Signals are (rows, time), and sizes are floats or (rows, 1, 1) in `dtype`."""
    series, scales = _series(job, counting, signals, dtype), job.recipe.scales
    if scales is None:
        return _values(job, counting, series, job.grid, sizes)[..., 0]
    xp, tally = namespace(series.samples), job.recipe.tally
    if scales.coarse:
        made = (made_series(series, scales, each, tally.least_length) for each in job.grid.scales)
        grid = Grid(rescale=scales.rescale)
        parts = [_values(job, counting, rows, grid, sizes, offsets) for rows, offsets in made]
    else:
        grids = stages(tally, job.grid, series.samples.shape[1])
        parts = [_values(job, counting, series, grid, sizes) for grid in grids]
    values = parts[0] if len(parts) == 1 else xp.concatenate(parts, axis=-1)
    if job.picks:
        values = xp.take(values, xp.asarray(job.picks), axis=-1)
    return values.swapaxes(1, -1)


def _series(job: Job, counting: Counting, signals: Sequence[Array], dtype: np.dtype) -> Series:
    x, origin, omit = signals[0], None, job.nan_policy == "omit"
    if x.dtype is not dtype or len(signals) > 1 or is_masked(x):
        scale = job.exact_scale if counting.temperature is None else None
        signals, origin = exact_samples(signals, dtype, scale)
        x = signals[0]
    if job.nan_policy == "raise" and not is_traced(x):  # JAX's backend has looked already
        refuse_gaps(signals)
    if job.channels:
        rows = namespace(x).stack(signals, axis=1).reshape(-1, x.shape[1])
        series = replace(counting.prepare(rows, omit), channels=len(signals))
        if job.recipe.standardize:
            return standardised(series)
        return in_one_unit(series, origin)
    if len(signals) == 1:
        series = counting.prepare(x, omit)
        if job.recipe.image:
            series = replace(series, across=job.recipe.image.across)
    else:
        joined = namespace(x).concatenate(signals, axis=1)
        series = replace(counting.prepare(joined, omit), split=x.shape[1])
    if origin is None:
        return series
    return replace(series, origin=series.origin + origin[..., None] / series.unit)


def _values(
    job: Job,
    counting: Counting,
    series: Series,
    grid: Grid,
    sizes: Sequence[Array],
    offsets: int = 1,
) -> Array:
    """(results, scales), or with fields between. A result's rows are its offsets' channels."""
    tally, formula, found_by = job.recipe[:3]
    rows_each = offsets * series.channels
    if rows_each > 1:
        sizes = [s if type(s) is float else s.repeat(rows_each, axis=0) for s in sizes]
    if grid.rescale:
        series = _rescaled(counting, series, grid)
    thresholds = found_by.rule(series, *sizes)
    if grid.scales != (1,) or series.summed > 1:
        # Multiplying the thresholds keeps ties exact, where dividing the block sums would not.
        scales = _summed(series, grid)
        thresholds = thresholds * (scales if found_by.has_unit else scales / scales)
    if counting.count_to_values and rows_each == 1:
        values = counting.count_to_values(tally, formula, series, grid, thresholds)
        if values is not None:
            return values

    counts, columns = counting.counts(tally, series, grid, thresholds), grid
    if series.channels > 1 and not tally.joint:
        counts = counts.reshape(-1, series.channels, *counts.shape[1:]).sum(axis=1)
    if offsets > 1:  # they become columns, as they are for block means at that scale
        counts = counts.reshape(-1, offsets, counts.shape[1]).swapaxes(1, 2)
        columns = job.grid.subset((offsets,))
    apply = counting.apply_formula
    if not apply or (values := apply(formula, counts, columns, series.sigma.dtype)) is None:
        values = _by_formula(job, counts, columns, series, grid, rows_each)
    if not series.skips or job.integer:
        return values
    usable = series.lengths > 0
    usable = usable if rows_each == 1 else usable.reshape(-1, rows_each).all(axis=1)
    return namespace(values).where(usable.reshape(-1, *[1] * (values.ndim - 1)), values, np.nan)


def _by_formula(
    job: Job, counts: Array, columns: Grid, series: Series, grid: Grid, rows_each: int
) -> Array:
    """The counts have the columns of `columns`, and were counted in the series on `grid`."""
    formula, fields = job.recipe.formula, job.recipe.fields
    if columns.method == "refined":
        counts = columns.sum_offsets(counts)
    values = counts if job.integer else counts.astype(series.sigma.dtype, copy=False)
    values = formula(values) if formula else values if fields else values[:, 0]
    if any(powers := fields.powers if fields else (job.recipe.power,)):
        unit = series.unit[::rows_each] / _summed(series, grid)
        values = _in_signal_units(values, powers, unit if fields else unit[:, 0])
    if columns.method == "composite":
        return columns.sum_offsets(values) / _like(series, columns.scales)
    return values


def _like(series: Series, values: Any) -> Array:
    return namespace(series.samples).asarray(values, dtype=series.samples.dtype)


def _summed(series: Series, grid: Grid) -> Array:
    """How many samples each column's points are the sums of."""
    return _like(series, grid.column_scales * series.summed)


def _rescaled(counting: Counting, series: Series, grid: Grid) -> Series:
    """The series with the mean and σ of each coarse series in place of the original's."""
    xp, scales = namespace(series.samples), _summed(series, grid)
    moments = counting.counts(Moments(), series, grid, xp.zeros_like(series.mean) * scales)
    mean, sigma = moments[:, :1] / scales, root(moments[:, 1:]) / scales
    return replace(series, mean=xp.nan_to_num(mean), sigma=xp.nan_to_num(sigma))


def _in_signal_units(values: Array, powers: tuple[int, ...], unit: Array) -> Array:
    xp = namespace(values)
    for power in range(max(powers)):  # one at a time, in case a square overflows
        values = values * xp.where(xp.asarray(powers)[:, None] > power, unit, 1)
    return values


@lru_cache(maxsize=256)
def stages(tally: Tally, grid: Grid, length: int) -> tuple[Grid, ...]:
    """The grid in runs of scales whose counts are equally wide, and small enough to hold."""
    runs: list[list[int]] = []
    last_width = held = 0
    for scale in grid.scales:
        width = tally.width_for(length, grid.subset((scale,)))
        counts = width * grid.offsets(scale)
        if width != last_width or held + counts > MOST_COUNTS:
            runs.append([])
            last_width, held = width, 0
        runs[-1].append(scale)
        held += counts
    return tuple(grid.subset(tuple(run)) for run in runs)
