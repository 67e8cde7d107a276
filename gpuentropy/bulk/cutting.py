"""Reading sources a piece at a time, and cutting the pieces into windows."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.plan import MOST_SAMPLES
from ..core.windows import sliding_windows
from .names import printable
from .readers import Channel, ReadError, Recording, open_recording
from .records import Block, Record, Track
from .request import Request
from .sources import Source

SHORTEST_READ = 2**14  # samples of a channel; very many channels are read in several passes


class Opened(NamedTuple):
    source: Source
    record: Record


class Failed(NamedTuple):
    """It withdraws this source's values, unless the file has only gone out of reach."""

    source: Source
    message: str
    out_of_reach: bool


class Pending(NamedTuple):
    """A source to read, and what an earlier run finished of it."""

    source: Source
    record: Record | None = None
    done: Sequence[int] = ()  # windows of each track


Event: TypeAlias = Opened | Block | Failed


def cut_sources(
    queue: Sequence[Pending], request: Request, most_samples: Callable[[], int]
) -> Generator[Event]:
    """Each source's record, then its windows. `most_samples` is first asked after a record."""
    for source, earlier, done in queue:
        try:
            fingerprint = earlier.fingerprint if earlier else source.fingerprint()
            with open_recording(source.data, request.reading) as recording:
                record = earlier or _plan(source, recording, request)
                if request.work.can_be_known_again:
                    record.fingerprint = fingerprint
                yield Opened(source, record)
                cutter = Cutter(recording, record, done, request.refuses_gaps)
                yield from cutter.blocks(most_samples())
            if source.fingerprint() != fingerprint:
                raise ValueError("it changed while it was being read")
        except ValueError as error:
            out_of_reach = source.is_file and source.fingerprint() is None
            yield Failed(source, _message(source, error), out_of_reach)


def _message(source: Source, error: ValueError) -> str:
    cause = str(error)
    if isinstance(error, ReadError):
        # The reader has its own name for the source: a raw path, or an array's type.
        label = source.data if source.is_file else type(source.data).__name__
        cause = cause.removeprefix(f"{label}: ")
    return f"{source.name}: {printable(cause)}"


def _plan(source: Source, recording: Recording, request: Request) -> Record:
    """A short channel is left out if it came by default, and is an error if it was asked for."""
    record = Record(source.name, source.key, None, [], dict(recording.left_out))
    faults = []
    for channel in recording.channels:
        track = request.windowing.track(channel)
        if track.rows and track.window > MOST_SAMPLES:
            raise ValueError(f"channel {channel.name!r} is too long to take whole; give a window")
        if fault := _too_short(channel, track, request):
            faults.append(f"channel {channel.name!r} is too short: {fault}")
            record.left_out[channel.name] = "too short"
            continue
        record.tracks.append(track)
        if channel.fs and track.fs and not math.isclose(channel.fs, track.fs, rel_tol=1e-3):
            record.rate_replaced = True
    if faults and (request.reading.channels is not None or not record.tracks):
        raise ValueError(faults[0])
    return record


def _too_short(channel: Channel, track: Track, request: Request) -> str | None:
    if not track.rows:
        return f"it has {channel.length:,} samples, and a window needs {track.window:,}"
    try:
        request.check_length(track.window)
    except ValueError as error:
        return str(error)
    return None


class Cutter:
    """Goes through one recording, reading together the channels whose windows coincide."""

    def __init__(
        self, recording: Recording, record: Record, done: Sequence[int], refuses_gaps: bool
    ) -> None:
        self.recording, self.record, self.refuses_gaps = recording, record, refuses_gaps
        self.done = done or [0] * len(record.tracks)
        self.channels = {channel.name: channel for channel in recording.channels}

    def blocks(self, most_samples: int) -> Iterator[Block]:
        together: dict[tuple[int, int, int], list[int]] = {}
        for index, track in enumerate(self.record.tracks):
            if self.done[index] < track.rows:
                together.setdefault((track.window, track.hop, track.rows), []).append(index)
        for (window, hop, rows), indices in together.items():
            shortest = max(window, min(rows * hop, SHORTEST_READ))
            at_once = max(most_samples // shortest, 1)
            for first in range(0, len(indices), at_once):
                yield from self._one_pass(indices[first : first + at_once], most_samples)

    def _one_pass(self, indices: Sequence[int], most_samples: int) -> Iterator[Block]:
        tracks = [self.record.tracks[index] for index in indices]
        channels = [self.channels[track.channel] for track in tracks]
        _, _, window, hop, rows = tracks[0]
        step = max(most_samples // (len(tracks) * hop), 1)
        tails: list[np.ndarray] = []  # of the last pieces, since readers prefer not to go back
        for first in range(min(self.done[index] for index in indices), rows, step):
            count = min(step, rows - first)
            start, stop = first * hop, (first + count - 1) * hop + window
            pieces = self.recording.read(channels, start + (window - hop if tails else 0), stop)
            if tails:
                pieces = [np.concatenate(parts) for parts in zip(tails, pieces, strict=True)]
            if hop < window:
                tails = [piece[count * hop :] for piece in pieces]
            for index, track, piece in zip(indices, tracks, pieces, strict=True):
                if self.refuses_gaps:
                    _refuse_gaps(piece, track, start)
                if (skipped := max(self.done[index] - first, 0)) < count:
                    windows = _windows(piece[skipped * hop :], window, hop)
                    yield Block(self.record, index, first + skipped, windows)


def _windows(samples: np.ndarray, window: int, hop: int) -> np.ndarray:
    if hop == window:  # ten times quicker, which shows with many short channels
        return samples.reshape(-1, window)
    return sliding_windows(samples, window, hop=hop)


def _refuse_gaps(piece: np.ndarray, track: Track, start: int) -> None:
    """Here rather than in a batch, which other sources share."""
    gaps = np.flatnonzero(~np.isfinite(piece))
    if len(gaps := gaps[gaps % track.hop < track.window]):
        raise ValueError(
            f"channel {track.channel!r} holds NaN or an infinity at sample {start + gaps[0]:,}, "
            'and nan_policy is "raise"'
        )
