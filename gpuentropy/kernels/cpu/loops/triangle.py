"""Modified Gram-Schmidt on a tall matrix, one series at a time so that it stays in the cache."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import triangle as loops
from ..compiler import kernel, reordering


@reordering
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def fill_triangles(
    points: np.ndarray, lags: np.ndarray, usable: np.ndarray, out: np.ndarray
) -> None:
    columns = np.empty((len(lags), usable.shape[1]))
    for series in range(len(points)):
        own = usable[series % len(usable)]
        for k in range(len(lags)):
            column, samples = columns[k], points[series, lags[k] :]
            for i in range(len(own)):
                column[i] = samples[i] if own[i] else 0.0
        for k in range(len(lags)):
            pivot = columns[k]
            square = _dot(pivot, pivot)
            out[series, k, k] = np.sqrt(square)
            for later in range(k + 1, len(lags) if square > 0 else 0):
                column = columns[later]
                share = _dot(pivot, column) / square
                out[series, k, later] = share * out[series, k, k]
                for i in range(len(own)):
                    column[i] -= share * pivot[i]


@kernel_for("numpy", loops.triangle)
def triangle(points: np.ndarray, lags: Sequence[int], usable: np.ndarray) -> Array:
    rows = np.ascontiguousarray(points).reshape(-1, points.shape[-1])
    out = np.zeros((len(rows), len(lags), len(lags)))
    fill_triangles(
        rows, np.array(lags), np.array(usable, order="C").reshape(-1, usable.shape[-1]), out
    )
    return out.reshape(*points.shape[:-1], *out.shape[1:])
