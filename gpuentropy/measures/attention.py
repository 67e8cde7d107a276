"""Attention entropy."""

from typing import Any

from ..core.arrays import Array
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.values import Value
from ..formulas.shares import WITHOUT_K, Entropy
from ..loops.turns import turn_intervals


@measure(extends=Entropy, fixes=WITHOUT_K)
def attention_entropy(**options: Any) -> Recipe:
    """The mean entropy of four sets of intervals: from a peak or a trough to the next of each.

    A flat one lies at its middle, rounded down. With fewer than four of them the value is NaN.

    Source: Yang et al. 2020.
    """
    return Recipe(Value(_entropy, (Entropy(**options),), least=6, gradient=None))


def _entropy(coarse: Coarse, entropy: Entropy) -> Array:
    return entropy.of_counts(coarse.run(turn_intervals, coarse.points, coarse.mask)).mean(axis=-2)
