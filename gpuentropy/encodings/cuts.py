"""Encodings whose digits say how many cut points lie below a value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ..core import symbols
from ..core.arrays import Array
from ..core.relaxation import soft_above
from ..core.series import Coarse
from ..core.vectors import lagged
from .encoding import Encoding, joint_histogram


@dataclass(frozen=True)
class ByCuts(Encoding):
    """The recipe's thresholds are the cut points, ascending. A subclass needs only `compared`."""

    cuts: int
    closed: int = 0  # this many of the lowest cut points count when they are merely equalled

    def compared(self, vector: list[Array]) -> list[Array]:
        """From a vector's samples, the value that gives each digit."""
        raise NotImplementedError

    @cached_property
    def radices(self) -> tuple[int, ...]:
        return (self.cuts + 1,) * len(self.compared([np.ones(1)] * self.m))

    def digits(self, coarse: Coarse) -> list[Array]:
        def cuts_below(values: Array) -> Array:
            cuts = (coarse.thresholds[..., k, None] for k in range(self.cuts))
            return sum(
                1 * (values >= c if k < self.closed else values > c) for k, c in enumerate(cuts)
            )

        return self._classified(coarse.points, cuts_below)

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        classify = partial(_shares_of_classes, coarse.thresholds, steepness)
        return joint_histogram(self._classified(coarse.points, classify), weights)

    def soft_vector(
        self, vector: list[Array], weight: Array, steepness: Array, cuts: list[Array]
    ) -> list[Array]:
        """What one vector adds to each bin of `soft_histogram`, on symbols for the kernels."""
        shares = [weight]
        for value in self.compared(vector):
            above = [1, *(soft_above(value, cut, steepness) for cut in cuts), 0]
            classes = [symbols.maximum(low - high, 0) for low, high in pairwise(above)]
            shares = [share * own for share in shares for own in classes]
        return shares

    def _classified(self, points: Array, classify: Callable[[Array], Array]) -> list[Array]:
        return [classify(values) for values in self.compared(lagged(points, self.m, self.delay))]


@dataclass(frozen=True)
class Amplitudes(ByCuts):
    """A digit for each sample."""

    def compared(self, vector: list[Array]) -> list[Array]:
        return vector

    def _classified(self, points: Array, classify: Callable[[Array], Array]) -> list[Array]:
        """Each sample is classified once, for all the vectors that hold it."""
        return lagged(classify(points), self.m, self.delay)


@dataclass(frozen=True)
class Slopes(ByCuts):
    """A digit for the difference between each sample and the one before."""

    least_m = 2

    def compared(self, vector: list[Array]) -> list[Array]:
        return [later - earlier for earlier, later in pairwise(vector)]

    def _classified(self, points: Array, classify: Callable[[Array], Array]) -> list[Array]:
        (slopes,) = self.compared(lagged(points, 2, self.delay))
        return lagged(classify(slopes), self.m - 1, self.delay)


def _shares_of_classes(cuts: Array, steepness: Array, values: Array) -> Array:
    """(..., class, time): the drop from each cut point's sigmoid to that of the next."""
    import jax.numpy as jnp

    above = soft_above(values[..., None, :], cuts[..., None], steepness[..., None])
    ends = jnp.ones_like(above[..., :1, :])
    return jnp.maximum(-jnp.diff(above, axis=-2, prepend=ends, append=0 * ends), 0)
