"""Permutation entropy, with its weights and its ways with ties."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..core.arrays import Array, magnitude, namespace
from ..core.checks import one_of, positive
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import at_lags
from ..counts.patterns import Patterns
from ..encodings.encoding import Encoding
from ..encodings.orders import Orders, TiedOrders
from ..formulas.shares import entropy_of_shares, order_of
from ..loops.vectors import mapped


@measure(
    extends=entropy_of_shares,
    options={
        "weighted": 'What a vector counts, in place of 1: with True its variance; with "amplitude" '
        "`mix` times its mean absolute sample and the rest times its mean absolute step; with "
        '"edge" its mean of √(1 + step²), to the `power`. Only the last depends on the units.',
        "ties": '"position" ranks the earlier of equal samples first. "weak" lets them share a '
        'rank, and so does "bian", which does not tell where a value recurs.',
        "mix": 'For weighted="amplitude", from 0 to 1.',
        "power": 'For weighted="edge".',
    },
)
def permutation_entropy(
    m: int = 3,
    delay: int = 1,
    weighted: bool | str = False,
    ties: str = "position",
    mix: float = 0.5,
    power: float = 1,
    **options: Any,
) -> Recipe:
    """−Σ p log p over the K = m! orders of the samples in vectors of m, `delay` apart.

    Source: Bandt and Pompe 2002; weighted, Fadlallah et al. 2013, Azami and Escudero 2016 and Huo
    et al. 2019; reverse, Bandt 2017; ties, Bian et al. 2012.

    >>> import gpuentropy as ge
    >>> print(ge.permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2).round(3))
    1.522
    """
    for name, is_given, needed in [("mix", mix != 0.5, "amplitude"), ("power", power != 1, "edge")]:
        if is_given and weighted != needed:
            raise ValueError(f"{name} is for weighted={needed!r}")
    weight: Any = weighted
    if isinstance(weighted, str):
        one_of("weighted, unless True or False,", weighted, ("amplitude", "edge"))
        weight = StepWeight(weighted == "edge", order_of("mix", mix, 1), positive("power", power))
    if one_of("ties", ties, ("position", "bian", "weak")) == "position":
        orders = Orders(m, delay)
        return Recipe(Patterns(orders, weight), entropy_of_shares(orders.size, **options))
    tied = TiedOrders(m, delay, is_bians=ties == "bian")
    return Recipe(Patterns(tied, weight), entropy_of_shares(tied.possible, **options))


@dataclass(frozen=True)
class StepWeight:
    is_edge: bool
    mix: Any
    power: float

    def __call__(self, coarse: Coarse, encoding: Encoding) -> Array:
        vector = at_lags(coarse.points, encoding.lags)
        return coarse.run(mapped, self.of_vector, vector, [coarse.origin, coarse.unit])[0]

    def of_vector(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        (origin, unit), steps = numbers, [b - a for a, b in pairwise(vector)]
        if self.is_edge:
            lengths = (namespace(step).sqrt(1 + (step * unit) ** 2) for step in steps)
            return [(sum(lengths) * (1 / len(steps))) ** self.power]
        size = sum(magnitude(sample + origin) for sample in vector) * (self.mix / len(vector))
        return [size + sum(map(magnitude, steps)) * ((1 - self.mix) / len(steps))]
