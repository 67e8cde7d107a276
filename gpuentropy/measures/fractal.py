"""Fractal dimensions of a series' curve, and the exponent of its detrended fluctuations."""

import math
from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np

from ..core.arrays import Array, logarithm, magnitude, namespace, quotient
from ..core.checks import whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import lagged, pad, unbroken
from ..counts.values import Value, fitted_slope
from ..loops.trends import residual_squares
from ..loops.vectors import summed
from .waveform import changes_sign


@measure
def katz_dimension() -> Recipe:
    """log n / log(n d / L), for n steps whose sizes add up to L and reach d from the first sample.

    Source: Katz 1988, in the form of Esteller et al. 2001, which has no time axis.
    """
    return Recipe(Value(_katz, least=3, held=2))


def _katz(coarse: Coarse) -> Array:
    xp, usable = namespace(coarse.points), unbroken(coarse.mask, 2, 1)
    (length,) = coarse.run(summed, _step, lagged(coarse.points, 2, 1), [], usable)
    first = xp.take_along_axis(coarse.points, coarse.mask.argmax(axis=-1)[..., None], axis=-1)
    (low, high), steps = (
        coarse.extent(),
        xp.maximum(usable.sum(axis=-1, keepdims=True), 1).astype(length.dtype),
    )
    reach = quotient(steps * xp.maximum(high - first, first - low), length)
    return xp.where(length > 0, xp.log(steps) / xp.log(xp.where(length > 0, reach, 2)), np.nan)


def _step(edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    return [magnitude(vector[1] - vector[0])]


@measure
def petrosian_dimension() -> Recipe:
    """log N / (log N + log(N / (N + 0.4 T))), where the differences change sign T times.

    Source: Petrosian 1995.
    """
    return Recipe(Value(_petrosian, least=3, gradient="relaxed", held=2))


def _petrosian(coarse: Coarse) -> Array:
    xp, usable = namespace(coarse.points), unbroken(coarse.mask, 3, 1)
    (turns,) = coarse.run(summed, _turns, lagged(coarse.points, 3, 1), [0.0, coarse.sigma], usable)
    number = xp.maximum(coarse.number, 2).astype(turns.dtype)
    return xp.log(number) / (xp.log(number) - xp.log1p(0.4 * turns / number))


def _turns(edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    return changes_sign(edges, [vector[1] - vector[0], vector[2] - vector[1]], numbers)


@measure(options={"kmax": "The longest stride."})
def higuchi_dimension(kmax: int = 10) -> Recipe:
    """How fast the curve's length L falls with the stride k: the slope of log L against log(1 / k).

    L is the mean over the k offsets of their mean absolute step, over k².

    Source: Higuchi 1988.
    """
    kmax = whole("kmax", kmax, least=2, most=1000)
    return Recipe(Value(_higuchi, (kmax,), least=2 * kmax, held=2))


def _higuchi(coarse: Coarse, kmax: int) -> Array:
    xp, logs = namespace(coarse.points), []
    for k in range(1, kmax + 1):
        usable = unbroken(coarse.mask, 2, k).astype(coarse.points.dtype)
        length = usable.shape[-1]
        by_offset = pad(usable, -(-length // k) * k).reshape(*usable.shape[:-1], -1, k)
        steps = by_offset.sum(axis=-2, keepdims=True)
        offsets = (steps > 0).sum(axis=-1, keepdims=True).astype(steps.dtype)
        weights = quotient(by_offset, steps * offsets).reshape(*usable.shape[:-1], -1)[..., :length]
        (step,) = coarse.run(summed, _step, lagged(coarse.points, 2, k), [], weights)
        logs.append(xp.where(step > 0, logarithm(step / k**2), np.nan))
    return fitted_slope([-math.log(k) for k in range(1, kmax + 1)], logs)


@measure
def detrended_fluctuation() -> Recipe:
    """The slope of log F against log n: 0.5 for white noise, 1 for pink and 1.5 for a random walk.

    F is the RMS of the series' running sum about a line fitted in each whole box of n samples. As
    in antropy, the sizes are floor(4 · 1.2^k) up to a tenth of the length, unless F is 0.

    Source: Peng et al. 1994.
    """
    return Recipe(Value(_fluctuation, least=58))


def _fluctuation(coarse: Coarse) -> Array:
    xp, length = namespace(coarse.points), coarse.points.shape[-1]
    exact = takewhile(lambda size: 10 * size <= length, (4 * 1.2**k for k in count()))
    needs = {int(size): math.ceil(10 * size) for size in reversed(list(exact))}  # the least length
    squares = coarse.run(residual_squares, coarse.points, coarse.mask, tuple(needs))
    used = (squares > 0) & (coarse.number >= xp.asarray(list(needs.values())))
    return fitted_slope(list(map(math.log, needs)), [xp.log(xp.where(used, squares, 1)) / 2], used)
