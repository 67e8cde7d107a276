"""The two shapes of formula that a kernel can apply as well as array code can.

Any function of the counts may be a recipe's formula. These are given as plain arithmetic on one
number at a time, with functions from a module `xp`, so that a GPU can also compile them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from .arrays import Array, namespace


@dataclass(frozen=True)
class OfTwoTotals:
    """A function of the totals for the shorter and the longer templates."""

    arithmetic: Callable[[Any], Callable[[Array, Array], Array]]  # given xp

    def __call__(self, counts: Array) -> Array:
        return self.arithmetic(namespace(counts))(counts[:, 0], counts[:, 1])


Term = Callable[[Any, Any, int], Callable[[Array], Array]]  # given xp, a float type and `patterns`


@dataclass(frozen=True)
class SumOverShares:
    """The sum of a term for each pattern's share of a histogram, over a divisor."""

    term: Term
    patterns: int  # how many are possible; a histogram may have fewer bins
    divisor: float

    def __call__(self, counts: Array) -> Array:
        term = _bound(self.term, namespace(counts), counts.dtype.type, self.patterns)
        total = term(counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)
        if without_a_bin := self.patterns - counts.shape[1]:
            total = total + without_a_bin * self._term_of_zero
        return total / self.divisor

    @cached_property
    def _term_of_zero(self) -> float:
        return float(self.term(np, np.float64, self.patterns)(0.0))


@cache
def _bound(term: Term, xp: Any, real: Any, patterns: int) -> Callable[[Array], Array]:
    return term(xp, real, patterns)
