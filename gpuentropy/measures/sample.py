"""Sample entropy and its multiscale forms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.arrays import Array
from ..core.checks import flag, one_of
from ..core.measure import measure, recipe_of
from ..core.recipe import Fields, Recipe
from ..core.scales import choose_scales
from ..core.thresholds import tolerance_from
from ..counts.embeddings import Embedding
from ..counts.likenesses import METRICS, WithinBall
from ..counts.scored import AtTwoLengths
from ..counts.templates import Matches
from ..formulas.totals import LogRatioOfShares, log_ratio


class MatchCounts(NamedTuple):
    """The pairs of templates that match: B at length m, and A at length m + 1."""

    length_m: Array
    length_m_plus_1: Array


BOTH_LENGTHS = Fields("length", MatchCounts._fields, integer=True, unpacked=MatchCounts)


@measure
def sample_entropy(
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    metric: str = "chebyshev",
) -> Recipe:
    """How rarely stretches that agree for m samples also agree for the next: ln(B / A).

    B and A count the pairs of templates whose distance is within the tolerance, at
    lengths m and m + 1. The value is 0 for a constant series, inf if only A is 0, and NaN if B is.

    Source: Richman and Moorman 2000.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> print(ge.sample_entropy(digits, tolerance=2.5).round(6))
    0.693147
    """
    if one_of("metric", metric, METRICS) == "chebyshev":
        return Recipe(Matches(m, delay, strict), log_ratio, tolerance_from(r, tolerance))
    tally = AtTwoLengths(Embedding(m, delay), WithinBall(flag("strict", strict)))
    return Recipe(tally, LogRatioOfShares(), tolerance_from(r, tolerance))


@measure(extends=sample_entropy, fixes=["metric"], raw=True)
def match_counts(**options: Any) -> Recipe:
    """The integers B and A behind `sample_entropy`. Both are 0 where that is NaN for a gap.

    Source: Richman and Moorman 2000.

    >>> import gpuentropy as ge
    >>> [int(count) for count in ge.match_counts([0, 0, 0, 0, 7], tolerance=0.2)]
    [3, 1]
    """
    return recipe_of(sample_entropy, **options)._replace(formula=None, fields=BOTH_LENGTHS)


@measure(extends=sample_entropy)
def mse(
    scales: int | Sequence[int] = 20, offsets: str = "equal", rescale: bool = False, **options: Any
) -> Recipe:
    """Multiscale entropy: `sample_entropy`, ln(B / A), of the means of blocks of each scale.

    Source: Costa, Goldberger and Peng 2002.
    """
    return recipe_of(sample_entropy, **options).at(choose_scales(scales, "plain", offsets, rescale))


@measure(extends=sample_entropy)
def cmse(
    scales: int | Sequence[int] = 20, offsets: str = "equal", rescale: bool = False, **options: Any
) -> Recipe:
    """Composite multiscale entropy: the mean of ln(B / A) over the s offsets of scale s.

    Source: Wu et al. 2013.
    """
    chosen = choose_scales(scales, "composite", offsets, rescale)
    return recipe_of(sample_entropy, **options).at(chosen)


@measure(extends=sample_entropy)
def rcmse(
    scales: int | Sequence[int] = 20, offsets: str = "equal", rescale: bool = False, **options: Any
) -> Recipe:
    """Refined composite multiscale entropy: ln(ΣB / ΣA), summed over the s offsets of scale s.

    Adding up the counts of all offsets keeps it steady, and defined, on short series.

    Source: Wu et al. 2014.

    >>> import gpuentropy as ge
    >>> digits = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]
    >>> ge.rcmse(digits, scales=3, tolerance=2.25).round(6).tolist()
    [0.693147, 0.619039, 1.252763]
    """
    chosen = choose_scales(scales, "refined", offsets, rescale)
    return recipe_of(sample_entropy, **options).at(chosen)
