"""What a format's reader reports: everything that a file holds, and how to get at its samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

# (columns, start, stop) -> an array a column. Channels stored together share one reader.
Reader: TypeAlias = Callable[[Sequence[int], int, int], list[np.ndarray]]

PIECE_ROWS = 1 << 16  # looked through at a time


class ReadError(ValueError):
    """A recording cannot be read. The message names the file and the cause."""


class NoTable(ValueError):
    """Some text has no numbers in it, which is no fault in a workbook's sheet of notes."""


class Timekeeper(Protocol):
    """What windows need to know of the clock beside a signal."""

    @property
    def breaks(self) -> list[int]: ...

    def is_plain(self, fs: float | None) -> bool: ...

    def seconds(self, rows: np.ndarray, fs: float | None) -> np.ndarray: ...


@dataclass(frozen=True)
class Channel:
    """One series of a recording: `length` samples of `dtype`, at `fs` a second if that is known."""

    name: str
    length: int
    dtype: np.dtype
    fs: float | None = None
    recording: str | None = None  # its id, if the source holds several
    clock: Timekeeper | None = None
    lies_apart: bool = False  # so that reading it without the others wastes nothing


@dataclass(eq=False)
class Entry:
    """A column, variable or signal of a file. It has a `channel` if it is a series of numbers."""

    name: str
    channel: Channel | None = None
    reader: Reader | None = None
    column: int = 0
    left_out: str | None = None  # why it is not taken by default
    fault: str | None = None  # why it cannot be read, though it looks like a signal
    unit: str = ""
    group: str | None = None  # the matrix that it is a row or column of
    folder: tuple[str, ...] = ()  # the groups, structs or sheet that hold it
    recording: str | None = None
    times: int = 0  # how many dates or durations it holds, which its reader gives as seconds
    period: float = 0  # the seconds after which those start again, as a time of day does
    was_whole: bool = False  # it is stored as integers, and read as floats to hold its gaps

    @property
    def length(self) -> int:
        return self.channel.length if self.channel else self.times

    def read(self, start: int, stop: int) -> np.ndarray:
        assert self.reader is not None
        return self.reader([self.column], start, stop)[0]

    def pieces(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each piece of the series, with the row where it starts."""
        for start in range(0, self.length, PIECE_ROWS):
            yield start, self.read(start, min(start + PIECE_ROWS, self.length))

    def set_rate(self, fs: float | None) -> None:
        if self.channel is not None and self.channel.fs is None and fs is not None:
            self.channel = replace(self.channel, fs=fs)

    def rename(self, name: str) -> None:
        self.name = name
        if self.channel is not None:
            self.channel = replace(self.channel, name=name)


def series(
    name: str,
    length: int,
    dtype: np.dtype,
    reader: Reader,
    column: int,
    fs: float | None = None,
    recording: str | None = None,
    *,
    lies_apart: bool = False,
) -> Entry:
    """The entry of a series of samples, or of something that is left out for its type."""
    dtype = np.dtype(dtype)
    if dtype.kind in "biuf":
        channel = Channel(name, length, dtype.newbyteorder("="), fs, recording, None, lies_apart)
        return Entry(name, channel, reader, column, recording=recording)
    return Entry(name, left_out=describe_type(dtype), recording=recording)


def times(name: str, length: int, seconds: Reader, column: int, period: float = 0) -> Entry:
    """The entry of a series of dates or durations."""
    return Entry(name, None, seconds, column, "time", unit="s", times=length, period=period)


def first_rows(entries: Sequence[Entry], count: int) -> dict[Entry, np.ndarray]:
    """The beginning of each series, with one read for those that are stored together."""
    together: dict[tuple[Reader, int], list[Entry]] = {}
    for entry in entries:
        if entry.reader and entry.length:
            together.setdefault((entry.reader, min(count, entry.length)), []).append(entry)
    found = {
        entry: head
        for (read, stop), group in together.items()
        for entry, head in zip(group, read([each.column for each in group], 0, stop), strict=True)
    }
    return {entry: found[entry] for entry in entries if entry in found}


def describe_type(dtype: np.dtype) -> str:
    """What the values are, if they are not real numbers."""
    kinds = {"c": "complex numbers", "M": "time", "m": "time"} | dict.fromkeys("SUT", "text")
    return kinds.get(dtype.kind, "not numbers")


def require_size(found: int, expected: int, unit: str = "bytes") -> None:
    if found < expected:
        raise ValueError(f"truncated: it has {found:,} of the {expected:,} {unit} that it declares")
