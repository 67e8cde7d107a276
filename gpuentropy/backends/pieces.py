"""Cutting a batch of any shape and strides into pieces, without copying it whole."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..core.arrays import Array, is_masked, namespace, working_dtype
from ..core.job import Job
from .steps import Counting, compute, stages

Index = tuple[int | slice, ...]


def batch_shape(signals: Sequence[Array], sizes: Sequence[Array]) -> tuple[int, ...]:
    shapes = set()
    for x in signals:
        shapes.add(x.shape[:-1])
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
    counts = max(tally.width_for(length, g) * g.columns for g in stages(tally, job.grid, length))
    return tally.copies * length + 4 * counts * channels


def in_turn(work: Callable[[Index], None], indices: Sequence[Index]) -> None:
    for index in indices:
        work(index)


def in_pieces(
    job: Job,
    counting: Counting,
    signals: Sequence[Array],
    sizes: Sequence[Array],
    shape: tuple[int, ...],
    dtype: np.dtype,
    most: int,
    for_each: Callable = in_turn,
) -> Array:
    """The values of a batch, computed in `dtype` from pieces of at most `most` rows."""
    given = np.int64 if job.integer else working_dtype(*signals)
    if 0 < math.prod(shape) <= most:
        values = _piece(job, counting, signals, sizes, shape, dtype, ())
        return values.astype(given, order="C", copy=False).reshape(shape + job.shape)
    out = namespace(signals[0]).empty(shape + job.shape, given)

    def fill(index: Index) -> None:
        target = out[(*index, ...)]
        values = _piece(job, counting, signals, sizes, shape, dtype, index)
        target[...] = values.reshape(target.shape)

    for_each(fill, cut(shape, most))
    return out


def _piece(
    job: Job,
    counting: Counting,
    signals: Sequence[Array],
    sizes: Sequence[Array],
    shape: tuple[int, ...],
    dtype: np.dtype,
    index: Index,
) -> Array:
    rows, own = [], []
    for x in signals:
        rows.append(_rows(x, shape, index))
    for size in sizes:
        if type(size) is not float:
            size = _rows(size[..., None], shape, index).astype(dtype)[..., None]
        own.append(size)
    return compute(job, counting, rows, own, dtype)


def _rows(x: Array, shape: tuple[int, ...], index: Index) -> Array:
    if not shape:
        return x[None]
    own = x.shape
    if own[:-1] != shape:
        x = _broadcast(x, (*shape, own[-1]))
    x = x[index] if index else x
    return x if x.ndim == 2 else x.reshape(-1, own[-1])


def _broadcast(x: Array, shape: tuple[int, ...]) -> Array:
    view = namespace(x).broadcast_to(x, shape)
    if is_masked(x):  # broadcast_to drops a mask
        return np.ma.masked_array(view, np.broadcast_to(x.mask, shape))
    return view
