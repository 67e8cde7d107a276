"""CuPy arrays: pieces of bounded memory, queued on the input's device."""

from collections.abc import Sequence

import cupy as cp
import numpy as np

from . import array, cuda, settings
from .arrays import Array, on_host, working_dtype
from .job import Job
from .pieces import Batch, batch_shape, cut, values_per_row
from .rounding import masked_to_nan, narrowed

# A piece costs ten launches or more, so where the input is large the pieces may be too.
LEAST_PIECE_BYTES = 96 * 2**20
MOST_PIECE_BYTES = 2**30


def run(job: Job, signals: Sequence[Array], parameters: Sequence[Array]) -> Array:
    shape, dtype = batch_shape(signals, parameters), working_dtype(*signals)
    counter = cuda.COUNTER if settings.current().kernels else array.COUNTER
    with next(x.device for x in signals if isinstance(x, cp.ndarray)):
        signals = [_to_device(x) for x in signals]
        parameters = [_as_threshold(p, job, dtype) for p in parameters]
        out = cp.empty(shape + job.shape, np.int64 if job.integer else dtype)
        batch = Batch(job, signals, parameters, shape, out)
        for index in cut(shape, _most_rows(job, signals, dtype)):
            batch.fill(counter, dtype, index)
        return out


def _as_threshold(size: Array, job: Job, dtype: np.dtype) -> Array:
    if type(size) is float:
        return float(narrowed(np.asarray(size), dtype, job.strict))
    return narrowed(_to_device(size), dtype, job.strict)


def _to_device(x: Array) -> Array:
    if isinstance(x, cp.ndarray) and x.device == cp.cuda.Device():
        return x
    # Another card's array comes through the host: our stream would not wait for a direct copy.
    return cp.asarray(masked_to_nan(on_host(x)))


def _most_rows(job: Job, signals: Sequence[Array], dtype: np.dtype) -> int:
    stored = sum(x.nbytes for x in signals if x.flags.c_contiguous)  # a view may overlap itself
    allowed = min(max(4 * stored, LEAST_PIECE_BYTES), MOST_PIECE_BYTES)
    length = sum(x.shape[-1] for x in signals)
    tally, _, formula, _ = job.recipe
    if settings.current().kernels and cuda.keeps_no_counts(tally, formula, job.grid, length, dtype):
        needed = 4 * length + tally.cuts * job.grid.columns
    else:
        needed = values_per_row(job, length)
    return max(allowed // (needed * dtype.itemsize), 1)
