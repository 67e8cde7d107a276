"""Formulas of the shares of a histogram's patterns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import flag, positive


@dataclass(frozen=True)
class OfShares:
    """Any function(shares, patterns) of shares along the last axis, which it removes.

    There may be fewer shares than possible patterns, in no fixed order. The others are 0.
    """

    function: Callable[[Array, int], Array]
    patterns: int

    def __call__(self, counts: Array) -> Array:
        shares = counts / counts.sum(axis=1, keepdims=True)
        return self.function(shares.swapaxes(1, 2), self.patterns)


Term = Callable[[Any, Any, int], Callable[[Array], Array]]  # given xp, a float type and `patterns`


@dataclass(frozen=True)
class SumOverShares:
    """The sum of a term for each pattern's share of a histogram, over a divisor.

    The term is plain arithmetic, with functions from a module `xp`, so that a GPU can compile it.
    """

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


def entropy_of_shares(
    patterns: int, reverse: Any = False, normalize: Any = False, base: Any = math.e
) -> SumOverShares:
    """Shannon's entropy or, with `reverse`, Bandt's (2017) distance from even shares."""
    if positive("base", base) == 1:
        raise ValueError("base must not be 1; use 2 for bits, or the default for nats")
    normalized = flag("normalize", normalize)
    if flag("reverse", reverse):
        return SumOverShares(distance_from_even, patterns, 1 - 1 / patterns if normalized else 1)
    return SumOverShares(shannon, patterns, math.log(patterns if normalized else base))
