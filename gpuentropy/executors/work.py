"""What is done to each batch of windows, wherever it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array, library
from ..core.fixed_point import as_numbers
from ..core.rounding import working_floats
from ..features import Feature, compute_features
from ..montage import Montage, separated
from .trends import without_trend


@dataclass(frozen=True)
class Work:
    features: Sequence[Feature]
    preprocess: Callable[[Array], Array] | None = None
    dtype: np.dtype | None = None  # None follows the samples
    detrend: str | None = None
    montage: Montage | None = None  # of the channels that are interleaved in each row

    def __call__(self, given: Array, *, is_spare: bool = False) -> Array:
        """(rows, time) -> (rows, columns), on their device. Spare windows may be written to."""
        windows = as_numbers(given, self.dtype)
        if self.dtype is not None and windows.dtype != self.dtype:
            windows = windows.astype(self.dtype)
        if self.montage:
            channels = separated(windows, self.channels)
            series = self.preprocessed(channels.reshape(-1, channels.shape[-1]))
            return self.montage.compute(self.features, series.reshape(*channels.shape[:2], -1))
        is_spare = self.preprocess is None and (is_spare or windows is not given)
        return compute_features(self.features, self.preprocessed(windows), is_spare=is_spare)

    @property
    def channels(self) -> int:
        return len(self.montage.names) if self.montage else 1

    @cached_property
    def uses(self) -> Sequence[Feature]:
        """The features in the order of their columns, once for each channel or pair."""
        parts = self.montage and self.montage.parts(self.features)
        return [feature for _, feature in parts] if parts else self.features

    def preprocessed(self, windows: Array) -> Array:
        if self.detrend:
            windows = without_trend(windows, self.detrend)
        if self.preprocess is None:
            return windows
        # A copy, so that it may work in place on windows that overlap or are the caller's.
        result = self.preprocess(working_floats(windows).copy())
        shape = getattr(result, "shape", ())
        if library(result) != library(windows) or shape[:-1] != windows.shape[:-1]:
            raise ValueError(
                f"preprocess must return a {library(windows)} array with a row for each of its "
                f"{len(windows)} windows, not a {type(result).__name__} of shape {shape}"
            )
        return result

    @property
    def can_be_known_again(self) -> bool:
        """Nothing tells whether a bare function has changed since an earlier run."""
        return self.preprocess is None and all(feature.has_a_name for feature in self.features)

    def seconds(self, length: int) -> float:
        """A rough guess at what a row of this many samples costs one CPU core."""
        channels = self.channels
        times = {"series": channels, "pair": channels * (channels - 1) // 2, "channels": channels}
        if self.montage and self.montage.pairs:
            times["pair"] = len(self.montage.pairs)
        return sum(times[each.takes] * each.seconds(length // channels) for each in self.features)
