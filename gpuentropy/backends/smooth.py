"""The smooth counter: the array counter with sigmoids for comparisons, on JAX."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from . import array
from .array.coarse import Coarse, for_each_group, lagged
from .array.patterns import compared, vector_weights
from .array.templates import count_matches, sharpness
from .arrays import Array, magnitude
from .grid import Grid
from .job import Job
from .series import Counter, Series
from .tallies import Patterns, Tally, Templates

FAR = 1e18  # in place of an infinity, whose gradient would be NaN


def counter(temperature: Array) -> Counter:
    return Counter(array.prepare, partial(_count, temperature), exact=False)


def densified(job: Job) -> Job:
    """The job with a bin for every pattern, since every pattern now has a share."""
    tally = job.recipe.tally
    if not isinstance(tally, Patterns):
        return job
    return replace(job, recipe=job.recipe._replace(tally=replace(tally, dense=True)))


def _count(
    temperature: Array, tally: Tally, series: Series, grid: Grid, thresholds: Array
) -> Array:
    if tally.smooth:
        return array.count(tally, series, grid, thresholds)
    count: Callable
    if isinstance(tally, Templates):
        count = partial(count_matches, closeness=partial(_closeness, temperature))
    else:  # patterns get the width of their sigmoids as one more threshold
        widths = temperature * series.sigma * jnp.asarray(grid.column_scales, thresholds.dtype)
        count, thresholds = _histograms, jnp.concatenate([thresholds, widths], axis=1)
    counts = for_each_group(count, tally, series, grid, thresholds)
    # A trace in every bin keeps each formula's logarithms and their derivatives finite.
    return counts + np.finfo(counts.dtype).tiny ** 0.45 if tally.additive else counts


def _closeness(temperature: Array, differences: Array, tolerance: Array) -> Array:
    # Capped here rather than pair by pair, which stops XLA from vectorising the gradient.
    steepness = jnp.minimum(sharpness(tolerance), FAR) / temperature
    return jax.nn.sigmoid(1 / temperature - magnitude(differences) * steepness)


def _histograms(tally: Patterns, coarse: Coarse) -> Array:
    weights = vector_weights(tally, coarse).astype(coarse.points.dtype)
    cuts, width = coarse.thresholds[..., :-1], coarse.thresholds[..., -1:]
    steepness = jnp.where(width > 0, sharpness(width), 0)  # a constant series has no gradient
    if tally.compare == "order":
        # Normalised, the product of sigmoids over all pairs is this softmax over rankings.
        samples = lagged(coarse.points, tally.m, tally.delay)
        rises = jnp.stack([(sample - samples[0]) * steepness for sample in samples], axis=-2)
        rankings = np.array(list(itertools.permutations(range(tally.m))), rises.dtype)
        shares = jax.nn.softmax(jnp.matmul(rankings, rises, precision="highest"), axis=-2)
        return (shares * weights[..., None, :]).sum(axis=-1)

    excess = compared(tally, coarse)[..., None, :] - cuts[..., None]
    above = jax.nn.sigmoid(jnp.clip(excess, -FAR, FAR) * steepness[..., None])
    ends = jnp.ones_like(above[..., :1, :])
    symbols = jnp.maximum(-jnp.diff(above, axis=-2, prepend=ends, append=0 * ends), 0)
    *leading, last = lagged(symbols, len(tally.radices), tally.delay)
    shares = weights[..., None, :]
    for symbol in leading:
        shares = shares[..., None, :] * symbol[..., None, :, :]
        shares = shares.reshape(*weights.shape[:-1], -1, weights.shape[-1])
    counts = jnp.matmul(shares, last.swapaxes(-1, -2), precision="highest")
    return counts.reshape(*weights.shape[:-1], -1)
