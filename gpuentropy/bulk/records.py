"""What is known about each source in a table. Records are stored, as JSON; see docs/extract.md."""

import os
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Track(NamedTuple):
    """The windows of one channel."""

    channel: str
    fs: float | None
    window: int
    hop: int
    rows: int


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
    undefined: Counter[str] = field(default_factory=Counter)  # cause -> windows
    path_digest: str | None = None  # by which the file is known if the table moves without it
    # What a store files the values under. The key would not do, because a file may move, and a
    # changed file's old values stay until the new ones are whole.
    id: str = field(default_factory=lambda: os.urandom(12).hex())

    @property
    def rows(self) -> int:
        return sum(track.rows for track in self.tracks)

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: value for name, value in vars(self).items() if name != "id"},
            "fingerprint": self.fingerprint and self.fingerprint._asdict(),
            "tracks": [track._asdict() for track in self.tracks],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        rebuilt: dict[str, Any] = {
            "fingerprint": stored["fingerprint"] and Fingerprint(**stored["fingerprint"]),
            "tracks": [Track(**track) for track in stored["tracks"]],
            "undefined": Counter(stored["undefined"]),
        }
        return cls(**stored | rebuilt)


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
