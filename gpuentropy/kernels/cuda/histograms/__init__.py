"""Pattern histograms on a GPU. Both kernels slide along the series, as `sliding` describes."""

from typing import Any

import numpy as np

from ....core.arrays import Array
from ....core.grid import Grid
from ....core.series import Series
from ....core.tally import kernel_for
from ....counts.patterns import Patterns
from ..stack import by_column
from . import in_device_memory, in_shared_memory
from .sliding import ENCODINGS


@kernel_for("cupy", Patterns)
def count_patterns(tally: Patterns, series: Series, grid: Grid, cuts: Array) -> Array | None:
    length = series.samples.shape[1]
    if fits_shared_memory(tally, grid, length, cuts.dtype):
        return in_shared_memory.histograms(tally, series, grid, cuts)
    if _slides(tally) and tally.width_for(length, grid) == tally.width:
        return in_device_memory.histograms(tally, series, grid, by_column(cuts))
    return None


def fits_shared_memory(tally: Any, grid: Grid, length: int, dtype: np.dtype) -> bool:
    return _slides(tally) and in_shared_memory.block_size(tally, grid, length, dtype) > 0


def _slides(tally: Any) -> bool:
    return (
        type(tally) is Patterns
        and type(tally.encoding) in ENCODINGS
        and not callable(tally.weighted)
    )
