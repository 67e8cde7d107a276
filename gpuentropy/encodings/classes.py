"""Ways to put each sample of a series in a class, and words of those classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from statistics import NormalDist

import numpy as np

from ..core.arrays import Array, library, namespace, quotient
from ..core.checks import one_of, whole
from ..core.edges import Edges
from ..core.series import Coarse
from ..core.vectors import at_lags
from ..loops.vectors import mapped
from .arithmetic import Arithmetic

MAPPINGS = ("ncdf", "linear", "quantile", "rank")
HALVES = ("median", "mean")
MOST_CLASSES = 1000
MOST_BINS = 2**16


@dataclass(frozen=True)
class Classes:
    count: int
    mapping: str

    @classmethod
    def checked(cls, classes: int, mapping: str, also: Sequence[str] = ()) -> "Classes":
        one_of("mapping", mapping, [*also, *MAPPINGS])
        if (
            count := whole("classes", classes, least=2, most=MOST_CLASSES)
        ) > 2 and mapping in HALVES:
            raise ValueError(f"mapping={mapping!r} makes 2 classes, not {count}; try 'quantile'")
        return cls(count, mapping)

    def of(self, coarse: Coarse) -> Array:
        """Each point's class, as a number."""
        if self.mapping == "linear":
            return coarse.run(mapped, _in_equal_bins, [coarse.points], self.equal_bins(coarse))[0]
        values, cuts = self._compared(coarse)
        count = _cuts_passed if self.mapping in HALVES else _cuts_reached
        return coarse.run(mapped, count, [values], [coarse.sigma, *cuts])[0]

    def equal_bins(self, coarse: Coarse) -> list[Array]:
        """The numbers that `equal_bin` takes."""
        low, high = coarse.extent()
        return [low, high - low, float(self.count)]

    def _compared(self, coarse: Coarse) -> tuple[Array, list[Array]]:
        xp, points, number, count = (
            namespace(coarse.points),
            coarse.points,
            coarse.number,
            self.count,
        )
        if self.mapping == "ncdf":
            return points, [coarse.mean + z * coarse.sigma for z in normal_quantiles(count)]
        if self.mapping in HALVES:
            return points, [middle_of(coarse, self.mapping)]
        # k N / count, in two parts so that nothing overflows
        k = xp.arange(1, count)
        places, rest = (
            k * (number // count) + k * (number % count) // count,
            k * (number % count) % count,
        )
        if self.mapping == "rank":  # a half is rounded to the even place
            places = places + (2 * rest + places % 2 > count)
            if coarse.temperature is None:
                ranks = xp.argsort(stable_order(coarse.filled(np.inf)), axis=-1)
                return ranks, [places[..., c : c + 1] for c in range(count - 1)]
        else:
            places = places - (rest == 0)
        cuts = _in_order(coarse, places)
        return points, [cuts[..., c : c + 1] for c in range(count - 1)]


def middle_of(coarse: Coarse, kind: str) -> Array:
    """The "mean" or the "median" of each series, as (..., 1)."""
    xp, number = namespace(coarse.points), coarse.number
    if kind == "mean":
        return quotient(
            coarse.points.sum(axis=-1, keepdims=True), number.astype(coarse.points.dtype)
        )
    return _in_order(coarse, (number - xp.arange(2)) // 2).mean(axis=-1, keepdims=True)


def _in_order(coarse: Coarse, places: Array) -> Array:
    """The points at these places once they are sorted, or 0 if there are none."""
    xp, number = namespace(coarse.points), coarse.number
    ascending = xp.sort(coarse.filled(np.inf), axis=-1)
    found = xp.take_along_axis(ascending, xp.clip(places, 0, xp.maximum(number - 1, 0)), axis=-1)
    return xp.where(number > 0, found, 0)


def equal_bins(name: str, bins: int) -> Classes:
    return Classes(whole(name, bins, least=2, most=MOST_BINS), "linear")


def equal_bin(edges: Edges, value: Array, low: Array, span: Array, bins: Array) -> Array:
    """The division comes last, so that a whole number on an edge is in the bin above it."""
    return edges.level(quotient((value - low) * bins, span), bins)


def stable_order(values: Array) -> Array:
    """The places of the values in ascending order, equal ones as they come."""
    kind = {"kind": "stable"} if library(values) == "numpy" else {}  # the others always are
    return namespace(values).argsort(values, axis=-1, **kind)


@cache
def normal_quantiles(classes: int) -> tuple[float, ...]:
    return tuple(NormalDist().inv_cdf(k / classes) for k in range(1, classes))


def normal_share(coarse: Coarse) -> Array:
    """Φ((x − mean) / σ) of each point."""
    module = {"numpy": "scipy", "cupy": "cupyx.scipy", "jax": "jax.scipy"}[library(coarse.points)]
    return import_module(f"{module}.special").erfc(coarse.standard * -math.sqrt(0.5)) / 2


def _in_equal_bins(edges: Edges, values: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    return [equal_bin(edges, value, *numbers) for value in values]


def _cuts_reached(edges: Edges, values: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    return [sum(edges.above(values[0], cut, numbers[0], or_at=True) for cut in numbers[1:])]


def _cuts_passed(edges: Edges, values: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    return [sum(edges.above(values[0], cut, numbers[0]) for cut in numbers[1:])]


@dataclass(frozen=True)
class Words(Arithmetic):
    """A digit for each sample: its class. If they `are_given`, the points are classes already."""

    classes: Classes
    are_given: bool = False

    @property
    def radices(self) -> tuple[int, ...]:
        return (self.classes.count,) * self.m

    def vector(self, coarse: Coarse) -> list[Array]:
        is_ready = self.are_given or self._bins_as_it_goes
        return at_lags(coarse.points if is_ready else self.classes.of(coarse), self.lags)

    def numbers(self, coarse: Coarse) -> list[Array]:
        return self.classes.equal_bins(coarse) if self._bins_as_it_goes else []

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        return _in_equal_bins(edges, vector, numbers) if numbers else list(vector)

    @property
    def _bins_as_it_goes(self) -> bool:
        """For a short word, that is quicker than a pass of its own."""
        return self.classes.mapping == "linear" and self.m <= 2 and not self.are_given
