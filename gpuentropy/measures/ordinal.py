"""Other functions of the shares of ordinal patterns than their entropy."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..core.arrays import Array, namespace, root
from ..core.checks import whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..counts.patterns import Patterns
from ..encodings.orders import Orders
from ..formulas.complexity import Complexity
from ..formulas.shares import OfShares

LARGEST_LISTED_M = 8


@measure(
    options={
        "q": "An order other than 1, for Tsallis's entropy and divergence.",
        "alpha": "An order other than 1, for Rényi's.",
    }
)
def statistical_complexity(m: int = 3, delay: int = 1, q: float = 1, alpha: float = 1) -> Recipe:
    """Normalised permutation entropy, times the shares' Jensen-Shannon divergence from even ones.

    The divergence is a share of its largest value. Against that entropy it gives the
    complexity-entropy plane, in which chaos lies above noise.

    Source: Rosso et al. 2007; Ribeiro et al. 2017; Jauregui et al. 2018.
    """
    orders = Orders(m, delay)
    return Recipe(Patterns(orders), OfShares(Complexity(q, alpha), orders.size))


@measure
def permutation_fisher_information(m: int = 3, delay: int = 1) -> Recipe:
    """½ Σ (√p[k + 1] − √p[k])², or 1 if the first or the last order is the only one.

    The m! shares are in dictionary order of the permutation that sorts a vector, for m up to 8.

    Source: Olivares, Plastino and Rosso 2012.
    """
    orders = Orders(whole("m", m, least=2, most=LARGEST_LISTED_M), delay)
    return Recipe(Patterns(orders, dense=True), OfShares(Roughness(orders.m), orders.size))


@dataclass(frozen=True)
class Roughness:
    m: int

    def __call__(self, shares: Array, patterns: int) -> Array:
        xp = namespace(shares)
        roots = root(xp.take(shares, xp.asarray(_by_sorting_permutation(self.m)), axis=-1))
        total = ((roots[..., 1:] - roots[..., :-1]) ** 2).sum(axis=-1)
        return xp.where((shares[..., 0] == 1) | (shares[..., -1] == 1), total, total / 2)


@cache
def _by_sorting_permutation(m: int) -> np.ndarray:
    """The bins are in dictionary order of the ranks, which are that permutation's inverse."""
    inverses = np.argsort(list(itertools.permutations(range(m))), axis=1)
    return np.lexsort(inverses.T[::-1])


@measure
def missing_patterns(m: int = 3, delay: int = 1) -> Recipe:
    """The share of the m! orders that never occur. It falls to 0 in noise, but not in chaos.

    Source: Amigó, Zambrano and Sanjuán 2007.
    """
    orders = Orders(m, delay)
    return Recipe(Occurring(orders), OfShares(_missing, orders.size))


@dataclass(frozen=True)
class Occurring(Patterns):
    relaxes, uses_loops = False, True


def _missing(shares: Array, patterns: int) -> Array:
    occurring = namespace(shares).sign(shares).sum(axis=-1) + 0 * shares[..., 0]  # a NaN stays
    return 1 - occurring / float(patterns)
