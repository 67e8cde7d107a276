"""Counting the pairs of templates that match, on the CPU.

| A coarse series of N points             | Kernel           | How                         |
|-----------------------------------------|------------------|-----------------------------|
| N up to 350 m, with no gaps             | `all_pairs`      | Every pair, 16 at a time    |
| Longer, or given up by that kernel      | `by_rank`        | One sort, and then          |
| ... where each sample is close to a few | `narrow_bands`   | a scan of those few, or     |
| ... or to many, or for other tallies    | `wide_bands`     | intersections of bitsets    |
| m above 64, unless N is small           | `long_templates` | Skipping past each mismatch |

Take x = 3 1 4 1 5 2 4 9, with m = 2 and a tolerance of 1. The templates start at places 0 to 5.

By diagonals, as in `all_pairs` and `long_templates`: compare each sample with the one two places
later, and write 1 if they are close. That gives 1 1 1 1 1 0. Two 1s in a row are a pair that
matches at length 2, and three are one that matches at length 3, so this diagonal adds 4 to B and 3
to A. The diagonal four places apart is 0 1 1 0, and adds 1 to B. The others add nothing.

By ranks: sorted, the samples are 1 1 2 3 4 4 5 9, and those close to any one lie next to it. The
template at place 1 is (1, 4). Only the three lowest samples are close to 1, so its only candidates
start at places 3 and 5. They are (1, 5) and (2, 4), and both match.

>>> import gpuentropy as ge
>>> [int(count) for count in ge.match_counts([3, 1, 4, 1, 5, 2, 4, 9], tolerance=1)]
[5, 3]
"""

from functools import partial

import numpy as np

from ....core.grid import Grid, blocks_in_use
from ....core.series import Series
from ....core.tally import kernel_for
from ....core.threads import for_each
from ....core.windows import moving_sums
from ....counts.templates import CrossMatches, Matches, Neighbours, WeightedMatches
from ..launch import launch
from .all_pairs import count_all_pairs
from .by_rank import count_by_rank, count_long_series
from .long_templates import count_long_templates
from .wide_bands import CROSS, NEIGHBOURS, PAIRS, WEIGHTED

SHORT_SERIES = 350  # comparing every pair beats sorting up to m times this many points
LONG_SERIES = 30_000  # points from which the cores share the matching of one series
LONG_TEMPLATE = 64  # above this m, ranks take too much memory unless the series is short
MOST_RANKS = 2**18
FLOAT64, INT64 = np.dtype(np.float64), np.dtype(np.int64)
PAIRINGS = {Matches: PAIRS, CrossMatches: CROSS, WeightedMatches: WEIGHTED, Neighbours: NEIGHBOURS}


@kernel_for("numpy", *PAIRINGS)
def count_matches(tally: Matches, series: Series, grid: Grid, tolerances: np.ndarray) -> np.ndarray:
    """A negative tolerance marks a coarse series as done, and each kernel skips those."""
    pairing, (rows, length) = PAIRINGS[type(tally)], series.samples.shape
    m, delay = tally.m, tally.delay
    if tally.strict:  # d < t is d <= the float before t
        tolerances = np.where(tolerances > 0, np.nextafter(tolerances, 0), -1)
    out = np.zeros((rows, 2, grid.columns), FLOAT64 if pairing >= WEIGHTED else INT64)
    # The default m has kernels of its own, a third faster. All the others share theirs.
    lags = (0, delay, 2 * delay) if m == 2 else np.arange(m + 1) * delay

    short = SHORT_SERIES * (m if m < 20 else 20)
    if pairing == PAIRS and not series.gaps and length // grid.scales[-1] <= short:
        arguments = (out, tolerances, lags, short, not grid.rescale)
        if not launch(count_all_pairs, tally, series, grid, *arguments):
            return out
    options = (lags, pairing, series.split)
    points = length // grid.scales[0]
    has_long_templates = m > LONG_TEMPLATE and m * length > MOST_RANKS
    count_one = count_long_templates if has_long_templates else count_long_series
    if points < LONG_SERIES and not has_long_templates:
        launch(count_by_rank, tally, series, grid, out, tolerances, *options)
        return out

    def count_offset(row: int, used: np.ndarray, scale: int, first: int, offset: int) -> None:
        if (tolerance := tolerances[row, 0, first + offset]) >= 0:
            y = np.ascontiguousarray(used[offset::scale])
            out[row, :, first + offset] = count_one(y, tolerance, *options)

    for row, samples in enumerate(series.samples):
        levels = zip(grid.levels.tolist(), moving_sums(samples, grid.scales), strict=True)
        for (scale, offsets, trim, first), sums in levels:
            used = sums[: blocks_in_use(series.lengths[row], scale, trim)]
            for_each(partial(count_offset, row, used, scale, first), range(offsets))
    return out
