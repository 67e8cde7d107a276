"""Slope entropy (Cuesta-Frau 2019), and the motor paper's CMWRSlE."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..backends.arrays import Array, namespace
from ..backends.job import Fields, Recipe
from ..backends.series import Series
from ..backends.tallies import Patterns
from ..checks import flag, whole
from .distribution import LARGEST_M, pattern_recipe
from .evaluate import evaluate
from .multiscale import multiscale
from .registry import entropy, measure
from .sample import unchanged
from .shortcut import shortcut
from .thresholds import holds, in_sigmas, in_signal_units, threshold

LARGEST_DENSE_M = 12


@measure
@shortcut
def slope_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """The entropy of the patterns of slopes in vectors of m samples, `delay` apart.

    A difference is flat within ±δ, steep beyond ±γ and gentle between, which with its sign gives
    five symbols, and K = 5 ** (m - 1) patterns.

    Parameters
    ----------
    gamma, delta
        In units of σ with `standardize`, and otherwise in the signal's. Either may be an array
        that broadcasts against the batch.
    weighted
        Whether a vector counts its variance rather than 1. A constant series then gives NaN.
    reverse
        Whether to give Σ (p − 1/K)², the distance from an even histogram, rather than −Σ p log p.
    normalize
        Whether to divide by the largest possible value.
    base
        Of the logarithm.
    nan_policy, axis
        As for `sample_entropy`.

    >>> import gpuentropy as ge
    >>> print(ge.slope_entropy([0, 5, 0, 5, 0, 5], base=2))  # up-down and down-up, equally often
    1.0
    """
    tally, sizes = _slopes(m, delay, weighted), _sizes(delta, gamma)
    recipe = pattern_recipe(tally, _cut_points(standardize), reverse, normalize, base)
    return evaluate(recipe, x, parameters=sizes, nan_policy=nan_policy, axis=axis)


def slope_counts(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    weighted: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """The histogram behind `slope_entropy`, as (..., 5 ** (m - 1)), for m up to 12.

    The first slope is the leading base-5 digit, a steep fall being 0. The counts are integers or,
    with `weighted`, sums of variances. A series with a gap gives integer 0s, or NaN sums.

    >>> import gpuentropy as ge
    >>> ge.slope_counts([0, 5, 5, 0, 5], m=2).tolist()
    [1, 0, 1, 0, 2]
    """
    tally, sizes = _slopes(m, delay, weighted, dense=True), _sizes(delta, gamma)
    if m > LARGEST_DENSE_M:
        raise ValueError(
            f"slope_counts has a bin for every pattern, so m may be up to {LARGEST_DENSE_M}, "
            f"not {m}; slope_entropy has no such limit"
        )
    fields = Fields("pattern", range(tally.size), not weighted, powers=(2 * weighted,))
    recipe = Recipe(tally, _cut_points(standardize), unchanged, fields)
    return evaluate(recipe, x, parameters=sizes, nan_policy=nan_policy, axis=axis)


@entropy
def cmwrsle(x: Any, *, scales: int | Sequence[int] = 30, **options: Any) -> Array:
    """Composite multiscale weighted reverse slope entropy, a feature for motor faults.

    It takes the other options of `multiscale` and `slope_entropy`.

    >>> import numpy as np, gpuentropy as ge
    >>> ge.cmwrsle(np.random.default_rng(0).normal(size=(8, 2048))).shape
    (8, 30)
    """
    return multiscale(
        slope_entropy, x, scales=scales, method="composite", weighted=True, reverse=True, **options
    )


def _slopes(m: Any, delay: Any, weighted: Any, dense: bool = False) -> Patterns:
    vectors = whole("m", m, least=2, most=LARGEST_M), whole("delay", delay)
    weighted = flag("weighted", weighted)
    return Patterns(*vectors, "differences", cuts=4, closed_cuts=2, weighted=weighted, dense=dense)


def _sizes(delta: Any, gamma: Any) -> list[Array]:
    flat, steep = threshold("delta", delta), threshold("gamma", gamma)
    if not holds(operator.le, flat, steep):
        raise ValueError(f"delta must be at most gamma, but delta={delta} and gamma={gamma}")
    return [flat, steep]


def _cut_points(standardize: Any) -> Callable[..., Array]:
    return _standardized_cuts if flag("standardize", standardize) else _absolute_cuts


def _standardized_cuts(series: Series, delta: Array, gamma: Array) -> Array:
    return _mirrored(in_sigmas(series, delta), in_sigmas(series, gamma))


def _absolute_cuts(series: Series, delta: Array, gamma: Array) -> Array:
    return _mirrored(in_signal_units(series, delta), in_signal_units(series, gamma))


def _mirrored(flat: Array, steep: Array) -> Array:
    return namespace(flat).concatenate([-steep, -flat, flat, steep], axis=1)
