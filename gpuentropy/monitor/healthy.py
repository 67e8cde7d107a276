"""A monitor that learns from healthy recordings alone."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..bulk.chunks import as_chunk, is_table
from ..bulk.window_features import WindowFeatures
from ..core.checks import flag, whole
from ..features import Specification
from .evidence import moving_rank
from .levelling import levelled_features
from .normal import NormalState, distances, held_out_threshold
from .saved import SavedMonitor
from .sensors import faults, stuck_run
from .watcher import Watcher

# To learn from, counted as if they lay end to end
FEWEST_WINDOWS = 20
ENOUGH_WINDOWS = 50


@dataclass(eq=False)
class Monitor(Watcher):
    """Learns a machine's normal state from healthy recordings, and sounds when it leaves that.

    Each window loses its own straight line, so an offset changes nothing. Its score is the
    Mahalanobis distance of the latest windows' median features from the healthy ones, divided by
    a threshold that `fit` sets from held-out stretches. Above 1, the alarm sounds.

    Parameters
    ----------
    features
        As for `extract`, or a function of (window, time). The default is `wrcmse` with r=0.25.
    window, hop, fs
        As for `extract`.
    ignore_gain
        Divide each window by its SD, so that only the signal's shape counts.
    memory
        How far back the median reaches, in lengths of a window. A change must last for half of
        that to sound the alarm.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=40_000)
    >>> monitor = Monitor(window=400).fit([noise[:30_000]])
    >>> monitor.push(noise[30_000:]).alarms.any().item()
    False
    >>> monitor.push(2 * noise[:1600]).states.tolist()
    ['healthy', 'healthy', 'alarm', 'alarm']
    """

    features: Specification | Callable = field(default_factory=lambda: {"wrcmse": {"r": 0.25}})
    _: KW_ONLY
    window: int | str
    hop: int | str | None = None
    fs: float | None = None
    ignore_gain: bool = False
    memory: int = 5
    normal_: Sequence[NormalState] = field(default=(), init=False, repr=False)
    thresholds_: Sequence[float] = field(default=(), init=False, repr=False)

    THRESHOLD = 1.0

    def fit(self, recordings: Iterable[Any]) -> Self:
        """Learn from a list of healthy recordings, in the order in which they were made.

        Each is a series, (channel, time), or a DataFrame or dict with a column for each channel.
        No window spans two. A matrix in place of the list has a series in each row.
        """
        channels, runs, features = self._measure_all(recordings)
        window, hop = self._features.window, self._features.hop
        stuck, normal, thresholds = [stuck_run(each, window) for each in runs], [], []
        for k, channel in enumerate(channels):
            usable = self._usable(channel, features[k], faults(runs[k], stuck[k], window))
            normal.append(NormalState.learn(usable))
            if not normal[-1].varies:
                raise ValueError(
                    f"no feature of channel {channel!r} varies among the healthy windows, so "
                    "nothing shows how much is normal; choose other features"
                )
            thresholds.append(held_out_threshold(usable, (window - 1) // hop, self._span))
        self.channels_, self.stuck_runs_ = channels, stuck
        self.normal_, self.thresholds_ = normal, thresholds
        return self

    @property
    def window_(self) -> int:
        """In samples, even if `window` is a duration."""
        return self._features.window

    def save(self, path: str | os.PathLike) -> None:
        """Write the options and what was learnt as JSON. A pickle also keeps `push`'s place."""
        self._afresh()
        options = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        learnt = zip(self.channels_, self.stuck_runs_, self.thresholds_, self.normal_, strict=True)
        SavedMonitor(options, self._features.columns, list(learnt)).write(Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read what `save` or `gpuentropy monitor fit` wrote. It runs no code from the file."""
        saved = SavedMonitor.read(Path(path))
        monitor = cls(**saved.options)
        if monitor._features.columns != saved.columns:
            raise ValueError(f"{path}: its features no longer give the columns that it learnt from")
        learnt = map(list, zip(*saved.channels, strict=True))
        monitor.channels_, monitor.stuck_runs_, monitor.thresholds_, monitor.normal_ = learnt
        return monitor

    def _measure_all(self, recordings: Any) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The channels' names, and the runs and features of all their windows."""
        channels, measured = None, list[tuple[np.ndarray, np.ndarray]]()
        for recording in _listed(recordings):
            chunk = as_chunk(recording, channels)
            channels = channels or chunk.channels
            if chunk.samples.shape[1] < self._features.window:
                raise ValueError(
                    f"recording {len(measured)} is shorter than a window of "
                    f"{self._features.window:,}: as (channel, time) it is {chunk.samples.shape}"
                )
            measured.append(self._measure(self._new_slider(), chunk.samples)[1:])
        if channels is None:
            raise ValueError("there is no healthy recording to learn from")
        runs, features = (np.concatenate(parts, axis=1) for parts in zip(*measured, strict=True))
        return channels, runs, features

    def _usable(self, channel: str, features: np.ndarray, causes: np.ndarray) -> np.ndarray:
        """The features of the windows that can be judged, with NaN for the undefined values."""
        sound = features[causes == ""]
        usable = sound[_can_be_judged(sound)]
        for column, is_defined in zip(self._features.columns, np.isfinite(sound).T, strict=True):
            if 2 * is_defined.sum() < len(sound):
                raise ValueError(
                    f"{column} is undefined in most healthy windows of channel {channel!r}; "
                    "try a longer window, fewer scales or a larger r"
                )
        least = max(round(FEWEST_WINDOWS * self._hops_a_window), 2 * self._span)
        if len(usable) < least:
            lost = Counter(causes[causes != ""].tolist()) + Counter(
                undefined=len(sound) - len(usable)
            )
            raise ValueError(
                f"channel {channel!r} has {len(usable):,} healthy windows that can be judged, and "
                f"learning takes {least:,}"
                + "".join(f"; {count:,} more are unknown ({why})" for why, count in lost.items())
                + "; give more recordings, or a shorter window"
            )
        if len(usable) < (enough := round(ENOUGH_WINDOWS * self._hops_a_window)):
            warnings.warn(
                f"channel {channel!r} has only {len(usable):,} healthy windows; with fewer than "
                f"{enough:,}, false alarms are likelier",
                stacklevel=3,
            )
        return np.where(np.isfinite(usable), usable, np.nan)

    @property
    def _hops_a_window(self) -> float:
        return max(self._features.window / self._features.hop, 1)

    @property
    def _span(self) -> int:
        """How many windows the median takes. It is odd, so that one of them is in the middle."""
        return round(self.memory * self._hops_a_window) | 1

    def _make_features(self) -> WindowFeatures:
        whole("memory", self.memory)
        ignore_gain = flag("ignore_gain", self.ignore_gain)
        return levelled_features(
            self.features, ignore_gain=ignore_gain, window=self.window, hop=self.hop, fs=self.fs
        )

    def _has_learnt(self) -> bool:
        return bool(self.normal_)

    def _no_evidence(self) -> np.ndarray:
        return np.zeros((self._span - 1, len(self._features.columns)))

    def _score(
        self, channel: int, features: np.ndarray, recent: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The median passes over unknown windows, so that frequent gaps cannot hide a fault."""
        normal, judged = self.normal_[channel], _can_be_judged(features)
        medians = np.full(features.shape, np.nan)
        medians[judged] = moving_rank(recent, normal.whitened(features[judged]), len(recent) // 2)
        return distances(medians) / self.thresholds_[channel], normal.deviations(medians)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"normal_": list(map(asdict, self.normal_))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"normal_": [NormalState(**x) for x in state["normal_"]]})


def _listed(recordings: Any) -> Iterable[Any]:
    """A lone table or series stands for a list of one."""
    if isinstance(recordings, str | os.PathLike):
        raise TypeError("fit takes samples; to learn from files, use `gpuentropy monitor fit`")
    if isinstance(recordings, Iterator):
        return recordings
    is_lone = is_table(recordings) or np.isscalar(next(iter(recordings), None))
    return [recordings] if is_lone else recordings


def _can_be_judged(features: np.ndarray) -> np.ndarray:
    """Whether at least half of a window's features are defined."""
    return 2 * np.isfinite(features).sum(axis=1) >= features.shape[1]
