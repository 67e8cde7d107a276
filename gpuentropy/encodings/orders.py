"""The order of a vector's samples."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul

import numpy as np

from ..core import symbols
from ..core.arrays import Array, namespace
from ..core.edges import Edges
from ..core.series import Coarse
from ..core.vectors import lagged
from .arithmetic import Arithmetic


@dataclass(frozen=True)
class Orders(Arithmetic):
    """A sample's digit is the number of later samples below it, so ties rank by position."""

    least_m = 2
    cuts = closed = 0  # it needs no thresholds

    @property
    def radices(self) -> tuple[int, ...]:
        return tuple(range(self.m, 1, -1))

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        return [
            sum(1 * (later < sample) for later in vector[k + 1 :])
            for k, sample in enumerate(vector[:-1])
        ]

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        return (self.soft_shares(coarse, steepness) * weights[..., None, :]).sum(axis=-1)

    def soft_shares(self, coarse: Coarse, steepness: Array) -> Array:
        """(..., order, vectors). The product of all pairs' sigmoids, normalised, is a softmax."""
        import jax
        import jax.numpy as jnp

        rises = jnp.stack(_rises(lagged(coarse.points, self.m, self.delay), steepness), axis=-2)
        rankings = np.array(self._rankings(), rises.dtype)
        return jax.nn.softmax(jnp.matmul(rankings, rises, precision="highest"), axis=-2)

    def soft_vector(
        self, vector: list[Array], weight: Array, steepness: Array, cuts: list[Array]
    ) -> list[Array]:
        """What one vector adds to each bin of `soft_histogram`, on symbols for the kernels."""
        rises = _rises(vector, steepness)[1:]  # the first is 0
        logits = [reduce(add, map(mul, ranks[1:], rises)) for ranks in self._rankings()]
        top = symbols.stop_gradient(reduce(symbols.maximum, logits))
        odds = [symbols.exp(logit - top) for logit in logits]
        each = weight / reduce(add, odds)
        return [own * each for own in odds]

    def _rankings(self) -> list[tuple[int, ...]]:
        return list(itertools.permutations(range(self.m)))


def _rises(vector: list[Array], steepness: Array) -> list[Array]:
    return [(sample - vector[0]) * steepness for sample in vector]


@dataclass(frozen=True)
class TiedOrders(Arithmetic):
    """A sample's digit is the number of samples below it, so that equal ones share a rank.

    Bian's patterns say how often a value recurs but not where, so there a recurrence's digit is m.
    """

    is_bians: bool
    least_m = 2

    @property
    def radices(self) -> tuple[int, ...]:
        return (self.m + self.is_bians,) * self.m

    @property
    def possible(self) -> int:
        """How many patterns can occur: a sum over the number of distinct values in a vector."""
        m, total = self.m, 0
        for k in range(1, m + 1):
            if self.is_bians:
                total += math.comb(m - 1, k - 1) * math.factorial(m) // math.factorial(k)
            else:
                total += sum((-1) ** j * math.comb(k, j) * (k - j) ** m for j in range(k))
        return total

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        digits = []
        for k, sample in enumerate(vector):
            rank = sum(1 * (other < sample) for other in [*vector[:k], *vector[k + 1 :]])
            for earlier in vector[:k] if self.is_bians else ():
                rank = namespace(sample).where(earlier == sample, self.m, rank)
            digits.append(rank)
        return digits

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        raise TypeError("any change to a sample breaks its ties, so they have no gradient")
