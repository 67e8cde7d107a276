"""Slope entropy, and the motor paper's CMWRSlE."""

import operator
from collections.abc import Sequence
from typing import Any

from ..core.arrays import Array, namespace
from ..core.checks import flag
from ..core.measure import measure, recipe_of
from ..core.recipe import Fields, Recipe
from ..core.scales import choose_scales
from ..core.series import Series
from ..core.thresholds import Thresholds, holds, in_sigmas, in_signal_units, threshold
from ..counts.patterns import Patterns
from ..encodings.cuts import Slopes
from ..formulas.shares import entropy_of_shares

LARGEST_DENSE_M = 12


@measure(
    extends=entropy_of_shares,
    options={
        "gamma": "A slope beyond ±γ is steep. It may be an array, with one for each series.",
        "delta": "A slope within ±δ is flat. It may be an array too.",
        "standardize": "Whether γ and δ are in units of σ, rather than in the signal's.",
    },
)
def slope_entropy(
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    weighted: bool = False,
    **options: Any,
) -> Recipe:
    """−Σ p log p over the patterns of slopes in vectors of m samples, `delay` apart.

    A difference is flat within ±δ, steep beyond ±γ and gentle between, which with its sign gives
    five symbols, and K = 5^(m − 1) patterns.

    Source: Cuesta-Frau 2019.

    >>> import gpuentropy as ge
    >>> print(ge.slope_entropy([0, 5, 0, 5, 0, 5], base=2))  # up-down and down-up, equally often
    1.0
    """
    flat, steep = threshold("delta", delta), threshold("gamma", gamma)
    if not holds(operator.le, flat, steep):
        raise ValueError(f"delta must be at most gamma, but delta={delta} and gamma={gamma}")
    rule = _standardized_cuts if flag("standardize", standardize) else _absolute_cuts
    slopes = Slopes(m, delay, cuts=4, closed=2)
    formula = entropy_of_shares(slopes.size, **options)
    return Recipe(
        Patterns(slopes, weighted), formula, Thresholds(rule, (flat, steep), ascending=True)
    )


@measure(
    extends=slope_entropy, fixes=("reverse", "normalize", "base", "renyi", "tsallis"), raw=True
)
def slope_counts(**options: Any) -> Recipe:
    """The histogram behind `slope_entropy`, as (..., 5^(m − 1)), for m up to 12.

    The first slope is the leading base-5 digit, a steep fall being 0. The counts are integers or,
    with `weighted`, sums of variances. A series with a gap gives integer 0s, or NaN sums.

    Source: Cuesta-Frau 2019.

    >>> import gpuentropy as ge
    >>> ge.slope_counts([0, 5, 5, 0, 5], m=2).tolist()
    [1, 0, 1, 0, 2]
    """
    patterns, _, cut_points, *_ = recipe_of(slope_entropy, **options)
    slopes, weighted = patterns.encoding, patterns.weighted
    if slopes.m > LARGEST_DENSE_M:
        raise ValueError(
            f"slope_counts has a bin for every pattern, so m may be up to {LARGEST_DENSE_M}, "
            f"not {slopes.m}; slope_entropy has no such limit"
        )
    fields = Fields("pattern", range(slopes.size), not weighted, powers=(2 * weighted,))
    return Recipe(Patterns(slopes, weighted, dense=True), None, cut_points, fields)


@measure(extends=slope_entropy, fixes=("weighted", "reverse", "renyi", "tsallis"))
def cmwrsle(
    scales: int | Sequence[int] = 30, offsets: str = "equal", rescale: bool = False, **options: Any
) -> Recipe:
    """Composite multiscale weighted reverse slope entropy, a feature for motor faults.

    At each scale it is the mean over the offsets of Σ (p − 1/K)², where p is a pattern of slopes'
    share of the vectors' variances.

    Source: the motor paper, with the weights of Fadlallah et al. 2013 and the form of Bandt 2017.

    >>> import numpy as np, gpuentropy as ge
    >>> ge.cmwrsle(np.random.default_rng(0).normal(size=(8, 2048))).shape
    (8, 30)
    """
    chosen = choose_scales(scales, "composite", offsets, rescale)
    return recipe_of(slope_entropy, weighted=True, reverse=True, **options).at(chosen)


def _standardized_cuts(series: Series, delta: Array, gamma: Array) -> Array:
    return _mirrored(in_sigmas(series, delta), in_sigmas(series, gamma))


def _absolute_cuts(series: Series, delta: Array, gamma: Array) -> Array:
    return _mirrored(in_signal_units(series, delta), in_signal_units(series, gamma))


def _mirrored(flat: Array, steep: Array) -> Array:
    return namespace(flat).concatenate([-steep, -flat, flat, steep], axis=1)
