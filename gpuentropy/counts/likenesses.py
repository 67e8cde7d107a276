"""How alike two templates are, from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np

from ..core.arrays import Array, magnitude, namespace, quotient, root
from ..core.checks import one_of, positive, set_checked
from ..core.edges import Edges
from ..core.relaxation import sharpness
from ..core.series import Coarse
from ..core.vectors import deviations
from ..loops.pairs import Pairing, Stretches
from .embeddings import Sides

Places = Sequence[Array]
METRICS = ("chebyshev", "euclidean")


def largest_difference(one: Places, other: Places) -> Array:
    return reduce(
        namespace(one[0]).maximum, (magnitude(a - b) for a, b in zip(one, other, strict=True))
    )


def summed_squares(one: Places, other: Places) -> Array:
    return reduce(lambda a, b: a + b, ((a - b) ** 2 for a, b in zip(one, other, strict=True)))


def chebyshev(edges: Edges, one: Places, other: Places, numbers: Places) -> list[Array]:
    return [largest_difference(one, other)]


def euclidean(edges: Edges, one: Places, other: Places, numbers: Places) -> list[Array]:
    return [root(summed_squares(one, other))]


@dataclass(frozen=True)
class Likeness:
    smooth: ClassVar[bool] = False
    nests: ClassVar[bool] = True  # whether it takes the samples as they are

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        raise NotImplementedError

    def limit(self, tolerance: Array, coarse: Coarse) -> Array:
        """The tolerance, in the form that `of` needs."""
        return tolerance

    def reach(self, tolerance: Array) -> Array:
        """Templates whose first places are further apart than this score 0."""
        return np.inf

    def prepared(self, side: Stretches) -> Stretches:
        return side

    def pairing(self, coarse: Coarse, sides: Sides, *, at_both_lengths: bool = False) -> Pairing:
        own, others = sides
        score, tolerance = self._both if at_both_lengths else self._one, coarse.tolerance
        numbers, reach = [self.limit(tolerance, coarse)], self.reach(tolerance)
        return Pairing(score, self.prepared(own), others and self.prepared(others), numbers, reach)

    def _one(self, edges: Edges, one: Places, other: Places, numbers: Places) -> list[Array]:
        return [self.of(edges, one, other, numbers[0])]

    def _both(self, edges: Edges, one: Places, other: Places, numbers: Places) -> list[Array]:
        return self._one(edges, one[:-1], other[:-1], numbers) + self._one(
            edges, one, other, numbers
        )


@dataclass(frozen=True)
class Within(Likeness):
    """1 if the largest difference is at most the tolerance or, if `strict`, below it."""

    strict: bool = False

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        return edges.within(largest_difference(one, other), limit)

    def limit(self, tolerance: Array, coarse: Coarse) -> Array:
        if not self.strict or coarse.temperature is not None:
            return tolerance
        xp = namespace(tolerance)
        return xp.where(tolerance > 0, xp.nextafter(tolerance, 0 * tolerance), -1)

    def reach(self, tolerance: Array) -> Array:
        return tolerance * 1.000001  # a root may round down


@dataclass(frozen=True)
class WithinBall(Within):
    """The same for the Euclidean distance."""

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        return edges.within(summed_squares(one, other), limit)

    def limit(self, tolerance: Array, coarse: Coarse) -> Array:
        """The largest square whose root is within the tolerance, so that no pair needs a root."""
        xp, radius = namespace(tolerance), super().limit(tolerance, coarse)
        square = radius * radius
        for _ in range(2 * (coarse.temperature is None)):
            larger = xp.nextafter(square, 2 * square)
            square = xp.where(xp.sqrt(larger) <= radius, larger, square)
        return xp.where(radius < 0, -1, square)


@dataclass(frozen=True)
class WithinAngle(WithinBall):
    """1 if the angle is at most π times the tolerance. A zero vector matches nothing."""

    nests = False

    def prepared(self, side: Stretches) -> Stretches:
        length = root(sum(place * place for place in side.places))
        return Stretches([quotient(x, length) for x in side.places], side.usable & (length > 0))

    def limit(self, tolerance: Array, coarse: Coarse) -> Array:
        return self.reach(tolerance) ** 2

    def reach(self, tolerance: Array) -> Array:
        """The chord of that angle, and enough more that rounding loses no pair on the edge."""
        xp = namespace(tolerance)
        rounding = 8 * float(np.finfo(tolerance.dtype).eps)
        return 2 * xp.sin(xp.minimum(tolerance, 1) * (math.pi / 2)) + rounding


@dataclass(frozen=True)
class WithinRange(Likeness):
    """1 if (max − min) / (max + min) of the absolute differences is at most the tolerance."""

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        xp = namespace(one[0])
        sizes = [magnitude(a - b) for a, b in zip(one, other, strict=True)]
        most, least = reduce(xp.maximum, sizes), reduce(xp.minimum, sizes)
        return xp.where(most > 0, edges.within(quotient(most - least, most + least), limit), 0)


@dataclass(frozen=True)
class MostlyWithin(Likeness):
    """1 if at least this share of the places are within the tolerance."""

    share: float

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        close = sum(
            1 * edges.within(magnitude(a - b), limit) for a, b in zip(one, other, strict=True)
        )
        needed = next(count for count in range(len(one) + 1) if count / len(one) >= self.share)
        return edges.above(close, needed - 0.5, 1.0)


MEMBERSHIPS = (
    "exponential",
    "triangular",
    "trapezoidal",
    "z_shaped",
    "bell",
    "constant_gaussian",
    "sigmoid",
)


@dataclass(frozen=True)
class Membership(Likeness):
    """A function of u, the distance in tolerances, after each template has lost its mean."""

    membership: str = "exponential"
    power: float = 2
    width: float = 0.25
    smooth, nests = True, False

    def __post_init__(self) -> None:
        one_of("membership", self.membership, MEMBERSHIPS)
        set_checked(self, power=positive("power", self.power), width=positive("width", self.width))

    def prepared(self, side: Stretches) -> Stretches:
        return Stretches(list(deviations(list(side.places))), side.usable)

    def limit(self, tolerance: Array, coarse: Coarse) -> Array:
        return sharpness(tolerance)

    def of(self, edges: Edges, one: Places, other: Places, limit: Array) -> Array:
        return self.at(largest_difference(one, other) * limit)

    def at(self, u: Array) -> Array:
        xp = namespace(u)
        match self.membership:
            case "exponential":
                return xp.exp(-_capped_power(u, self.power, 1000))
            case "triangular":
                return xp.maximum(1 - u, 0)
            case "trapezoidal":
                return xp.clip(2 - u, 0, 1)
            case "z_shaped":
                w = xp.clip(u - 1, 0, 1)
                return xp.where(w <= 0.5, 1 - 2 * w**2, 2 * (1 - w) ** 2)
            case "bell":
                return 1 / (1 + _capped_power(u, 2 * self.power, 1e18))
            case "constant_gaussian":
                return xp.exp(-math.log(2) * xp.clip(u - 1, 0, 40) ** 2)
        rest = xp.exp(xp.minimum((1 - u) / self.width, 40))
        return rest / (1 + rest)


def _capped_power(u: Array, power: float, most: float) -> Array:
    """It cannot overflow, and its gradient is finite at 0."""
    xp = namespace(u)
    u = xp.minimum(u, min(most ** (1 / max(power, 0.1)), 1e30))
    return u**power if power in (1, 2) else xp.where(u > 0, xp.where(u > 0, u, 1) ** power, 0)
