"""Any function of a whole series, for the measures that count nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.series import Coarse
from ..core.tally import Tally


@dataclass(frozen=True)
class Direct(Tally):
    """A function from (..., time), in the signal's units, to (...) or to (..., outputs).

    It must use the functions of its input's library, which `namespace` gives. A series with a gap
    gives NaN under any `nan_policy`, since the function would not know how to skip it. Padding at
    the end is cut off, unless JAX is tracing.
    """

    function: Callable[[Array], Array]
    outputs: int = 1
    least: int = 1  # points that it needs
    additive = False
    smooth = True

    @property
    def width(self) -> int:
        return self.outputs

    @property
    def least_length(self) -> int:
        return self.least

    def count(self, coarse: Coarse) -> Array:
        return by_length(coarse, self.function, coarse.signal, self.outputs, self.least)


@dataclass(frozen=True)
class JointDirect(Direct):
    """The same for a function of (..., channel, time), with each channel standardised."""

    joint = True


def by_length(
    coarse: Coarse, function: Callable[[Array], Array], points: Array, width: int, least: int
) -> Array:
    """A function of each series, cut to its own length, as (rows, columns, width).

    It is NaN for a series with a gap, or with fewer than the `least` points.
    """
    xp, batch = namespace(points), points.shape[:2]

    def of(series: Array, batch: tuple[int, ...]) -> Array:
        values = function(series).reshape(*batch, -1)
        if values.shape[-1] != width:
            raise ValueError(
                f"the function must give {width} values a series, not {values.shape[-1]}"
            )
        return values

    if coarse.is_whole:
        return of(points, batch)
    present = coarse.present.all(axis=2) if points.ndim > 3 else coarse.present
    lengths = present.sum(axis=-1)
    is_unbroken = (present == (xp.arange(present.shape[-1]) < lengths[..., None])).all(axis=-1)
    lengths = xp.where(is_unbroken, lengths, 0)
    if library(points) != "jax":
        found = xp.full((*batch, width), np.nan, points.dtype)
        for length in sorted(set(lengths.ravel().tolist())):
            if length >= least:
                chosen = points[lengths == length]
                found[lengths == length] = of(chosen[..., :length], (len(chosen),))
        return found

    first, runs = 0, []
    for longest, run in groupby(coarse.lengths):
        own = slice(first, first := first + len(list(run)))
        found = np.nan
        for length in range(
            max(longest - coarse.series.is_ragged, min(least, longest)), longest + 1
        ):
            values = of(points[:, own, ..., :length], lengths[:, own].shape)
            found = xp.where((lengths[:, own] == length)[..., None], values, found)
        runs.append(found)
    return xp.concatenate(runs, axis=1)
