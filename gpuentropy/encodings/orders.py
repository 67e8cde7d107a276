"""The order of a vector's samples."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.series import Coarse
from ..core.vectors import lagged
from .encoding import Encoding


@dataclass(frozen=True)
class Orders(Encoding):
    """A sample's digit is the number of later samples below it, so ties rank by position."""

    least_m = 2
    cuts = closed = 0  # it needs no thresholds

    @property
    def radices(self) -> tuple[int, ...]:
        return tuple(range(self.m, 1, -1))

    def digits(self, coarse: Coarse) -> list[Array]:
        vector = lagged(coarse.points, self.m, self.delay)
        return [
            sum(1 * (later < sample) for later in vector[k + 1 :])
            for k, sample in enumerate(vector[:-1])
        ]

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        """Normalised, the product of sigmoids over all pairs is this softmax over rankings."""
        import jax
        import jax.numpy as jnp

        vector = lagged(coarse.points, self.m, self.delay)
        rises = jnp.stack([(sample - vector[0]) * steepness for sample in vector], axis=-2)
        rankings = np.array(list(itertools.permutations(range(self.m))), rises.dtype)
        shares = jax.nn.softmax(jnp.matmul(rankings, rises, precision="highest"), axis=-2)
        return (shares * weights[..., None, :]).sum(axis=-1)
