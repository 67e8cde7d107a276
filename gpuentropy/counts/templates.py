"""Comparisons between the templates of a series, which are its stretches of m samples."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import ClassVar

import numpy as np

from ..core.arrays import Array, magnitude, namespace, ratio
from ..core.checks import flag, positive, set_checked, whole
from ..core.edges import Edges
from ..core.grid import Grid
from ..core.relaxation import sharpness
from ..core.series import Coarse
from ..core.tally import Tally
from ..core.vectors import deviations, lagged, pad, unbroken, variances
from .diagonals import Side, sum_over_all, sum_over_later
from .likenesses import Membership


@dataclass(frozen=True)
class Templates(Tally):
    """A sum of scores over the pairs of templates: of m samples, and then of m + 1.

    Its threshold is the tolerance. A subclass needs only the method `score`.
    """

    m: int
    delay: int
    pair_seconds: ClassVar[float] = 3e-9

    def __post_init__(self) -> None:
        set_checked(self, m=whole("m", self.m), delay=whole("delay", self.delay))

    def score(self, differences: list[Array], tolerance: Array, coarse: Coarse) -> Array:
        """What pairs add to the sum, given the differences of their 1st, 2nd, ... samples."""
        raise NotImplementedError

    def count(self, coarse: Coarse) -> Array:
        totals = sum_over_later(partial(self._scores, coarse), self._side(coarse))
        _, columns, length = coarse.points.shape  # the columns may be added up later
        return _total(totals, most=columns * math.comb(length - self.span, 2))

    def _scores(self, coarse: Coarse, differences: Array) -> list[Array]:
        samples, tolerance = (
            lagged(differences, self.m + 1, self.delay),
            coarse.thresholds[..., None],
        )
        return [self.score(samples[:-1], tolerance, coarse), self.score(samples, tolerance, coarse)]

    def _side(self, coarse: Coarse, part: slice = slice(None)) -> Side:
        extendable = unbroken(coarse.present[..., part], self.m + 1, self.delay)
        return Side(coarse.points[..., part], [extendable, extendable])

    @property
    def span(self) -> int:
        return self.m * self.delay

    @property
    def threshold_count(self) -> int:
        return 1

    @property
    def width(self) -> int:
        return 2

    @property
    def least_length(self) -> int:
        return self.span + 2

    def seconds(self, length: int, scales: Sequence[int]) -> float:
        pairs = sum(length**2 / 2 / scale for scale in scales)
        return 3 * super().seconds(length, scales) + pairs * self.pair_seconds * (self.m + 1) / 3


@dataclass(frozen=True)
class Matches(Templates):
    """The number of pairs whose samples are all within the tolerance of each other."""

    strict: bool = False
    pair_seconds = 1.5e-11
    relaxes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        set_checked(self, strict=flag("strict", self.strict))

    def _scores(self, coarse: Coarse, differences: Array, unextended: int = 0) -> list[Array]:
        """Each difference is tested once, for all the templates that it belongs to."""
        distances, tolerance = magnitude(differences), coarse.thresholds[..., None]
        if coarse.temperature is not None:
            # This changes no value, but has the tolerance need a gradient. Without one, XLA fuses
            # the whole backward pass into a single loop, which is seven times slower.
            sigma = coarse.sigma[..., None]
            tolerance = namespace(sigma).where(sigma < 0, sigma, tolerance)
        strict = self.strict and coarse.temperature is None
        close = distances < tolerance if strict else coarse.within(distances, tolerance)
        count = close.shape[-1] - self.span
        both = operator.and_ if close.dtype == bool else operator.mul
        shorter = reduce(both, lagged(close, self.m, self.delay, count + unextended))
        return [shorter, both(shorter[..., :count], close[..., self.span :])]


@dataclass(frozen=True)
class CrossMatches(Matches):
    """The same, for one template from each of two series."""

    @property
    def least_length(self) -> int:
        return self.span + 1

    def count(self, coarse: Coarse) -> Array:
        split = coarse.series.split
        first, second = self._side(coarse, slice(split)), self._side(coarse, slice(split, None))
        totals = sum_over_all(partial(self._scores, coarse), first, second)
        return _total(totals, most=first.valid[1].shape[-1] * second.valid[1].shape[-1])


@dataclass(frozen=True)
class WeightedMatches(Matches):
    """The sum over matching pairs of the mean variance of their two longer templates."""

    def count(self, coarse: Coarse) -> Array:
        # Each template gives half its variance to every match but the one with itself.
        weights, side = (
            variances(lagged(coarse.points, self.m + 1, self.delay)) / 2,
            self._side(coarse),
        )
        totals = sum_over_all(partial(self._scores, coarse), side, side, skip=1)
        sums = [(matches.astype(weights.dtype) * weights).sum(axis=-1) for matches in totals]
        return namespace(weights).stack(sums, axis=-1)


@dataclass(frozen=True)
class Neighbours(Matches):
    """The mean log share of the templates that match each one, itself included."""

    additive = False

    @property
    def least_length(self) -> int:
        return self.span + 1

    def count(self, coarse: Coarse) -> Array:
        # Unlike the others, it takes the last templates of m samples, which cannot be extended.
        valid = [unbroken(coarse.present, size, self.delay) for size in (self.m, self.m + 1)]
        totals = coarse.run(neighbours_of_each, self, coarse, Side(coarse.points, valid))
        return namespace(coarse.points).stack(list(map(_mean_log_share, totals, valid)), axis=-1)


def neighbours_of_each(_: Edges, tally: Neighbours, coarse: Coarse, side: Side) -> list[Array]:
    """At each length, how many templates match each one."""
    return sum_over_all(partial(tally._scores, coarse, unextended=tally.delay), side, side)


@dataclass(frozen=True)
class MatchesOfEach(Tally):
    """A count for each point: the other templates of m samples that match the one starting there.

    The kernels for gradients make `Neighbours` out of it.
    """

    m: int
    delay: int
    additive = False
    relaxes = True

    def width_for(self, length: int, grid: Grid) -> int:
        return length

    def count(self, coarse: Coarse) -> Array:
        def scores(differences: Array) -> list[Array]:
            close = coarse.within(magnitude(differences), coarse.thresholds[..., None])
            return [reduce(operator.mul, lagged(close, self.m, self.delay))]

        side = Side(coarse.points, [unbroken(coarse.present, self.m, self.delay)])
        return pad(sum_over_all(scores, side, side, skip=1)[0], coarse.width)


@dataclass(frozen=True)
class Similarities(Templates):
    """The sum over pairs of exp(-(distance / tolerance) ** power), template means removed."""

    power: float
    smooth = True

    def __post_init__(self) -> None:
        super().__post_init__()
        set_checked(self, power=positive("power", self.power))

    def score(self, differences: list[Array], tolerance: Array, coarse: Coarse) -> Array:
        return self.similarity(differences, sharpness(tolerance))

    def similarity(self, differences: list[Array], inverse: Array) -> Array:
        """Plain arithmetic, for kernels too. `inverse` is that of the tolerance."""
        distance = reduce(namespace(inverse).maximum, map(magnitude, deviations(differences)))
        return Membership("exponential", self.power, 1).at(distance * inverse)


def _total(totals: list[Array], most: int) -> Array:
    """Templates' counts added up. JAX may have only int32: past its range, floats must serve."""
    xp = namespace(totals[0])
    if totals[0].dtype == np.int32 and most >= 2**31:
        totals = [total.astype(np.float32) for total in totals]
    return xp.stack([total.sum(axis=-1) for total in totals], axis=-1)


def _mean_log_share(matches: Array, valid: Array) -> Array:
    xp = namespace(matches)
    templates = valid.sum(axis=-1)
    shares = xp.where(valid, matches / xp.maximum(templates, 1)[..., None], 1)
    return ratio(xp.log(shares).sum(axis=-1), templates)
