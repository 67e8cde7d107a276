"""Formulas of the shares of a histogram's patterns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..core.arrays import Array, logarithm, namespace, quotient
from ..core.checks import flag, positive, set_checked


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


@dataclass(frozen=True)
class Entropy:
    """Which entropy of a histogram to give, for any number of patterns."""

    reverse: bool = False
    normalize: bool = False
    base: float = math.e
    renyi: float | None = None
    tsallis: float | None = None

    def __post_init__(self) -> None:
        if (base := positive("base", self.base)) == 1:
            raise ValueError("base must not be 1; use 2 for bits, or the default for nats")
        set_checked(self, base=base, reverse=flag("reverse", self.reverse))
        set_checked(self, normalize=flag("normalize", self.normalize))
        set_checked(self, renyi=order_of("renyi", self.renyi, math.inf))
        set_checked(self, tsallis=order_of("tsallis", self.tsallis, 1000))
        if self.reverse + (self.renyi is not None) + (self.tsallis is not None) > 1:
            raise ValueError("reverse, renyi and tsallis are different formulas; choose one")
        if self.tsallis not in (None, 1) and base != math.e:
            raise ValueError("Tsallis's entropy has no logarithm, so it takes no base")

    def formula(self, patterns: int) -> SumOverShares | OfShares:
        if self.reverse:
            divisor = 1 - 1 / patterns if self.normalize else 1.0
            return SumOverShares(distance_from_even, patterns, divisor)
        if {self.renyi, self.tsallis} <= {None, 1}:
            return SumOverShares(
                shannon, patterns, math.log(patterns if self.normalize else self.base)
            )
        return OfShares(self, patterns)

    def of_counts(self, counts: Array, patterns: Array = 2) -> Array:
        """Along the last axis, which stays. `patterns` is a number, or (..., 1)."""
        total = counts.sum(axis=-1, keepdims=True)
        patterns = patterns[..., 0].astype(counts.dtype) if np.ndim(patterns) else patterns
        values = self(counts * quotient(1, total), patterns)[..., None]
        return namespace(counts).where(total > 0, values, np.nan)

    def __call__(self, shares: Array, patterns: Array) -> Array:
        xp = namespace(shares)
        patterns = patterns if np.ndim(patterns) else float(patterns)
        log_patterns = xp.log(patterns) if np.ndim(patterns) else math.log(patterns)
        if self.reverse:
            distance = (shares * shares).sum(axis=-1) - 1 / patterns
            return distance / (1 - 1 / patterns) if self.normalize else distance
        if (q := self.tsallis) is not None and q != 1:
            value = (1 - sum_of_powers(shares, q)) / (q - 1)
            return value * (q - 1) / (1 - patterns ** (1 - q)) if self.normalize else value
        if (alpha := self.renyi) is None or alpha == 1:
            value = shannon(xp, shares.dtype.type)(shares, 0).sum(axis=-1)
        else:  # about the largest share, so that no power underflows
            largest = shares.max(axis=-1)
            value = -logarithm(largest)
            if alpha < math.inf:
                others = sum_of_powers(shares * quotient(1, largest)[..., None], alpha)
                value = (logarithm(others) - alpha * value) / (1 - alpha)
        return value / (log_patterns if self.normalize else math.log(self.base)) + 0.0  # never -0


def sum_of_powers(shares: Array, power: float) -> Array:
    """Over the patterns that occur. A NaN stays."""
    xp = namespace(shares)
    if power == 2:
        return (shares * shares).sum(axis=-1)
    powers = xp.where(shares == 0, 1, shares) ** power
    return xp.where(shares > 0, powers, shares).sum(axis=-1)


def order_of(name: str, value: Any, most: float) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number from 0 to {most}, not {value!r}")
    if not 0 <= float(value) <= most:
        raise ValueError(f"{name} must be from 0 to {most}, not {value}")
    return float(value)


def entropy_of_shares(
    patterns: int,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
    renyi: float | None = None,
    tsallis: float | None = None,
) -> SumOverShares | OfShares:
    """Shannon's entropy, Rényi's, Tsallis's, or Bandt's (2017) distance from even shares."""
    return Entropy(reverse, normalize, base, renyi, tsallis).formula(patterns)


WITHOUT_K = ("reverse", "normalize")  # the options that need to know how many patterns there are
