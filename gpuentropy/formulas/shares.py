"""Formulas of the shares of a histogram's patterns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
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


# Given xp and a float type, a function of a pattern's share and of the share that is even.
Term = Callable[[Any, Any], Callable[[Array, Any], Array]]


@dataclass(frozen=True)
class SumOverShares:
    """The sum of a term for each pattern's share of a histogram, over a divisor.

    The term is plain arithmetic, with functions from a module `xp`, so that kernels can compile it.
    """

    term: Term
    patterns: int  # how many are possible; a histogram may have fewer bins
    divisor: float

    def __call__(self, counts: Array) -> Array:
        term, even = self.term(namespace(counts), counts.dtype.type), 1 / self.patterns
        total = term(counts / counts.sum(axis=1, keepdims=True), even).sum(axis=1)
        if without_a_bin := self.patterns - counts.shape[1]:
            total = total + without_a_bin * float(self.term(np, np.float64)(0.0, even))
        return total / self.divisor


def shannon(xp: Any, real: Any) -> Callable[[Array, Any], Array]:
    tiny = np.finfo(real).tiny  # so that an empty bin gives 0, not NaN

    def term(share: Array, even: Any) -> Array:
        return -share * xp.log(share + tiny)

    return term


def distance_from_even(xp: Any, real: Any) -> Callable[[Array, Any], Array]:
    def term(share: Array, even: Any) -> Array:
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
        return SumOverShares(distance_from_even, patterns, 1 - 1 / patterns if normalized else 1.0)
    return SumOverShares(shannon, patterns, math.log(patterns if normalized else base))
