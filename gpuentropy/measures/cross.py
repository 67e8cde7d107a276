"""Measures that pair each template of one series with each of another."""

from typing import Any

from ..core.measure import measure, recipe_of
from ..core.recipe import Recipe
from ..core.thresholds import tolerance_from
from ..counts.embeddings import Across
from ..counts.likenesses import Membership, Within, WithinBall
from ..counts.scored import AtTwoLengths
from ..counts.templates import CrossMatches
from ..formulas.shares import Entropy
from ..formulas.totals import LogRatioOfShares, log_ratio
from .distribution import distribution_entropy, of_distances
from .fuzzy import fuzzy_entropy
from .matching import LogShares
from .sample import BOTH_LENGTHS


@measure(takes="pair")
def cross_sample_entropy(
    m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1, strict: bool = False
) -> Recipe:
    """`sample_entropy`, ln(B / A), over all pairs of one template from x and one from y.

    With `r`, σ is that of the two series joined.

    Source: Richman and Moorman 2000.

    >>> import numpy as np, gpuentropy as ge
    >>> channels = np.random.default_rng(0).normal(size=(4, 500))
    >>> ge.cross_sample_entropy(channels[:, None], channels).shape  # every pair of channels
    (4, 4)
    """
    return Recipe(CrossMatches(m, delay, strict), log_ratio, tolerance_from(r, tolerance))


@measure(takes="pair", extends=cross_sample_entropy, raw=True)
def cross_match_counts(**options: Any) -> Recipe:
    """The integers B and A behind `cross_sample_entropy`.

    Source: Richman and Moorman 2000.
    """
    return recipe_of(cross_sample_entropy, **options)._replace(formula=None, fields=BOTH_LENGTHS)


@measure(takes="pair")
def cross_approximate_entropy(
    m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1
) -> Recipe:
    """Φ(m) − Φ(m + 1), where Φ is the mean log share of y's templates that match each of x's.

    A template with no match adds 0. The value is not symmetric.

    Source: Pincus and Singer 1996.
    """
    tally = LogShares(Across(m, delay), Within(), skips_unmatched=True)
    return Recipe(tally, None, tolerance_from(r, tolerance))


@measure(takes="pair", extends=fuzzy_entropy)
def cross_fuzzy_entropy(
    m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1, **options: Any
) -> Recipe:
    """`fuzzy_entropy` over all pairs of one template from x and one from y.

    Source: Xie et al. 2010.
    """
    tally = AtTwoLengths(Across(m, delay), Membership(**options))
    return Recipe(tally, LogRatioOfShares(), tolerance_from(r, tolerance))


@measure(takes="pair")
def cross_k2_entropy(m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1) -> Recipe:
    """`k2_entropy` over all pairs of one vector from x and one from y.

    Source: Flood and Grimm 2021.
    """
    tally = AtTwoLengths(Across(m, delay), WithinBall(strict=True), takes_every=True)
    return Recipe(tally, LogRatioOfShares(tally.embedding.delay), tolerance_from(r, tolerance))


@measure(takes="pair", extends=distribution_entropy)
def cross_distribution_entropy(
    m: int = 2, delay: int = 1, bins: int | str = 512, **options: Any
) -> Recipe:
    """`distribution_entropy` of the distances from every vector of x to every vector of y.

    Source: Wang and Shang 2018.
    """
    return of_distances(Across(m, delay), bins, Entropy(**options))
