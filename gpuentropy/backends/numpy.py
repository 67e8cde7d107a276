"""NumPy arrays: pieces that fit the cache, spread over the cores."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from ..core import settings
from ..core.arrays import FLOAT64, Array
from ..core.job import Job
from ..core.tally import KERNELS
from ..core.threads import for_each
from ..kernels import cpu
from .pieces import batch_shape, in_pieces, in_turn, values_per_row
from .steps import BY_ARRAYS, Counting

BY_KERNELS = Counting(cpu.prepare, KERNELS["numpy"], cpu.apply_formula)

PIECE_VALUES = 2**20
PIECE_SECONDS = 0.05  # Ctrl-C is noticed between pieces
THREAD_SECONDS = 8e-4  # less work than this does not repay starting a thread
SAMPLES_AT_ONCE = 2**21  # the most that the cores may hold when each takes a slow row

# glibc keeps free memory up to twice the largest block that it has freed, and returns the rest to
# the system. Freeing this block stops it from returning each piece's, which can double the time.
np.empty(PIECE_VALUES)


@np.errstate(all="ignore")  # inf and NaN are answers
def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    shape = batch_shape(signals, sizes)
    counting = BY_KERNELS if settings.current().kernels else BY_ARRAYS
    rows = math.prod(shape)
    most, sharing = _sharing(job, signals, rows) if rows > 1 else (1, in_turn)
    # float64 also for float32 input: here it is no slower, and it is exact.
    values = in_pieces(job, counting, signals, sizes, shape, FLOAT64, most, sharing)
    return values if values.ndim else values[()]


def _sharing(job: Job, signals: Sequence[Array], rows: int) -> tuple[int, Callable]:
    """The most rows in a piece, and whether the pieces run in turn or on all the cores."""
    length = 0
    for x in signals:
        length += x.shape[-1]
    most, seconds = _limits(job, length, len(signals))
    if rows <= most and rows * seconds < 2 * THREAD_SECONDS:
        return most, in_turn
    threads = settings.thread_count()
    if seconds > PIECE_SECONDS and (rows < 4 * threads or length * threads > SAMPLES_AT_ONCE):
        return 1, in_turn  # the rows are few or long, so the kernels share each among the cores
    threads = max(min(threads, int(rows * seconds / THREAD_SECONDS)), 1)
    rounds = math.ceil(rows / most / threads)  # so that no core is left with the last piece alone
    return math.ceil(rows / (rounds * threads)), partial(for_each, most=threads)


@lru_cache(maxsize=256)
def _limits(job: Job, length: int, signals: int) -> tuple[int, float]:
    """The most rows that fit a piece, and the seconds that each takes."""
    seconds = job.recipe.tally.seconds(length, job.grid.scales)
    rows = min(PIECE_VALUES // values_per_row(job, length, signals), PIECE_SECONDS / seconds)
    return max(int(rows), 1), seconds
