"""Reading sources a piece at a time, and cutting the pieces into windows."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.plan import MOST_SAMPLES
from ..executors.packing import cut_windows
from .joining import join_tracks, joined_samples
from .names import printable
from .readers import Channel, ReadError, Recording, open_recording
from .records import Block, Fingerprint, Record, Track
from .request import Request
from .resampling import Resampled
from .sources import Source
from .windowing import Windowing

SHORTEST_READ = 2**14  # samples of a channel; very many channels are read in several passes
LONG_READ = 2**20  # samples of a channel, which dwarf the cost of a pass of its own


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
    until: Sequence[int] = ()  # likewise, where to stop if only a part of it is wanted
    fingerprint: Fingerprint | None = None  # that it must keep, if that has been taken already


Event: TypeAlias = Opened | Block | Failed
Signals: TypeAlias = Recording | Resampled
CHANGED = "it changed while it was being read"


def cut_source(
    pending: Pending, request: Request, most_samples: Callable[[], int]
) -> Generator[Event]:
    """A source's record, then its windows. `most_samples` is first asked after the record."""
    source, earlier, done, until, fingerprint = pending
    taken_ns = None if fingerprint or earlier else time.time_ns()
    try:
        fingerprint = fingerprint or (earlier.fingerprint if earlier else source.fingerprint())
        with open_recording(source.data, request.reading, narrow=True) as recording:
            record, signals = _plan(source, recording, request)
            # Another version may have found other channels or rows in the same file.
            if earlier and earlier.tracks == record.tracks:
                record = earlier
            elif until:
                raise ValueError(CHANGED)
            else:
                done = ()
            if request.can_be_known_again:
                record.fingerprint = fingerprint
            yield Opened(source, record)
            cutter = Cutter(signals, record, done, until, request.refuses_gaps)
            yield from cutter.blocks(most_samples())
        if source.has_changed(fingerprint, taken_ns):
            raise ValueError(CHANGED)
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


def _plan(source: Source, recording: Recording, request: Request) -> tuple[Record, Signals]:
    """A source's record, and what its windows are to be cut from."""
    record = Record(source.name, source.key, None, [], dict(recording.left_out))
    windowing = request.windowing.of_source(source.name)
    fs, rate = windowing.fs, windowing.resample
    record.rate_replaced = any(
        fs and each.fs and not math.isclose(each.fs, fs, rel_tol=1e-3)
        for each in recording.channels
    )
    signals: Signals = Resampled(recording, rate, fs, request.splits) if rate else recording
    _add_tracks(record, signals.channels, windowing, request)
    if request.is_wide:
        record.tracks, record.montage = join_tracks(record.tracks, recording, request)
    request.precedent.admit(record)
    return record, signals


def _add_tracks(
    record: Record, channels: Sequence[Channel], windowing: Windowing, request: Request
) -> None:
    """A short channel is left out if it came by default, and is an error if it was asked for."""
    splits, faults = request.splits, []
    alike: dict[tuple, Track] = {}  # so that a clock is read once for all its channels
    for channel in channels:
        shape = channel.clock, channel.length, channel.fs
        if shape not in alike:
            alike[shape] = windowing.track(channel, splits)
        track = alike[shape]._replace(channel=channel.name, recording=channel.recording)
        if track.rows and track.window > MOST_SAMPLES:
            raise ValueError(f"channel {channel.name!r} is too long to take whole; give a window")
        if fault := _too_short(channel, track, request):
            name = (
                channel.name if channel.recording is None else f"{channel.recording}/{channel.name}"
            )
            faults.append((channel.name, f"channel {name!r} is too short: {fault}"))
            record.left_out[name] = "too short"
            continue
        record.tracks.append(track)
    if splits:
        record.pauses = sum(len(clock.breaks) for clock in {each[0] for each in alike} if clock)
    taken = {track.channel for track in record.tracks}
    for name, fault in faults:
        if not taken or (request.reading.channels is not None and name not in taken):
            raise ValueError(fault)


