"""Dispersion entropy and its kin, which find patterns among classes of amplitude."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..core.arrays import Array, namespace
from ..core.checks import whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.thresholds import cuts_at
from ..core.vectors import at_lags
from ..counts.patterns import MOST_SHARED_BINS, Patterns
from ..encodings.arithmetic import between
from ..encodings.classes import Classes, Words, equal_bins, normal_quantiles, normal_share
from ..encodings.cuts import Amplitudes
from ..encodings.encoding import joint_histogram
from ..formulas.shares import entropy_of_shares


@measure(extends=entropy_of_shares)
def dispersion_entropy(
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    mapping: str = "ncdf",
    **options: Any,
) -> Recipe:
    """−Σ p log p over the K = classes^m patterns of amplitude in vectors of m samples.

    By default a sample's class is floor(classes · Φ((x − mean) / σ)), Φ being the normal
    distribution function.

    Source: Rostaghi and Azami 2016; the other mappings, Azami and Escudero 2018.

    >>> import gpuentropy as ge
    >>> print(ge.dispersion_entropy([0, 0, 9, 9, 0], m=2, classes=2, base=2))
    2.0
    """
    words = Words(m, delay, Classes.checked(classes, mapping))
    formula = entropy_of_shares(words.size, **options)
    if mapping != "ncdf":
        return Recipe(Patterns(words, weighted), formula)
    quantiles = normal_quantiles(words.classes.count)
    amplitudes = Amplitudes(m, delay, cuts=len(quantiles), closed=len(quantiles))
    return Recipe(Patterns(amplitudes, weighted), formula, cuts_at(*quantiles, about_mean=True))


@measure(extends=dispersion_entropy)
def fluctuation_dispersion_entropy(
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    mapping: str = "ncdf",
    **options: Any,
) -> Recipe:
    """−Σ p log p over the differences between a vector's neighbouring classes.

    K is (2 classes − 1)^(m − 1), though not every such pattern can occur.

    Source: Azami and Escudero 2018.
    """
    steps = Fluctuations(m, delay, Classes.checked(classes, mapping))
    return Recipe(Patterns(steps, weighted), entropy_of_shares(steps.size, **options))


@dataclass(frozen=True)
class Fluctuations(Words):
    least_m = 2

    @property
    def radices(self) -> tuple[int, ...]:
        return (2 * self.classes.count - 1,) * (self.m - 1)

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        classes = super().pattern(edges, vector, numbers)
        return [later - earlier + (self.classes.count - 1) for earlier, later in pairwise(classes)]


@measure(extends=entropy_of_shares)
def fuzzy_dispersion_entropy(
    m: int = 3, classes: int = 6, delay: int = 1, **options: Any
) -> Recipe:
    """`dispersion_entropy` with each sample shared between its two nearest classes.

    With z = classes · Φ((x − mean) / σ) − ½, held in [0, classes − 1], a sample belongs to class k
    by max(1 − abs(z − k), 0). A vector adds to each pattern the product of its samples' degrees.
    The value is continuous, so JAX differentiates it as it is.

    Source: Rostaghi et al. 2022.
    """
    words = Words(m, delay, Classes.checked(classes, "ncdf"))
    whole("classes^m", words.size, most=MOST_SHARED_BINS)
    return Recipe(SharedWords(words, dense=True), entropy_of_shares(words.size, **options))


@dataclass(frozen=True)
class SharedWords(Patterns):
    smooth = uses_loops = True

    @property
    def copies(self) -> int:
        return 8 + 2 * self.width // self.encoding.radices[0]

    def count(self, coarse: Coarse) -> Array:
        xp, real, count = namespace(coarse.points), coarse.points.dtype, self.encoding.radices[0]
        position = xp.clip(count * normal_share(coarse) - 0.5, 0, count - 1)
        degrees = between(position[..., None, :], xp.arange(count, dtype=real)[:, None])
        usable = self.encoding.usable(coarse).astype(real)
        return joint_histogram(at_lags(degrees, self.encoding.lags), usable)


@measure(extends=entropy_of_shares)
def gridded_distribution_entropy(bins: int = 3, delay: int = 1, **options: Any) -> Recipe:
    """−Σ p log p over the K = bins² cells of a grid on the plot of x[i + delay] against x[i].

    Source: Yan et al. 2019.
    """
    cells = Words(2, delay, equal_bins("bins", bins))
    return Recipe(Patterns(cells), entropy_of_shares(cells.size, **options))
