"""A stall warning that learns from labelled runs. Each verdict uses only the samples before it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from .bulk.window_features import WindowFeatures
from .core.checks import whole
from .features import Specification
from .measures.weighted import wrcmse
from .monitor.evidence import moving_rank
from .monitor.levelling import levelled_features
from .monitor.sensors import faults, stuck_run
from .monitor.watch import Watch
from .monitor.watcher import Watcher
from .ragged import as_recordings

__all__ = ["StallWarning", "Watch"]

PAPER_FEATURE = partial(wrcmse, r=0.25)
LEARNT_STAGES = ("normal", "inception")
NORMAL_MARGIN = -1.0  # the least by which an SVM tries to put a normal window on its side


@dataclass
class StallWarning(Watcher):
    """A linear SVM on the log features of sliding windows, each less its own straight line.

    A window's score is the least of the SVM's decision values over the latest streak. Above 0,
    the alarm sounds.

    Parameters
    ----------
    feature
        Features as for `extract`, or a function of (window, time). Their values must be positive.
        The default is `wrcmse` with r=0.25.
    window, hop
        In samples.
    streak
        The alarm sounds while this many windows in a row look like inception. A window that
        cannot be judged, such as one with a gap in it, is unknown, and breaks the streak.

    Examples
    --------
    >>> from gpuentropy.datasets import simulate_compressor
    >>> seen, unseen = simulate_compressor(seed=1), simulate_compressor(seed=0)
    >>> warning = StallWarning().fit([seen.measured], [seen.stage])
    >>> alarm = warning.watch(unseen.measured).first_alarm
    >>> bool(2000 < unseen.time[alarm] < unseen.stall_time)
    True
    """

    feature: Specification | Callable[[np.ndarray], Any] = PAPER_FEATURE
    window: int = 400
    hop: int = 40
    streak: int = 3
    classifier_: Pipeline | None = field(default=None, init=False, repr=False)

    THRESHOLD = 0.0

    def fit(self, signals: Any, stages: Iterable[Any]) -> Self:
        """Learn from a list of signals, and for each the stage of every sample.

        A window's stage is that of its last sample. Only "normal" and "inception" are used.
        """
        signals, stages = as_recordings(signals), [np.asarray(stage) for stage in stages]
        if [signal.shape for signal in signals] != [stage.shape for stage in stages]:
            raise ValueError("stages must be a list with the stage of every sample of each signal")
        ends, runs, features = zip(
            *(self._measure(self._new_slider(), signal[None]) for signal in signals), strict=True
        )
        labels = np.concatenate(list(map(np.take, stages, ends))).astype(str)
        logs, every_run = _logs(np.hstack(features)[0]), np.hstack(runs)[0]
        stuck = stuck_run(every_run, self.window)
        is_judged = (faults(every_run, stuck, self.window) == "") & np.isfinite(logs).any(axis=1)
        usable = np.isin(labels, LEARNT_STAGES) & is_judged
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
        self.stuck_runs_ = [stuck]
        self.classifier_ = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True),
            StandardScaler(),
            LinearSVC(dual=False),
        ).fit(logs[usable], labels[usable] == "inception")
        return self

    def _make_features(self) -> WindowFeatures:
        window, hop = whole("window", self.window, least=3), whole("hop", self.hop)
        return levelled_features(self.feature, window=window, hop=hop)

    def _has_learnt(self) -> bool:
        return self.classifier_ is not None

    def _no_evidence(self) -> np.ndarray:
        return np.full((whole("streak", self.streak) - 1, 1), NORMAL_MARGIN)

    def _score(
        self, channel: int, features: np.ndarray, recent: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pipeline's arithmetic, without the checks that would take most of a push's time."""
        assert self.classifier_ is not None
        imputer, scaler, svm = (step for _, step in self.classifier_.steps)
        is_defined = np.isfinite(logs := _logs(features))
        standard = (np.where(is_defined, logs, imputer.statistics_) - scaler.mean_) / scaler.scale_
        margins = np.einsum("wk,k->w", standard, svm.coef_[0]) + svm.intercept_
        is_judged = is_defined.any(axis=1)
        least = moving_rank(recent, np.where(is_judged, margins, NORMAL_MARGIN)[:, None], rank=0)
        return np.where(is_judged, least[:, 0], np.nan), np.where(is_defined, standard, np.nan)


def _logs(features: np.ndarray) -> np.ndarray:
    """NaN where a feature is undefined or 0."""
    if (features < 0).any():
        least = np.nanmin(features)
        raise ValueError(f"the feature must be positive to have a logarithm, not {least}")
    return np.log(np.where(np.isfinite(features) & (features > 0), features, np.nan))
