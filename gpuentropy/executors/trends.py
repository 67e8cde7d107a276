"""Taking each window's offset or line away, on any device."""

from functools import lru_cache

import numpy as np

from ..core.arrays import Array, namespace, quotient
from ..core.rounding import working_floats

TRENDS = ("constant", "linear")


def without_trend(windows: Array, trend: str) -> Array:
    """Each row less its mean or its least-squares line, as a new array. Gaps stay out of the fit.

    >>> without_trend(np.array([[1, 3, np.nan, 7, 9]]), "linear").tolist()
    [[0.0, 0.0, nan, 0.0, 0.0]]
    """
    xp, samples = namespace(windows), working_floats(windows)
    samples = np.ascontiguousarray(samples) if xp is np else samples  # for the order of its sums
    present = xp.isfinite(samples)
    if is_whole := bool(present.all()):
        present = present[:1]  # so one ramp serves every row

    def filled(x: Array, gap: float) -> Array:
        return x if is_whole else xp.where(present, x, gap)

    # From one of its own samples, so that an offset costs no digits and a constant leaves zeros.
    top = filled(samples, np.finfo(samples.dtype).min).max(axis=1, keepdims=True)
    rest = filled(samples - top, 0)
    if is_whole and xp is np:
        shapes = _kept_shapes(samples.shape[1], samples.dtype, trend)
    else:
        shapes = _shapes(present.astype(samples.dtype), trend)
    for shape, squares in shapes:
        rest -= shape * (_dot(rest, shape) / squares)
    return filled(rest, np.nan)


def _shapes(ones: Array, trend: str) -> list[tuple[Array, Array]]:
    """A level, and a ramp with a mean of 0, each with its sum of squares. Both are 0 in gaps."""
    xp, shapes = namespace(ones), [ones]
    if trend == "linear":
        ramp = xp.arange(ones.shape[1], dtype=ones.dtype)
        shapes.append(ones * (ramp - quotient(_dot(ones, ramp), _dot(ones, ones))))
    sums = (_dot(shape, shape) for shape in shapes)
    return [(shape, xp.where(sum_ > 0, sum_, 1)) for shape, sum_ in zip(shapes, sums, strict=True)]


@lru_cache(maxsize=4)
def _kept_shapes(length: int, dtype: np.dtype, trend: str) -> list[tuple[Array, Array]]:
    """A live signal comes a window at a time, and these would take longer than the rest."""
    return _shapes(np.ones((1, length), dtype), trend)


def _dot(x: Array, y: Array) -> Array:
    """A matrix product would round a row differently in a batch than alone, and this does not."""
    return (x * y).sum(axis=1, keepdims=True)
