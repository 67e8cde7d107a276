"""Entropies of the distribution of a series' samples, whatever their order."""

import math
from typing import Any

import numpy as np

from ..core.arrays import Array, logarithm, namespace
from ..core.checks import whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.distinct import distinct_counts
from ..counts.patterns import Patterns
from ..counts.values import Value, mean_of
from ..encodings.classes import Words, equal_bins
from ..formulas.shares import Entropy


@measure(
    extends=Entropy, options={"bins": "How many equal bins, or None for a bin a distinct value."}
)
def shannon_entropy(bins: int | None = 10, **options: Any) -> Recipe:
    """−Σ p log p over the samples' shares of K equal bins, from the least to the greatest.

    Source: Shannon 1948.

    >>> import gpuentropy as ge
    >>> print(ge.shannon_entropy([1, 1, 2, 4], bins=None, base=2))
    1.5
    """
    if bins is None:
        return Recipe(Value(_of_distinct, (Entropy(**options),), gradient=None))
    words = Words(1, 1, equal_bins("bins", bins))
    return Recipe(Patterns(words), Entropy(**options).formula(words.size))


def _of_distinct(coarse: Coarse, entropy: Entropy) -> Array:
    counts = distinct_counts(coarse, [coarse.points], coarse.mask)
    return entropy.of_counts(counts, (counts > 0).sum(axis=-1, keepdims=True))


@measure(options={"spacing": "w, by default the root of the length, rounded."})
def differential_entropy(spacing: int | None = None, base: float = math.e) -> Recipe:
    """The mean of log(N (s[i + w] − s[i − w]) / 2w), over the sorted samples s.

    The indices are held inside the series. A gain of g adds log g, and many ties give −inf.

    Source: Vasicek 1976.
    """
    spacing = spacing if spacing is None else whole("spacing", spacing, most=2**29)
    return Recipe(Value(_by_spacings, (spacing, Entropy(base=base).base), least=2))


def _by_spacings(coarse: Coarse, spacing: int | None, base: float) -> Array:
    xp, real, number = namespace(coarse.points), coarse.points.dtype, coarse.number
    w = xp.rint(xp.sqrt(number)).astype(int) if spacing is None else 0 * number + spacing
    ascending, place = _ascending(coarse), xp.arange(coarse.points.shape[-1])
    ends = (xp.clip(place + step, 0, xp.maximum(number - 1, 0)) for step in (w, -w))
    above, below = (_at(ascending, end) for end in ends)
    spread = mean_of(logarithm(above - below), place < number)
    density = (xp.maximum(number, 1) / (2 * xp.maximum(w, 1))).astype(real)
    return (spread + xp.log(coarse.unit) + xp.log(density)) / math.log(base)


@measure
def cumulative_residual_entropy(base: float = math.e) -> Recipe:
    """−Σ g S log S, where g is a gap between sorted samples and S the share of them above it.

    It has the signal's units.

    Source: Rao et al. 2004.
    """
    return Recipe(Value(_by_gaps, (Entropy(base=base).base,), least=2), power=1)


def _by_gaps(coarse: Coarse, base: float) -> Array:
    xp, ascending = namespace(coarse.points), _ascending(coarse)
    number = xp.maximum(coarse.number, 1).astype(ascending.dtype)
    above = (number - xp.arange(1, ascending.shape[-1], dtype=ascending.dtype)) / number
    weights = -xp.maximum(above, 0) * xp.log(xp.where(above > 0, above, 1)) / math.log(base)
    return ((ascending[..., 1:] - ascending[..., :-1]) * weights).sum(axis=-1, keepdims=True)


def _ascending(coarse: Coarse) -> Array:
    """With zeros at the end for the points that are absent."""
    xp = namespace(coarse.points)
    ascending = xp.sort(coarse.filled(np.inf), axis=-1)
    return ascending if coarse.is_whole else xp.where(ascending < np.inf, ascending, 0)


def _at(values: Array, places: Array) -> Array:
    xp = namespace(values)
    if places.size == places.shape[-1]:  # far quicker
        return xp.take(values, places.ravel(), axis=-1)
    return xp.take_along_axis(values, places, axis=-1)
