"""Any of the library's features, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import Array, device_of, is_masked, library, on_host
from ..core.checks import one_of
from ..core.inputs import as_array
from ..executors import BACKENDS, compute_on_backend
from ..features import Specification, column_names, compute_features, parse_features
from .undefined import undefined_to_nan


class EntropyFeatures(TransformerMixin, BaseEstimator):
    """Turn each window into a row of entropy features.

    X is (windows, time), or (windows, channel, time), for which each channel gets its own columns.
    It may be a NumPy, CuPy or JAX array; the result is always in host memory. Undefined values,
    infinite ones included, become NaN, with one warning that gives the cause.

    `fit` learns only the windows' shape. Entropy depends on a window's length, so `transform`
    refuses any other.

    Parameters
    ----------
    features
        As for `extract`: a name, a list of names, or {label: options or a function}.
    backend
        "auto" computes CuPy and JAX arrays where they are, and sends host arrays to the GPUs if
        there are any and the job repays them. It chooses at each call, so a saved pipeline runs
        on any machine. "numpy", "cupy" or "jax" insists.

    Examples
    --------
    >>> import numpy as np
    >>> windows = np.random.default_rng(0).normal(size=(8, 1000))
    >>> entropy = EntropyFeatures({"rcmse": {"scales": 2}, "slope_entropy": {}})
    >>> entropy.fit_transform(windows).shape
    (8, 3)
    >>> entropy.get_feature_names_out().tolist()
    ['rcmse_1', 'rcmse_2', 'slope_entropy']
    """

    def __init__(self, features: Specification = "rcmse", *, backend: str = "auto") -> None:
        self.features = features
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the features and note the windows' shape. y is ignored."""
        one_of("backend", self.backend, BACKENDS)
        shape = self._windows(X, reset=True).shape[1:]
        column_names(parse_features(self.features, shape[-1]))
        self.window_shape_ = shape
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(windows, columns), named by `get_feature_names_out`."""
        check_is_fitted(self, "window_shape_")
        features = parse_features(self.features, self.window_shape_[-1])
        windows = self._windows(X, reset=False)
        if windows.shape[1:] != self.window_shape_:
            raise ValueError(
                f"each window has the shape {windows.shape[1:]}, "
                f"but EntropyFeatures was fitted on {self.window_shape_}"
            )
        with device_of(windows):
            series = windows.reshape(-1, windows.shape[-1])
            if library(series) != "numpy" and self.backend in ("auto", library(series)):
                values = np.array(on_host(compute_features(features, series)))  # JAX's is read-only
            else:
                values = compute_on_backend(features, on_host(series), self.backend)
        if not np.isfinite(values).all():  # only then are the samples wanted in host memory
            values = undefined_to_nan(values, on_host(series), column_names(features))
        return values.reshape(len(windows), -1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns as `extract` names them, each after `channel0_` and so on if X has channels.

        They do not depend on `input_features`, which is only checked.
        """
        check_is_fitted(self, "window_shape_")
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        names = column_names(parse_features(self.features, self.window_shape_[-1]))
        if len(self.window_shape_) == 2:
            names = [f"channel{k}_{name}" for k in range(self.window_shape_[0]) for name in names]
        return np.array(names, dtype=object)

    def _windows(self, X: Any, *, reset: bool) -> Array:
        windows = _numbers(X)
        if windows.ndim not in (2, 3):
            raise ValueError(
                "X must be (windows, time) or (windows, channel, time), "
                f"not {windows.shape}. Reshape your data: gpuentropy.sliding_windows cuts a "
                "recording into windows, and x[None] is a batch of one"
            )
        if 0 in windows.shape:
            raise ValueError(f"X is empty: its shape is {windows.shape}")
        validate_data(self, X, reset=reset, skip_check_array=True)
        return windows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _numbers(X: Any) -> Array:
    """`check_array` is the last resort: it drops masks, copies from devices, and is slow."""
    if library(X) in ("dask.array", "torch"):
        X = on_host(X)
    ready = type(X) is np.ndarray and X.dtype.kind in "biuf" and X.size
    if ready or library(X) in ("cupy", "jax") or is_masked(X) or isinstance(X, list | tuple):
        return as_array(X, "X")
    return check_array(X, ensure_2d=False, allow_nd=True, ensure_all_finite=False)
