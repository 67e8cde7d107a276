"""Approximate entropy."""

from typing import Any

from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.thresholds import tolerance_from
from ..counts.templates import Neighbours
from ..formulas.totals import difference


@measure
def approximate_entropy(m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1) -> Recipe:
    """Φ(m) − Φ(m + 1), where Φ is the mean log share of the templates that match each one.

    A template matches itself, so the value is always defined, but it is biased on short series and
    can be slightly negative.

    Source: Pincus 1991.

    >>> import gpuentropy as ge
    >>> print(ge.approximate_entropy([85, 80, 89] * 17, tolerance=3).round(6))
    -1.1e-05
    """
    return Recipe(Neighbours(m, delay), difference, tolerance_from(r, tolerance))
