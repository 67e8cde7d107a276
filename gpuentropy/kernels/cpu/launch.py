"""Calling the kernels that walk through every coarse series of every row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.grid import Grid
from ...core.series import Series
from ...core.tally import Tally
from ...core.threads import for_each

SHARED_SECONDS = 2e-3  # a row that takes longer has its scales shared among the cores
SHARED_SAMPLES = 2**22  # each core needs working arrays, so long rows are given fewer cores


def zeros(tally: Tally, series: Series, grid: Grid) -> np.ndarray:
    rows, length = series.samples.shape
    return np.zeros((rows, tally.width_for(length, grid), grid.columns))


def launch(kernel: Callable, tally: Tally, series: Series, grid: Grid, *arguments: Any) -> bool:
    """Call kernel(samples, lengths, levels, *arguments), which fills its levels' columns.

    It returns True if it left some for another kernel, and then so does this.
    """
    samples, scales = series.samples, len(grid.scales)
    if scales == 1 or tally.seconds(samples.shape[1], grid.scales) <= SHARED_SECONDS:
        return kernel(samples, series.lengths, grid.levels, *arguments)
    left = []
    for_each(
        lambda levels: left.append(kernel(samples, series.lengths, levels, *arguments)),
        np.array_split(grid.levels, max(scales // 3, 2)),
        most=max(SHARED_SAMPLES // samples.shape[1], 2),
    )
    return any(left)
