"""Where a channel's windows lie."""

import re
from dataclasses import dataclass
from typing import Any

from ..core.checks import positive, whole
from .readers import Channel
from .records import Track

LONGEST = 2**53  # samples: more than any recording has, and safe in an int64
UNITS = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
DURATION = re.compile(rf"((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?) *({'|'.join(UNITS)})")


@dataclass(frozen=True)
class Windowing:
    window: int | float | None  # an int is samples, a float seconds, and None the whole channel
    hop: int | float | None
    fs: float | None

    @classmethod
    def checked(cls, window: Any, hop: Any, fs: Any) -> "Windowing":
        if window is None and hop is not None:
            raise ValueError(f"hop={hop!r} is the step between windows, so give a window too")
        return cls(
            _length("window", window),
            _length("hop", window if hop is None else hop),
            None if fs is None else positive("fs", fs),
        )

    def described(self) -> dict[str, Any]:
        lengths = {"window": self.window, "hop": self.hop}
        shown = {name: f"{n}s" if isinstance(n, float) else n for name, n in lengths.items()}
        return {**shown, "fs": self.fs}

    def track(self, channel: Channel) -> Track:
        """A channel's windows, of which there may be none."""
        fs = self.fs or channel.fs
        if self.window is None or self.hop is None:
            return Track(channel.name, fs, channel.length, channel.length, 1)
        window, hop = _in_samples(self.window, fs), _in_samples(self.hop, fs)
        return Track(channel.name, fs, window, hop, max((channel.length - window) // hop + 1, 0))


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
