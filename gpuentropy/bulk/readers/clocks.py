"""Telling time and index columns from signals, and finding the sampling rate."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .contents import Entry

PROBE = 1024  # samples looked at

_PER_SECOND = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e3),
    **dict.fromkeys(["us", "μs", "usec", "micros", "microseconds"], 1e6),
    **dict.fromkeys(["ns", "nanoseconds"], 1e9),
    **dict.fromkeys(["min", "minutes"], 1 / 60),
}
_TIME_WORDS = {
    *("time", "times", "timestamp", "timestamps", "datetime", "date", "elapsed", "epoch", "clock"),
    *("when", "tout", "zeit", "temps", "tiempo", "tempo", "tijd", "czas", "время", "时间", "時間"),
    *(unit for unit in _PER_SECOND if len(unit) > 3),
}
_INDEX_WORDS = {
    *("index", "idx", "id", "sample", "samples", "row", "frame", "no", "nr", "number", "num"),
    *("counter", "seq", "sequence", "step", "tick", "ticks", "record", "scan", "unnamed"),
}
_FILLERS = {"stamp", "unix", "utc", "rel", "relative", "abs", "absolute", "in", "level", "value"}
_FILLERS |= {"vector", "vec", "axis", "h", "hours", "d", "days", *_PER_SECOND}
# These name signals too (T a temperature, I a current), so they count only if evenly spaced.
_LETTERS = {"t": "time", "ts": "time", "i": "index", "n": "index", "k": "index"}
_SWEPT_WORDS = {
    *("x", "y", "z", "position", "pos", "distance", "displacement", "depth", "height", "length"),
    *("angle", "frequency", "freq", "wavelength", "cycle", "revolution", "year", "ramp", "sweep"),
    *("voltage", "bias", "current", "strain", "energy", "field"),
}
_RATE_NAME = re.compile(r"(fs|sr|srate|sfreq|sampl(e|ing)(rate|freq|frequency))(hz)?")


def mark_clocks(entries: Sequence[Entry]) -> None:
    """Leave out the entries that count time or rows, and take the rate from them if they give it.

    A signal may rise steadily too, so a column needs the name as well as the shape.
    """
    for entry in entries:
        if not entry.length or entry.left_out or entry.group is not None:
            continue
        words = _words(_last_part(entry.name))
        kind, needs_even_steps = _kind_by_name(words)
        if kind is None:
            continue
        step = even_step(entry.read, entry.length)
        if step or (not needs_even_steps and _rises(entry)):
            entry.left_out = kind
        units = [_PER_SECOND[word] for word in words + _words(entry.unit) if word in _PER_SECOND]
        if step and kind == "time" and units:
            _share_rate(entry, entries, _tidy(units[0] / step))


def could_name_a_ramp(name: str) -> bool:
    """Whether a name suits a column that rises in even steps: a clock, or what a test sweeps."""
    words = _words(name)
    return _kind_by_name(words)[0] is not None or not _SWEPT_WORDS.isdisjoint(words)


def _share_rate(clock: Entry, entries: Sequence[Entry], fs: float) -> None:
    folder = clock.name.removesuffix(_last_part(clock.name))
    for entry in entries:
        if entry.name.startswith(folder) and entry.length == clock.length:
            entry.set_rate(fs)


def _last_part(name: str) -> str:
    """A name without the groups or structs that hold it."""
    return re.sub(r"^[^(]*[/.](?=[^\W\d])", "", name)


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])", " ", name)  # but not mV
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _kind_by_name(words: list[str]) -> tuple[str | None, bool]:
    """Whether a name means time or index, and whether it could mean something else too."""
    telling = {word for word in words if word in _TIME_WORDS or word not in _FILLERS}
    if telling and telling <= _TIME_WORDS | _INDEX_WORDS:
        return ("time", False) if telling & _TIME_WORDS else ("index", False)
    if len(telling) == 1 and telling <= _LETTERS.keys():
        return _LETTERS[telling.pop()], not _PER_SECOND.keys() & words
    if _TIME_WORDS.intersection(words) or (words and not telling):
        return "time", True
    return None, False


def _rises(entry: Entry) -> bool:
    """Clocks may repeat a value or wrap around, but hardly ever fall."""
    head = entry.read(0, min(PROBE, entry.length)).astype(float)
    steps = np.diff(head[np.isfinite(head)])
    return bool(steps.size and (steps < 0).sum() <= 0.01 * steps.size)


def even_step(read: Callable[[int, int], np.ndarray], length: int) -> float | None:
    """The step of a column that rises along a straight line, give or take its rounding."""
    if length < 3:
        return None
    head = read(0, min(PROBE, length)).astype(float)
    if (np.diff(head[np.isfinite(head)]) <= 0).any():
        return None
    start = max(len(head), length - PROBE)
    rows = np.r_[: len(head), start:length]
    values = np.r_[head, read(start, length)] if start < length else head
    rows, values = rows[np.isfinite(values)], values[np.isfinite(values)]
    if len(rows) < 3:
        return None
    step = (values[-1] - values[0]) / (rows[-1] - rows[0])
    error = np.abs(values - values[0] - step * (rows - rows[0])).max()
    return float(step) if error < 0.25 * step else None


def rate_of_instants(read: Callable[[int, int], np.ndarray], length: int) -> float | None:
    """The rate of a column of dates or durations, if they are evenly spaced."""

    def seconds(start: int, stop: int) -> np.ndarray:
        return (read(start, stop) - origin) / np.timedelta64(1, "s")

    origin = read(0, 1) if length else None
    step = even_step(seconds, length)
    return _tidy(1 / step) if step else None


def _tidy(fs: float) -> float:
    """A rate without the noise of rounded times: 12000 for 11999.997."""
    return float(round(fs)) if abs(fs - round(fs)) < 2e-5 * fs else float(f"{fs:.9g}")


def is_rate_name(name: str) -> bool:
    return _RATE_NAME.fullmatch("".join(_words(name))) is not None


def stated_rate(settings: Iterable[tuple[str, Any]]) -> float | None:
    """The value of a setting such as `fs` or `sampling_rate`, unless several disagree."""
    values = [np.asarray(value) for name, value in settings if is_rate_name(name)]
    rates = {float(v.item()) for v in values if v.size == 1 and v.dtype.kind in "iuf"}
    rate = rates.pop() if len(rates) == 1 else math.nan
    return rate if 0 < rate < math.inf else None
