"""Differential entropy from the distance to each vector's nearest neighbours."""

import math

import numpy as np

from ..core.arrays import Array, logarithm, namespace
from ..core.checks import one_of, whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.relaxation import FAR
from ..core.series import Coarse
from ..counts.embeddings import Embedding
from ..counts.likenesses import METRICS, chebyshev, euclidean
from ..counts.values import Value, mean_of
from ..loops.pairs import Pairing, nearest


@measure(options={"k": "Which neighbour: 1 is the nearest."})
def nearest_neighbor_entropy(
    m: int = 1, delay: int = 1, k: int = 1, metric: str = "chebyshev"
) -> Recipe:
    """ψ(n) − ψ(k) + ln V + m mean(ln ρ), where ρ is a vector's distance to its k-th nearest other.

    There are n vectors, ψ is digamma, and V is the volume of a ball of radius 1. A gain of g adds
    m ln g, and equal vectors give −inf.

    Source: Kozachenko and Leonenko 1987; Kraskov, Stögbauer and Grassberger 2004.
    """
    vectors, k = Embedding(m, delay), whole("k", k, most=256)
    options = (vectors, k, one_of("metric", metric, METRICS))
    return Recipe(Value(_entropy, options, vectors.least_length(longer=False) + k - 1, pairs=m - 1))


def _entropy(coarse: Coarse, vectors: Embedding, k: int, metric: str) -> Array:
    xp, m, (own, _) = namespace(coarse.points), vectors.m, vectors.sides(coarse)
    if m == k == 1:  # the nearest is next in order
        gaps = xp.diff(xp.sort(coarse.filled(FAR), axis=-1), axis=-1, prepend=-FAR, append=FAR)
        reach, usable = (
            xp.minimum(gaps[..., 1:], gaps[..., :-1]),
            xp.arange(gaps.shape[-1] - 1) < own.number,
        )
    else:
        distance = chebyshev if metric == "chebyshev" else euclidean
        reach, usable = coarse.run(nearest, Pairing(distance, own, None), k), own.usable
    spread = mean_of(logarithm(xp.where(usable, reach, 1)), usable) + xp.log(coarse.unit)
    j = xp.arange(k, own.usable.shape[-1], dtype=spread.dtype)
    digammas = xp.where(j < own.usable.sum(axis=-1, keepdims=True), 1 / j, 0).sum(
        axis=-1, keepdims=True
    )
    ball = (
        m * math.log(2)
        if metric == "chebyshev"
        else m / 2 * math.log(math.pi) - math.lgamma(m / 2 + 1)
    )
    return xp.where(own.number > k, digammas + ball + m * spread, np.nan)
