"""The table that `WeightedRCMSE` learns from: statistics of coarse series, the paper's Eq. 3."""

from typing import Any

import numpy as np
import pandas as pd

from ..measures.statistics import STATISTICS, multiscale_statistics
from ..measures.windows import coarse_grain
from ..ragged import by_length


def coarse_statistics(
    recordings: list[np.ndarray],
    classes: np.ndarray,
    scales: np.ndarray,
    most_rows: float,
    random: np.random.RandomState,
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each recording, scale and offset, and each row's class.

    A class that has more than its equal share of `most_rows` is thinned at random.
    """
    lengths = np.array([len(recording) for recording in recordings])
    usable = coarse_length(lengths[:, None], scales) >= 2  # one point has no spread
    class_rows = np.bincount(classes, weights=usable @ scales)  # scale s has s offsets
    if np.count_nonzero(class_rows) < 2:
        raise ValueError(
            f"scale {scales[0]} needs {3 * scales[0] - 1} samples, which fewer than two "
            f"classes have; the shortest recording has {lengths.min()}"
        )
    chances = most_rows / np.count_nonzero(class_rows) / np.maximum(class_rows, 1)

    rows, row_classes = [], []
    for places, batch in by_length(recordings):
        owners = classes[places]
        for scale in scales[usable[places[0]]]:
            drawn = random.random((len(batch), scale)) < chances[owners, None]  # of each offset
            needed = drawn.any(axis=1)
            series = coarse_grain(batch[needed], scale)[drawn[needed]]
            rows.append(multiscale_statistics(series, scales=1)[:, 0])
            row_classes.append(np.repeat(owners, drawn.sum(axis=1)))
    statistics = _fill_undefined(np.concatenate(rows), random)
    return pd.DataFrame(statistics, columns=STATISTICS), np.concatenate(row_classes)


def coarse_length(length: Any, scales: np.ndarray) -> np.ndarray:
    """The number of points in each offset's series, at each scale."""
    return (length - scales + 1) // scales


def _fill_undefined(statistics: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Replace NaN by other values of its column, drawn at random.

    A constant series has no skewness or kurtosis. A forest would find that gap telling, and so
    select a weight that is undefined for the very class that it identifies.
    """
    for column in statistics.T:
        undefined = np.isnan(column)
        if undefined.any() and not undefined.all():
            column[undefined] = random.choice(column[~undefined], np.count_nonzero(undefined))
    return statistics