def _too_short(channel: Channel, track: Track, request: Request) -> str | None:
    if not track.rows and channel.clock and channel.length >= track.window:
        return (
            f"its clock pauses before any window of {track.window:,} samples is full, "
            f"first at sample {channel.clock.breaks[0]:,}; "
            "give a shorter window, or pauses='ignore' (--pauses)"
        )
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
        self,
        recording: Signals,
        record: Record,
        done: Sequence[int],
        until: Sequence[int],
        refuses_gaps: bool,
    ) -> None:
        self.recording, self.record, self.refuses_gaps = recording, record, refuses_gaps
        self.done = done or [0] * len(record.tracks)
        self.until = until or [track.rows for track in record.tracks]
        self.channels = {
            (channel.recording, channel.name): channel for channel in recording.channels
        }

    def blocks(self, most_samples: int) -> Iterator[Block]:
        together: dict[tuple, list[int]] = {}
        for index, track in enumerate(self.record.tracks):
            if self.done[index] < (rows := self.until[index]):
                shape = track.window, track.hop, rows, track.recording, id(track.timing)
                together.setdefault(shape, []).append(index)
        for (window, hop, rows, *_), indices in together.items():
            shortest = max(window, min(rows * hop, SHORTEST_READ))
            # One channel after another is the table's order, so its rows can be written at once.
            is_long = rows * hop >= LONG_READ
            goes_alone = is_long and all(each.lies_apart for each in self._channels(indices))
            at_once = 1 if goes_alone else max(most_samples // shortest, 1)
            for first in range(0, len(indices), at_once):
                before = 0
                for sample, count in self.record.tracks[indices[0]].stretches:
                    windows = range(before, min(before + count, rows))
                    yield from self._one_pass(
                        indices[first : first + at_once], sample, windows, most_samples
                    )
                    before += count

    def _channels(self, indices: Sequence[int]) -> list[Channel]:
        tracks = [self.record.tracks[index] for index in indices]
        return [self.channels[each.recording, name] for each in tracks for name in each.channels]

    def _one_pass(
        self, indices: Sequence[int], sample: int, numbers: range, most_samples: int
    ) -> Iterator[Block]:
        """The windows with some `numbers`, which follow one another from that `sample` on."""
        track, channels = self.record.tracks[indices[0]], self._channels(indices)
        window, hop, width = track.window, track.hop, len(track.channels)
        step = max(most_samples // (len(channels) * hop), 1)
        tails: list[np.ndarray] = []  # of the last pieces, since readers prefer not to go back
        done = min(self.done[index] for index in indices)
        for first in range(max(done, numbers.start), numbers.stop, step):
            count = min(step, numbers.stop - first)
            start = sample + (first - numbers.start) * hop
            stop = start + (count - 1) * hop + window
            pieces = self.recording.read(channels, start + (window - hop if tails else 0), stop)
            if tails:
                pieces = [np.concatenate(parts) for parts in zip(tails, pieces, strict=True)]
            if hop < window:
                tails = [piece[count * hop :] for piece in pieces]
            for channel, piece in zip(channels, pieces, strict=True):
                if self.refuses_gaps and piece.dtype.kind == "f":
                    _refuse_gaps(piece, channel.name, track, start)
            if width > 1:  # a recording then has only the one track
                pieces = [joined_samples(pieces)]
            for index, piece in zip(indices, pieces, strict=True):
                if (skipped := max(self.done[index] - first, 0)) < count:
                    rest = piece[skipped * hop * width :]
                    windows = cut_windows(rest, window * width, hop * width)
                    yield Block(self.record, index, first + skipped, windows)


def _refuse_gaps(piece: np.ndarray, channel: str, track: Track, start: int) -> None:
    """Here rather than in a batch, which other sources share."""
    gaps = np.flatnonzero(~np.isfinite(piece))
    if len(gaps := gaps[gaps % track.hop < track.window]):
        raise ValueError(
            f"channel {channel!r} holds NaN or an infinity at sample {start + gaps[0]:,}, "
            'and nan_policy is "raise"'
        )
