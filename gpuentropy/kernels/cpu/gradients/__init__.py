"""The sweeps of `kernels/sweeps.py` on the CPU, in the samples' own precision."""

import math

import numpy as np

from ....core.threads import for_each, free_threads
from ...sweeps import Course, Sweep
from .columns import sweep_columns
from .lanes import lanes_of
from .meeting import compiled

TASK_SECONDS = 2e-3  # less work than this does not repay a thread
MOST_PARTS = 16  # of one row, each of which needs a gradient of its own


def run_sweep(
    sweep: Sweep, course: Course, samples: np.ndarray, lengths: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The totals as (rows, columns, totals), and what it adds to samples, as (rows, time or 0).

    The samples are (rows, 1, time), or 2 with changes or weights. The numbers are
    (rows, columns, d).
    """
    rows, _, length = samples.shape
    # Parts depend on the input alone, and are added in order, so threads cannot change a result.
    parts = min(math.ceil(course.seconds / TASK_SECONDS / 4), math.ceil(MOST_PARTS / rows))
    runs = min(math.ceil(rows * course.seconds / TASK_SECONDS / parts), rows, 4 * free_threads())
    totals = np.zeros((parts, rows, numbers.shape[1], sweep.totals))
    gradients = np.zeros((parts, rows, length * sweep.gives_samples))
    shape = (sweep.size, sweep.chain, course.delay, course.split, int(sweep.is_paired))
    inner = (compiled(sweep, samples.dtype).address, lanes_of(samples.dtype))

    def run(task: int) -> None:
        which, part = divmod(task, parts)
        own = slice(rows * which // runs, rows * (which + 1) // runs)
        inputs = (samples[own], lengths[own], numbers[own], course.grid.levels)
        sweep_columns(*inputs, shape, inner, (part, parts), totals[part, own], gradients[part, own])

    for_each(run, range(runs * parts))
    return totals.sum(axis=0), gradients.sum(axis=0)
