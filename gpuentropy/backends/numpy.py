"""NumPy arrays: pieces that fit the cache, spread over the cores."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from . import array, cpu, settings
from .arrays import FLOAT64, Array, working_dtype
from .cost import seconds_per_row
from .job import Job
from .pieces import Batch, Index, batch_shape, cut, values_per_row
from .series import Counter
from .threads import for_each

PIECE_VALUES = 2**20
PIECE_SECONDS = 0.05  # Ctrl-C is noticed between pieces
THREAD_SECONDS = 3e-4  # the least work that repays starting a thread
SAMPLES_AT_ONCE = 2**21  # in slow rows that have a core each

# glibc keeps up to twice the largest block that it has freed. Unless that covers a piece, each
# piece's pages go back to the system and are faulted in again, which can double the time.
np.empty(PIECE_VALUES)

quietly = np.errstate(all="ignore")  # inf and NaN are answers


@quietly
def run(job: Job, signals: Sequence[Array], parameters: Sequence[Array]) -> Array:
    shape = batch_shape(signals, parameters)
    out = np.empty(shape + job.shape, np.int64 if job.integer else working_dtype(*signals))
    # float64 also for float32 input: here it is no slower, and it is exact.
    fill = partial(Batch(job, signals, parameters, shape, out).fill, _counter(), FLOAT64)
    _spread(fill, shape, job, sum(x.shape[-1] for x in signals))
    return out if out.ndim else out[()]


@quietly
def run_whole(job: Job, parameters: Sequence[float], x: np.ndarray) -> Array:
    """`run` for an array that needs no cutting, and a job with one float for each series."""
    rows = x.reshape(-1, x.shape[-1])
    values = np.asarray(job.compute(_counter(), [rows], parameters, FLOAT64), working_dtype(x))
    return values[0] if x.ndim == 1 else values.reshape(x.shape[:-1])


def _counter() -> Counter:
    return cpu.COUNTER if settings.current().kernels else array.COUNTER


@lru_cache(maxsize=256)
def _limits(job: Job, length: int) -> tuple[int, float]:
    """The most rows in a piece, and the seconds that each takes."""
    seconds = seconds_per_row(job.recipe.tally, job.grid, length)
    rows = min(PIECE_VALUES // values_per_row(job, length), PIECE_SECONDS / seconds)
    return max(int(rows), 1), seconds


def _spread(fill: Callable[[Index], None], shape: tuple[int, ...], job: Job, length: int) -> None:
    if not (rows := math.prod(shape)):
        return
    most, seconds = _limits(job, length)
    if rows == 1 or (rows <= most and rows * seconds < THREAD_SECONDS):
        fill(())
        return
    threads = settings.thread_count()
    if seconds > PIECE_SECONDS and (rows < 4 * threads or length * threads > SAMPLES_AT_ONCE):
        for index in cut(shape, 1):  # few or long: the counter shares each among the cores
            fill(index)
        return
    share = max(rows / threads, THREAD_SECONDS / seconds)
    for_each(fill, cut(shape, min(most, math.ceil(share))))
