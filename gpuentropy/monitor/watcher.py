"""What `Monitor` and `StallWarning` share: from chunks to windows, features and verdicts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..bulk.chunks import Slider, as_chunk
from ..bulk.window_features import WindowFeatures
from .sensors import faults, straight_runs
from .watch import Watch

CACHED = ("_features", "_columns")


class Watcher(ABC):
    """Judges each window from the samples up to its end. A subclass learns how to score it."""

    THRESHOLD: ClassVar[float]
    channels_: Sequence[str] = ("0",)
    stuck_runs_: Sequence[float] = (np.inf,)  # by channel; a window that is all one run always is
    # How far `push` has come: the samples that wait for a window, and each channel's evidence.
    _slider: Slider | None = None
    _recent: Sequence[np.ndarray] = ()

    def watch(self, signal: Any) -> Watch:
        """Judge each window of a finished signal in turn. It does not disturb `push`."""
        slider, recent = self._afresh()
        samples = as_chunk(signal, self.channels_).samples
        if samples.shape[1] < (least := slider.window + len(recent[0]) * slider.hop):
            raise ValueError(
                f"the signal has {samples.shape[1]:,} samples, but an alarm rests on "
                f"{len(recent[0]) + 1} windows, which take {least:,}; watch starts afresh at each "
                "call, so give a live signal to push, a chunk at a time"
            )
        return self._advance(slider, recent, samples)

    def push(self, chunk: Any) -> Watch:
        """Take the next samples of a live signal, and judge the windows that they complete.

        There may be none. However a signal is cut, the verdicts are those of `watch`.
        """
        if self._slider is None:
            self._slider, self._recent = self._afresh()
        return self._advance(self._slider, self._recent, as_chunk(chunk, self.channels_).samples)

    def reset(self) -> None:
        """Make the next `push` the start of a signal. What was learnt is kept."""
        self._slider, self._recent = None, ()

    @abstractmethod
    def _make_features(self) -> WindowFeatures:
        """Check the options, and call `levelled_features` with them."""

    @abstractmethod
    def _has_learnt(self) -> bool: ...

    @abstractmethod
    def _no_evidence(self) -> np.ndarray:
        """What stands for a channel's earlier windows at the start of a signal."""

    @abstractmethod
    def _score(
        self, channel: int, features: np.ndarray, recent: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores, with NaN where too few features are defined, and deviations."""

    @cached_property
    def _features(self) -> WindowFeatures:
        return self._make_features()

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        prefixes = [f"{name}/" for name in self.channels_] if self.channels_[1:] else [""]
        return tuple(prefix + column for prefix in prefixes for column in self._features.columns)

    def _afresh(self) -> tuple[Slider, list[np.ndarray]]:
        if not self._has_learnt():
            raise ValueError(f"this {type(self).__name__} has not learnt yet; call fit first")
        return self._new_slider(), [self._no_evidence() for _ in self.channels_]

    def _new_slider(self) -> Slider:
        return Slider(self._features.window, self._features.hop)

    def _measure(
        self, slider: Slider, samples: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The new windows' ends; their runs, as (channel, window); and their features likewise."""
        starts, windows = slider.push(samples)
        width = 1 + len(self._features.columns)
        found = self._features.in_batches(self._run_and_features, windows, width)
        return starts + (slider.window - 1), found[..., 0], found[..., 1:]

    def _run_and_features(self, windows: np.ndarray) -> np.ndarray:
        """The caller's own features are spared the windows that are flat or have a gap."""
        found = np.full((len(windows), 1 + len(self._features.columns)), np.nan)
        found[:, 0] = straight_runs(windows)
        if (is_alive := found[:, 0] < windows.shape[1]).all():
            found[:, 1:] = self._features(windows)
        elif is_alive.any():
            found[is_alive, 1:] = self._features(windows[is_alive])
        return found

    def _advance(self, slider: Slider, recent: Sequence[np.ndarray], samples: np.ndarray) -> Watch:
        ends, runs, features = self._measure(slider, samples)
        scores, deviations = np.empty(runs.shape), np.empty(features.shape)
        causes = np.empty(runs.shape, "U9")
        for k, stuck in enumerate(self.stuck_runs_ if len(ends) else ()):
            causes[k] = faults(runs[k], stuck, slider.window)
            features[k, causes[k] != ""] = np.nan
            scores[k], deviations[k] = self._score(k, features[k], recent[k])
        causes[np.isnan(scores) & (causes == "")] = "undefined"
        highest, shape = np.fmax.reduce(scores), (len(ends), len(self._columns))
        return Watch(
            ends=ends,
            features=features.swapaxes(0, 1).reshape(shape),
            alarms=highest > self.THRESHOLD,
            scores=highest,
            causes=causes.T,
            deviations=deviations.swapaxes(0, 1).reshape(shape),
            columns=self._columns,
        )

    def __setattr__(self, name: str, value: Any) -> None:
        """A change to an option, or to what was learnt, starts a new signal under it."""
        if not name.startswith("_"):
            for derived in (*CACHED, "_slider", "_recent"):
                vars(self).pop(derived, None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """Plain values, so that a pickle does not depend on the library's inner classes."""
        state = {name: x for name, x in vars(self).items() if name not in CACHED}
        return state | {"_slider": self._slider and vars(self._slider)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        slider = state.get("_slider")
        recent = [np.array(each) for each in state.get("_recent", ())]  # its own, to write to
        vars(self).update(state, _slider=slider and Slider(**slider), _recent=recent)
