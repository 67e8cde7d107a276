"""Plain measures of how quickly a series varies."""

from collections.abc import Sequence
from itertools import pairwise

from ..core.arrays import Array, namespace, quotient, ratio, root
from ..core.checks import flag
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Fields, Recipe
from ..core.series import Coarse
from ..core.vectors import lagged, unbroken
from ..counts.values import Value
from ..loops.vectors import summed

HJORTH = ("activity", "mobility", "complexity")


@measure
def hjorth_parameters() -> Recipe:
    """Activity, mobility and complexity, as (..., 3).

    Activity is the variance. Mobility is the σ of the differences over that of the samples, and
    complexity is the differences' mobility over the samples'. Neither takes in the sampling rate.

    Source: Hjorth 1970.
    """
    return Recipe(
        Value(_hjorth, least=3, outputs=3, held=2),
        fields=Fields("parameter", HJORTH, powers=(2, 0, 0)),
    )


def _hjorth(coarse: Coarse) -> Array:
    variances = []
    for size in (1, 2, 3):
        vector, usable = lagged(coarse.points, size, 1), unbroken(coarse.mask, size, 1)
        number = usable.sum(axis=-1, keepdims=True).astype(coarse.points.dtype)
        mean = quotient(coarse.run(summed, _difference, vector, [], usable)[0], number)
        total, squares = coarse.run(summed, _deviation, vector, [mean], usable)
        variances.append(ratio(squares - quotient(total * total, number), number))
    sigma, slope, bend = (root(namespace(each).maximum(each, 0)) for each in variances)
    found = [variances[0], ratio(slope, sigma), ratio(bend * sigma, slope * slope)]
    return namespace(sigma).concatenate(found, axis=-1)


def _difference(edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    while len(vector) > 1:
        vector = [b - a for a, b in pairwise(vector)]
    return list(vector)


def _deviation(edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    deviation = _difference(edges, vector, [])[0] - numbers[0]
    return [deviation, deviation * deviation]


@measure(options={"normalize": "Whether to divide by the number of samples."})
def zero_crossings(normalize: bool = False) -> Recipe:
    """How many neighbouring samples differ in sign. A 0 counts as positive.

    Source: Rice 1944.

    >>> import gpuentropy as ge
    >>> print(ge.zero_crossings([-1, 0, 1, -2]))
    2.0
    """
    return Recipe(
        Value(_crossings, (flag("normalize", normalize),), least=2, gradient="relaxed", held=2)
    )


def _crossings(coarse: Coarse, normalize: bool) -> Array:
    vector, usable = lagged(coarse.points, 2, 1), unbroken(coarse.mask, 2, 1)
    (count,) = coarse.run(summed, changes_sign, vector, [-coarse.origin, coarse.sigma], usable)
    return ratio(count, coarse.number.astype(count.dtype)) if normalize else count


def changes_sign(edges: Edges, values: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    """The numbers are the zero and σ."""
    first, second = (edges.above(numbers[0], value, numbers[1]) for value in values)
    return [first + second - 2 * first * second]
