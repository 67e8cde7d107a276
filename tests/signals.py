"""Seeded series of the kinds that trip implementations."""

import numpy as np

P = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def awkward(n, seed=0):
    """A row each of noise, ties, a constant, a spike, an offset, a period and a drift."""
    rng = np.random.default_rng([seed, n])
    spiked = rng.normal(size=n)
    spiked[rng.integers(n)] = -1e8
    return np.array(
        [
            rng.normal(size=n),
            rng.integers(0, 4, n),
            np.full(n, 0.1),
            spiked,
            rng.normal(size=n) + 1e6,
            np.arange(n) % 3 + 0.05 * rng.normal(size=n),
            np.cumsum(rng.normal(size=n)) / 4,
        ]
    )


def with_gaps(x, seed=0):
    """Each row gains two gaps, and the first is padded at the end."""
    rng, x = np.random.default_rng(seed), np.array(x)
    for row in x:
        row[rng.integers(len(row), size=2)] = np.nan, np.inf
    x[0, -5:] = np.nan
    return x
