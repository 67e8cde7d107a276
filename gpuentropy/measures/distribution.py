"""The entropy of a histogram of patterns: Shannon's, or Bandt's (2017) distance from noise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.arrays import Array
from ..backends.formulas import SumOverShares
from ..backends.job import Recipe
from ..backends.tallies import Patterns
from ..checks import flag, positive

LARGEST_M = 100


def shannon(xp: Any, real: Any, patterns: int) -> Callable[[Array], Array]:
    tiny = np.finfo(real).tiny  # so that an empty bin gives 0, not NaN

    def term(share: Array) -> Array:
        return -share * xp.log(share + tiny)

    return term


def distance_from_even(xp: Any, real: Any, patterns: int) -> Callable[[Array], Array]:
    even = real(1 / patterns)

    def term(share: Array) -> Array:
        excess = share - even
        return excess * excess

    return term


def pattern_recipe(
    tally: Patterns, cut_points: Callable[..., Array], reverse: Any, normalize: Any, base: Any
) -> Recipe:
    if positive("base", base) == 1:
        raise ValueError("base must not be 1; use 2 for bits, or the default for nats")
    patterns, normalized = tally.size, flag("normalize", normalize)
    if flag("reverse", reverse):
        formula = SumOverShares(distance_from_even, patterns, 1 - 1 / patterns if normalized else 1)
    else:
        formula = SumOverShares(shannon, patterns, math.log(patterns if normalized else base))
    return Recipe(tally, cut_points, formula)
