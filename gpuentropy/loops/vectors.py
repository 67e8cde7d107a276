"""Loops over the vectors of a series.

Each calls function(edges, places, numbers), which gives a list. The places are (..., vectors),
the numbers are (..., 1) or floats, and the weights broadcast against the places.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.edges import Edges

OfVector: TypeAlias = Callable[[Edges, Sequence[Array], Sequence[Array]], list[Array]]


def mapped(
    edges: Edges, function: OfVector, places: Sequence[Array], numbers: Sequence[Array]
) -> list[Array]:
    """The function's results, for every vector."""
    return function(edges, places, numbers)


def summed(
    edges: Edges,
    function: OfVector,
    places: Sequence[Array],
    numbers: Sequence[Array],
    weights: Array,
) -> list[Array]:
    """The weighted sum of each of its results, as (..., 1)."""
    xp, real = namespace(places[0]), places[0].dtype
    terms = (xp.where(weights != 0, each, 0) for each in function(edges, places, numbers))
    return [(each.astype(real) * weights.astype(real)).sum(-1, keepdims=True) for each in terms]


def binned(
    edges: Edges,
    function: OfVector,
    places: Sequence[Array],
    numbers: Sequence[Array],
    weights: Array,
    bins: int,
) -> Array:
    """(..., bins). The function gives a vector's bin, and perhaps a factor for its weight."""
    return bincount(*codes_and_weights(function(edges, places, numbers), weights), bins)


def codes_and_weights(found: Sequence[Array], weights: Array) -> tuple[Array, Array]:
    """Integers, which are 0 where the weight is, and weights of the same shape."""
    xp, (codes, *factor) = namespace(found[0]), found
    weights = xp.broadcast_to(weights, codes.shape)
    codes = xp.where(weights != 0, codes, 0).astype(int)
    return codes, xp.where(weights != 0, factor[0], 0) * weights if factor else weights


def as_given(edges: Edges, places: Sequence[Array], numbers: Sequence[Array]) -> list[Array]:
    """For `binned`, where the bins are known already."""
    return list(places)


def bincount(codes: Array, weights: Array, bins: int) -> Array:
    """Along the last axis. Boolean weights give integer counts."""
    xp, (*batch, length) = namespace(codes), codes.shape
    dtype = codes.dtype if weights.dtype == bool else weights.dtype
    codes, weights = codes.reshape(-1, length), weights.reshape(-1, length)
    row = xp.arange(len(codes))[:, None]
    if library(codes) == "jax":
        counts = xp.zeros((len(codes), bins), dtype).at[row, codes].add(weights.astype(dtype))
    else:
        places = (row * bins + xp.clip(codes, 0, bins - 1)).ravel()
        counts = xp.bincount(places, weights.ravel().astype(np.float64), len(codes) * bins)
    return counts.reshape(*batch, bins).astype(dtype)
