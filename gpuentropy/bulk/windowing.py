"""Where a channel's windows lie."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from ..core.checks import positive, whole
from .readers import Channel
from .records import Timing, Track

LONGEST = 2**53  # samples: more than any recording has, and safe in an int64
MOST_MARKS = 4096  # times that a table's description holds for one clock
UNITS = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
DURATION = re.compile(rf"((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?) *({'|'.join(UNITS)})")


@dataclass(frozen=True)
class Windowing:
    window: int | float | None  # an int is samples, a float seconds, and None the whole channel
    hop: int | float | None
    fs: float | None
    resample: float | None = None
    rates: tuple[tuple[str, float], ...] = ()  # `fs` for the files that each glob fits

    @classmethod
    def checked(cls, window: Any, hop: Any, fs: Any, resample: Any = None) -> "Windowing":
        if window is None and hop is not None:
            raise ValueError(f"hop={hop!r} is the step between windows, so give a window too")
        rates, fs = (fs, None) if isinstance(fs, Mapping) else ({}, fs)
        if not all(isinstance(glob, str) and PurePath(glob).parts for glob in rates):
            raise TypeError(f"fs must map globs such as 'normal*' to rates, not {rates!r}")
        return cls(
            _length("window", window),
            _length("hop", window if hop is None else hop),
            None if fs is None else positive("fs", fs),
            None if resample is None else positive("resample", resample),
            tuple((glob, positive("fs", rate)) for glob, rate in rates.items()),
        )

    def of_source(self, name: str) -> "Windowing":
        """With the rate of the first glob that fits the end of its path, in either case."""
        for glob, fs in self.rates:
            if PurePath(name.lower()).match(glob.lower()):
                return replace(self, fs=fs)
        return self

    def described(self) -> dict[str, Any]:
        lengths = {"window": self.window, "hop": self.hop}
        shown = {name: f"{n}s" if isinstance(n, float) else n for name, n in lengths.items()}
        return {**shown, "fs": self.rates or self.fs, "resample": self.resample}

    def track(self, channel: Channel, splits: bool) -> Track:
        """A channel's windows, of which there may be none. If it `splits`, none spans a pause."""
        fs, clock = channel.fs if self.resample else self.fs or channel.fs, channel.clock
        if self.window is None or self.hop is None:
            window = hop = max(channel.length, 1)
            splits = False
        elif fs is None and channel.recording is not None and channel.length < 3:
            window = hop = 3  # it is too short to show a rate, and should not fail the others
        else:
            window, hop = _in_samples(self.window, fs), _in_samples(self.hop, fs)
        edges = [0, *(clock.breaks if clock and splits else ()), channel.length]
        stretches = tuple(
            (start, (stop - start - window) // hop + 1)
            for start, stop in pairwise(edges)
            if stop - start >= window
        )
        track = Track(
            channel.name, fs, window, hop, sum(rows for _, rows in stretches), channel.recording
        )
        if clock is None or not stretches:
            return track
        if clock.is_plain(fs):
            return track._replace(timing=Timing(stretches)) if len(edges) > 2 else track
        starts = track._replace(timing=Timing(stretches)).starts(_marked_windows(stretches))
        marks = zip(starts.tolist(), clock.seconds(starts, fs).tolist(), strict=True)
        return track._replace(timing=Timing(stretches, tuple(marks)))


def _marked_windows(stretches: tuple[tuple[int, int], ...]) -> np.ndarray:
    """Those whose time is read from the clock: all, or enough to draw lines between."""
    ends = np.cumsum([rows for _, rows in stretches])
    some = np.arange(0, ends[-1], -(-ends[-1] // MOST_MARKS))
    return np.unique(np.concatenate([some, ends - 1, ends[:-1]]))


def _length(name: str, value: Any) -> int | float | None:
    if value is None:
        return None
    if isinstance(value, str) and (duration := DURATION.fullmatch(value.strip())):
        return positive(name, float(duration[1]) * UNITS[duration[2]])
    try:
        return whole(name, value, most=LONGEST)
    except TypeError:
        raise TypeError(
            f"{name} must be a whole number of samples or a duration such as '0.5s', not {value!r}"
        ) from None


def _in_samples(length: int | float, fs: float | None) -> int:
    if isinstance(length, int):
        return length
    if fs is None:
        raise ValueError(f"its sampling rate is unknown, and {length:g}s needs one; give fs (--fs)")
    if length * fs <= 0.5:
        raise ValueError(f"{length:g}s is less than one sample at {fs:g} Hz")
    return round(min(length * fs, LONGEST))
