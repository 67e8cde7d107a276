"""Fuzzy entropy: sample entropy with graded matches."""

from typing import Any

from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.thresholds import tolerance_from
from ..counts.embeddings import Embedding
from ..counts.likenesses import Membership
from ..counts.scored import AtTwoLengths
from ..counts.templates import Similarities
from ..formulas.totals import LogRatioOfShares, log_ratio


@measure(
    options={
        "power": 'How sharply a pair\'s count falls, for "exponential" and "bell".',
        "membership": 'What a pair counts at u = d / tolerance: "exponential", exp(−u^power); '
        '"triangular", 1 − u down to 0; "trapezoidal", 2 − u held in [0, 1]; "z_shaped", two '
        'parabolas from 1 at u = 1 to 0 at 2; "bell", 1 / (1 + u^(2 power)); "constant_gaussian", '
        '2^−(u − 1)² beyond u = 1; or "sigmoid", 1 / (1 + exp((u − 1) / width)).',
        "width": 'For "sigmoid".',
    }
)
def fuzzy_entropy(
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    membership: str = "exponential",
    width: float = 0.25,
) -> Recipe:
    """`sample_entropy` with a pair at distance d counting exp(−(d / tolerance)^power).

    Each template's mean is removed first. The value is smooth, so JAX differentiates it as it is.

    Source: Chen et al. 2007; the other memberships, Azami et al. 2019.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> print(ge.fuzzy_entropy(digits, tolerance=2.25, power=1).round(4))
    0.5809
    """
    likeness = Membership(membership, power, width)
    if membership == "exponential":
        return Recipe(Similarities(m, delay, power), log_ratio, tolerance_from(r, tolerance))
    tally = AtTwoLengths(Embedding(m, delay), likeness)
    return Recipe(tally, LogRatioOfShares(), tolerance_from(r, tolerance))
