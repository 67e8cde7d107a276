"""Encodings that are plain arithmetic on one vector, which kernels compile."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.arrays import Array, namespace
from ..core.edges import Edges
from ..core.series import Coarse
from ..core.vectors import at_lags
from ..loops.vectors import codes_and_weights, mapped
from .encoding import Encoding, joint_histogram


@dataclass(frozen=True)
class Arithmetic(Encoding):
    """A subclass has `radices` and `pattern`. Its gradient follows from its use of the edges."""

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        """A vector's digits, and after them its weight if that is not 1."""
        raise NotImplementedError

    def vector(self, coarse: Coarse) -> list[Array]:
        return at_lags(coarse.points, self.lags)

    def numbers(self, coarse: Coarse) -> list[Array]:
        """What `pattern` needs to know of the series, each (..., 1) or a float."""
        return []

    def code(self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
        """The pattern, with its digits as one number."""
        code, *others = self.pattern(edges, vector, numbers)
        for radix in self.radices[1:]:
            code = code * radix + others.pop(0)
        return [code, *others]

    def weighed(self, coarse: Coarse, weights: Array) -> tuple[list[Array], Array]:
        found, count = self._found(coarse), len(self.radices)
        digits = [codes_and_weights([digit], weights)[0] for digit in found[:count]]
        return digits, codes_and_weights(found[count - 1 :], weights)[1]

    def digits(self, coarse: Coarse) -> list[Array]:
        return self.weighed(coarse, self.usable(coarse))[0]

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        """A digit that is not whole is shared between the two that it lies between."""
        xp, found, count = namespace(weights), self._found(coarse), len(self.radices)
        shares = [
            between(digit[..., None, :], xp.arange(radix, dtype=weights.dtype)[:, None])
            for digit, radix in zip(found[:count], self.radices, strict=True)
        ]
        return joint_histogram(shares, weights * found[count] if found[count:] else weights)

    def _found(self, coarse: Coarse) -> list[Array]:
        return coarse.run(mapped, self.pattern, self.vector(coarse), self.numbers(coarse))


def between(position: Array, whole: Array) -> Array:
    """The share that a whole number has of a position, falling from 1 there to 0 at the next."""
    xp = namespace(position)
    return xp.maximum(1 - xp.maximum(position - whole, whole - position), 0)
