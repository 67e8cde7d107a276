"""Measures of the patterns, or the spectra, of two series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from ..core.arrays import Array, namespace, quotient, root
from ..core.checks import flag, whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import all_present, at_lags, pad
from ..counts.direct import by_length
from ..counts.patterns import Patterns
from ..counts.values import Value, counts_of
from ..counts.views import two_sides
from ..encodings.arithmetic import Arithmetic, between
from ..encodings.classes import Classes, Words, equal_bins, middle_of
from ..encodings.orders import Orders
from ..formulas.shares import WITHOUT_K, Entropy
from .conditional import conditional_entropy, given_the_past
from .ordinal import LARGEST_LISTED_M
from .spectral import Spectrum, in_band, spectral_entropy


@dataclass(frozen=True)
class Mixed(Words):
    """m − 1 classes of x, and then y's at the last of those times. Each has its own bins."""

    least_m, aligned = 2, True

    @property
    def lags(self) -> Sequence[int]:
        return super().lags[:-1]

    def vector(self, coarse: Coarse) -> list[Array]:
        x, y = map(self.classes.of, two_sides(coarse))
        return [*at_lags(x, self.lags), y[..., self.lags[-1] :]]

    def numbers(self, coarse: Coarse) -> list[Array]:
        return []

    def usable(self, coarse: Coarse) -> Array:
        x, y = two_sides(coarse)
        return all_present(x.mask, self.lags) & y.mask[..., self.lags[-1] :]


@measure(takes="pair", extends=Entropy)
def joint_entropy(bins: int = 10, **options: Any) -> Recipe:
    """−Σ p log p over the K = bins² pairs of x's bin and y's at the same time.

    Source: Shannon 1948.
    """
    cells = Mixed(2, 1, equal_bins("bins", bins))
    return Recipe(Patterns(cells), Entropy(**options).formula(cells.size))


@measure(takes="pair", extends=conditional_entropy, fixes=["corrected"])
def cross_conditional_entropy(
    m: int = 2, delay: int = 1, classes: int = 6, normalize: bool = False, **options: Any
) -> Recipe:
    """H(mixed) − H(x's part) + f H(y), where a mixed word is m − 1 classes of x and then one of y.

    y's is at the last of x's times, and f is the share of the mixed words that occur once.

    Source: Porta et al. 1999.
    """
    words = Mixed(m, delay, Classes.checked(classes, "linear"))
    chosen = (words, flag("normalize", normalize), Entropy(**options))
    return Recipe(Value(_conditional, chosen, words.lags[-1] + 1, "relaxed", is_aligned=True))


def _conditional(coarse: Coarse, words: Mixed, normalize: bool, entropy: Entropy) -> Array:
    (x, y), classes = two_sides(coarse), words.classes
    pasts = counts_of(Patterns(Words(words.m - 1, words.delay, classes)), x)
    singles = counts_of(Patterns(Words(1, 1, classes)), y)
    return given_the_past(
        counts_of(Patterns(words), coarse), pasts, singles, True, normalize, entropy
    )


@measure(takes="pair", extends=Entropy, fixes=WITHOUT_K)
def cross_permutation_entropy(m: int = 3, delay: int = 1, **options: Any) -> Recipe:
    """−Σ p log p over how often a vector of y crosses its own levels, in the order that sorts x's.

    With g that vector, it counts the pairs i < j for which g[i] lies between g[j] and g[j + 1].

    Source: Shi, Shang and Lin 2015.
    """
    crossings = Crossings(m, delay)
    return Recipe(Patterns(crossings), Entropy(**options).formula(crossings.size))


