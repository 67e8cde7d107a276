"""Distribution entropy: that of the distances between all pairs of vectors."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import one_of
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.embeddings import Embedding
from ..counts.likenesses import chebyshev, largest_difference
from ..counts.values import Value
from ..encodings.classes import equal_bin, equal_bins
from ..formulas.shares import Entropy
from ..loops.pairs import Pairing, Stretches, nearest, pair_histogram, pairs_among

RULES = {  # for the number of bins, given xp and the number of pairs
    "sturges": lambda xp, pairs: xp.log2(pairs) + 1,
    "rice": lambda xp, pairs: 2 * xp.cbrt(pairs),
    "sqrt": lambda xp, pairs: xp.sqrt(pairs),
}


@measure(
    extends=Entropy,
    options={
        "bins": 'How many equal bins, or for P pairs "sturges" (log₂ P + 1), "rice" (2 P^⅓) or '
        '"sqrt" (√P), rounded up.'
    },
)
def distribution_entropy(
    m: int = 2, delay: int = 1, bins: int | str = 512, **options: Any
) -> Recipe:
    """−Σ p log p over K equal bins that span the pairs' largest differences.

    It needs no tolerance, and is usually normalised.

    Source: Li et al. 2015.
    """
    return of_distances(Embedding(m, delay), bins, Entropy(**options))


def of_distances(vectors: Embedding, bins: Any, entropy: Entropy) -> Recipe:
    bins = one_of("bins", bins, RULES) if isinstance(bins, str) else equal_bins("bins", bins).count
    least, options = vectors.least_length(longer=False), (vectors, bins, entropy)
    return Recipe(Value(_entropy, options, least, "relaxed", pairs=2 * vectors.places))


def _entropy(coarse: Coarse, vectors: Embedding, bins: Any, entropy: Entropy) -> Array:
    xp, (own, others) = namespace(coarse.points), vectors.sides(coarse)
    low = coarse.run(nearest, Pairing(chebyshev, own, others), 1).min(axis=-1, keepdims=True)
    high = _greatest_distance(own, others or own)
    low, high = xp.where(low <= high, low, 0), xp.where(low <= high, high, 0)
    most = bins
    if isinstance(bins, str):
        sizes = [side.usable.shape[-1] for side in (own, others or own)]
        most = math.ceil(RULES[bins](np, sizes[0] * sizes[1] / (1 if others else 2))) + 2
        bins = xp.clip(xp.ceil(RULES[bins](xp, xp.maximum(pairs_among(own, others), 1))), 2, most)
    counts = coarse.run(
        pair_histogram, Pairing(_bin, own, others, [low, high - low, 1.0 * bins]), most
    )
    return entropy.of_counts(counts.astype(low.dtype), bins)


def _bin(
    edges: Edges, one: Sequence[Array], other: Sequence[Array], numbers: Sequence[Array]
) -> list[Array]:
    return [equal_bin(edges, largest_difference(one, other), *numbers)]


def _greatest_distance(own: Stretches, others: Stretches) -> Array:
    """It is between the highest and the lowest value of some place."""
    xp = namespace(own.places[0])

    def highest(side: Stretches, place: int, sign: int) -> Array:
        return xp.where(side.usable, sign * side.places[place], -np.inf).max(axis=-1, keepdims=True)

    signs = (1,) if own is others else (1, -1)
    spans = (
        highest(own, k, s) + highest(others, k, -s) for k in range(len(own.places)) for s in signs
    )
    return reduce(xp.maximum, spans)
