"""An open recording, whatever its format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.fixed_point import as_numbers, is_fixed_point
from .choice import by_recording, choose, make_names_unique, select
from .contents import Channel, Entry, Reader, ReadError, require_size
from .files import FORMATS, LAYOUT, SPELLING, format_by_suffix, header_of, reader_of
from .memory import memory_entries
from .options import ReadOptions, flagged
from .pipes import Pipe


class Recording:
    """The chosen `channels` of a source, and in `left_out` why the default skipped the others."""

    def __init__(
        self, label: str, entries: list[Entry], options: ReadOptions, narrow: bool
    ) -> None:
        self._label, self._narrow = label, narrow
        with _blaming(label):
            chosen = choose(entries, options.channels)
        self._listed = entries
        self._entries = {(entry.recording, entry.name): entry for entry in chosen}
        self.channels: list[Channel] = [entry.channel for entry in chosen if entry.channel]
        self.left_out: dict[str, str] = {
            entry.name: entry.left_out
            for entry in entries
            if entry.left_out and options.channels is None
        }

    def matching(self, selector: str | int) -> list[str]:
        """The names of whatever one name, pattern or index would choose."""
        return [entry.name for entry in select(by_recording(self._listed)[0], [selector])]

    def read(self, channels: Sequence[Channel], start: int, stop: int) -> list[np.ndarray]:
        """Each channel's samples from `start` to `stop`, or to its end if that comes first.

        Reading is cheapest in ascending order, with all the channels in one call. The arrays may
        be strided views of the source, so do not write to them.
        """
        together: dict[tuple[Reader, int], list[Entry]] = {}
        for channel in channels:
            entry = self._entries[channel.recording, channel.name]
            assert entry.reader is not None
            if start < (end := min(stop, channel.length)):
                together.setdefault((entry.reader, end), []).append(entry)
        samples = {}
        with _blaming(self._label):
            for (reader, end), entries in together.items():
                arrays = reader([entry.column for entry in entries], start, end)
                for entry, array in zip(entries, arrays, strict=True):
                    require_size(start + len(array), end, "samples")
                    _refuse_rounded(entry, array)
                    samples[entry.recording, entry.name] = array
        found = [samples.get((each.recording, each.name), np.empty(0)) for each in channels]
        return [
            x if self._narrow and is_fixed_point(x) else np.asarray(as_numbers(x), each.dtype)
            for each, x in zip(channels, found, strict=True)
        ]


def _refuse_rounded(entry: Entry, samples: np.ndarray) -> None:
    """Raise if integers that must be floats, in case of gaps, are too large to stay exact."""
    is_floats = entry.channel and entry.channel.dtype.kind == "f"
    if (
        is_floats
        and (entry.was_whole or samples.dtype.kind in "iu")
        and (abs(samples) >= 2**53).any()
    ):
        raise ValueError(
            f"{entry.name!r} may have gaps and holds integers of {2**53:,} or more, which floats "
            "cannot compare exactly; make them smaller, or store floats to accept the rounding"
        )


@contextmanager
def open_recording(
    source: Any, options: ReadOptions, *, narrow: bool = False
) -> Iterator[Recording]:
    """Open a file, a pipe, an array or a DataFrame, or raise a `ReadError` that says why not.

    If it is `narrow`, fixed-point samples are read as such, and not as their channel's floats.

    >>> with open_recording(np.arange(8).reshape(2, 4), ReadOptions(channels=1)) as recording:
    ...     recording.read(recording.channels, 1, 3)
    [array([5, 6])]
    """
    with _open_entries(source, options) as entries:
        yield Recording(_label(source), entries, options, narrow)


def list_contents(source: Any, options: ReadOptions) -> list[tuple[int, Entry]]:
    """What a source holds, signal or not, with the index that chooses each."""
    with _open_entries(source, options) as entries, _blaming(_label(source)):
        listed = []
        for part in by_recording(entries):
            shown = set(select(part, options.channels or ()) or part)
            listed += [(index, entry) for index, entry in enumerate(part) if entry in shown]
        return listed


def opens_beside_others(source: Any, options: ReadOptions) -> bool:
    """Whether it is a file that can be read while other threads read others."""
    name = _format(source, options) if isinstance(source, Path) else None
    return name is not None and FORMATS[name].is_thread_safe


def refuse_idle(options: ReadOptions, sources: Iterable[Any]) -> None:
    """Raise if an option that describes files has none among the sources to describe."""
    idle = set(options.given((*SPELLING, *LAYOUT, "format")))
    for source in sources if idle else ():
        if isinstance(source, Path | Pipe):
            name = _format(source, options)
            idle -= {"format", *FORMATS[name].options} if name else idle  # that one fails anyway
    if idle:
        kind = "a file" if "format" in idle else "a text table"
        name = "format" if "format" in idle else min(idle)
        raise ValueError(f"{flagged(name)} cannot apply: none of the sources is {kind}")


@contextmanager
def _open_entries(source: Any, options: ReadOptions) -> Iterator[list[Entry]]:
    with ExitStack() as resources:
        with _blaming(_label(source)):
            if isinstance(source, (str, os.PathLike)):
                entries = _file_entries(
                    source if isinstance(source, Path) else Path(source), options, resources
                )
            elif isinstance(source, Pipe):
                named = replace(options, format=_format(source, options))
                entries = _file_entries(source.saved(resources), named, resources)
            else:
                entries = memory_entries(source, options, resources)
            make_names_unique(entries)
        yield entries


def _file_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    if not path.stat().st_size and not path.is_dir():
        raise ValueError("the file is empty")
    path = path if options.format else header_of(path) or path
    if (name := _format(path, options)) is None:
        raise ValueError(
            f"its suffix names no format; give one of {', '.join(FORMATS)} as format= (--format)"
        )
    options.refuse_all_but(FORMATS[name].options, f"a file of the format {name}")
    return reader_of(name)(path, options, resources)


def _format(source: Path | Pipe, options: ReadOptions) -> str | None:
    """Where no suffix says, a pipe is text, as is a file said to have a separator or the like."""
    if isinstance(source, Pipe):
        return _format(Path(str(source)), options) or "text"
    found = options.format or format_by_suffix(source)
    return found or ("text" if options.given((*SPELLING, *LAYOUT)) else None)


def _label(source: Any) -> str:
    return str(source) if isinstance(source, (str, os.PathLike)) else type(source).__name__


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    """A damaged file can make a library raise nearly anything; callers need catch one error."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        other = os.path.basename(str(getattr(error, "filename", None) or label))  # noqa: PTH119
        cause += f": {other}" * (not label.endswith(other))
        # Libraries quote absolute paths, and a table keeps its failures' messages.
        for folder in (os.path.realpath(Path(label).parent), Path(label).parent.absolute()):
            cause = cause.replace(f"{folder}{os.sep}", "")
        raise ReadError(f"{label}: {' '.join(cause.splitlines())}") from error
