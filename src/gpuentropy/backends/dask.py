"""Dask arrays: lazily, with each block of whole series going to its own library's backend."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import dask.array as da
import numpy as np

from . import dispatch, settings
from .arrays import Array, working_dtype
from .job import Job
from .pieces import batch_shape


def run(job: Job, signals: Sequence[Array], parameters: Sequence[Array]) -> Array:
    batch_shape(signals, parameters)
    signals = [_whole_series(da.asanyarray(x)) for x in signals]
    inputs = [f"(time{k})" for k in range(len(signals))] + ["()"] * len(parameters)
    sizes = {f"axis{k}": size for k, size in enumerate(job.shape)}
    # Dask already runs a block on each core.
    chosen = settings.current()._replace(threads=settings.current().threads or 1)
    dtype = np.int64 if job.integer else working_dtype(*signals)
    return da.apply_gufunc(
        partial(_run_block, job, chosen, len(signals)),
        f"{','.join(inputs)}->({','.join(sizes)})",
        *signals,
        *parameters,
        output_sizes=sizes,
        allow_rechunk=True,
        meta=da.utils.meta_from_array(signals[0], dtype=dtype),
    )


def _whole_series(x: da.Array) -> da.Array:
    if x.numblocks[-1] == 1:
        return x
    return x.rechunk(("auto",) * (x.ndim - 1) + (-1,))


def _run_block(job: Job, chosen: settings.Settings, signals: int, *arrays: Array) -> Array:
    if not all(np.all(low <= high) for low, high in pairwise([0, *arrays[signals:]])):
        raise ValueError("a threshold must be 0 or more, and delta at most gamma")
    with settings.applied(chosen):
        return dispatch.run(job, arrays[:signals], arrays[signals:])
