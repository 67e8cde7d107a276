"""Features of windows that have lost their offset and drift and, on request, their gain."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..bulk.window_features import WindowFeatures
from ..core.checks import whole
from ..features import Specification


def levelled_features(
    features: Specification | Callable, *, ignore_gain: bool = False, **windowing: Any
) -> WindowFeatures:
    """`features` is as for `extract`, or a lone function from (rows, time) to (rows, ...)."""
    if callable(features):
        features = {getattr(features, "__name__", "feature"): partial(_as_columns, features)}
    level = _without_gain if ignore_gain else None
    levelled = WindowFeatures(
        features, detrend="linear", preprocess=level, dtype="float64", **windowing
    )
    whole("window", levelled.window, least=3)  # a line leaves nothing of two samples
    return levelled


def _as_columns(function: Callable, windows: np.ndarray) -> np.ndarray:
    values = np.asarray(function(windows))
    return values.reshape(len(values), -1) if values.ndim > 2 else values


def _without_gain(windows: np.ndarray) -> np.ndarray:
    windows /= windows.std(axis=1, keepdims=True)
    return windows
