"""CuPy arrays: pieces of bounded memory, queued on the input's device."""

from collections.abc import Sequence

import cupy as cp
import numpy as np

from ..core import settings
from ..core.arrays import Array, on_host, working_dtype
from ..core.job import Job
from ..core.rounding import masked_to_nan, narrowed
from ..core.tally import KERNELS
from ..kernels import cuda
from .pieces import batch_shape, in_pieces, values_per_row
from .prepare import prepare
from .steps import BY_ARRAYS, Counting

BY_KERNELS = Counting(
    lambda x, omit: cuda.prepare(x, omit) or prepare(x, omit),
    KERNELS["cupy"],
    cuda.apply_formula,
    cuda.count_to_values,
)

# A piece costs ten launches or more, so where the input is large the pieces may be too.
LEAST_PIECE_BYTES = 96 * 2**20
MOST_PIECE_BYTES = 2**30


def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    shape, dtype = batch_shape(signals, sizes), working_dtype(*signals)
    counting = BY_KERNELS if settings.current().kernels else BY_ARRAYS
    with next(x.device for x in signals if isinstance(x, cp.ndarray)):
        signals = [_to_device(x) for x in signals]
        sizes = [_as_threshold(size, job, dtype) for size in sizes]
        most = _most_rows(job, signals, dtype) if shape else 1
        return in_pieces(job, counting, signals, sizes, shape, dtype, most)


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
    length, (tally, formula, _, _, scales) = sum(x.shape[-1] for x in signals), job.recipe[:5]
    plain = settings.current().kernels and not (job.channels or (scales and scales.coarse))
    if plain and cuda.keeps_no_counts(tally, formula, job.grid, length, dtype):
        needed = 4 * length + (tally.threshold_count or 0) * job.grid.columns
    else:
        needed = values_per_row(job, length, len(signals))
    return max(allowed // (needed * dtype.itemsize), 1)
