"""What `gpuentropy monitor` reads: healthy recordings, and the chunks of the signal to watch."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..bulk.chunks import places_of
from ..bulk.precedent import RATE_TOLERANCE
from ..bulk.readers import Channel, Pipe, ReadError, ReadOptions, Recording, open_recording
from ..bulk.readers.choice import select
from ..bulk.readers.contents import PIECE_ROWS, Entry
from ..bulk.readers.files import COMPRESSED, format_by_suffix
from ..bulk.readers.raw import raw_chunks
from ..bulk.readers.text.live import LiveTable
from ..bulk.windowing import Windowing


class HealthyStretch(NamedTuple):
    samples: dict[str, np.ndarray]  # by channel
    fs: float | None


@dataclass(frozen=True)
class Feed:
    """How to read sources. With a `raw` type, they are bare samples of `raw_channels` channels."""

    options: ReadOptions
    raw: str | None = None
    raw_channels: int = 1

    def healthy(
        self, sources: Iterable[Path | Pipe], windowing: Windowing
    ) -> Iterator[HealthyStretch]:
        """Each unbroken stretch of each recording, with the first one's channels and rate."""
        names, fs = list[str](), None
        for source in sources:
            with _naming(source), self._open(source) as recording:
                for channels in _by_id(recording):
                    names = names or _names([channel.name for channel in channels])
                    channels = _in_step(channels, names)
                    track = windowing.track(channels[0], self.options.pauses != "ignore")
                    _refuse_other_rate(track.fs, fs := fs or track.fs)
                    if not track.rows:
                        raise ValueError(f"it has no unbroken window of {track.window:,} samples")
                    for start, count in track.stretches:
                        stop = start + (count - 1) * track.hop + track.window
                        samples = recording.read(channels, start, stop)
                        yield HealthyStretch(dict(zip(names, samples, strict=True)), fs)

    def chunks(
        self, source: Path | Pipe, names: Sequence[str], window: int, fs: float | None
    ) -> Iterator[np.ndarray]:
        """(channel, time) for the channels that were learnt, as soon as the samples have come."""
        with _naming(source):
            if self.raw:
                numbered = [Entry(str(place)) for place in range(self.raw_channels)]
                places = [int(entry.name) for entry in self._choose(numbered, names)]
                yield from (chunk[places] for chunk in self._raw_chunks(source))
            elif isinstance(source, Pipe):
                self._refuse_unless_text(source)
                table = LiveTable(source.pieces(), self.options, patience=window)
                yield from table.chunks(self._choose(table.entries, names))
            else:
                yield from self._finished(source, names, fs)

    def _finished(self, path: Path, names: Sequence[str], fs: float | None) -> Iterator[np.ndarray]:
        with open_recording(path, self.options) as recording:
            channels, *others = _by_id(recording)
            if others:
                raise ValueError(
                    f"it holds {len(others) + 1} recordings, and a monitor follows one"
                )
            channels = _in_step(channels, names)
            _refuse_other_rate(channels[0].fs, fs)
            for start in range(0, channels[0].length, PIECE_ROWS):
                yield np.stack(recording.read(channels, start, start + PIECE_ROWS))

    def _open(self, source: Path | Pipe) -> AbstractContextManager[Recording]:
        if not self.raw:
            return open_recording(source, self.options)
        if not (chunks := list(self._raw_chunks(source))):
            raise ValueError("it is empty")
        return open_recording(np.hstack(chunks), replace(self.options, axis=1))

    def _raw_chunks(self, source: Path | Pipe) -> Iterator[np.ndarray]:
        assert self.raw
        pipe = source if isinstance(source, Pipe) else Pipe(source)
        return raw_chunks(pipe.pieces(), self.raw, self.raw_channels)

    def _choose(self, entries: Sequence[Entry], names: Sequence[str]) -> list[Entry]:
        """A column may look empty or like a clock at first, so one with a learnt name is taken."""
        if self.options.channels:
            offered = select(entries, self.options.channels)
        else:
            offered = [
                entry
                for entry in entries
                if not entry.left_out or (entry.name in names and not entry.name.isdecimal())
            ]
            if len(offered) < len(names):
                offered = [e for e in entries if e in offered or e.left_out == "empty"]
        return [offered[place] for place in _places(names, [entry.name for entry in offered])]

    def _refuse_unless_text(self, pipe: Pipe) -> None:
        path = Path(str(pipe))
        format = self.options.format or format_by_suffix(path) or "text"
        if format != "text" or path.suffix.lower() in COMPRESSED:
            raise ValueError("only plain text and raw samples (--raw) can be read as they come")


def _names(found: Sequence[str]) -> list[str]:
    """Numbers name no channel: they change with the columns beside it."""
    return [str(k) for k in range(len(found))] if all(map(str.isdecimal, found)) else list(found)


def _places(names: Sequence[str], found: Sequence[str]) -> Sequence[int]:
    is_named = not all(map(str.isdecimal, found))
    if not is_named and len(found) == len(names):
        return range(len(names))
    if is_named:
        with suppress(ValueError):
            return places_of(names, found)
    raise ValueError(
        f"its channels are {list(found)}, and the monitor's {list(names)}; "
        "choose as many with --channel"
    )


def _by_id(recording: Recording) -> list[list[Channel]]:
    groups: dict[str | None, list[Channel]] = {}
    for channel in recording.channels:
        groups.setdefault(channel.recording, []).append(channel)
    return list(groups.values())


def _in_step(channels: Sequence[Channel], names: Sequence[str]) -> list[Channel]:
    """The channels that stand for those names. Their windows must coincide."""
    chosen = [channels[place] for place in _places(names, [each.name for each in channels])]
    if len({(channel.length, channel.fs) for channel in chosen}) > 1:
        raise ValueError("its channels differ in length or rate; choose some with --channel")
    return chosen


def _refuse_other_rate(found: float | None, learnt: float | None) -> None:
    if found and learnt and not math.isclose(found, learnt, rel_tol=RATE_TOLERANCE):
        raise ValueError(
            f"its rate is {found:g} Hz and the monitor's {learnt:g} Hz; features depend on the rate"
        )


@contextmanager
def _naming(source: Path | Pipe) -> Iterator[None]:
    """Begin each message with the source, in place of the reader's own name for it."""
    try:
        yield
    except ValueError as error:
        cause = str(error)
        for label in (source, Pipe.__name__, np.ndarray.__name__):
            cause = cause.removeprefix(f"{label}: ")
        advice = "; for bare samples, give their type with --raw" * ("--format" in cause)
        raise ReadError(f"{source}: {cause}{advice}") from error
