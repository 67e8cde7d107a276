"""Pattern histograms."""

import numpy as np

from ..arrays import Array, library, namespace
from ..tallies import Patterns
from .coarse import Coarse, lagged, variances, whole

MOST_CODES = 2**31  # JAX may have no wider integers


def histograms(tally: Patterns, coarse: Coarse) -> Array:
    codes, size = 0, 1
    for digit, radix in zip(_digits(tally, coarse), tally.radices, strict=True):
        if size * radix >= MOST_CODES:
            codes, size = _renumber(codes, coarse.pooled), coarse.fields
            if size * radix > np.iinfo(codes.dtype).max:
                raise ValueError(f"{size:,} vectors are too many to number; set jax_enable_x64")
        codes, size = codes * radix + digit, size * radix
    if coarse.fields < tally.size:
        codes = _renumber(codes, coarse.pooled)
    return _bincount(codes, vector_weights(tally, coarse), coarse.fields)


def compared(tally: Patterns, coarse: Coarse) -> Array:
    """The values that meet the cut points."""
    if tally.compare == "samples":
        return coarse.points
    earlier, later = lagged(coarse.points, 2, tally.delay)
    return later - earlier


def vector_weights(tally: Patterns, coarse: Coarse) -> Array:
    valid = whole(coarse.present, tally.m, tally.delay)
    if not tally.weighted:
        return valid
    return namespace(valid).where(valid, variances(lagged(coarse.points, tally.m, tally.delay)), 0)


def _digits(tally: Patterns, coarse: Coarse) -> list[Array]:
    if tally.compare == "order":
        samples = lagged(coarse.points, tally.m, tally.delay)
        return [
            sum(1 * (later < sample) for later in samples[k + 1 :])
            for k, sample in enumerate(samples[:-1])
        ]
    values, symbols = compared(tally, coarse), 0
    for k in range(tally.cuts):
        cut = coarse.thresholds[..., k, None]
        symbols = symbols + 1 * (values >= cut if k < tally.closed_cuts else values > cut)
    return lagged(symbols, len(tally.radices), tally.delay)


def _renumber(codes: Array, pooled: bool) -> Array:
    """Each code's rank among the distinct codes of its series or, if pooled, of its scale."""
    xp = namespace(codes)
    rows = codes.reshape(len(codes), -1) if pooled else codes
    order = xp.argsort(rows, axis=-1)
    ascending = xp.take_along_axis(rows, order, axis=-1)
    ranks = xp.cumsum(
        ascending != xp.concatenate([ascending[..., :1], ascending[..., :-1]], -1), -1
    )
    return xp.take_along_axis(ranks, xp.argsort(order, axis=-1), axis=-1).reshape(codes.shape)


def _bincount(codes: Array, weights: Array, bins: int) -> Array:
    """Along the last axis. Boolean weights give integer counts."""
    xp, (rows, offsets, _) = namespace(codes), codes.shape
    dtype = codes.dtype if weights.dtype == bool else weights.dtype
    row, offset = xp.arange(rows)[:, None, None], xp.arange(offsets)[:, None]
    if library(codes) == "jax":
        empty = xp.zeros((rows, offsets, bins), dtype)
        return empty.at[row, offset, codes].add(weights.astype(dtype))
    places = ((row * offsets + offset) * bins + codes).ravel()
    counts = xp.bincount(places, weights.ravel().astype(np.float64), rows * offsets * bins)
    return counts.reshape(rows, offsets, bins).astype(dtype)
