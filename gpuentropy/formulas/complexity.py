"""Statistical complexity: the entropy of a histogram, times its distance from even shares."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import positive, set_checked
from .shares import Entropy


@dataclass(frozen=True)
class Complexity:
    q: float = 1
    alpha: float = 1

    def __post_init__(self) -> None:
        set_checked(self, q=positive("q", self.q), alpha=positive("alpha", self.alpha))
        if self.q != 1 != self.alpha:
            raise ValueError("q is Tsallis's order and alpha is Rényi's; give only one of them")

    def __call__(self, shares: Array, patterns: int) -> Array:
        orders = {"tsallis": self.q} if self.alpha == 1 else {"renyi": self.alpha}
        entropy = Entropy(False, True, math.e, **orders)(shares, patterns)
        return (
            entropy
            * self._from_even(shares, patterns)
            / float(self._from_even(np.ones(1), patterns))
        )

    def _from_even(self, shares: Array, patterns: int) -> Array:
        """D(P‖M) + D(U‖M), where U is even and M halfway. A pattern with no bin has no share."""
        xp, even, order = namespace(shares), 1 / patterns, self.q * self.alpha
        middle, without_a_bin = (shares + even) / 2, 1 - shares.shape[-1] / patterns

        def term(ratio: Array) -> Array:
            return xp.log(ratio) if order == 1 else ratio ** (order - 1)

        own = (shares * term(xp.where(shares == 0, 1, shares / middle))).sum(axis=-1)
        others = (even * term(even / middle)).sum(axis=-1)
        others = others + without_a_bin * (math.log(2) if order == 1 else 2 ** (order - 1))
        if order == 1:
            return own + others
        return (own + others - 2 if self.alpha == 1 else xp.log(own * others)) / (order - 1)
