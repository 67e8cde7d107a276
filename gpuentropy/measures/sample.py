"""Sample entropy, ln(B / A) (Richman and Moorman 2000), and its multiscale forms."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..backends.arrays import Array, library
from ..backends.formulas import OfTwoTotals
from ..backends.job import Fields, Recipe
from ..backends.tallies import Matches
from ..checks import flag, whole
from .evaluate import evaluate
from .multiscale import multiscale
from .registry import entropy, measure
from .shortcut import shortcut
from .thresholds import tolerance_rule


class MatchCounts(NamedTuple):
    """The pairs of templates that match: B at length m, and A at length m + 1."""

    length_m: Array
    length_m_plus_1: Array


BOTH_LENGTHS = Fields("length", MatchCounts._fields, integer=True)


@measure
@shortcut
def sample_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """How rarely stretches that agree for m samples also agree for the next: ln(B / A).

    B and A count the pairs of templates whose largest difference is within the tolerance, at
    lengths m and m + 1. The value is 0 for a constant series, inf if only A is 0, and NaN if B is.

    Parameters
    ----------
    x
        Series in an array of any shape. The result is in its library, without the time axis.
    m, delay
        A template is m samples, `delay` apart.
    r, tolerance
        The tolerance as a fraction of each series' σ, or else in the signal's units. The default
        is r=0.2. Either may be an array that broadcasts against the batch.
    strict
        Whether a difference must be below the tolerance, rather than at most that.
    nan_policy
        For a series with NaN, an infinity or a masked value: "propagate" gives NaN, "omit" skips
        the templates that touch a gap, and "raise" refuses it.
    axis
        The time axis.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> print(ge.sample_entropy(digits, tolerance=2.5).round(6))
    0.693147
    """
    rule, size = tolerance_rule(r, tolerance)
    tally = Matches(whole("m", m), whole("delay", delay), flag("strict", strict))
    recipe = Recipe(tally, rule, log_ratio)
    return evaluate(recipe, x, parameters=[size], nan_policy=nan_policy, axis=axis)


def match_counts(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> MatchCounts:
    """The integers B and A behind `sample_entropy`. Both are 0 where that is NaN for a gap.

    >>> import gpuentropy as ge
    >>> [int(count) for count in ge.match_counts([0, 0, 0, 0, 7], tolerance=0.2)]
    [3, 1]
    """
    rule, size = tolerance_rule(r, tolerance)
    tally = Matches(whole("m", m), whole("delay", delay), flag("strict", strict))
    recipe = Recipe(tally, rule, unchanged, BOTH_LENGTHS)
    return by_length(evaluate(recipe, x, parameters=[size], nan_policy=nan_policy, axis=axis))


@entropy
def mse(x: Any, *, scales: int | Sequence[int] = 20, **options: Any) -> Array:
    """Multiscale entropy: `multiscale` of `sample_entropy`, with method="plain"."""
    return multiscale(sample_entropy, x, scales=scales, method="plain", **options)


@entropy
def cmse(x: Any, *, scales: int | Sequence[int] = 20, **options: Any) -> Array:
    """Composite multiscale entropy: `multiscale` of `sample_entropy`, with method="composite"."""
    return multiscale(sample_entropy, x, scales=scales, method="composite", **options)


@entropy
def rcmse(x: Any, *, scales: int | Sequence[int] = 20, **options: Any) -> Array:
    """Refined composite multiscale entropy: `multiscale` of `sample_entropy`, method="refined".

    Adding up the counts of all offsets keeps it steady, and defined, on short series.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> ge.rcmse(digits, scales=3, tolerance=2.25).round(6).tolist()
    [0.693147, 0.619039, 1.252763]
    """
    return multiscale(sample_entropy, x, scales=scales, method="refined", **options)


@OfTwoTotals
def log_ratio(xp: Any) -> Callable[[Array, Array], Array]:
    def value(shorter: Array, longer: Array) -> Array:
        return xp.log(shorter / longer)

    return value


def unchanged(counts: Array) -> Array:
    return counts


def by_length(counts: Array) -> MatchCounts:
    if library(counts) == "xarray":
        counts = counts.drop_vars(BOTH_LENGTHS.name)
    return MatchCounts(counts[..., 0][()], counts[..., 1][()])
