"""Dask arrays: lazily, with each block of whole series going to its own library's backend."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from ..core import dispatch, settings
from ..core.arrays import Array, working_dtype
from ..core.job import Job
from .pieces import batch_shape


def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    batch = [f"batch{k}" for k in range(len(batch_shape(signals, sizes)))]
    new_axes = {f"axis{k}": size for k, size in enumerate(job.shape)}
    signals = [_whole_series(da.asanyarray(x)) for x in signals]

    def trailing(count: int) -> list[str]:
        return batch[len(batch) - count :]

    indexed: list[Any] = []  # each input, and then the names of its axes
    for k, x in enumerate(signals):
        indexed += x, (*trailing(x.ndim - 1), f"time{k}")
    for p in sizes:
        indexed += (p, None) if type(p) is float else (da.asanyarray(p), tuple(trailing(p.ndim)))
    # Dask already runs a block on each core.
    chosen = settings.current()._replace(threads=settings.current().threads or 1)
    dtype = np.int64 if job.integer else working_dtype(*signals)
    return da.blockwise(
        partial(_run_block, job, chosen, len(signals)),
        (*batch, *new_axes),
        *indexed,
        new_axes=new_axes,
        meta=da.utils.meta_from_array(signals[0], len(batch) + len(new_axes), dtype),
        dtype=dtype,
    )


def _whole_series(x: da.Array) -> da.Array:
    if x.numblocks[-1] == 1:
        return x
    return x.rechunk(("auto",) * (x.ndim - 1) + (-1,))


def _run_block(job: Job, chosen: settings.Settings, signals: int, *inputs: Any) -> Array:
    """A signal comes as a list of its blocks along time, of which there is one."""
    sizes = inputs[signals:]
    if not all(np.all(low <= high) for low, high in job.must_ascend(sizes)):
        raise ValueError("a threshold must be 0 or more, and delta at most gamma")
    with settings.applied(chosen):
        return dispatch.run(job, [x for (x,) in inputs[:signals]], sizes)
