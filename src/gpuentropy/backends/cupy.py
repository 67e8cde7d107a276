"""CuPy arrays: pieces of bounded memory, queued on the input's device."""

from collections.abc import Sequence

import cupy as cp
import numpy as np

from . import array, cuda, settings
from .arrays import Array, as_floats, working_dtype
from .job import Job
from .pieces import Batch, batch_shape, cut, values_per_row

# A piece costs about a hundred launches, so where the input is large the pieces may be too.
LEAST_PIECE_BYTES = 96 * 2**20
MOST_PIECE_BYTES = 2**30


def run(job: Job, signals: Sequence[Array], parameters: Sequence[Array]) -> Array:
    shape, dtype = batch_shape(signals, parameters), working_dtype(*signals)
    counter = cuda.COUNTER if settings.current().kernels else array.COUNTER
    with next(x.device for x in signals if isinstance(x, cp.ndarray)):
        signals = [_to_device(x, dtype) for x in signals]
        parameters = [p if type(p) is float else _to_device(p, dtype) for p in parameters]
        out = cp.empty(shape + job.shape, np.int64 if job.integer else dtype)
        batch = Batch(job, signals, parameters, shape, out)
        for index in cut(shape, _most_rows(job, signals, dtype)):
            batch.fill(counter, dtype, index)
        return out


def _to_device(x: Array, dtype: np.dtype) -> Array:
    return x if isinstance(x, cp.ndarray) else cp.asarray(as_floats(x, dtype))


def _most_rows(job: Job, signals: Sequence[Array], dtype: np.dtype) -> int:
    stored = sum(x.nbytes for x in signals if x.flags.c_contiguous)  # a view may overlap itself
    allowed = min(max(4 * stored, LEAST_PIECE_BYTES), MOST_PIECE_BYTES)
    length = sum(x.shape[-1] for x in signals)
    return max(allowed // (values_per_row(job, length) * dtype.itemsize), 1)
