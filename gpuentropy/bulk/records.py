"""What is known about each source in a table. Records are stored, as JSON; see docs/extract.md."""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..montage import Montage


class Timing(NamedTuple):
    """Where windows start and when, if that does not follow from their hop and rate alone."""

    stretches: tuple[tuple[int, int], ...]  # between pauses: the first sample, and how many windows
    marks: tuple[tuple[int, float], ...] = ()  # some windows' starts, and the clock's seconds there


class Track(NamedTuple):
    """The windows of one channel, or of several that share their rows."""

    channel: str
    fs: float | None
    window: int
    hop: int
    rows: int
    recording: str | None = None
    timing: Timing | None = None
    members: tuple[str, ...] = ()  # the channels that were joined, if any were

    @property
    def channels(self) -> tuple[str, ...]:
        return self.members or (self.channel,)

    @property
    def stretches(self) -> tuple[tuple[int, int], ...]:
        return self.timing.stretches if self.timing else ((0, self.rows),)

    @property
    def is_timed(self) -> bool:
        return bool(self.fs or (self.timing and self.timing.marks))

    def starts(self, windows: np.ndarray) -> np.ndarray:
        """The first sample of each of some windows."""
        samples, counts = np.array(self.stretches).T
        firsts = counts.cumsum() - counts
        stretch = np.searchsorted(firsts, windows, side="right") - 1
        return samples[stretch] + (windows - firsts[stretch]) * self.hop

    def times(self, starts: np.ndarray) -> np.ndarray:
        if self.timing and self.timing.marks:
            return np.interp(starts, *np.array(self.timing.marks).T)
        return starts / (self.fs or np.nan)


class Fingerprint(NamedTuple):
    size: int
    crc32: int  # of the file's two ends
    modified_ns: int

    @property
    def content(self) -> tuple[int, int]:
        """Without the time, which copying changes."""
        return self.size, self.crc32


@dataclass
class Record:
    source: str  # as the table shows it
    key: str  # a file's path from the table's folder, however it was spelled
    fingerprint: Fingerprint | None  # None if there is no telling whether the source has changed
    tracks: list[Track]
    left_out: dict[str, str]  # channel -> why
    rate_replaced: bool = False  # by `fs`
    pauses: int = 0  # in its clocks
    undefined: Counter[str] = field(default_factory=Counter)  # cause -> windows
    path_digest: str | None = None  # by which the file is known if the table moves without it
    montage: Montage | None = None  # if its channels are side by side
    # What a store files the values under. The key would not do, because a file may move, and a
    # changed file's old values stay until the new ones are whole.
    id: str = field(default_factory=lambda: os.urandom(12).hex())

    @property
    def rows(self) -> int:
        return sum(track.rows for track in self.tracks)

    def to_json(self) -> dict[str, Any]:
        # Channels mostly share a timing, which may be long, so each is stored once.
        timings = {id(track.timing): track.timing for track in self.tracks if track.timing}
        places = {key: place for place, key in enumerate(timings)}
        return {
            **{name: value for name, value in vars(self).items() if name != "id"},
            "fingerprint": self.fingerprint and self.fingerprint._asdict(),
            "montage": self.montage and self.montage._asdict(),
            "tracks": [
                track._asdict() | {"timing": places.get(id(track.timing))} for track in self.tracks
            ],
            "timings": [timing._asdict() for timing in timings.values()],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        stored = dict(stored)
        timings = {
            place: Timing(**{name: tuple(map(tuple, pairs)) for name, pairs in timing.items()})
            for place, timing in enumerate(stored.pop("timings", ()))
        }
        rebuilt: dict[str, Any] = {
            "fingerprint": stored["fingerprint"] and Fingerprint(**stored["fingerprint"]),
            "tracks": [
                Track(**track)._replace(
                    timing=timings.get(track.get("timing")), members=tuple(track.get("members", ()))
                )
                for track in stored["tracks"]
            ],
            "undefined": Counter(stored["undefined"]),
        }
        if montage := stored.get("montage"):
            pairs = montage["pairs"] and tuple(map(tuple, montage["pairs"]))
            rebuilt["montage"] = Montage(tuple(montage["names"]), pairs)
        return cls(**stored | rebuilt)


# It takes the records in a description one at a time, since there may be millions.
as_json = json.JSONEncoder(default=Record.to_json, check_circular=False).encode


class Block(NamedTuple):
    """Consecutive windows of one track: first their samples, and later their values."""

    record: Record
    track: int
    first: int  # counting windows
    rows: np.ndarray

    @property
    def floats(self) -> memoryview:
        """The values as they are stored: little-endian float64, window by window."""
        return np.ascontiguousarray(self.rows, "<f8").data
