"""Histograms of the patterns that an encoding finds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.checks import flag, set_checked
from ..core.grid import Grid
from ..core.relaxation import sharpness
from ..core.series import Coarse
from ..core.tally import Tally
from ..core.vectors import lagged, unbroken, variances
from ..encodings.encoding import Encoding

MOST_CODES = 2**31  # JAX may have no wider integers
MOST_SHARED_BINS = 2**16


@dataclass(frozen=True)
class Patterns(Tally):
    """A bin for each pattern. Where patterns outnumber vectors, only those that occur get one."""

    encoding: Encoding
    weighted: bool = False  # whether a vector counts its variance rather than 1
    dense: bool = False  # whether bin k must hold pattern k, even if most bins are empty
    relaxes = True

    def __post_init__(self) -> None:
        set_checked(self, weighted=flag("weighted", self.weighted))

    @property
    def width(self) -> int:
        return self.encoding.size

    @property
    def least_length(self) -> int:
        return (self.encoding.m - 1) * self.encoding.delay + 1

    @property
    def threshold_count(self) -> int | None:
        return getattr(self.encoding, "cuts", None)

    def width_for(self, length: int, grid: Grid) -> int:
        """If it is cut, a scale's offsets agree on the bins' order only if they are to be added."""
        size = self.encoding.size
        vectors = length if grid.method == "refined" else length // grid.scales[0]
        return size if self.dense or size <= max(vectors, 256) else vectors

    def at_full_width(self) -> Self:
        if self.width > MOST_SHARED_BINS:
            raise ValueError(
                "differentiable, or adding up channels or a function's coarse series, holds every "
                f"pattern's share, for up to {MOST_SHARED_BINS:,} patterns, but "
                f"m={self.encoding.m} gives {self.width:,}; use a smaller m"
            )
        return replace(self, dense=True)

    def count(self, coarse: Coarse) -> Array:
        xp, m, delay = namespace(coarse.points), self.encoding.m, self.encoding.delay
        weights = unbroken(coarse.present, m, delay)
        if self.weighted:
            weights = xp.where(weights, variances(lagged(coarse.points, m, delay)), 0)
        if coarse.temperature is None:
            return _bincount(self._codes(coarse), weights, coarse.width)
        blur = coarse.temperature * coarse.sigma
        steepness = xp.where(blur > 0, sharpness(blur), 0)  # a constant series has no gradient
        return self.encoding.soft_histogram(coarse, weights.astype(blur.dtype), steepness)

    def _codes(self, coarse: Coarse) -> Array:
        codes, size = 0, 1
        for digit, radix in zip(self.encoding.digits(coarse), self.encoding.radices, strict=True):
            if size * radix >= MOST_CODES:
                codes, size = _renumber(codes, coarse.pooled), coarse.width
                if size * radix > np.iinfo(codes.dtype).max:
                    raise ValueError(f"{size:,} vectors are too many to number; set jax_enable_x64")
            codes, size = codes * radix + digit, size * radix
        return _renumber(codes, coarse.pooled) if coarse.width < self.width else codes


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
