"""Cross sample entropy, ln(B / A) over pairs from two series (Richman and Moorman 2000)."""

from typing import Any

from ..backends.arrays import Array
from ..backends.job import Recipe
from ..backends.tallies import CrossMatches
from ..checks import flag, whole
from .evaluate import evaluate
from .registry import entropy
from .sample import BOTH_LENGTHS, MatchCounts, by_length, log_ratio, unchanged
from .thresholds import tolerance_rule


@entropy
def cross_sample_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """`sample_entropy` over all pairs of one template from x and one from y.

    The lengths may differ, and the batches broadcast. With `r`, σ is that of the two series joined.

    >>> import numpy as np, gpuentropy as ge
    >>> channels = np.random.default_rng(0).normal(size=(4, 500))
    >>> ge.cross_sample_entropy(channels[:, None], channels).shape  # every pair of channels
    (4, 4)
    """
    rule, size = tolerance_rule(r, tolerance)
    tally = CrossMatches(whole("m", m), whole("delay", delay), flag("strict", strict))
    recipe = Recipe(tally, rule, log_ratio)
    return evaluate(recipe, x, y, parameters=[size], nan_policy=nan_policy, axis=axis)


def cross_match_counts(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> MatchCounts:
    """The integers B and A behind `cross_sample_entropy`."""
    rule, size = tolerance_rule(r, tolerance)
    tally = CrossMatches(whole("m", m), whole("delay", delay), flag("strict", strict))
    recipe = Recipe(tally, rule, unchanged, BOTH_LENGTHS)
    return by_length(evaluate(recipe, x, y, parameters=[size], nan_policy=nan_policy, axis=axis))
