"""Bubble entropy, from the swaps that a bubble sort of each vector would make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ..core.arrays import Array
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.values import Value
from ..encodings.arithmetic import Arithmetic
from ..formulas.shares import Entropy
from .transitions import entropy_gained


@measure
def bubble_entropy(m: int = 10, delay: int = 1) -> Recipe:
    """(R(m + 1) − R(m)) / ln((m + 1) / (m − 1)), where R is −ln Σ p² over the numbers of swaps.

    A vector needs a swap for each pair whose earlier sample is larger. m matters little.

    Source: Manis, Aktaruzzaman and Sassi 2017.
    """
    shorter, longer = (swaps := Swaps(m, delay)), Swaps(swaps.m + 1, delay)
    entropy = Entropy(base=(swaps.m + 1) / (swaps.m - 1), renyi=2)
    return Recipe(Value(entropy_gained, (shorter, longer, entropy), longer.lags[-1] + 1, "relaxed"))


@dataclass(frozen=True)
class Swaps(Arithmetic):
    least_m = 2

    @property
    def radices(self) -> tuple[int, ...]:
        return (math.comb(self.m, 2) + 1,)

    def numbers(self, coarse: Coarse) -> list[Array]:
        return [coarse.sigma]

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        return [sum(edges.above(a, b, numbers[0]) for a, b in combinations(vector, 2))]
