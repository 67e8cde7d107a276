"""An open recording, whatever its format."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .choice import choose, make_names_unique, select
from .contents import Channel, Entry, Reader, ReadError, require_size
from .files import reader_for
from .memory import memory_entries
from .options import ReadOptions


class Recording:
    """The chosen `channels` of a source, and in `left_out` why the default skipped the others."""

    def __init__(self, label: str, entries: list[Entry], options: ReadOptions) -> None:
        self._label = label
        with _blaming(label):
            chosen = choose(entries, options.channels)
        self._entries = {entry.name: entry for entry in chosen}
        self.channels: list[Channel] = [entry.channel for entry in chosen if entry.channel]
        self.left_out: dict[str, str] = {
            entry.name: entry.left_out
            for entry in entries
            if entry.left_out and options.channels is None
        }

    def read(self, channels: Sequence[Channel], start: int, stop: int) -> list[np.ndarray]:
        """Each channel's samples from `start` to `stop`, or to its end if that comes first.

        Reading is cheapest in ascending order, with all the channels in one call. The arrays may
        be strided views of the source, so do not write to them.
        """
        together: dict[tuple[Reader, int], list[Entry]] = {}
        for channel in channels:
            entry = self._entries[channel.name]
            assert entry.reader is not None
            if start < (end := min(stop, channel.length)):
                together.setdefault((entry.reader, end), []).append(entry)
        samples = {}
        with _blaming(self._label):
            for (reader, end), entries in together.items():
                arrays = reader([entry.column for entry in entries], start, end)
                for entry, array in zip(entries, arrays, strict=True):
                    require_size(start + len(array), end, "samples")
                    samples[entry.name] = array
        return [np.asarray(samples.get(each.name, ()), each.dtype) for each in channels]


@contextmanager
def open_recording(source: Any, options: ReadOptions) -> Iterator[Recording]:
    """Open a file, an array or a DataFrame, or raise a `ReadError` that says why not.

    >>> with open_recording(np.arange(8).reshape(2, 4), ReadOptions(channels=1)) as recording:
    ...     recording.read(recording.channels, 1, 3)
    [array([5, 6])]
    """
    with _open_entries(source, options) as entries:
        yield Recording(_label(source), entries, options)


def list_contents(source: Any, options: ReadOptions) -> list[tuple[int, Entry]]:
    """What a source holds, signal or not, with the index that chooses each."""
    with _open_entries(source, options) as entries, _blaming(_label(source)):
        shown = {entry.name for entry in select(entries, options.channels or ()) or entries}
        return [(index, entry) for index, entry in enumerate(entries) if entry.name in shown]


@contextmanager
def _open_entries(source: Any, options: ReadOptions) -> Iterator[list[Entry]]:
    with ExitStack() as resources:
        with _blaming(_label(source)):
            if isinstance(source, (str, os.PathLike)):
                path = Path(source)
                if not path.stat().st_size:
                    raise ValueError("the file is empty")
                entries = reader_for(path)(path, options, resources)
            else:
                entries = memory_entries(source, options)
            make_names_unique(entries)
        yield entries


def _label(source: Any) -> str:
    return str(source) if isinstance(source, (str, os.PathLike)) else type(source).__name__


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    """A damaged file can make a library raise nearly anything; callers need catch one error."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise ReadError(f"{label}: {' '.join(cause.splitlines())}") from error
