"""A short way to the kernels for a small NumPy array.

Checking the options, choosing a backend and cutting the batch take longer than counting in a few
thousand samples. The first gives the same answer each time, and the others have nothing to decide.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, cast

import numpy as np

from ..backends import relaxation
from ..backends.arrays import Array
from .evaluate import PLAN_ONLY
from .registry import Function

MOST_SAMPLES = 2**13  # in the whole batch, which is then too little work for a second thread
IMMUTABLE = frozenset({bool, int, float, str, type(None), np.int64, np.float64})


def shortcut(measure: Function) -> Function:
    """Speed up small calls to a single-scale measure that returns what `evaluate` does."""

    @lru_cache(maxsize=256, typed=True)
    def plan(**options: Any) -> tuple[Callable[[Array], Array], float]:
        """The measure with these options, and the least length that it may be given."""
        from ..backends.numpy import run_whole

        job, parameters, axis = measure(PLAN_ONLY, **options)
        usual = type(axis) is int and axis == -1 and job.nan_policy != "raise"
        least = job.recipe.tally.least_length if usual else math.inf
        return partial(run_whole, job, parameters), least

    @wraps(measure)
    def call(x: Any, *others: Any, **options: Any) -> Array:
        if (
            type(x) is np.ndarray
            and 1 < x.size <= MOST_SAMPLES
            and x.dtype.kind in "biuf"
            and not (others or relaxation.current())
            and IMMUTABLE.issuperset(map(type, options.values()))
        ):
            run, least = plan(**options)
            if x.shape[-1] >= least:
                return run(x)
        return measure(x, *others, **options)

    return cast(Function, call)
