"""Rows of samples, made ready to count in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .arrays import Array
from .grid import Grid
from .tallies import Tally

# Samples are scaled to about this size: squares cannot overflow, even in float32, and a signal
# stays clear of the subnormals beside the largest of spikes.
PEAK = 2.0**16


class Series(NamedTuple):
    """A row's signal is (samples + origin) * unit. The unit, a power of two, rounds nothing."""

    samples: Array  # (rows, time), with NaN for a gap
    lengths: Array  # (rows,), up to the last sample to use; 0 for a row to skip
    unit: Array  # (rows, 1, 1), like the next three, so that they broadcast as thresholds
    origin: Array
    mean: Array  # of the samples
    sigma: Array
    gaps: bool  # whether a row may hold a gap within its length
    skips: bool = True  # whether a row may be one to skip
    split: int = 0  # where the second signal starts, if each row is two joined


@dataclass(frozen=True)
class Counter:
    """The heavy steps of every measure, as one backend does them."""

    prepare: Callable[[Array, bool], Series]  # (rows of floats, whether to omit gaps)
    count: Callable[[Tally, Series, Grid, Array], Array]
    exact: bool = True  # whether its counts are exact, so that it must not be given rounded samples
    # Counting and the formula together, given (tally, formula, series, grid, thresholds). It gives
    # (rows, scales), with NaN for a row to skip, or None to leave the formula to array code.
    values: Callable[[Tally, Any, Series, Grid, Array], Array | None] = lambda *_: None
