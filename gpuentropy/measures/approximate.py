"""Approximate entropy, Φ(m) − Φ(m + 1) (Pincus 1991)."""

from typing import Any

from ..backends.arrays import Array
from ..backends.job import Recipe
from ..backends.tallies import Neighbours
from ..checks import whole
from .evaluate import evaluate
from .registry import measure
from .shortcut import shortcut
from .thresholds import tolerance_rule


@measure
@shortcut
def approximate_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """Φ(m) − Φ(m + 1), where Φ is the mean log share of the templates that match each one.

    A template matches itself, so the value is always defined, but it is biased on short series and
    can be slightly negative. The options are those of `sample_entropy`.

    >>> import gpuentropy as ge
    >>> print(ge.approximate_entropy([85, 80, 89] * 17, tolerance=3).round(6))
    -1.1e-05
    """
    rule, size = tolerance_rule(r, tolerance)
    recipe = Recipe(Neighbours(whole("m", m), whole("delay", delay)), rule, _difference)
    return evaluate(recipe, x, parameters=[size], nan_policy=nan_policy, axis=axis)


def _difference(phi: Array) -> Array:
    return phi[:, 0] - phi[:, 1]
