"""Measures of an image's patches."""

import math
from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, namespace
from ..core.checks import flag, whole
from ..core.measure import measure
from ..core.recipe import Image, Recipe
from ..core.series import Coarse
from ..core.thresholds import tolerance_from
from ..counts.embeddings import Patches
from ..counts.likenesses import Likeness, Membership, MostlyWithin, Within
from ..counts.scored import AtOneLength, AtTwoLengths
from ..counts.values import Value, patterns_among
from ..counts.views import encoded
from ..encodings.classes import Classes, Words
from ..encodings.encoding import Encoding
from ..encodings.orders import Orders
from ..formulas.complexity import Complexity
from ..formulas.shares import Entropy, OfShares, order_of
from ..formulas.totals import LogRatioOfShares
from .distribution import distribution_entropy, of_distances
from .fuzzy import fuzzy_entropy


@measure(takes="image")
def sample_entropy_2d(
    m: Any = 2, r: Any = None, tolerance: Any = None, delay: int = 1, strict: bool = False
) -> Recipe:
    """ln(B / A), for the pairs of patches that match, and those that do with a row and column more.

    Both take the corners that have room for the larger patch. σ is the whole image's.

    Source: Silva et al. 2016.
    """
    return _at_two_sizes(Patches(m, delay), Within(flag("strict", strict)), r, tolerance)


@measure(takes="image", extends=fuzzy_entropy)
def fuzzy_entropy_2d(
    m: Any = 2, r: Any = None, tolerance: Any = None, delay: int = 1, **options: Any
) -> Recipe:
    """`sample_entropy_2d` with graded matches, after each patch has lost its mean.

    Source: Hilal and Humeau-Heurtier 2019.
    """
    return _at_two_sizes(Patches(m, delay), Membership(**options), r, tolerance)


def _at_two_sizes(patches: Patches, likeness: Likeness, r: Any, tolerance: Any) -> Recipe:
    tally, image = AtTwoLengths(patches, likeness), Image(patches.least_shape(longer=True))
    return Recipe(tally, LogRatioOfShares(), tolerance_from(r, tolerance), image=image)


@measure(takes="image", extends=distribution_entropy)
def distribution_entropy_2d(
    m: Any = 2, delay: int = 1, bins: int | str = 512, **options: Any
) -> Recipe:
    """`distribution_entropy` of all pairs of patches.

    Source: Azami, Escudero and Humeau-Heurtier 2017.
    """
    patches = Patches(m, delay)
    recipe = of_distances(patches, bins, Entropy(**options))
    return recipe._replace(image=Image(patches.least_shape(longer=False)))


@measure(
    takes="image",
    options={
        "tolerance": "In the image's units. The default suits 8-bit pixels.",
        "share": "Of the pixels of two patches, how many must be within the tolerance.",
    },
)
def espinosa_entropy_2d(
    m: Any = 3, tolerance: Any = 20, share: float = 0.7, delay: int = 1, base: float = math.e
) -> Recipe:
    """−log of the share of the pairs of patches that are alike in most of their pixels.

    Source: Espinosa et al. 2021.
    """
    patches, formula = Patches(m, delay), Rarity(Entropy(base=base).base)
    tally = AtOneLength(patches, MostlyWithin(order_of("share", share, 1) or 0))
    limit = tolerance_from(None, 20 if tolerance is None else tolerance)
    return Recipe(tally, formula, limit, image=Image(patches.least_shape(longer=False)))


@dataclass(frozen=True)
class Rarity:
    base: float

    def __call__(self, counts: Array) -> Array:
        return namespace(counts).log(counts.sum(axis=1) / counts[:, 0]) / math.log(self.base)


@measure(takes="image", extends=Entropy)
def dispersion_entropy_2d(
    m: Any = 2, delay: int = 1, classes: int = 6, mapping: str = "ncdf", **options: Any
) -> Recipe:
    """−Σ p log p over the K = classes^pixels patches of classes.

    Source: Azami, da Silva, Omoto and Humeau-Heurtier 2019.
    """
    patches = Patches(m, delay)
    words = Words(patches.pixels, 1, Classes.checked(classes, mapping), are_given=True)
    return _of_patterns(patches, words, Entropy(**options).formula(words.size))


@measure(takes="image", extends=Entropy)
def permutation_entropy_2d(m: Any = 2, delay: int = 1, **options: Any) -> Recipe:
    """−Σ p log p over the K = pixels! orders of a patch. Of equal pixels, the earlier ranks first.

    Source: Ribeiro et al. 2012.
    """
    orders = _orders(patches := Patches(m, delay))
    return _of_patterns(patches, orders, Entropy(**options).formula(orders.size))


@measure(takes="image")
def statistical_complexity_2d(m: Any = 2, delay: int = 1) -> Recipe:
    """`statistical_complexity` of the shares of `permutation_entropy_2d`.

    Source: Ribeiro et al. 2012.
    """
    orders = _orders(patches := Patches(m, delay))
    return _of_patterns(patches, orders, OfShares(Complexity(), orders.size))


def _orders(patches: Patches) -> Orders:
    return Orders(whole("the pixels of a patch", patches.pixels, least=2), 1)


def _of_patterns(patches: Patches, encoding: Encoding, formula: Any) -> Recipe:
    tally = Value(_value, (patches, encoding, formula), gradient="relaxed", held=3 * patches.pixels)
    return Recipe(tally, image=Image(patches.least_shape(longer=False)))


def _value(coarse: Coarse, patches: Patches, encoding: Encoding, formula: Any) -> Array:
    vectors, _ = patches.sides(encoded(coarse, encoding))
    return formula(patterns_among(coarse, vectors, encoding).swapaxes(1, 2))[..., None]
