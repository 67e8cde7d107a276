"""The residuals of a running sum about a line, one box at a time."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import trends as loops
from ..compiler import helper, kernel

mean_square_in_box = helper(loops.mean_square_in_box)


@kernel
def fill_squares(
    points: np.ndarray, absent: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    """`absent` counts the gaps before each point."""
    for row in range(len(points)):
        gaps = absent[row % len(absent)]
        for k, size in enumerate(sizes):
            total, boxes = 0.0, 0
            for start in range(0, points.shape[1] - size + 1, size):
                if gaps[start + size] == gaps[start]:
                    total += mean_square_in_box(points[row], start, size)
                    boxes += 1
            out[row, k] = total / max(boxes, 1)


@kernel_for("numpy", loops.residual_squares)
def residual_squares(points: np.ndarray, present: np.ndarray, sizes: Sequence[int]) -> Array:
    *batch, length = points.shape
    rows, absent = np.ascontiguousarray(points).reshape(-1, length), ~present.reshape(-1, length)
    out = np.empty((len(rows), len(sizes)))
    fill_squares(
        rows,
        np.cumulative_sum(absent, axis=1, dtype=np.int64, include_initial=True),
        np.array(sizes),
        out,
    )
    return out.reshape(*batch, -1)
