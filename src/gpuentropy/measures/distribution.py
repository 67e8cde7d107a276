"""The entropy of a histogram of patterns: Shannon's, or Bandt's (2017) distance from noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..backends.arrays import Array, namespace
from ..backends.job import Recipe
from ..backends.tallies import Patterns
from ..checks import flag, positive

LARGEST_M = 100


@cache
def _tiny(dtype: np.dtype) -> float:
    return float(np.finfo(dtype).tiny)


@dataclass(frozen=True)
class PatternEntropy:
    patterns: int  # how many are possible; a histogram may have fewer bins
    reverse: bool
    normalize: bool
    base: float

    def __call__(self, counts: Array) -> Array:
        xp = namespace(counts)
        shares = counts / counts.sum(axis=1, keepdims=True)
        if self.reverse:
            # The sum of (share - even) ** 2 over all patterns, those without a bin included.
            even, bins = 1 / self.patterns, counts.shape[1]
            distance = bins * shares.var(axis=1) + (1 / bins - even)
            return distance / (1 - even) if self.normalize else distance
        shares *= xp.log(shares + _tiny(shares.dtype))  # so that an empty bin gives 0, not NaN
        return 0.0 - shares.sum(axis=1) / math.log(self.patterns if self.normalize else self.base)


def pattern_recipe(
    tally: Patterns, cut_points: Callable[..., Array], reverse: Any, normalize: Any, base: Any
) -> Recipe:
    if positive("base", base) == 1:
        raise ValueError("base must not be 1; use 2 for bits, or the default for nats")
    options = flag("reverse", reverse), flag("normalize", normalize), float(base)
    return Recipe(tally, cut_points, PatternEntropy(tally.size, *options))
