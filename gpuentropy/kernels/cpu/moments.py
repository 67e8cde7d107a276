"""Means and spreads, of the signals and of their coarse series."""

import numpy as np

from ...core.grid import Grid
from ...core.series import PEAK, Series
from ...core.tally import kernel_for
from ...counts.moments import Moments
from .coarse import blocks_in_use, extremes, signed, take_offset, widen
from .compiler import inlined, kernel, reordering
from .launch import launch, zeros
from .simd import bits_of, float_of

EXPONENT_BITS = 0x7FF << 52
LEAST_SIZE = float(np.finfo(np.float64).tiny) * PEAK


@reordering
def _mean(y: np.ndarray, n: int) -> tuple[float, float]:
    """The mean of the samples that are not NaN, exact if they are equal, and their number."""
    first = 0
    while first < n - 1 and np.isnan(y[first]):
        first += 1
    total, count, others, anchor = 0.0, 0, 0, y[first]
    for i in range(n):
        present = not np.isnan(y[i])
        total += y[i] if present else 0.0
        count += present
        others += present & (y[i] != anchor)
    return total / count if others else anchor, float(count)


@reordering
def _central_sums(y: np.ndarray, n: int, mean: float) -> tuple[float, float, float]:
    squares = cubes = fourths = 0.0
    for i in range(n):
        deviation = 0.0 if np.isnan(y[i]) else y[i] - mean
        square = deviation * deviation
        squares += square
        cubes += square * deviation
        fourths += square * square
    return squares, cubes, fourths


@reordering
def _size_sums(y: np.ndarray, n: int) -> tuple[float, float]:
    sizes = roots = 0.0
    for i in range(n):
        size = 0.0 if np.isnan(y[i]) else abs(y[i])
        sizes += size
        roots += np.sqrt(size)
    return sizes, roots


@reordering
def _scale(signal: np.ndarray, factor: float, y: np.ndarray) -> float:
    """Write y = factor * signal, and return its sum."""
    total = 0.0
    for i in range(len(y)):
        y[i] = signal[i] * factor
        total += y[i]
    return total


@reordering
def _squares(y: np.ndarray, mean: float) -> float:
    total = 0.0
    for i in range(len(y)):
        total += (y[i] - mean) * (y[i] - mean)
    return total


@inlined
def _unit(low: float, high: float) -> float:
    """The power of two that takes a signal's size to about PEAK."""
    size = max(-low, high)
    return max(float_of(bits_of(size) & EXPONENT_BITS), LEAST_SIZE) / PEAK if size else 1.0


@kernel
def prepare_rows(
    x: np.ndarray, omit: bool, samples: np.ndarray, lengths: np.ndarray, described: np.ndarray
) -> tuple[bool, bool]:
    """Fill the arrays of a Series, and say whether it has gaps, and rows to skip.

    `described` is its unit, origin, mean and sigma, which start as zeros.
    """
    n, gaps, skips = x.shape[1], False, False
    for row in range(len(x)):
        signal, y, length = x[row], samples[row], n
        low, high = extremes(signal, n)
        unit = _unit(low, high)
        mean = _scale(signal, 1 / unit, y) / n
        if np.isfinite(mean):
            variance = _squares(y, mean) / n
        elif not omit:
            length, unit, variance = 0, 1.0, 0.0
        else:  # once more, around the gaps
            for i in range(n):
                y[i] = signal[i] if np.isfinite(signal[i]) else np.nan
            while length and np.isnan(y[length - 1]):
                length -= 1
            low, high = extremes(y, n)
            unit = _unit(low, high) if length else 1.0
            _scale(y, 1 / unit, y)
            mean, count = _mean(y, n)
            variance = _central_sums(y, n, mean)[0] / count
            gaps |= count < length
        lengths[row], described[0, row, 0, 0] = length, unit
        skips |= length == 0
        if length:
            described[2, row, 0, 0] = mean
            described[3, row, 0, 0] = np.sqrt(variance) if low < high else 0
    return gaps, skips


@kernel
def moments(
    samples: np.ndarray,
    lengths: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
    origins: np.ndarray,
    shape: bool,
    amplitude: bool,
) -> None:
    sums, y = np.empty(samples.shape[1]), np.empty(samples.shape[1])
    for row in range(len(samples)):
        width = signed(0)
        for level in range(len(levels)):
            scale, offsets, trim, first_column = levels[level]
            width = widen(samples[row], sums, width, scale)
            used = blocks_in_use(lengths[row], scale, trim)
            for offset in range(offsets):
                column = first_column + offset
                n = take_offset(sums, used, scale, offset, y)
                mean, count = _mean(y, n)
                squares, cubes, fourths = _central_sums(y, n, mean)
                origin = origins[row, 0, column]
                out[row, 0, column] = mean + origin if count else np.nan
                out[row, 1, column] = squares / count
                if shape:
                    out[row, 2, column], out[row, 3, column] = cubes / count, fourths / count
                if amplitude:
                    for i in range(n if origin else 0):
                        y[i] += origin
                    sizes, roots = _size_sums(y, n)
                    low, high = extremes(y, n)
                    out[row, -3, column], out[row, -2, column] = sizes / count, roots / count
                    out[row, -1, column] = max(-low, high)


def prepare(x: np.ndarray, omit: bool) -> Series:
    x = np.ascontiguousarray(x).view()
    x.setflags(write=False)  # or Numba would compile again for read-only input
    samples, lengths = np.empty(x.shape), np.empty(len(x), np.int64)
    described = np.zeros((4, len(x), 1, 1))
    gaps, skips = prepare_rows(x, omit, samples, lengths, described)
    unit, origin, mean, sigma = described[0], described[1], described[2], described[3]
    return Series(samples, lengths, unit, origin, mean, sigma, gaps, skips)


@kernel_for("numpy", Moments)
def count_moments(tally: Moments, series: Series, grid: Grid, origins: np.ndarray) -> np.ndarray:
    out = zeros(tally, series, grid)
    launch(moments, tally, series, grid, out, origins, tally.shape, tally.amplitude)
    return out
