"""A stall warning that could run live: each verdict uses only the samples before it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from .core.checks import whole
from .core.windows import sliding_windows
from .measures.weighted import wrcmse
from .ragged import as_recordings, map_recordings

PAPER_FEATURE = partial(wrcmse, r=0.25)
LEARNT_STAGES = ("normal", "inception")


class Watch(NamedTuple):
    """What a `StallWarning` made of a signal. Each field has a row for each window."""

    ends: np.ndarray  # the index of the window's last sample
    features: np.ndarray
    alarms: np.ndarray

    @property
    def first_alarm(self) -> int | None:
        """The index of the sample at which the alarm first sounds, if it does."""
        return int(self.ends[self.alarms.argmax()]) if self.alarms.any() else None


@dataclass
class StallWarning:
    """A linear SVM on the log features of sliding windows, each less its own straight line.

    Parameters
    ----------
    feature
        Maps (window, time) to positive values, one or more for each window. The default is
        `wrcmse` with r=0.25.
    window, hop
        In samples.
    streak
        The alarm sounds while this many windows in a row look like inception. A window with
        no defined value, such as one with a gap in it, never does.

    Examples
    --------
    >>> from gpuentropy.datasets import simulate_compressor
    >>> seen, unseen = simulate_compressor(seed=1), simulate_compressor(seed=0)
    >>> warning = StallWarning().fit([seen.measured], [seen.stage])
    >>> alarm = warning.watch(unseen.measured).first_alarm
    >>> bool(2000 < unseen.time[alarm] < unseen.stall_time)
    True
    """

    feature: Callable[[np.ndarray], Any] = PAPER_FEATURE
    window: int = 400
    hop: int = 40
    streak: int = 3
    classifier_: Pipeline | None = field(default=None, init=False, repr=False)

    def fit(self, signals: Any, stages: Iterable[Any]) -> Self:
        """Learn from a list of signals, and for each the stage of every sample.

        A window's stage is that of its last sample. Only "normal" and "inception" are used.
        """
        signals, stages = as_recordings(signals), [np.asarray(stage) for stage in stages]
        if [signal.shape for signal in signals] != [stage.shape for stage in stages]:
            raise ValueError("stages must be a list with the stage of every sample of each signal")
        logs = np.concatenate([_logs(self._features(signal)) for signal in signals])
        labels = np.concatenate([stage[self._ends(stage)] for stage in stages]).astype(str)
        usable = np.isin(labels, LEARNT_STAGES) & np.isfinite(logs).any(axis=1)
        for name in LEARNT_STAGES:
            if name not in labels:
                raise ValueError(
                    f"no window ends in the stage {name!r}; "
                    f"the windows' stages are {np.unique(labels).tolist()}"
                )
            if name not in labels[usable]:
                raise ValueError(
                    f"the stage {name!r} has nothing to learn from: the feature is undefined or 0 "
                    "in all its windows, as it is for a gap or a constant signal"
                )
        self.classifier_ = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True),
            StandardScaler(),
            LinearSVC(dual=False),
        ).fit(logs[usable], labels[usable] == "inception")
        return self

    def watch(self, signal: Any) -> Watch:
        """Judge each window of a signal in turn."""
        if self.classifier_ is None:
            raise ValueError("this StallWarning has not learnt yet; call fit first")
        streak, (signal,) = whole("streak", self.streak), as_recordings([signal])
        features = self._features(signal)
        logs = _logs(features)
        suspect = self.classifier_.predict(logs) & np.isfinite(logs).any(axis=1)
        alarms = sliding_windows(np.pad(suspect, (streak - 1, 0)), streak, hop=1).all(axis=1)
        return Watch(self._ends(signal), features, alarms)

    def _ends(self, signal: np.ndarray) -> np.ndarray:
        return np.arange(self.window - 1, len(signal), self.hop)

    def _features(self, signal: np.ndarray) -> np.ndarray:
        window, hop = whole("window", self.window, least=3), whole("hop", self.hop)
        windows = sliding_windows(signal, window, hop=hop)
        values = map_recordings(lambda batch: self.feature(_detrend(batch)), windows)
        return values.reshape(len(values), -1)


def _detrend(windows: np.ndarray) -> np.ndarray:
    """Each window less its least-squares line. SciPy's `detrend` would refuse a gap."""
    ramp = np.linspace(-1, 1, windows.shape[1])
    with np.errstate(invalid="ignore"):
        centred = np.subtract(windows, windows[:, :1], dtype=float)  # a constant becomes exactly 0
        centred -= centred.mean(axis=1, keepdims=True)
        return centred - np.outer(np.einsum("wt,t->w", centred, ramp / (ramp @ ramp)), ramp)


def _logs(features: np.ndarray) -> np.ndarray:
    """NaN where a feature is undefined or 0."""
    if (features < 0).any():
        raise ValueError(f"the feature must be positive to have a logarithm, not {features.min()}")
    return np.log(np.where(np.isfinite(features) & (features > 0), features, np.nan))
