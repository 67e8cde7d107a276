"""Cutting a batch of any shape and strides into pieces, without copying it whole."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array, is_masked, namespace
from ..core.job import Job
from .steps import Counting, compute, stages

Index = tuple[int | slice, ...]


def batch_shape(signals: Sequence[Array], sizes: Sequence[Array]) -> tuple[int, ...]:
    shapes = {x.shape[:-1] for x in signals}
    for size in sizes:
        if type(size) is not float:
            shapes.add(size.shape)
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


def values_per_row(job: Job, length: int, signals: int) -> int:
    """Roughly how many numbers a row needs at once: copies of its samples and of its counts."""
    tally, channels = job.recipe.tally, signals if job.channels else 1
    if job.channels or (job.recipe.scales and job.recipe.scales.coarse):
        tally = tally.at_full_width() if job.channels or job.grid.method == "refined" else tally
    counts = max(tally.width_for(length, g) * g.columns for g in stages(tally, job.grid, length))
    return 4 * length + 4 * counts * channels


def in_turn(work: Callable[[Index], None], indices: Sequence[Index]) -> None:
    for index in indices:
        work(index)


class Pieces(NamedTuple):
    """A job's inputs, and the type that they are computed in."""

    job: Job
    counting: Counting
    signals: Sequence[Array]
    sizes: Sequence[Array]
    shape: tuple[int, ...]
    dtype: np.dtype

    def results(self, xp: Any, dtype: Any, most: int, for_each: Callable = in_turn) -> Array:
        """The whole result, from pieces of at most `most` rows."""
        shape, indices = self.shape + self.job.shape, cut(self.shape, most)
        dtype = np.int64 if self.job.integer else dtype
        if indices == [()]:
            return xp.ascontiguousarray(self._values(()), dtype).reshape(shape)
        out = xp.empty(shape, dtype)

        def fill(index: Index) -> None:
            target = out[(*index, ...)]
            target[...] = self._values(index).reshape(target.shape)

        for_each(fill, indices)
        return out

    def _values(self, index: Index) -> Array:
        job, counting, signals, sizes, _, dtype = self
        signals = [self._rows(x, index, x.shape[-1:]) for x in signals]
        sizes = [
            s if type(s) is float else self._rows(s, index, ()).astype(dtype)[:, None, None]
            for s in sizes
        ]
        return compute(job, counting, signals, sizes, dtype)

    def _rows(self, x: Array, index: Index, trailing: tuple[int, ...]) -> Array:
        if x.shape != self.shape + trailing:
            x = _broadcast(x, self.shape + trailing)
        return (x[(*index, ...)] if index else x).reshape(-1, *trailing)


def _broadcast(x: Array, shape: tuple[int, ...]) -> Array:
    view = namespace(x).broadcast_to(x, shape)
    if is_masked(x):  # broadcast_to drops a mask
        return np.ma.masked_array(view, np.broadcast_to(x.mask, shape))
    return view
