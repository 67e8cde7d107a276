"""Fuzzy entropy: sample entropy with graded matches."""

from typing import Any

from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.thresholds import tolerance_from
from ..counts.templates import Similarities
from ..formulas.totals import log_ratio


@measure(options={"power": "How sharply a pair's count falls with its distance."})
def fuzzy_entropy(
    m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1, power: float = 2
) -> Recipe:
    """`sample_entropy` with a pair at distance d counting exp(−(d / tolerance)^power).

    Each template's mean is removed first. The value is smooth, so JAX differentiates it as it is.

    Source: Chen et al. 2007.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> print(ge.fuzzy_entropy(digits, tolerance=2.25, power=1).round(4))
    0.5809
    """
    return Recipe(Similarities(m, delay, power), log_ratio, tolerance_from(r, tolerance))
