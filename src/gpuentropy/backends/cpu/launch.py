"""Calling the kernels that walk through every coarse series of every row."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..cost import seconds_per_row
from ..grid import Grid
from ..series import Series
from ..tallies import Tally
from ..threads import for_each

SHARED_SECONDS = 2e-3  # for a row, from which the cores share its scales
SHARED_SAMPLES = 2**22  # for all of them together, since each needs its own working arrays


class Launch(NamedTuple):
    tally: Tally
    series: Series
    grid: Grid

    def zeros(self, dtype: type = np.float64) -> np.ndarray:
        rows, length = self.series.samples.shape
        return np.zeros((rows, self.tally.fields(length, self.grid), self.grid.columns), dtype)

    def __call__(self, kernel: Callable, out: np.ndarray, *options: Any) -> np.ndarray:
        """Call kernel(samples, lengths, levels, out, *options), which fills its levels' columns."""
        tally, series, grid = self

        def fill(levels: np.ndarray) -> None:
            kernel(series.samples, series.lengths, levels, out, *options)

        scales, length = len(grid.scales), series.samples.shape[1]
        if scales > 1 and seconds_per_row(tally, grid, length) > SHARED_SECONDS:
            tasks = np.array_split(grid.levels, max(scales // 3, 2))
            for_each(fill, tasks, most=max(SHARED_SAMPLES // length, 2))
        else:
            fill(grid.levels)
        return out
