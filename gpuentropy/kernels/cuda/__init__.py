"""cupyx.jit kernels. Their indices are int32, which is enough because pieces are bounded."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.grid import Grid
from ...core.series import Series
from ...core.tally import Tally
from ...formulas.shares import SumOverShares
from . import histograms, loops, matches, moments  # importing them registers their kernels
from .formula import apply_formula
from .histograms import in_shared_memory
from .prepare import prepare

__all__ = [
    "apply_formula",
    "count_to_values",
    "histograms",
    "keeps_no_counts",
    "loops",
    "matches",
    "moments",
    "prepare",
]


def count_to_values(
    tally: Any, formula: Any, series: Series, grid: Grid, thresholds: Array
) -> Array | None:
    if keeps_no_counts(tally, formula, grid, series.samples.shape[1], thresholds.dtype):
        return in_shared_memory.values(tally, formula, series, grid, thresholds)
    return None


def keeps_no_counts(tally: Tally, formula: Any, grid: Grid, length: int, dtype: np.dtype) -> bool:
    """Whether the formula is applied to histograms that never leave shared memory."""
    fits = isinstance(formula, SumOverShares) and formula.patterns == tally.width
    return (
        fits
        and length <= in_shared_memory.SEGMENT
        and histograms.fits_shared_memory(tally, grid, length, dtype)
    )
