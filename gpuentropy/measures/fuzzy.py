"""Fuzzy entropy: sample entropy with graded matches (Chen et al. 2007)."""

from typing import Any

from ..backends.arrays import Array
from ..backends.job import Recipe
from ..backends.tallies import Similarities
from ..checks import positive, whole
from .evaluate import evaluate
from .registry import measure
from .sample import log_ratio
from .thresholds import tolerance_rule


@measure
def fuzzy_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """`sample_entropy` with a pair at distance d counting exp(−(d / tolerance) ** power).

    Each template's mean is removed first. The value is smooth, so JAX differentiates it as it is.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> print(ge.fuzzy_entropy(digits, tolerance=2.25, power=1).round(4))
    0.5809
    """
    rule, size = tolerance_rule(r, tolerance)
    tally = Similarities(whole("m", m), whole("delay", delay), positive("power", power))
    recipe = Recipe(tally, rule, log_ratio)
    return evaluate(recipe, x, parameters=[size], nan_policy=nan_policy, axis=axis)
