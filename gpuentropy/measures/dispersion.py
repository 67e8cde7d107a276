"""Dispersion entropy."""

import math
from statistics import NormalDist

from ..core.checks import whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.thresholds import cuts_at
from ..counts.patterns import Patterns
from ..encodings.cuts import Amplitudes
from ..formulas.shares import entropy_of_shares

MOST_CLASSES = 1000


@measure(options={"classes": "Into how many classes of amplitude the samples are sorted."})
def dispersion_entropy(
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = math.e,
) -> Recipe:
    """−Σ p log p over the K = classes^m patterns of amplitude in vectors of m samples.

    A sample's class is floor(classes · Φ((x − mean) / σ)), Φ being the normal distribution
    function.

    Source: Rostaghi and Azami 2016.

    >>> import gpuentropy as ge
    >>> print(ge.dispersion_entropy([0, 0, 9, 9, 0], m=2, classes=2, base=2))
    2.0
    """
    classes = whole("classes", classes, least=2, most=MOST_CLASSES)
    quantiles = [NormalDist().inv_cdf(k / classes) for k in range(1, classes)]
    amplitudes = Amplitudes(m, delay, cuts=len(quantiles), closed=len(quantiles))
    formula = entropy_of_shares(amplitudes.size, reverse, normalize, base)
    return Recipe(Patterns(amplitudes, weighted), formula, cuts_at(*quantiles, about_mean=True))
