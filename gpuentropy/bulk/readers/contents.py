"""What a format's reader reports: everything that a file holds, and how to get at its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

# (columns, start, stop) -> an array a column. Channels stored together share one reader.
Reader: TypeAlias = Callable[[Sequence[int], int, int], list[np.ndarray]]


class ReadError(ValueError):
    """A recording cannot be read. The message names the file and the cause."""


@dataclass(frozen=True)
class Channel:
    """One series of a recording: `length` samples of `dtype`, at `fs` a second if that is known."""

    name: str
    length: int
    dtype: np.dtype
    fs: float | None = None


@dataclass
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

    @property
    def length(self) -> int:
        return self.channel.length if self.channel else 0

    def read(self, start: int, stop: int) -> np.ndarray:
        assert self.reader is not None
        return self.reader([self.column], start, stop)[0]

    def set_rate(self, fs: float | None) -> None:
        if self.channel is not None and self.channel.fs is None and fs is not None:
            self.channel = replace(self.channel, fs=fs)

    def rename(self, name: str) -> None:
        self.name = name
        if self.channel is not None:
            self.channel = replace(self.channel, name=name)


def series(
    name: str, length: int, dtype: np.dtype, reader: Reader, column: int, fs: float | None = None
) -> Entry:
    """The entry of a series of samples, or of something that is left out for its type."""
    dtype = np.dtype(dtype)
    if dtype.kind in "biuf":
        return Entry(name, Channel(name, length, dtype.newbyteorder("="), fs), reader, column)
    return Entry(name, left_out=describe_type(dtype))


def describe_type(dtype: np.dtype) -> str:
    """What the values are, if they are not real numbers."""
    kinds = {"c": "complex numbers", "M": "time", "m": "time"} | dict.fromkeys("SUT", "text")
    return kinds.get(dtype.kind, "not numbers")


def require_size(found: int, expected: int, unit: str = "bytes") -> None:
    if found < expected:
        raise ValueError(f"truncated: it has {found:,} of the {expected:,} {unit} that it declares")
