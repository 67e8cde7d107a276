"""Entropy of entropy: how much the spread of a series' blocks varies."""

from functools import cache
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.distinct import distinct_counts, occurrences
from ..counts.values import Value
from ..encodings.classes import Classes
from ..formulas.shares import WITHOUT_K, Entropy


@measure(extends=Entropy, fixes=WITHOUT_K, options={"window": "How many samples a block has."})
def entropy_of_entropy(window: int = 10, bins: int = 10, **options: Any) -> Recipe:
    """−Σ p log p over the distinct entropies of the series' whole blocks.

    A block's entropy is that of its samples in equal bins of the whole series.

    Source: Hsu et al. 2017.
    """
    window = whole("window", window, least=2, most=2**16)
    chosen = (
        window,
        Classes(whole("bins", bins, least=2, most=1000), "linear"),
        Entropy(**options),
    )
    return Recipe(Value(_entropy, chosen, least=window, gradient=None))


def _entropy(coarse: Coarse, window: int, bins: Classes, entropy: Entropy) -> Array:
    xp, count = namespace(coarse.points), coarse.points.shape[-1] // window

    def in_blocks(values: Array) -> Array:
        return values[..., : count * window].reshape(*values.shape[:-1], count, window)

    classes = in_blocks(bins.of(coarse).astype(int))
    alike = occurrences(coarse, classes, xp.ones(window, bool), bins.count).astype(int)
    keys = [xp.asarray(table)[alike].sum(axis=-1, dtype=np.uint32) for table in _logarithms(window)]
    return entropy.of_counts(distinct_counts(coarse, keys, in_blocks(coarse.mask).all(axis=-1)))


@cache
def _logarithms(most: int) -> np.ndarray:
    """Two tables in which a product's entry is the sum of its factors', with no rounding.

    Blocks have the same entropy just when their products of count^count are equal, which floats
    cannot tell. Each prime has an arbitrary 32 bits, so unequal products share both sums by a
    chance of about 2⁻⁶⁴.
    """
    tables, random = np.zeros((2, most + 1), np.uint32), np.random.RandomState(0)
    for prime in range(2, most + 1):
        if not tables[0, prime]:
            bits, power = random.randint(1, 2**32, (2, 1), np.uint32), prime
            while power <= most:
                tables[:, power::power] += bits
                power *= prime
    return tables