@dataclass(frozen=True)
class Crossings(Arithmetic):
    least_m, aligned = 3, True

    @property
    def radices(self) -> tuple[int, ...]:
        return (math.comb(self.m - 1, 2) + 1,)

    def vector(self, coarse: Coarse) -> list[Array]:
        return [place for side in two_sides(coarse) for place in at_lags(side.points, self.lags)]

    def numbers(self, coarse: Coarse) -> list[Array]:
        return [coarse.sigma]

    def usable(self, coarse: Coarse) -> Array:
        x, y = two_sides(coarse)
        return all_present(x.mask & y.mask, self.lags)

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        def above(a: Array, b: Array) -> Array:
            return edges.above(a, b, numbers[0])

        x, y, ranks = vector[: self.m], vector[self.m :], [0] * self.m
        for i, j in combinations(range(self.m), 2):
            ranks[i], ranks[j] = ranks[i] + above(x[i], x[j]), ranks[j] + 1 - above(x[i], x[j])
        g = [
            sum(between(rank, k) * sample for rank, sample in zip(ranks, y, strict=True))
            for k in range(self.m)
        ]
        steps = ((g[i], g[j], g[j + 1]) for i, j in combinations(range(self.m - 1), 2))
        return [
            sum(
                above(a, level) * above(level, b) + above(b, level) * above(level, a)
                for level, a, b in steps
            )
        ]


@measure(takes="pair", options={"normalize": "Whether to divide by the largest distance, √ln 2."})
def permutation_js_distance(m: int = 3, delay: int = 1, normalize: bool = False) -> Recipe:
    """The root of H((P + Q) / 2) − (H(P) + H(Q)) / 2, for the two series' shares of the orders.

    m may be up to 8.

    Source: Zunino et al. 2022.
    """
    orders = Orders(whole("m", m, least=2, most=LARGEST_LISTED_M), delay)
    entropy = Entropy(base=2 if flag("normalize", normalize) else math.e)
    return Recipe(
        Value(
            _distance,
            (orders, entropy),
            orders.lags[-1] + 1,
            "relaxed",
            held=6 + orders.size // 100,
        )
    )


def _distance(coarse: Coarse, orders: Orders, entropy: Entropy) -> Array:
    counts = [counts_of(Patterns(orders, dense=True), side) for side in two_sides(coarse)]
    p, q = (quotient(each, each.sum(axis=-1, keepdims=True)) for each in counts)
    divergence = entropy.of_counts((p + q) / 2) - (entropy.of_counts(p) + entropy.of_counts(q)) / 2
    return root(namespace(p).where(divergence < 0, 0, divergence))


@measure(takes="pair", extends=spectral_entropy, fixes=["segment", "band"])
def cross_spectral_entropy(
    n_fft: int | None = None, center: bool = True, fold: bool = True, **options: Any
) -> Recipe:
    """`spectral_entropy` with abs(X) abs(Y) as the power, so the phases play no part.

    The shorter series is padded with zeros. A gap gives NaN.

    Source: Flood and Grimm 2021.
    """
    return Recipe(Value(_of_spectra, (Spectrum(n_fft, center, fold), Entropy(**options)), least=2))


def _of_spectra(coarse: Coarse, spectrum: Spectrum, entropy: Entropy) -> Array:
    xp, sides = namespace(coarse.points), two_sides(coarse)
    longer = max(sides, key=lambda side: side.points.shape[-1])
    length, padded, masks, is_unbroken = longer.points.shape[-1], [], [], True
    for side in sides:
        anchored = replace(side, points=xp.where(side.mask, side.points - side.points[..., :1], 0))
        samples = (
            anchored.points - middle_of(anchored, "mean") if spectrum.center else side.from_zero
        )
        padded.append(pad(xp.where(side.mask, samples, 0), length))
        masks.append(pad(side.mask, length))
        is_unbroken &= (masks[-1] == (xp.arange(length) < side.number)).all(axis=-1, keepdims=True)

    def value(both: Array) -> Array:
        sizes = root(replace(spectrum, center=False).power(both))
        return in_band(
            sizes[..., 0, :] * sizes[..., 1, :], spectrum.size(both.shape[-1]), (0, 1), entropy
        )

    points, mask = xp.stack(padded, axis=2), ((masks[0] | masks[1]) & is_unbroken)[:, :, None]
    return by_length(replace(longer, points=points, mask=mask), value, points, 1, least=2)
