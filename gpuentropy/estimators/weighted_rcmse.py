"""The compressor paper's Algorithm 1: wRCMSE, with weights learnt from labelled recordings."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import is_masked, library
from ..core.checks import one_of, positive, whole
from ..core.multiscale import choose_scales
from ..core.settings import thread_count
from ..executors import BACKENDS, compute_on_backend
from ..features import Feature
from ..measures.statistics import STATISTICS
from ..measures.weighted import wrcmse
from ..ragged import as_recordings, is_ragged, map_recordings
from .coarse_statistics import coarse_length, coarse_statistics
from .out_of_bag import OutOfBagSelector
from .undefined import undefined_to_nan


class WeightedRCMSE(TransformerMixin, BaseEstimator):
    """wRCMSE, weighted by the statistics that best tell the training classes apart.

    X is a table with a window in each row, or a list of recordings of any lengths. `fit` gives an
    `OutOfBagSelector` a row of the six `STATISTICS` for each recording, scale and offset.
    `transform` gives `wrcmse` with the importances of the selected ones as weights.

    Undefined values become NaN, with one warning that gives the cause. So do the scales that a
    recording is too short for. `fit` skips the blocks that touch a gap, and refuses a class that
    is left with nothing.

    Parameters
    ----------
    scales, m, r
        As for `wrcmse`. The paper uses r=0.25.
    threshold, n_features
        As for `OutOfBagSelector`. With neither, the best statistic alone is used.
    max_rows
        The forest gets about this many rows at most, so that `fit` stays quick on any amount of
        data. Each class has an equal share, and one that has more rows is thinned at random.
        None gives it all of them. The paper's 24 recordings fit.
    random_state
        Seeds the forest and the thinning.
    backend
        Where `transform` computes, as for `EntropyFeatures`. `fit` runs on the CPU.

    Attributes
    ----------
    weights_
        {statistic: weight} for the selected statistics. The weights sum to 1.
    importances_, raw_importances_
        {statistic: importance} for all six, as `OutOfBagSelector` defines them.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> recordings = [random.normal(0, gain, size) for gain in (1, 9) for size in (600, 800, 900)]
    >>> labels = ["quiet"] * 3 + ["loud"] * 3
    >>> entropy = WeightedRCMSE(scales=5, random_state=0).fit(recordings, labels)
    >>> entropy.weights_, entropy.transform(recordings).shape
    ({'rms': 1.0}, (6, 5))
    """

    def __init__(
        self,
        *,
        scales: int | Sequence[int] = 20,
        m: int = 2,
        r: float = 0.2,
        threshold: float | None = None,
        n_features: int | None = None,
        max_rows: int | None = 10_000,
        random_state: Any = None,
        backend: str = "auto",
    ) -> None:
        self.scales = scales
        self.m = m
        self.r = r
        self.threshold = threshold
        self.n_features = n_features
        self.max_rows = max_rows
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: Any, y: Any) -> Self:
        """Find the statistics that tell the classes in y apart, and their weights."""
        whole("m", self.m)
        positive("r", self.r)
        one_of("backend", self.backend, BACKENDS)
        most = np.inf if self.max_rows is None else whole("max_rows", self.max_rows, least=100)
        labels = validate_data(self, y=y)
        recordings = self._recordings(X, reset=True)
        if len(labels) != len(recordings):
            raise ValueError(f"X has {len(recordings)} recordings, but y has {len(labels)} labels")

        random = check_random_state(self.random_state)
        table = coarse_statistics(recordings, labels, np.unique(self._scales()), most, random)
        selector = OutOfBagSelector(
            threshold=self.threshold,
            n_features=self.n_features,
            random_state=random,
            n_jobs=thread_count(),
        ).fit(*table)
        self.importances_ = _by_statistic(selector.importances_)
        self.raw_importances_ = _by_statistic(selector.raw_importances_)
        self.weights_ = _weights(self.importances_, selector.get_feature_names_out())
        return self

    def transform(self, X: Any) -> np.ndarray:
        """wRCMSE, as (recording, scale)."""
        check_is_fitted(self, "weights_")
        recordings = self._recordings(X, reset=False)
        values = map_recordings(self._wrcmse, recordings)
        return undefined_to_nan(values, recordings, self.get_feature_names_out().tolist())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names wrcmse_1, wrcmse_2 and so on. `input_features` is only checked."""
        check_is_fitted(self, "weights_")
        if hasattr(self, "n_features_in_"):
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        return np.array(self._feature(self.scales).columns, dtype=object)

    def _recordings(self, X: Any, *, reset: bool) -> list[np.ndarray]:
        """Only a table has a width and column names for `transform` to insist on."""
        if is_ragged(X):
            if reset:
                for stale in ("n_features_in_", "feature_names_in_"):
                    self.__dict__.pop(stale, None)
            return as_recordings(X)
        table = X
        if library(X) == "numpy" and not is_masked(X):  # check_array knows no devices or masks
            table = check_array(X, ensure_all_finite=False, ensure_min_features=2 if reset else 1)
        recordings = as_recordings(table)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return recordings

    def _scales(self) -> np.ndarray:
        return np.array(choose_scales(self.scales).scales)

    def _feature(self, scales: Any) -> Feature:
        options = {"weights": self.weights_, "scales": scales, "m": self.m, "r": self.r}
        return Feature("wrcmse", wrcmse, options)

    def _wrcmse(self, batch: np.ndarray) -> np.ndarray:
        scales = self._scales()
        fitting = coarse_length(batch.shape[1], scales) >= self.m + 2  # two templates of m + 1
        values = np.full((len(batch), len(scales)), np.nan, batch.dtype)
        if fitting.any():
            feature = self._feature(scales[fitting].tolist())
            values[:, fitting] = compute_on_backend([feature], batch, self.backend)
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _by_statistic(values: np.ndarray) -> dict[str, float]:
    return dict(zip(STATISTICS, values.tolist(), strict=True))


def _weights(importances: dict[str, float], selected: Sequence[str]) -> dict[str, float]:
    useful = {name: importances[name] for name in selected if importances[name] > 0}
    if not useful:
        warnings.warn(
            "no statistic helps to tell these classes apart, so the weight is RMS, as by default",
            stacklevel=3,
        )
        return {"rms": 1.0}
    return {name: importance / sum(useful.values()) for name, importance in useful.items()}
