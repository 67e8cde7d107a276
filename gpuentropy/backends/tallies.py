"""The things that a counter can count.

A counter is a function (tally, series, grid, thresholds) -> counts. Its thresholds are
(rows, thresholds, columns), in the units of the block sums, and its counts are
(rows, fields, columns), with a column for each coarse series of the grid.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from .grid import Grid


@dataclass(frozen=True)
class Tally:
    additive: ClassVar[bool] = True  # whether the counts of several offsets can be added up
    smooth: ClassVar[bool] = False  # whether the counts have a gradient as they are

    @property
    def least_length(self) -> int:
        raise NotImplementedError

    def fields(self, length: int, grid: Grid) -> int:
        raise NotImplementedError


@dataclass(frozen=True)
class Templates(Tally):
    """A comparison of templates of m samples, and of m + 1. Its threshold is the tolerance."""

    m: int
    delay: int

    @property
    def span(self) -> int:
        return self.m * self.delay

    @property
    def least_length(self) -> int:
        return self.span + 2

    def fields(self, length: int, grid: Grid) -> int:
        return 2


@dataclass(frozen=True)
class Matches(Templates):
    """The number of pairs of templates that match."""

    strict: bool = False


@dataclass(frozen=True)
class CrossMatches(Matches):
    """The same, for a template before the series' `split` and a template after it."""

    @property
    def least_length(self) -> int:
        return self.span + 1


@dataclass(frozen=True)
class WeightedMatches(Matches):
    """The sum over matching pairs of the mean variance of their two longer templates."""


@dataclass(frozen=True)
class Neighbours(Templates):
    """The mean log share of the templates that match each one, itself included."""

    additive = False

    @property
    def least_length(self) -> int:
        return self.span + 1


@dataclass(frozen=True)
class Similarities(Templates):
    """The sum over pairs of exp(-(distance / tolerance) ** power), template means removed."""

    power: float
    smooth = True


@dataclass(frozen=True)
class Patterns(Tally):
    """A histogram of the patterns in vectors of m samples. Its thresholds are the cut points.

    Each of a vector's `samples`, or of the `differences` between its neighbours, gives a digit:
    the number of cut points below it. With `order`, a sample's digit is the number of later
    samples below it. The first digit leads.
    """

    m: int
    delay: int
    compare: Literal["samples", "differences", "order"]
    cuts: int = 0
    closed_cuts: int = 0  # this many of the lowest cut points count when they are merely equalled
    weighted: bool = False  # whether a vector counts its variance rather than 1
    dense: bool = False  # whether bin k must hold pattern k, even if most bins are empty

    @property
    def least_length(self) -> int:
        return (self.m - 1) * self.delay + 1

    @property
    def radices(self) -> tuple[int, ...]:
        if self.compare == "order":
            return tuple(range(self.m, 1, -1))
        return (self.cuts + 1,) * (self.m if self.compare == "samples" else self.m - 1)

    @cached_property
    def size(self) -> int:
        """The number of possible patterns."""
        return math.prod(self.radices)

    def fields(self, length: int, grid: Grid) -> int:
        """The number of bins. When it is below `size`, patterns take bins in no fixed order.

        The offsets of a scale then agree on that order only if they are to be added up.
        """
        vectors = length if grid.method == "refined" else length // grid.scales[0]
        return self.size if self.dense or self.size <= max(vectors, 256) else vectors


@dataclass(frozen=True)
class Moments(Tally):
    """Means over a coarse series y, whose threshold is an origin to add to every point.

    The fields are mean(y) and the variance; with `shape`, the third and fourth central
    moments; and with `amplitude`, mean|y|, mean √|y| and max|y|.
    """

    shape: bool = False
    amplitude: bool = False
    additive = False
    smooth = True

    @property
    def least_length(self) -> int:
        return 1

    def fields(self, length: int, grid: Grid) -> int:
        return 2 + 2 * self.shape + 3 * self.amplitude
