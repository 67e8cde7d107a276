"""The steps of every measure: series -> thresholds -> counts -> formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, is_traced, namespace, root
from .grid import Grid
from .rounding import exact_samples
from .series import Counter, Series
from .tallies import Moments, Tally

MOST_COUNTS = 2**20  # for one row at one time


class Fields(NamedTuple):
    """The last axis of a result that has several values for each series."""

    name: str
    labels: Sequence
    integer: bool = False
    powers: tuple[int, ...] = (0,)  # of the signal's unit, in each field or in all


class Recipe(NamedTuple):
    """What a measure is. Every part is hashable, so that JAX compiles it once."""

    tally: Tally
    thresholds: Callable[..., Array]  # (series, *parameters) -> (rows, thresholds, 1 or columns)
    formula: Callable[[Array], Array]  # counts -> (rows, columns) or (rows, fields, columns)
    fields: Fields | None = None


@dataclass(frozen=True)
class Job:
    """Everything static about one call."""

    recipe: Recipe
    grid: Grid
    picks: tuple[int, ...] | None  # the grid's scales in the caller's order; None for no such axis
    nan_policy: str

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of the result for one series."""
        scales = () if self.picks is None else (len(self.picks),)
        return (*scales, len(self.recipe.fields.labels)) if self.recipe.fields else scales

    @cached_property
    def integer(self) -> bool:
        return self.recipe.fields is not None and self.recipe.fields.integer

    @cached_property
    def strict(self) -> bool:
        return getattr(self.recipe.tally, "strict", False)

    @cached_property
    def exact_scale(self) -> int | None:
        """The largest sum of samples that is compared with a threshold, if any is."""
        return None if self.recipe.tally.smooth else self.grid.scales[-1]

    def compute(
        self,
        counter: Counter,
        signals: Sequence[Array],
        parameters: Sequence[Array],
        dtype: np.dtype,
    ) -> Array:
        """Signals are (rows, time), and parameters are floats or (rows, 1, 1) in `dtype`."""
        signals, origin = exact_samples(signals, dtype, self.exact_scale if counter.exact else None)
        omit = self.nan_policy == "omit"
        if self.nan_policy == "raise" and not is_traced(signals[0]):
            refuse_gaps(signals)
        if len(signals) == 1:
            series = counter.prepare(signals[0], omit)
        else:
            joined = namespace(signals[0]).concatenate(signals, axis=1)
            series = counter.prepare(joined, omit)._replace(split=signals[0].shape[1])
        if origin is not None:
            series = series._replace(origin=series.origin + origin[..., None] / series.unit)
        if self.picks is None:
            return self._values(counter, series, self.grid, parameters)[..., 0]
        return self._at_scales(counter, series, self.picks, parameters)

    def _at_scales(
        self, counter: Counter, series: Series, picks: tuple[int, ...], parameters: Sequence[Array]
    ) -> Array:
        xp = namespace(series.samples)
        parts = [
            self._values(counter, series, grid, parameters)
            for grid in stages(self.recipe.tally, self.grid, series.samples.shape[1])
        ]
        values = parts[0] if len(parts) == 1 else xp.concatenate(parts, axis=-1)
        if picks != tuple(range(len(picks))):
            values = xp.take(values, xp.asarray(picks), axis=-1)
        return values.swapaxes(1, -1)

    def _values(
        self, counter: Counter, series: Series, grid: Grid, parameters: Sequence[Array]
    ) -> Array:
        tally, find_thresholds, formula, fields = self.recipe
        if grid.rescale:
            series = _rescaled(counter, series, grid)
        thresholds = find_thresholds(series, *parameters)
        if grid.scales != (1,):
            # Block sums meet scale * threshold, not means the threshold, so that ties stay exact.
            thresholds = thresholds * _like(series, grid.column_scales)
        if (values := counter.values(tally, formula, series, grid, thresholds)) is not None:
            return values
        counts = counter.count(tally, series, grid, thresholds)
        if grid.method == "refined":
            counts = grid.sum_offsets(counts)
        values = formula(counts if self.integer else counts.astype(series.sigma.dtype, copy=False))
        if fields and any(fields.powers):
            values = _in_signal_units(values, fields.powers, series, grid)
        if grid.method == "composite":
            values = grid.sum_offsets(values) / _like(series, grid.scales)
        if series.skips and not self.integer:
            usable = (series.lengths > 0).reshape((-1,) + (1,) * (values.ndim - 1))
            values = namespace(values).where(usable, values, np.nan)
        return values


def _like(series: Series, values: Any) -> Array:
    return namespace(series.samples).asarray(values, dtype=series.samples.dtype)


def _rescaled(counter: Counter, series: Series, grid: Grid) -> Series:
    """The series with the mean and σ of each coarse series in place of the original's."""
    xp, scales = namespace(series.samples), _like(series, grid.column_scales)
    moments = counter.count(Moments(), series, grid, xp.zeros_like(series.mean) * scales)
    mean, sigma = moments[:, :1] / scales, root(moments[:, 1:]) / scales
    return series._replace(mean=xp.nan_to_num(mean), sigma=xp.nan_to_num(sigma))


def _in_signal_units(values: Array, powers: tuple[int, ...], series: Series, grid: Grid) -> Array:
    xp, unit = namespace(values), series.unit / _like(series, grid.column_scales)
    for power in range(max(powers)):  # one at a time, in case a square overflows
        values = values * xp.where(xp.asarray(powers)[:, None] > power, unit, 1)
    return values


@lru_cache(maxsize=256)
def stages(tally: Tally, grid: Grid, length: int) -> tuple[Grid, ...]:
    """The grid in runs of scales whose counts are equally wide, and small enough to hold."""
    runs: list[list[int]] = []
    width = held = 0
    for scale in grid.scales:
        fields = tally.fields(length, grid.subset((scale,)))
        counts = fields * grid.offsets(scale)
        if fields != width or held + counts > MOST_COUNTS:
            runs.append([])
            width, held = fields, 0
        runs[-1].append(scale)
        held += counts
    return tuple(grid.subset(tuple(run)) for run in runs)


def refuse_gaps(signals: Sequence[Array]) -> None:
    if not all(namespace(x).isfinite(x).all() for x in signals):
        raise ValueError(
            'the input holds NaN, an infinity or a masked value, and nan_policy is "raise"; '
            '"omit" skips such gaps, and "propagate" gives NaN for their series'
        )
