"""A channel's normal state: where its healthy features lie, and how they vary together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .evidence import moving_rank

STRETCHES = 5  # of the healthy windows, each held out in turn
MARGIN = 2  # above the highest held-out score, in SDs of the distances of single windows
LEAST_SPREAD = 1e-6  # so that a feature which was constant counts a change, but not its rounding
LEAST_VARIANCE = 1e-6  # in any direction, for features that repeat one another
QUARTILES_APART = 1.349  # SDs, in a normal distribution


@dataclass(frozen=True)
class NormalState:
    """A feature x is taken as asinh(x / unit), and that as normal with a `centre` and a `spread`.

    With the feature's SD as its unit, this is a logarithm for an amplitude, which lies far above 0,
    and yet suits a feature of either sign.
    """

    unit: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    correlation: np.ndarray

    @classmethod
    def learn(cls, features: np.ndarray) -> Self:
        """From (window, column), with NaN where a value is undefined."""
        from sklearn.covariance import ledoit_wolf  # only learning waits for it to load

        unit = np.nanstd(features, axis=0)
        unit[unit == 0] = 1
        logs = np.arcsinh(features / unit)
        centre, spread = np.nanmean(logs, axis=0), np.fmax(np.nanstd(logs, axis=0), LEAST_SPREAD)
        shrunk, _ = ledoit_wolf(np.nan_to_num((logs - centre) / spread))
        return cls(unit, centre, spread, shrunk + LEAST_VARIANCE * np.eye(len(unit)))

    @property
    def varies(self) -> bool:
        return bool((self.spread > LEAST_SPREAD).any())

    def whitened(self, features: np.ndarray) -> np.ndarray:
        """Rows whose columns, in health, are uncorrelated and have an SD of about 1."""
        standard = (np.arcsinh(features / self.unit) - self.centre) / self.spread
        for row in np.flatnonzero(~np.isfinite(standard).all(axis=1)):
            # What the other features predict for an undefined one adds nothing to the distance.
            known = np.isfinite(standard[row])
            weights = np.linalg.solve(self.correlation[known][:, known], standard[row, known])
            standard[row] = self.correlation[:, known] @ weights
        return _product(standard, self._roots[0])

    def deviations(self, whitened: np.ndarray) -> np.ndarray:
        """Back to each feature's own distance from its centre, in SDs."""
        return _product(whitened, self._roots[1])

    @cached_property
    def _roots(self) -> list[np.ndarray]:
        """The correlation to the powers −½ and ½, which favour no order of the features."""
        variances, axes = np.linalg.eigh(self.correlation)
        return [axes * variances**power @ axes.T for power in (-0.5, 0.5)]


def distances(whitened: np.ndarray) -> np.ndarray:
    """Mahalanobis distances, divided by the root of the number of features."""
    return np.sqrt(np.einsum("wk,wk->w", whitened, whitened) / whitened.shape[1])


def held_out_threshold(features: np.ndarray, overlap: int, span: int) -> float:
    """A distance that the median of `span` healthy windows does not reach.

    Each stretch is judged by a state that was learnt without it, and without the `overlap`
    windows on either side that share its samples. So the threshold allows for the drift in health.
    """
    rows, parts = np.arange(len(features)), []
    for stretch in np.array_split(rows, STRETCHES):
        is_apart = (rows < stretch[0] - overlap) | (rows > stretch[-1] + overlap)
        parts.append(NormalState.learn(features[is_apart]).whitened(features[stretch]))
    whitened = np.concatenate(parts)
    medians = moving_rank(np.zeros((span - 1, features.shape[1])), whitened, span // 2)
    # Quartiles, so that a knock in the healthy recordings does not deafen the monitor.
    lower, upper = np.percentile(distances(whitened), [25, 75])
    scatter_if_normal = (2 * features.shape[1]) ** -0.5
    scatter = max((upper - lower) / QUARTILES_APART, scatter_if_normal)
    return float(distances(medians).max() + MARGIN * scatter)


def _product(rows: np.ndarray, symmetric: np.ndarray) -> np.ndarray:
    """Unlike `@`, it rounds a row alike in any batch, so `push` and `watch` agree to the bit."""
    return np.einsum("wj,kj->wk", np.ascontiguousarray(rows), symmetric)
