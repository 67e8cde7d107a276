"""Diversity and increment entropy, whose patterns are shapes that no gain changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, magnitude, namespace, quotient, root
from ..core.checks import whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import PEAK, Coarse
from ..counts.patterns import Patterns
from ..encodings.arithmetic import Arithmetic
from ..encodings.classes import equal_bins
from ..formulas.shares import entropy_of_shares


@dataclass(frozen=True)
class Neighbouring(Arithmetic):
    """It takes two vectors: one, and then the one that starts a sample later."""

    least_m = 2

    @property
    def lags(self) -> Sequence[int]:
        return [*super().lags, *(lag + 1 for lag in super().lags)]


@measure(extends=entropy_of_shares)
def diversity_entropy(m: int = 4, delay: int = 1, bins: int = 30, **options: Any) -> Recipe:
    """−Σ p log p over K equal bins, from −1 to 1, of the cosine between each vector and the next.

    Zero vectors are skipped. The value is usually normalised.

    Source: Wang, Si and Li 2021.
    """
    cosines = Cosines(m, delay, equal_bins("bins", bins).count)
    return Recipe(Patterns(cosines), entropy_of_shares(cosines.size, **options))


@dataclass(frozen=True)
class Cosines(Neighbouring):
    bins: int

    @property
    def radices(self) -> tuple[int, ...]:
        return (self.bins,)

    def numbers(self, coarse: Coarse) -> list[Array]:
        return [coarse.origin]

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        samples = [
            (sample + numbers[0]) * (1 / PEAK) for sample in vector
        ]  # so that no product overflows
        one, other = samples[: self.m], samples[self.m :]
        lengths = root(sum(a * a for a in one) * sum(b * b for b in other))
        dot = sum(a * b for a, b in zip(one, other, strict=True))
        return [
            edges.level(quotient((dot + lengths) * (self.bins / 2), lengths), self.bins),
            lengths > 0,
        ]


@measure(
    extends=entropy_of_shares, options={"resolution": "R, the largest size that is told apart."}
)
def increment_entropy(m: int = 2, delay: int = 1, resolution: int = 4, **options: Any) -> Recipe:
    """−Σ p log p over the K = (2R + 1)^m words of the signs and sizes of m first differences.

    A difference v has the size min(R, floor(R abs(v) / s)), where s is the σ of its vector, with
    divisor m − 1. If s is 0, so are the sizes. The paper divides the value by m − 1.

    Source: Liu et al. 2016.
    """
    words = Increments(m, delay, whole("resolution", resolution, most=1000))
    return Recipe(Patterns(words), entropy_of_shares(words.size, **options))


@dataclass(frozen=True)
class Increments(Neighbouring):
    resolution: int

    @property
    def radices(self) -> tuple[int, ...]:
        return (2 * self.resolution + 1,) * self.m

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        xp, m, most = namespace(vector[0]), self.m, self.resolution
        steps = [b - a for a, b in zip(vector[:m], vector[m:], strict=True)]
        rises = [step - steps[0] for step in steps[1:]]
        # With one division, so that whole numbers stay on the edges that they lie on.
        spread = root(
            xp.maximum(m * sum(x * x for x in rises) - sum(rises) ** 2, 0) / (m * (m - 1))
        )
        sizes = (edges.level(quotient(most * magnitude(step), spread), most + 1) for step in steps)
        return [
            most + xp.where(step < 0, -size, size) for step, size in zip(steps, sizes, strict=True)
        ]
