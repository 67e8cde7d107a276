"""The table that `WeightedRCMSE` learns from: statistics of coarse series, the paper's Eq. 3."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..core.windows import coarse_grain
from ..measures.statistics import STATISTICS, multiscale_statistics
from ..ragged import by_length
from .out_of_bag import class_numbers

LEAST_POINTS = 2  # one point has no spread


def coarse_statistics(
    recordings: list[np.ndarray],
    labels: np.ndarray,
    scales: np.ndarray,
    most_rows: float,
    random: np.random.RandomState,
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each recording, scale and offset, and the number of each row's class.

    Blocks that touch a gap are skipped. A class that has more than its equal share of `most_rows`
    is thinned at random, and one that has no row is an error.
    """
    classes = class_numbers(labels)
    class_rows = np.zeros(classes.max() + 1)
    for places, _, _, usable in _usable_offsets(recordings, scales):
        np.add.at(class_rows, classes[places], usable.sum(axis=1))
    if not class_rows.all():
        members = np.flatnonzero(classes == class_rows.argmin())
        cause = _why_unusable([recordings[place] for place in members], scales.min())
        raise ValueError(f"the class {labels[members[0]]} has nothing to learn from: {cause}")
    chances = most_rows / len(class_rows) / class_rows

    rows, row_classes = [], []
    for places, batch, scale, usable in _usable_offsets(recordings, scales):
        owners = classes[places]
        drawn = usable & (random.random(usable.shape) < chances[owners, None])
        needed = drawn.any(axis=1)
        with np.errstate(invalid="ignore"):  # a block may hold infinities of both signs
            series = coarse_grain(batch[needed], scale)[drawn[needed]]
        rows.append(multiscale_statistics(series, scales=1, nan_policy="omit")[:, 0])
        row_classes.append(np.repeat(owners, drawn.sum(axis=1)))
    statistics = _fill_undefined(np.concatenate(rows), random)
    return pd.DataFrame(statistics, columns=STATISTICS), np.concatenate(row_classes)


def coarse_length(length: Any, scales: np.ndarray) -> np.ndarray:
    """The number of points in each offset's series, at each scale."""
    return (length - scales + 1) // scales


def _usable_offsets(
    recordings: list[np.ndarray], scales: np.ndarray
) -> Iterator[tuple[list[int], np.ndarray, int, np.ndarray]]:
    """Each batch's places and samples, a scale, and which (recording, offset) has enough points."""
    for places, batch in by_length(recordings):
        gaps = ~np.isfinite(batch)
        has_gap = gaps.any(axis=1)
        for scale in scales[coarse_length(batch.shape[1], scales) >= LEAST_POINTS]:
            usable = np.ones((len(batch), scale), bool)
            if has_gap.any():
                whole_blocks = coarse_grain(gaps[has_gap], scale) == 0
                usable[has_gap] = whole_blocks.sum(axis=-1) >= LEAST_POINTS
            yield places, batch, scale, usable


def _why_unusable(recordings: list[np.ndarray], scale: int) -> str:
    longest, needed = max(map(len, recordings)), (LEAST_POINTS + 1) * scale - 1
    if longest < needed:
        return f"scale {scale} needs {needed} samples, but its longest recording has {longest}"
    return (
        f"at scale {scale}, none of its {len(recordings)} recordings has {LEAST_POINTS} blocks "
        "without a NaN, infinite or masked sample"
    )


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
