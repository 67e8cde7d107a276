"""Measures whose value is a function of a whole coarse series, not of counts that add up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..core.arrays import Array, namespace, ratio
from ..core.grid import Grid
from ..core.relaxation import floored
from ..core.series import Coarse
from ..core.tally import Tally
from ..encodings.encoding import Encoding
from ..loops.pairs import Stretches
from .patterns import Patterns
from .scored import pair_seconds
from .views import laid_end_to_end


@dataclass(frozen=True)
class Value(Tally):
    """function(coarse, *options) gives (rows, columns, outputs), and takes care of the gaps."""

    function: Callable[..., Array]
    options: tuple[Any, ...] = ()
    least: int = 1  # points that it needs
    gradient: Literal["smooth", "relaxed", None] = "smooth"
    outputs: int = 1
    pairs: int = 0  # the places of a template, if it visits every pair
    is_joint: bool = False
    is_aligned: bool = False
    held: int = 6  # its `copies`
    additive, uses_loops = False, True

    @property
    def smooth(self) -> bool:  # type: ignore[override]
        return self.gradient == "smooth"

    @property
    def relaxes(self) -> bool:  # type: ignore[override]
        return self.gradient == "relaxed"

    @property
    def joint(self) -> bool:  # type: ignore[override]
        return self.is_joint

    @property
    def aligned(self) -> bool:  # type: ignore[override]
        return self.is_aligned

    @property
    def width(self) -> int:
        return self.outputs

    @property
    def copies(self) -> int:
        return self.held + 2 * self.pairs

    @property
    def least_length(self) -> int:
        return self.least

    def seconds(self, length: int, scales: Sequence[int]) -> float:
        if self.pairs:
            return pair_seconds(length, scales, self.pairs)
        return 4 * super().seconds(length, scales)

    def count(self, coarse: Coarse) -> Array:
        values = self.function(coarse, *self.options).astype(coarse.points.dtype)
        if coarse.is_whole:
            return values
        number = coarse.number.min(axis=2) if self.joint else coarse.number
        return namespace(values).where(number >= self.least, values, np.nan)


def counts_of(tally: Tally, coarse: Coarse) -> Array:
    """Another tally's counts of the same series, as floats (rows, columns, width)."""
    is_relaxed = coarse.temperature is not None
    tally = tally.at_full_width() if is_relaxed else tally
    width = tally.width_for(coarse.points.shape[-1], Grid())
    counts = tally.count(replace(coarse, width=width, pooled=False)).astype(coarse.points.dtype)
    return floored(counts) if is_relaxed else counts


def patterns_among(
    coarse: Coarse, vectors: Stretches, encoding: Encoding, dense: bool = False
) -> Array:
    """The histogram of any vectors, by an encoding whose m and delay are theirs to set."""
    fitted = replace(encoding, m=len(vectors.places), delay=vectors.usable.shape[-1])
    return counts_of(Patterns(fitted, dense=dense), laid_end_to_end(coarse, *vectors))


def mean_of(values: Array, usable: Array) -> Array:
    """Over the last axis, which stays. It is NaN if none is usable."""
    xp = namespace(values)
    number = usable.sum(axis=-1, keepdims=True).astype(values.dtype)
    total = xp.where(usable, values, 0).sum(axis=-1, keepdims=True)
    return xp.where(number > 0, total / xp.maximum(number, 1), np.nan)


def fitted_slope(x: Sequence[float], ys: Sequence[Array], used: Array = None) -> Array:
    """Of the least-squares line. The ys are joined on their last axis; `used` says which count."""
    y = namespace(ys[0]).concatenate(ys, axis=-1)
    xp = namespace(y)
    used = xp.ones(len(x), bool) if used is None else used
    along = xp.asarray(x, dtype=y.dtype)
    along = xp.where(used, along - xp.nan_to_num(mean_of(along, used)), 0)
    spread = (along * along).sum(axis=-1, keepdims=True)
    return ratio((along * xp.where(used, y, 0)).sum(axis=-1, keepdims=True), spread)
