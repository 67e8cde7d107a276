"""Dispersion entropy (Rostaghi and Azami 2016)."""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import Any

from ..backends.arrays import Array, namespace
from ..backends.series import Series
from ..backends.tallies import Patterns
from ..checks import flag, whole
from .distribution import LARGEST_M, pattern_recipe
from .evaluate import evaluate
from .registry import measure
from .shortcut import shortcut

MOST_CLASSES = 1000


@measure
@shortcut
def dispersion_entropy(
    x: Any,
    *,
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """The entropy of the K = classes ** m patterns of amplitude in vectors of m samples.

    A sample's class is floor(classes · Φ((x − mean) / σ)), Φ being the normal distribution
    function. The other options are those of `slope_entropy`.

    >>> import gpuentropy as ge
    >>> print(ge.dispersion_entropy([0, 0, 9, 9, 0], m=2, classes=2, base=2))
    2.0
    """
    cuts = whole("classes", classes, least=2, most=MOST_CLASSES) - 1
    vectors = whole("m", m, most=LARGEST_M), whole("delay", delay)
    tally = Patterns(*vectors, "samples", cuts, cuts, flag("weighted", weighted))
    recipe = pattern_recipe(tally, _normal_quantiles(cuts + 1), reverse, normalize, base)
    return evaluate(recipe, x, nan_policy=nan_policy, axis=axis)


@cache
def _normal_quantiles(classes: int) -> Callable[[Series], Array]:
    scores = [[NormalDist().inv_cdf(k / classes)] for k in range(1, classes)]

    def cut_points(series: Series) -> Array:
        xp = namespace(series.sigma)
        return series.mean + series.sigma * xp.asarray(scores, dtype=series.sigma.dtype)

    return cut_points
