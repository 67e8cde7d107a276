"""Samples as a backend holds them while it counts: whole rows, and their coarse series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, namespace, quotient
from .edges import Edges
from .grid import OFFSETS, SCALE, coarse_columns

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
    across: int = 0  # the pixels in a row of an image, if each row is one
    summed: int = 1  # each sample is this many times what it stands for, so that ties stay exact
    is_ragged: bool = False  # whether some rows are one sample short, as offsets may be


@dataclass(frozen=True)
class Coarse:
    """The coarse series that a tally counts in, side by side in columns.

    Its arrays begin with (rows, columns) or, for a joint tally, (rows, columns, channels).
    """

    points: Array  # (..., time), in the units of the thresholds; 0 where a point is absent
    mask: Array  # `present`, but with axes of length 1 in front of time if `is_whole`
    thresholds: Array  # (..., thresholds)
    temperature: Array | None  # it is set only under `differentiable`
    width: int  # how many counts each column must give
    pooled: bool  # whether the counts of a scale's columns are going to be added up
    series: Series
    levels: np.ndarray  # the rows of `Grid.levels` that the columns belong to
    arranged: Callable[[Array], Array]  # from (rows, n, 1 or all columns) to the shape above
    kernels: Mapping[Any, Callable]
    is_whole: bool  # whether every point is known to be present

    def run(self, loop: Callable, *arguments: Any) -> Any:
        """One of `gpuentropy.loops`, by the backend's kernel if it has one that will."""
        kernel = self.kernels.get(loop)
        found = kernel(*arguments) if kernel else None
        return loop(self.edges, *arguments) if found is None else found

    @property
    def edges(self) -> Edges:
        return Edges(self.temperature)

    @property
    def tolerance(self) -> Array:
        """(rows, columns, 1): the first threshold, and for a joint tally the first channel's."""
        return self.thresholds.reshape(*self.thresholds.shape[:2], -1)[..., :1]

    @property
    def standard(self) -> Array:
        """The points in σ from their mean. A constant's are 0."""
        return quotient(self.points - self.mean, self.sigma)

    @property
    def present(self) -> Array:
        """(..., time), false at a gap and past the end of a shorter column."""
        return namespace(self.mask).broadcast_to(self.mask, self.points.shape)

    @property
    def number(self) -> Array:
        """How many points are present, as integers that broadcast against (..., 1)."""
        return self.mask.sum(axis=-1, keepdims=True)

    def filled(self, absent: float) -> Array:
        """The points, with this in place of those that are absent."""
        points = self.points
        return points if self.is_whole else namespace(points).where(self.mask, points, absent)

    def extent(self) -> tuple[Array, Array]:
        """The least and the greatest point, each (..., 1); 0 if there are none."""
        low = self.filled(np.inf).min(axis=-1, keepdims=True)
        high = self.filled(-np.inf).max(axis=-1, keepdims=True)
        xp = namespace(low)
        return xp.where(low <= high, low, 0), xp.where(low <= high, high, 0)

    @property
    def lengths(self) -> list[int]:
        """How many points each column has, in a row that is not padded."""
        return coarse_columns(self.levels, self.series.samples.shape[1])[2].tolist()

    @property
    def sigma(self) -> Array:
        """(..., 1), in the units of the points."""
        return self.arranged(self.series.sigma) * self._scales

    @property
    def mean(self) -> Array:
        """Likewise."""
        return self.arranged(self.series.mean) * self._scales

    @property
    def origin(self) -> Array:
        """Likewise: what to add to the points, for a 0 to mean that the signal is 0."""
        return self.arranged(self.series.origin) * self._scales

    @property
    def from_zero(self) -> Array:
        """The points with their origin added."""
        is_there = self.is_whole and not self.series.origin.any()
        return self.points if is_there else self.points + self.origin

    @property
    def unit(self) -> Array:
        """(..., 1): a difference of 1 between points, in the signal's units."""
        return self.arranged(self.series.unit) / self._scales

    @property
    def signal(self) -> Array:
        """The points in the signal's own units."""
        origin, unit = self.arranged(self.series.origin), self.arranged(self.series.unit)
        return (self.points / self._scales + origin) * unit

    def within(self, distances: Array, tolerance: Array) -> Array:
        """distances <= tolerance or, under `differentiable`, a smooth step from 1 to 0 there."""
        return self.edges.within(distances, tolerance)

    @property
    def _scales(self) -> Array:
        scales = np.repeat(self.levels[:, SCALE], self.levels[:, OFFSETS]) * self.series.summed
        scales = scales.reshape(-1, *[1] * (self.points.ndim - 2))
        return namespace(self.points).asarray(scales, dtype=self.points.dtype)
