"""Lempel-Ziv complexity: how many new phrases it takes to write a series' symbols."""

import math

from ..core.arrays import Array, namespace, ratio
from ..core.checks import flag
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.patterns import numbered
from ..counts.values import Value
from ..encodings.classes import HALVES, MOST_CLASSES, Classes
from ..encodings.orders import Orders
from ..loops.phrases import phrases

NORMALIZE = "Whether to multiply by log(n) / (n log K), for n symbols of K kinds. It may pass 1."


@measure(
    options={
        "mapping": 'A symbol says whether a sample is above the "median" or the "mean", or is its '
        'class by "ncdf", "linear", "quantile" or "rank", as in `dispersion_entropy`.',
        "normalize": NORMALIZE,
    }
)
def lempel_ziv_complexity(
    mapping: str = "median", classes: int = 2, normalize: bool = False
) -> Recipe:
    """The number of phrases, each the shortest piece that has not occurred before its last symbol.

    An unfinished last phrase counts, and a gap ends one.

    Source: Lempel and Ziv 1976; Kaspar and Schuster 1987.

    >>> import gpuentropy as ge
    >>> print(ge.lempel_ziv_complexity([0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 1]))
    6.0
    """
    options = (Classes.checked(classes, mapping, also=HALVES), flag("normalize", normalize))
    return Recipe(Value(_of_classes, options, gradient=None))


@measure(options={"normalize": NORMALIZE})
def permutation_lempel_ziv_complexity(
    m: int = 3, delay: int = 1, normalize: bool = False
) -> Recipe:
    """`lempel_ziv_complexity` of the orders of the series' vectors, of which there are K = m!.

    Source: Bai et al. 2015.
    """
    options = (orders := Orders(m, delay), flag("normalize", normalize))
    return Recipe(Value(_of_orders, options, least=orders.lags[-1] + 1, gradient=None))


def _of_classes(coarse: Coarse, classes: Classes, normalize: bool) -> Array:
    return _complexity(coarse, classes.of(coarse), coarse.mask, classes.count, normalize)


def _of_orders(coarse: Coarse, orders: Orders, normalize: bool) -> Array:
    codes = numbered(
        orders.digits(coarse), orders.radices, min(orders.size, coarse.points.shape[-1])
    )
    return _complexity(coarse, codes, orders.usable(coarse), orders.size, normalize)


def _complexity(
    coarse: Coarse, symbols: Array, usable: Array, kinds: int, normalize: bool
) -> Array:
    xp, real = namespace(symbols), coarse.points.dtype
    text, used = (
        xp.where(usable, symbols, -1),
        min(kinds, max(coarse.points.shape[-1], MOST_CLASSES)),
    )
    count = coarse.run(phrases, text, used).astype(real)
    number = usable.sum(axis=-1, keepdims=True).astype(real)
    return ratio(count * (xp.log(number) / math.log(kinds) if normalize else number), number)
