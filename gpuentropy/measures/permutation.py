"""Permutation entropy (Bandt and Pompe 2002; weighted, Fadlallah et al. 2013)."""

import math
from typing import Any

from ..backends.arrays import Array
from ..backends.tallies import Patterns
from ..checks import flag, whole
from .distribution import LARGEST_M, pattern_recipe
from .evaluate import evaluate
from .registry import measure
from .shortcut import shortcut
from .thresholds import no_thresholds


@measure
@shortcut
def permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """The entropy of the K = m! orders of the samples in vectors of m, `delay` apart.

    Equal samples rank by position, the earlier first. The options are those of `slope_entropy`.

    >>> import gpuentropy as ge
    >>> print(ge.permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2).round(3))
    1.522
    """
    vectors = whole("m", m, least=2, most=LARGEST_M), whole("delay", delay)
    tally = Patterns(*vectors, "order", weighted=flag("weighted", weighted))
    recipe = pattern_recipe(tally, no_thresholds, reverse, normalize, base)
    return evaluate(recipe, x, nan_policy=nan_policy, axis=axis)
