"""The mean, the spread and the shape of each coarse series."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, magnitude, namespace, root
from ..core.series import Coarse
from ..core.tally import Tally


@dataclass(frozen=True)
class Moments(Tally):
    """Means over a coarse series y, whose threshold is an origin to add to every point.

    They are mean(y) and the variance; with `shape`, the third and fourth central moments; and with
    `amplitude`, the mean of abs(y), the mean of its root, and its largest value.
    """

    shape: bool = False
    amplitude: bool = False
    additive = False
    smooth = True

    @property
    def width(self) -> int:
        return 2 + 2 * self.shape + 3 * self.amplitude

    def count(self, coarse: Coarse) -> Array:
        xp, present = namespace(coarse.points), coarse.present
        counted = present.sum(axis=-1, keepdims=True).astype(coarse.points.dtype)

        def mean(values: Array) -> Array:
            return xp.where(present, values, 0).sum(axis=-1, keepdims=True) / xp.maximum(counted, 1)

        # About one of the points, so that a constant series has an exact mean and a variance of 0.
        anchor = xp.take_along_axis(coarse.points, present.argmax(axis=-1)[..., None], axis=-1)
        rises = coarse.points - anchor
        deviations = rises - mean(rises)
        found = [anchor + mean(rises) + coarse.thresholds, mean(deviations**2)]
        if self.shape:
            found += [mean(deviations**3), mean(deviations**4)]
        if self.amplitude:
            sizes = xp.where(present, magnitude(coarse.points + coarse.thresholds), 0)
            found += [mean(sizes), mean(root(sizes)), sizes.max(axis=-1, keepdims=True)]
        return xp.where(counted > 0, xp.concatenate(found, axis=-1), np.nan)
