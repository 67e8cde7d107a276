"""Features of windows that have lost their offset and drift and, on request, their gain."""

from collections.abc import Callable
from functools import lru_cache, partial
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
    level = _without_line_or_gain if ignore_gain else _without_line
    levelled = WindowFeatures(features, preprocess=level, dtype="float64", **windowing)
    whole("window", levelled.window, least=3)  # a line leaves nothing of two samples
    return levelled


def _as_columns(function: Callable, windows: np.ndarray) -> np.ndarray:
    values = np.asarray(function(windows))
    return values.reshape(len(values), -1) if values.ndim > 2 else values


def _without_line(windows: np.ndarray) -> np.ndarray:
    """Each row less its least-squares line, in place.

    A matrix product would round a row differently in a batch than alone, and `einsum` does not.
    """
    ramp = _ramp(windows.shape[1])
    windows -= windows[:, :1].copy()  # so that a large offset costs the mean no digits
    windows -= windows.sum(axis=1, keepdims=True) / len(ramp)
    windows -= np.einsum("wt,t->w", windows, ramp)[:, None] * ramp
    return windows


def _without_line_or_gain(windows: np.ndarray) -> np.ndarray:
    windows = _without_line(windows)
    windows /= windows.std(axis=1, keepdims=True)
    return windows


@lru_cache(maxsize=16)
def _ramp(length: int) -> np.ndarray:
    """A line with a mean of 0 and a norm of 1."""
    ramp = np.linspace(-1, 1, length)
    return ramp / np.linalg.norm(ramp)
