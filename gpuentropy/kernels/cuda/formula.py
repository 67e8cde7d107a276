"""From the totals of template comparisons to a value for each scale, in one launch."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...core.arrays import Array
from ...core.grid import FIRST_COLUMN, LEVEL_SIZE, OFFSETS, Grid
from ...formulas.totals import OfTwoTotals
from .launch import device_rawkernel, launch, levels_on_device, rawkernel, specialised


def apply_formula(formula: Any, totals: Array, grid: Grid, dtype: np.dtype) -> Array | None:
    if not isinstance(formula, OfTwoTotals) or totals.shape[1] != 2:
        return None
    out = cp.empty((len(totals), len(grid.scales)), dtype)
    kernel = specialised(formula_kernel, formula, grid.method == "refined")
    arguments = (totals, levels_on_device(grid.levels), *out.shape, grid.columns, out)
    launch(kernel, (out.size, 1, 1), *arguments)
    return out


def formula_kernel(formula: OfTwoTotals, pooled: bool) -> Any:
    """One thread takes one scale of one row."""
    value_of = device_rawkernel(formula.arithmetic(cp))

    @rawkernel
    def apply(totals: Any, levels: Any, rows: int, scales: int, columns: int, out: Any) -> None:
        thread = cp.int32(jit.grid(1))
        if thread >= rows * scales:
            return
        offsets = levels[LEVEL_SIZE * (thread % scales) + OFFSETS]
        first = (
            2 * (thread // scales) * columns + levels[LEVEL_SIZE * (thread % scales) + FIRST_COLUMN]
        )
        shorter = cp.float64(0)
        longer = cp.float64(0)
        values = cp.float64(0)
        for at in range(first, first + offsets):
            if pooled:
                shorter += totals[at]
                longer += totals[at + columns]
            else:
                values += value_of(cp.float64(totals[at]), cp.float64(totals[at + columns]))
        if pooled:
            out[thread] = value_of(shorter, longer)
        else:
            out[thread] = values / offsets

    return apply
