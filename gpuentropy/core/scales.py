"""The options that choose a measure's scales."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .checks import flag, one_of, whole
from .grid import Grid
from .inputs import too_short

CoarseGraining = Callable[[Array, int], Array]  # ((rows, time), scale) -> (rows, offsets, time)


class Scales(NamedTuple):
    scales: Sequence[int]  # in the caller's order
    method: str
    equal: bool
    rescale: bool
    coarse: CoarseGraining | None  # None for block means, which kernels make as they count

    def grid(self, scales: Sequence[int]) -> Grid:
        return Grid(tuple(scales), self.method, self.equal, self.rescale)

    @property
    def largest(self) -> int:
        return self.scales[-1] if isinstance(self.scales, range) else max(self.scales)

    def samples_for(self, points: int) -> int:
        """The shortest series whose block means have this many points at every scale."""
        return points * self.largest + self.grid(()).offsets(self.largest) - 1

    def refusal(self, x: Array, axis: int, points: int) -> ValueError:
        """The error for a series that is shorter than that."""
        length, grid = x.shape[-1], self.grid(())
        fitting = bisect_left(
            range(1, length + 1), True, key=lambda scale: grid.shortest(length, scale) < points
        )
        if not fitting:
            return too_short(x, axis, points)
        error = too_short(x, axis, self.samples_for(points), f"scales up to {self.largest}")
        return ValueError(f"{error}; the largest scale that fits is {fitting}")


def choose_scales(
    scales: Any,
    method: Any = "composite",
    offsets: Any = "equal",
    rescale: Any = False,
    coarse: Any = "mean",
) -> Scales:
    """Check the options of `multiscale`, for `Recipe.at`."""
    if isinstance(scales, range) and scales and scales.step > 0:
        whole("each scale", scales.start)
    elif not isinstance(scales, str) and np.ndim(scales) == 1:
        listed = scales.tolist() if hasattr(scales, "tolist") else scales
        scales = tuple(whole("each scale", scale) for scale in listed)
        if not scales:
            raise ValueError("scales is empty; give a count, or a sequence of at least one scale")
    else:
        scales = range(1, whole("scales", scales) + 1)
    method = one_of("method", method, ("plain", "composite", "refined"))
    equal = one_of("offsets", offsets, ("equal", "full")) == "equal"
    if not callable(coarse):
        one_of("coarse, unless a function,", coarse, ["mean"])
    made = coarse if callable(coarse) else None
    return Scales(scales, method, equal, flag("rescale", rescale), made)
