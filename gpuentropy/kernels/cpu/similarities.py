"""The kernel that sums fuzzy similarities."""

import math

import numpy as np

from ...core.grid import Grid
from ...core.relaxation import sharpness
from ...core.series import Series
from ...core.tally import kernel_for
from ...core.threads import for_each
from ...counts.templates import Similarities
from .coarse import blocks_in_use, signed, take_offset, unsigned, widen
from .compiler import allocating, helper, inlined, kernel
from .elementary import LN2, exp2, log2, sum_of
from .launch import launch, zeros

TASK_SECONDS = 0.05
BLOCK = 1024  # templates that stay in the cache while all earlier ones meet them


@helper
def _to_similarities(distances: np.ndarray, count: int, power: float) -> None:
    if power == 2:
        for j in range(count):
            distances[j] *= distances[j]
    elif power != 1:
        for j in range(count):
            distances[j] = exp2(power * log2(distances[j])) if distances[j] > 0 else 0.0
    for j in range(count):
        distances[j] = exp2(distances[j] * (-1 / LN2))


@helper
def _find_templates(
    y: np.ndarray, n: int, m: int, delay: int, size: int, starts: np.ndarray, means: np.ndarray
) -> int:
    """Where whole templates start, and how far the mean of `size` samples is above the first."""
    count = 0
    for i in range(n - m * delay):
        total = 0.0
        for k in range(size):
            total += y[i + k * delay] - y[i]
        starts[count], means[count] = i, total / size
        count += not np.isnan(total + y[i + m * delay])
    return count


@inlined
def _centred(y: np.ndarray, starts: np.ndarray, means: np.ndarray, i: int, lag: int) -> float:
    start = unsigned(starts[unsigned(i)])
    return y[start + unsigned(lag)] - y[start] - means[unsigned(i)]


@allocating
def _sum_pairs(
    y: np.ndarray,
    starts: np.ndarray,
    means: np.ndarray,
    shape: tuple[int, int, float, float],
    part: int,
    parts: int,
) -> float:
    """Only a block of templates is written out at a time: centred, and in tolerances."""
    (size, delay, inverse, power), count = shape, len(starts)
    distances, block, total = np.empty(BLOCK), np.empty((size, min(BLOCK, count))), 0.0
    for start in range(0, count, BLOCK):
        stop = min(start + BLOCK, count)
        for k in range(size):
            for j in range(stop - start):
                block[k, j] = _centred(y, starts, means, start + j, k * delay) * inverse
        for i in range(part, stop - 1, parts):
            first = max(i + 1 - start, 0)
            others = stop - start - first
            own = _centred(y, starts, means, i, 0) * inverse
            for j in range(others):
                distances[j] = abs(block[0, unsigned(first + j)] - own)
            for k in range(1, size if size > 2 else 1):  # of two centred samples, one is enough
                own = _centred(y, starts, means, i, k * delay) * inverse
                for j in range(others):
                    distance = abs(block[k, unsigned(first + j)] - own)
                    distances[j] = distance if distance > distances[j] else distances[j]
            _to_similarities(distances, others, power)
            total += sum_of(distances, others)
    return total


@kernel
def sum_similarities(
    samples: np.ndarray,
    lengths: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
    inverses: np.ndarray,
    m: int,
    delay: int,
    power: float,
    part: int,
    parts: int,
) -> None:
    """Over the pairs whose first template is number `part` modulo `parts`.

    `inverses` are those of the tolerances.
    """
    length = samples.shape[1]
    sums, y, means = np.empty(length), np.empty(length), np.empty(length)
    starts = np.empty(length, np.int64)
    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            width = widen(samples[row], sums, width, scale)
            used = blocks_in_use(lengths[row], scale, trim)
            for offset in range(offsets):
                column = first_column + offset
                n = take_offset(sums, used, scale, offset, y)
                inverse = inverses[row, 0, column]
                for size in range(m, m + 2):
                    count = _find_templates(y, n, m, delay, size, starts, means)
                    shape = (size, delay, inverse, power)
                    out[row, size - m, column] = _sum_pairs(
                        y, starts[:count], means, shape, part, parts
                    )


@kernel_for("numpy", Similarities)
def count_similarities(
    tally: Similarities, series: Series, grid: Grid, tolerances: np.ndarray
) -> np.ndarray:
    seconds = tally.seconds(series.samples.shape[1], grid.scales)
    parts, inverses = math.ceil(seconds / TASK_SECONDS), sharpness(tolerances)
    sums = [zeros(tally, series, grid) for _ in range(parts)]

    def sum_part(part: int) -> None:
        options = (tally.m, tally.delay, tally.power, part, parts)
        launch(sum_similarities, tally, series, grid, sums[part], inverses, *options)

    for_each(sum_part, range(parts))
    return np.sum(sums, axis=0)  # in order, so that threads cannot change the rounding
