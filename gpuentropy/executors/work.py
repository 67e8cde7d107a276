"""What is done to each batch of windows, wherever it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, library
from ..core.fixed_point import as_numbers
from ..core.rounding import working_floats
from ..features import Feature, compute_features


@dataclass(frozen=True)
class Work:
    features: Sequence[Feature]
    preprocess: Callable[[Array], Array] | None = None
    dtype: np.dtype | None = None  # None follows the samples

    def __call__(self, given: Array, *, is_spare: bool = False) -> Array:
        """(rows, time) -> (rows, columns), on their device. Spare windows may be written to."""
        windows = as_numbers(given, self.dtype)
        if self.dtype is not None and windows.dtype != self.dtype:
            windows = windows.astype(self.dtype)
        is_spare = self.preprocess is None and (is_spare or windows is not given)
        return compute_features(self.features, self.preprocessed(windows), is_spare=is_spare)

    def preprocessed(self, windows: Array) -> Array:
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
        """A rough guess at what one window costs one CPU core."""
        return sum(feature.seconds(length) for feature in self.features)
