"""Samples as a backend holds them while it counts: whole rows, and their coarse series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array, namespace
from .grid import OFFSETS, SCALE, coarse_columns
from .relaxation import soft_within

# Samples are scaled to about this size. Their squares then cannot overflow, even in float32, and
# a signal stays clear of the subnormal numbers even beside a huge spike.
PEAK = 2.0**16


@dataclass(slots=True)
class Series:
    """A row's signal is (samples + origin) * unit. The unit, a power of two, rounds nothing."""

    samples: Array  # (rows, time), with NaN for a gap
    lengths: Array  # (rows,), up to the last sample to use; 0 for a row to skip
    unit: Array  # (rows, 1, 1), like the next three, so that they broadcast as thresholds
    origin: Array
    mean: Array  # of the samples
    sigma: Array
    gaps: bool  # whether a row may hold a gap within its length
    skips: bool = True  # whether a row may be one to skip
    split: int = 0  # where the second signal starts, if each row is two joined end to end
    channels: int = 1  # how many neighbouring rows are the channels of one series


@dataclass(frozen=True)
class Coarse:
    """The coarse series that a tally counts in, side by side in columns.

    Its arrays begin with (rows, columns) or, for a joint tally, (rows, columns, channels).
    """

    points: Array  # (..., time), in the units of the thresholds; 0 where a point is absent
    present: Array  # (..., time), false at a gap and past the end of a shorter column
    thresholds: Array  # (..., thresholds)
    temperature: Array | None  # it is set only under `differentiable`
    width: int  # how many counts each column must give
    pooled: bool  # whether the counts of a scale's columns are going to be added up
    series: Series
    levels: np.ndarray  # the rows of `Grid.levels` that the columns belong to
    arranged: Callable[[Array], Array]  # from (rows, n, 1 or all columns) to the shape above

    @property
    def lengths(self) -> list[int]:
        """How many points each column has, in a row that is not padded."""
        return coarse_columns(self.levels, self.series.samples.shape[1])[2].tolist()

    @property
    def sigma(self) -> Array:
        """(..., 1), in the units of the points."""
        return self.arranged(self.series.sigma) * self._scales

    @property
    def signal(self) -> Array:
        """The points in the signal's own units."""
        origin, unit = self.arranged(self.series.origin), self.arranged(self.series.unit)
        return (self.points / self._scales + origin) * unit

    def within(self, distances: Array, tolerance: Array) -> Array:
        """distances <= tolerance or, under `differentiable`, a smooth step from 1 to 0 there."""
        if self.temperature is None:
            return distances <= tolerance
        return soft_within(distances, tolerance, self.temperature)

    @property
    def _scales(self) -> Array:
        scales = np.repeat(self.levels[:, SCALE], self.levels[:, OFFSETS])
        scales = scales.reshape(-1, *[1] * (self.points.ndim - 2))
        return namespace(self.points).asarray(scales, dtype=self.points.dtype)
