"""Telling clocks and counters from signals by their shape."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .contents import Entry, first_rows
from .steps import Steps, could_count, follow

PROBE_ROWS = 256
FEWEST_ROWS = 8  # fewer values may well rise by chance, unless in equal steps

_SECOND = r"(?P<prefix>[mnuμ]|milli|micro|nano)?s(ec(ond)?s?)?"
_UNIT = re.compile(rf"{_SECOND}|(?P<long>min(ute)?s?|h(ours?)?|d(ays?)?)")
_FRACTIONS = {None: 1, "m": 1e-3, "milli": 1e-3, "n": 1e-9, "nano": 1e-9}  # the others are micro
_MULTIPLES = {"m": 60, "h": 3600, "d": 86400}


@dataclass(eq=False)
class Clock:
    entry: Entry
    steps: Steps
    unit: float | None  # in seconds

    @property
    def fs(self) -> float | None:
        """The rate, without the noise of rounded times: 12000 for 11999.997."""
        if not (self.unit and self.steps.step):
            return None
        fs = 1 / (self.unit * self.steps.step)
        noise = fs * min(max(self.steps.precision, 2e-5), 1e-3)
        return float(round(fs)) if abs(fs - round(fs)) < noise else float(f"{fs:.14g}")

    @property
    def breaks(self) -> list[int]:
        return self.steps.breaks

    @property
    def counts(self) -> bool:
        """Whether its shape is a clock's or a counter's, and not a signal's that mostly rises."""
        steps = self.steps
        if self.entry.times or steps.never_falls or steps.counts_round:
            return True
        return steps.seldom_falls and (steps.is_even or bool(self.unit))

    @property
    def is_whole(self) -> bool:
        return not (self.entry.read(0, min(PROBE_ROWS, self.entry.length)) % 1 > 0).any()

    def is_plain(self, fs: float | None) -> bool:
        """Whether it has nothing to add to a time of `row / fs`."""
        steps = self.steps
        if not self._is_trusted(fs):
            return not (fs and steps.step and steps.breaks)
        return bool(fs) and steps.is_exact and steps.first == steps.first_row == 0

    def seconds(self, rows: np.ndarray, fs: float | None) -> np.ndarray:
        """The time of some ascending rows, unless it `is_plain`."""
        steps = self.steps
        if not (self.unit and self._is_trusted(fs)):
            assert fs and steps.step
            return (self._shown(rows) - steps.first) / (steps.step * fs)
        if steps.is_exact and fs:
            return steps.first * self.unit + (rows - steps.first_row) / fs
        return self._shown(rows) * self.unit

    def _is_trusted(self, fs: float | None) -> bool:
        """Whether it has a unit, and a rate that the user or the file does not contradict."""
        agrees = not (fs and self.fs) or math.isclose(fs, self.fs, rel_tol=0.05)
        return bool(self.unit) and agrees

    def _shown(self, rows: np.ndarray) -> np.ndarray:
        shown = np.full(len(rows), np.nan)
        for start, piece in _unwrapped(self.entry):
            inside = slice(*np.searchsorted(rows, [start, start + len(piece)]))
            if (known := np.flatnonzero(np.isfinite(piece))).size:
                shown[inside] = np.interp(rows[inside] - start, known, piece[known])
        return shown


def heads_of(entries: Sequence[Entry]) -> dict[Entry, np.ndarray]:
    """The first rows of each series that could be a clock."""
    series = [e for e in entries if e.length > 2 and e.left_out in (None, "time", "index")]
    return first_rows(series, PROBE_ROWS)


def find_clocks(heads: dict[Entry, np.ndarray]) -> list[Clock]:
    """The series that mostly rise. Those that also fall may yet be signals."""
    clocks = []
    for entry, head in heads.items():
        steps = follow(_unwrapped(entry)) if entry.period or could_count(head) else None
        if steps and (entry.length >= FEWEST_ROWS or steps.is_straight or entry.times):
            clocks.append(Clock(entry, steps, seconds_in_unit(entry.unit) or _unit_in(entry.name)))
    return clocks


def _unwrapped(entry: Entry) -> Iterator[tuple[int, np.ndarray]]:
    """The pieces of a clock, with a time of day counting on past midnight."""
    last = np.empty(0)
    for start, piece in entry.pieces():
        if entry.period and (known := np.isfinite(piece)).any():
            values = np.unwrap(np.r_[last, piece[known]], period=entry.period)
            piece = piece.copy()
            piece[known], last = values[len(last) :], values[-1:]
        yield start, piece


@lru_cache(maxsize=256)  # the files of a folder share their names
def seconds_in_unit(unit: str) -> float | None:
    """From a unit such as `ms`, `[s]` or `hours since 1970`."""
    found = _UNIT.fullmatch(unit.casefold().strip("[]() ").partition(" ")[0])
    if found is None:
        return None
    return _MULTIPLES[found["long"][0]] if found["long"] else _FRACTIONS.get(found["prefix"], 1e-6)


@lru_cache(maxsize=256)
def _unit_in(name: str) -> float | None:
    """From a name such as `X[s]`, `TimeUS`, `millis` or `seconds_elapsed`."""
    if bracketed := re.search(r"[\[(]([^\[(]*)[\])](\.\d+)?$", name):
        return seconds_in_unit(bracketed[1])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])", " ", name)  # but not mV
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=illi|icro)s$", "sec", spaced))
    units = map(seconds_in_unit, [*words[-1:], *(word for word in words if len(word) > 2)])
    return next((unit for unit in units if unit and unit <= 60), None)  # `day` is seldom a unit
