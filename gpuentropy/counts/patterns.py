"""Histograms of the patterns that an encoding finds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import flag, set_checked
from ..core.grid import Grid
from ..core.series import Coarse
from ..core.tally import Tally
from ..core.vectors import at_lags, variances
from ..encodings.arithmetic import Arithmetic
from ..encodings.encoding import Encoding
from ..loops.vectors import as_given, binned

MOST_CODES = 2**31  # JAX may have no wider integers
MOST_FLOAT_CODES = 2**24  # that float32 holds exactly
MOST_SHARED_BINS = 2**16


@dataclass(frozen=True)
class Patterns(Tally):
    """A bin for each pattern. Where patterns outnumber vectors, only those that occur get one."""

    encoding: Encoding
    # Whether a vector counts its variance rather than 1, or a function that gives what it counts.
    weighted: bool | Callable[[Coarse, Encoding], Array] = False
    dense: bool = False  # whether bin k must hold pattern k, even if most bins are empty
    relaxes = True

    def __post_init__(self) -> None:
        if not callable(self.weighted):
            set_checked(self, weighted=flag("weighted", self.weighted))

    @property
    def width(self) -> int:
        return self.encoding.size

    @property
    def least_length(self) -> int:
        return max(self.encoding.lags) + 1

    @property
    def aligned(self) -> bool:  # type: ignore[override]
        return self.encoding.aligned

    @property
    def threshold_count(self) -> int | None:
        return getattr(self.encoding, "cuts", None)

    def width_for(self, length: int, grid: Grid) -> int:
        """If it is cut, a scale's offsets agree on the bins' order only if they are to be added."""
        size = self.encoding.size
        vectors = length if grid.method == "refined" else length // grid.scales[0]
        # Arithmetic's codes would be numbered by sorting, which costs more than a few empty bins.
        spare = 4 if isinstance(self.encoding, Arithmetic) else 1
        return size if self.dense or size <= max(spare * vectors, 256) else vectors

    def at_full_width(self) -> Self:
        if self.width > MOST_SHARED_BINS:
            raise ValueError(
                "differentiable, or adding up channels or a function's coarse series, holds every "
                f"pattern's share, for up to {MOST_SHARED_BINS:,} patterns, but "
                f"m={self.encoding.m} gives {self.width:,}; use a smaller m"
            )
        return replace(self, dense=True)

    def count(self, coarse: Coarse) -> Array:
        xp, encoding = namespace(coarse.points), self.encoding
        weights = encoding.usable(coarse)
        if callable(self.weighted):
            weights = xp.where(weights, self.weighted(coarse, encoding), 0)
        elif self.weighted:
            weights = xp.where(weights, variances(at_lags(coarse.points, encoding.lags)), 0)
        if coarse.temperature is not None:
            steepness = coarse.edges.steepness(coarse.sigma)
            return encoding.soft_histogram(coarse, weights.astype(steepness.dtype), steepness)
        if isinstance(encoding, Arithmetic) and coarse.width == encoding.size <= MOST_FLOAT_CODES:
            inputs = encoding.vector(coarse), encoding.numbers(coarse)
            return coarse.run(binned, encoding.code, *inputs, weights, coarse.width)
        digits, weights = encoding.weighed(coarse, weights)
        codes = numbered(digits, encoding.radices, coarse.width, coarse.pooled)
        return coarse.run(binned, as_given, [codes], [], weights, coarse.width)


def numbered(
    digits: Sequence[Array], radices: Sequence[int], bins: int, pooled: bool = False
) -> Array:
    """The digits as one code, or its rank if there are more codes than `bins`."""
    codes, size = 0, 1
    for digit, radix in zip(digits, radices, strict=True):
        if size * radix >= MOST_CODES:
            codes, size = _renumber(codes, pooled), bins
            if size * radix > np.iinfo(codes.dtype).max:
                raise ValueError(f"{size:,} vectors are too many to number; set jax_enable_x64")
        codes, size = codes * radix + digit, size * radix
    return _renumber(codes, pooled) if bins < math.prod(radices) else codes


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
