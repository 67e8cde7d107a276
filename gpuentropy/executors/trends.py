"""Taking each window's offset or line away, on any device."""

import numpy as np

from ..core.arrays import Array, namespace, quotient
from ..core.rounding import working_floats

TRENDS = ("constant", "linear")


def without_trend(windows: Array, trend: str) -> Array:
    """Each row less its mean or its least-squares line, as a new array. Gaps stay out of the fit.

    A matrix product would round a row differently in a batch than alone, and these sums do not.

    >>> without_trend(np.array([[1, 3, np.nan, 7, 9]]), "linear").tolist()
    [[0.0, 0.0, nan, 0.0, 0.0]]
    """
    xp = namespace(windows)
    samples = working_floats(windows)
    samples = np.ascontiguousarray(samples) if xp is np else samples
    present = xp.isfinite(samples)
    if is_whole := bool(present.all()):
        present = present[:1]  # so one ramp serves every row
    weights = present.astype(samples.dtype)

    def filled(x: Array, gap: float) -> Array:
        return x if is_whole else xp.where(present, x, gap)

    def along(x: Array, direction: Array) -> Array:
        lengths = (direction * direction).sum(axis=1, keepdims=True)
        return direction * quotient((x * direction).sum(axis=1, keepdims=True), lengths)

    # From one of its own samples, so that an offset costs no digits and a constant leaves zeros.
    top = filled(samples, -np.inf).max(axis=1, keepdims=True)
    rest = filled(samples - xp.where(xp.isfinite(top), top, 0), 0)
    rest -= along(rest, weights)
    if trend == "linear":
        ramp = xp.arange(samples.shape[1], dtype=samples.dtype) * weights
        rest -= along(rest, ramp - along(ramp, weights))
    return filled(rest, np.nan)
