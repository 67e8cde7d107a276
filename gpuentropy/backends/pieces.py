"""Cutting a batch of any shape and strides into pieces, without copying it whole."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array, is_masked, namespace
from .job import Job, stages
from .series import Counter

Index = tuple[int | slice, ...]


def batch_shape(signals: Sequence[Array], parameters: Sequence[Array]) -> tuple[int, ...]:
    shapes = {x.shape[:-1] for x in signals} | {p.shape for p in parameters if type(p) is not float}
    if len(shapes) == 1:
        return shapes.pop()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"batches and thresholds must broadcast together, but have shapes {sorted(shapes)}; "
            "give one threshold, or one for each series, with no time axis"
        ) from None


def cut(shape: tuple[int, ...], most: int) -> list[Index]:
    """Indices that cover a batch, each taking at most `most` rows."""
    if math.prod(shape) <= most:
        return [()] if all(shape) else []
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    count = math.ceil(shape[axis] / (most // math.prod(shape[axis + 1 :])))
    ends = [shape[axis] * piece // count for piece in range(count + 1)]
    return [
        (*outer, slice(ends[piece], ends[piece + 1]))
        for outer in np.ndindex(shape[:axis])
        for piece in range(count)
    ]


def values_per_row(job: Job, length: int) -> int:
    """Roughly how many numbers a row needs at once: copies of its samples and of its counts."""
    tally = job.recipe.tally
    counts = max(tally.fields(length, g) * g.columns for g in stages(tally, job.grid, length))
    return 4 * length + 4 * counts


class Batch(NamedTuple):
    """A job's inputs, and the array that its pieces fill."""

    job: Job
    signals: Sequence[Array]
    parameters: Sequence[Array]
    shape: tuple[int, ...]
    out: Array

    def fill(self, counter: Counter, dtype: np.dtype, index: Index) -> None:
        signals = [self._rows(x, index, x.shape[-1:]) for x in self.signals]
        parameters = [
            p if type(p) is float else self._rows(p, index, ()).astype(dtype)[:, None, None]
            for p in self.parameters
        ]
        target = self.out[(*index, ...)]
        target[...] = self.job.compute(counter, signals, parameters, dtype).reshape(target.shape)

    def _rows(self, x: Array, index: Index, trailing: tuple[int, ...]) -> Array:
        if x.shape != self.shape + trailing:
            x = _broadcast(x, self.shape + trailing)
        return x[(*index, ...)].reshape(-1, *trailing)


def _broadcast(x: Array, shape: tuple[int, ...]) -> Array:
    view = namespace(x).broadcast_to(x, shape)
    if is_masked(x):  # broadcast_to drops a mask
        return np.ma.masked_array(view, np.broadcast_to(x.mask, shape))
    return view
