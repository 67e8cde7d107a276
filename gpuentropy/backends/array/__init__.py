"""The array counter: plain vectorised operations, written once for NumPy, CuPy and JAX."""

from ..arrays import Array
from ..grid import Grid
from ..series import Counter, Series
from ..tallies import Moments, Patterns, Similarities, Tally, Templates
from .coarse import for_each_group
from .moments import moments, prepare
from .patterns import histograms
from .templates import count_matches, sum_similarities


def count(tally: Tally, series: Series, grid: Grid, thresholds: Array) -> Array:
    match tally:
        case Similarities():
            return for_each_group(sum_similarities, tally, series, grid, thresholds)
        case Templates():
            return for_each_group(count_matches, tally, series, grid, thresholds)
        case Patterns():
            return for_each_group(histograms, tally, series, grid, thresholds)
        case Moments():
            return for_each_group(moments, tally, series, grid, thresholds)
    raise NotImplementedError(tally)


COUNTER = Counter(prepare, count)
