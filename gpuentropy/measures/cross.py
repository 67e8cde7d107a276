"""Cross sample entropy."""

from typing import Any

from ..core.measure import measure, recipe_of
from ..core.recipe import Recipe
from ..core.thresholds import tolerance_from
from ..counts.templates import CrossMatches
from ..formulas.totals import log_ratio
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
