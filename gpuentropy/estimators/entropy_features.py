"""Any of the library's features, as a scikit-learn transformer."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import Array, device_of, is_masked, library, on_host
from ..core.checks import one_of, whole
from ..core.inputs import as_array
from ..executors import BACKENDS, TRENDS, Work, compute_on_backend
from ..features import Feature, Specification, check_features, column_names, parse_features
from ..montage import Montage, checked_pairs, interleaved
from .undefined import undefined_to_nan


class EntropyFeatures(TransformerMixin, BaseEstimator):
    """Turn each window into a row of entropy features.

    X is (windows, time), or (windows, channel, time), for which each channel gets its own columns,
    and cross and multivariate measures follow those. It may be a NumPy, CuPy or JAX array; the
    result is always in host memory. Undefined values, infinite ones included, become NaN, with one
    warning that gives the cause.

    `fit` learns only the windows' shape. Entropy depends on a window's length, so `transform`
    refuses any other.

    Parameters
    ----------
    features
        As for `extract`: a name, a list of names, or {label: options or a function}.
    detrend
        "constant" or "linear" takes each window's mean or least-squares line away.
    pairs
        The indices of the channels that features of two series compare, as [(0, 1), ...]. The
        default is each with every later one.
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

    detrend: str | None = None  # a saved estimator may have neither
    pairs: Any = None

    def __init__(
        self,
        features: Specification = "rcmse",
        *,
        detrend: str | None = None,
        pairs: Any = None,
        backend: str = "auto",
    ) -> None:
        self.features = features
        self.detrend = detrend
        self.pairs = pairs
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the features and note the windows' shape. y is ignored."""
        one_of("backend", self.backend, BACKENDS)
        shape = self._windows(X, reset=True).shape[1:]
        self._columns(shape)
        self.window_shape_ = shape
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(windows, columns), named by `get_feature_names_out`."""
        check_is_fitted(self, "window_shape_")
        features, montage = self._parsed(self.window_shape_)
        windows = self._windows(X, reset=False)
        if windows.shape[1:] != self.window_shape_:
            raise ValueError(
                f"each window has the shape {windows.shape[1:]}, "
                f"but EntropyFeatures was fitted on {self.window_shape_}"
            )
        if all(feature.takes == "series" for feature in features):
            montage = None  # each channel can be a row of its own, which needs no copy
        options: dict[str, Any] = {"detrend": self.detrend, "montage": montage}
        with device_of(windows):
            series = windows if montage else windows.reshape(-1, windows.shape[-1])
            rows = interleaved(series) if montage else series
            if library(rows) != "numpy" and self.backend in ("auto", library(rows)):
                values = np.array(on_host(Work(features, **options)(rows)))  # JAX's is read-only
            else:
                values = compute_on_backend(features, on_host(rows), self.backend, **options)
        if not np.isfinite(values).all():  # only then are the samples wanted in host memory
            columns = montage.columns(features) if montage else column_names(features)
            values = undefined_to_nan(values, on_host(series), columns)
        return values.reshape(len(windows), -1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns as `extract` names them, with channels called `channel0` and so on.

        They do not depend on `input_features`, which is only checked.
        """
        check_is_fitted(self, "window_shape_")
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        return np.array(self._columns(self.window_shape_), dtype=object)

    def _columns(self, shape: tuple[int, ...]) -> list[str]:
        features, montage = self._parsed(shape)
        return montage.columns(features) if montage else column_names(features)

    def _parsed(self, shape: tuple[int, ...]) -> tuple[list[Feature], Montage | None]:
        """The options, checked for windows of this shape."""
        if self.detrend is not None:
            one_of("detrend", self.detrend, TRENDS)
        features = parse_features(self.features, shape[-1], of_channels=True)
        pairs = checked_pairs(self.pairs, features)
        several = [feature for feature in features if feature.takes != "series"]
        if len(shape) == 1:
            if several:
                raise ValueError(f"{several[0].label} needs X as (windows, channel, time)")
            return features, None
        check_features(several, shape[-1], shape[0])
        place = partial(whole, "each channel in pairs", least=0, most=shape[0] - 1)
        places = tuple((place(x), place(y)) for x, y in pairs) if pairs else None
        return features, Montage(tuple(f"channel{k}" for k in range(shape[0])), places)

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
