"""Permutation entropy."""

import math

from ..core.measure import measure
from ..core.recipe import Recipe
from ..counts.patterns import Patterns
from ..encodings.orders import Orders
from ..formulas.shares import entropy_of_shares


@measure
def permutation_entropy(
    m: int = 3,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
) -> Recipe:
    """−Σ p log p over the K = m! orders of the samples in vectors of m, `delay` apart.

    Equal samples rank by position, the earlier first.

    Source: Bandt and Pompe 2002; weighted, Fadlallah et al. 2013; reverse, Bandt 2017.

    >>> import gpuentropy as ge
    >>> print(ge.permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2).round(3))
    1.522
    """
    orders = Orders(m, delay)
    return Recipe(
        Patterns(orders, weighted), entropy_of_shares(orders.size, reverse, normalize, base)
    )
