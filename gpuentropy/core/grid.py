"""Which coarse series to count in."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .arrays import Array, namespace

# The columns of `Grid.levels`
SCALE = 0
OFFSETS = 1  # how many coarse series the scale has
TRIM = 2  # the number of moving sums in use is cut to a multiple of this
FIRST_COLUMN = 3  # where the counts of offset 0 go
LEVEL_SIZE = 4


def blocks_in_use(length: Any, scale: Any, trim: Any) -> Any:
    """How many of the moving sums belong to a coarse series. Plain arithmetic, for kernels too."""
    return max(length - scale + 1, 0) // trim * trim


def coarse_columns(levels: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column of some neighbouring levels: its level, its offset and its points."""
    level = np.repeat(np.arange(len(levels)), levels[:, OFFSETS])
    scale, _, trim, first = levels[level].T
    offset = np.arange(len(level)) + first[0] - first
    return level, offset, -((offset - (length - scale + 1) // trim * trim) // scale)


@dataclass(frozen=True)
class Grid:
    """The scales, ascending, and the offsets of each.

    Point j of offset k is the moving sum that starts at sample k + j * scale. Counts have
    one column for each coarse series, ordered by scale and then by offset.
    """

    scales: tuple[int, ...] = (1,)
    method: str = "plain"
    equal: bool = False  # whether the offsets of a scale are cut to one length
    rescale: bool = False

    def offsets(self, scale: int) -> int:
        return 1 if self.method == "plain" else scale

    def trim(self, scale: int) -> int:
        """The number of moving sums in use is cut to a multiple of this."""
        return self.offsets(scale) if self.equal else 1

    def shortest(self, length: int, scale: int) -> int:
        """The number of points in the last offset's series."""
        return (length - self.offsets(scale) + 1) // scale

    def subset(self, scales: tuple[int, ...]) -> "Grid":
        return _shared(scales, self.method, self.equal, self.rescale)

    @cached_property
    def levels(self) -> np.ndarray:
        """A row for each scale, in a form that kernels can read."""
        offsets = [self.offsets(scale) for scale in self.scales]
        trims = [self.trim(scale) for scale in self.scales]
        first_columns = np.cumsum(offsets) - offsets
        return np.column_stack([self.scales, offsets, trims, first_columns]).astype(np.int32)

    @cached_property
    def column_scales(self) -> np.ndarray:
        return np.repeat(self.levels[:, SCALE], self.levels[:, OFFSETS])

    @cached_property
    def columns(self) -> int:
        return len(self.column_scales)

    def sum_offsets(self, values: Array) -> Array:
        """(..., columns) -> (..., scales)."""
        if self.columns == len(self.scales):
            return values
        _, offsets, _, first_columns = self.levels.T
        xp = namespace(values)
        if xp is np:
            return np.add.reduceat(values, first_columns, axis=-1)
        # JAX has no fast reduceat, and CuPy's lets one infinity spoil every later scale.
        offset = np.arange(offsets.max())[:, None]
        columns = xp.asarray(np.minimum(first_columns + offset, self.columns - 1))
        padded = xp.take(values, columns, axis=-1)
        return xp.where(xp.asarray(offset < offsets), padded, 0).sum(axis=-2)


_shared = lru_cache(maxsize=1024)(Grid)  # equal grids are one, so their levels are made once
