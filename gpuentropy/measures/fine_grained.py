"""Patterns that also tell how large a vector's steps are. Their number has no bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace, quotient, root
from ..core.checks import flag, positive, whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import at_lags, unbroken
from ..counts.distinct import distinct_counts
from ..counts.patterns import Patterns, numbered
from ..counts.values import Value, mean_of
from ..encodings.arithmetic import Arithmetic
from ..encodings.classes import Classes, Words, equal_bin, normal_share
from ..encodings.encoding import Encoding
from ..encodings.orders import Orders
from ..formulas.shares import WITHOUT_K, Entropy

PRECISION = {"precision": "The unit of q, as a multiple of the σ of the series' absolute steps."}


@measure(extends=Entropy, fixes=WITHOUT_K, options=PRECISION)
def fine_grained_permutation_entropy(
    m: int = 3, delay: int = 1, precision: float = 1, **options: Any
) -> Recipe:
    """−Σ p log p over pairs of a vector's order and q, its largest absolute step, rounded down.

    Source: Liu and Wang 2009.
    """
    return _with_sizes(Orders(m, delay), precision, options)


@measure(extends=Entropy, fixes=WITHOUT_K, options=PRECISION)
def fine_sorted_dispersion_entropy(
    m: int = 3, classes: int = 6, delay: int = 1, precision: float = 1, **options: Any
) -> Recipe:
    """−Σ p log p over pairs of a dispersion pattern and q, its largest step in Φ((x − mean) / σ).

    The unit of q comes from x itself, so the signal's units change the value.

    Source: Fu et al. 2019.
    """
    words = Words(whole("m", m, least=2), delay, Classes.checked(classes, "ncdf"))
    return _with_sizes(words, precision, options)


def _with_sizes(encoding: Encoding, precision: float, options: dict[str, Any]) -> Recipe:
    chosen = (encoding, positive("precision", precision), Entropy(**options))
    return Recipe(Value(_entropy, chosen, least=encoding.lags[-1] + 1, gradient=None))


def _entropy(coarse: Coarse, encoding: Encoding, precision: float, entropy: Entropy) -> Array:
    xp, values = namespace(coarse.points), coarse.points
    steps, joined = abs(xp.diff(values, axis=-1)), unbroken(coarse.mask, 2, 1)
    unit = precision * root(mean_of((steps - mean_of(steps, joined)) ** 2, joined))
    if isinstance(encoding, Words):
        values, unit = normal_share(coarse), unit * coarse.unit
    largest = reduce(xp.maximum, (abs(b - a) for a, b in pairwise(at_lags(values, encoding.lags))))
    codes = numbered(
        encoding.digits(coarse), encoding.radices, min(encoding.size, values.shape[-1])
    )
    counts = distinct_counts(coarse, [xp.floor(largest / unit), codes], encoding.usable(coarse))
    return xp.where(unit > 0, entropy.of_counts(counts), np.nan)


@measure(
    extends=Entropy,
    fixes=WITHOUT_K,
    options={"sort": "Whether a vector is sorted first, as in EntropyHub, which loses its order."},
)
def improved_permutation_entropy(
    m: int = 3, delay: int = 1, classes: int = 4, sort: bool = False, **options: Any
) -> Recipe:
    """−Σ p log p over words of a vector's first bin, and how many bins each later sample is off.

    The bins are equal, and span the series.

    Source: Chen et al. 2019.
    """
    words = BinsApart(m, delay, Classes.checked(classes, "linear"), flag("sort", sort))
    return Recipe(Patterns(words), Entropy(**options).formula(words.size))


@dataclass(frozen=True)
class BinsApart(Arithmetic):
    classes: Classes
    is_sorted: bool
    least_m = 2

    @property
    def radices(self) -> tuple[int, ...]:
        return (self.classes.count, *[2 * self.classes.count + 1] * (self.m - 1))

    def numbers(self, coarse: Coarse) -> list[Array]:
        return self.classes.equal_bins(coarse)

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        xp, samples, (_, span, bins) = namespace(vector[0]), list(vector), numbers
        for last in range(1, self.m if self.is_sorted else 0):
            for k in range(last, 0, -1):
                samples[k - 1 : k + 1] = (
                    xp.minimum(*samples[k - 1 : k + 1]),
                    xp.maximum(*samples[k - 1 : k + 1]),
                )
        first, *later = samples
        apart = (quotient((sample - first) * bins, span) + bins for sample in later)
        return [equal_bin(edges, first, *numbers), *(edges.level(x, 2 * bins + 1) for x in apart)]
