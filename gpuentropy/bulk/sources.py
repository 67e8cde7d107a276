"""From what the user named to a list of files, pipes and arrays."""

import math
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral, Number
from pathlib import Path
from typing import Any

import numpy as np

from .formats import is_feature_table
from .names import Keys, printable, spelled
from .readers import ReadError, files_of, find_files, pipe_named
from .records import Fingerprint

END_BYTES = 2**16
TICK_NS = 2 * 10**9  # of the coarsest clock that a file system has


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    key: str
    data: Any  # a Path, a Pipe, an array or a DataFrame
    size: int  # about how many bytes, to estimate the job from its first sources

    @property
    def is_file(self) -> bool:
        return isinstance(self.data, Path)

    def fingerprint(self) -> Fingerprint | None:
        return fingerprint_of(self.data) if self.is_file else None

    def is_as_listed(self) -> bool:
        """Whether it still has the size that was listed, and is not empty or missing."""
        return 1 < self.size == _size(self.data)

    def has_changed(self, fingerprint: Fingerprint | None, taken_ns: int | None) -> bool:
        """Since a fingerprint was taken. Knowing when that was may save reading the file again."""
        if fingerprint and taken_ns and _has_rested(self.data, fingerprint, taken_ns):
            return False
        return self.fingerprint() != fingerprint


def _has_rested(path: Path, fingerprint: Fingerprint, taken_ns: int) -> bool:
    """Whether its times alone show that it is as it was."""
    try:
        parts = [part.stat() for part in files_of(path)]
    except OSError:
        return False
    return (
        sum(part.st_size for part in parts) == fingerprint.size
        and max(part.st_mtime_ns for part in parts) == fingerprint.modified_ns
        and all(max(part.st_mtime_ns, part.st_ctime_ns) < taken_ns - TICK_NS for part in parts)
    )


def fingerprint_of(path: Path) -> Fingerprint | None:
    """Archives and loggers can give different files one size and time, hence the checksum."""
    size = checksum = 0
    times = []
    try:
        for part in files_of(path):
            with part.open("rb") as file:
                status, head = os.fstat(file.fileno()), file.read(END_BYTES)
                file.seek(max(status.st_size - END_BYTES, len(head)))
                checksum = zlib.crc32(file.read(END_BYTES), zlib.crc32(head, checksum))
            size += status.st_size
            times.append(status.st_mtime_ns)
    except OSError:
        return None  # reading it will say why
    return Fingerprint(size, checksum, max(times))


@dataclass
class Listing:
    sources: list[Source] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # name -> message
    passed_over: dict[str, str] = field(default_factory=dict)  # name -> what it was taken for


def list_sources(given: Any, output: Path | None, format: str | None) -> Listing:
    """Each source once, in the order given. `output` is a resolved path."""
    listing, keys = Listing(), Keys(output.parent if output else None)
    taken: set[str] = set()
    passed_over: dict[Path, str] = {}
    items = _items(given)
    for place, item in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            name = f"array[{place}]" if len(items) > 1 else "array"
            listing.sources.append(Source(name, f"<{name}>", item, _size_in_memory(item)))
            continue
        if pipe := pipe_named(item):
            name = spelled(str(pipe))
            if (key := f"<{name}>") not in taken:
                taken.add(key)
                listing.sources.append(Source(name, key, pipe, size=1))
            continue
        try:
            for path in _files(os.fspath(item), output, len(items) == 1, passed_over, format):
                if (key := keys.of(path)) not in taken:
                    taken.add(key)
                    listing.sources.append(Source(spelled(path), key, path, _size(path)))
        except ReadError as error:
            listing.missing[spelled(item)] = printable(str(error))
    listing.passed_over = {
        spelled(path): kind for path, kind in passed_over.items() if keys.of(path) not in taken
    }
    return listing


def _items(given: Any) -> list[Any]:
    listed = given if isinstance(given, list | tuple) else [given]
    if listed and "GroupBy" in type(listed[0]).__name__:
        raise ReadError(
            "a table's groups are no source; give the table, and its ids' column as by="
        )
    if isinstance(given, Iterator) and not _is_from_mne(given):  # as from Path.glob
        given = list(given)
    if not isinstance(given, list | tuple):
        return [given]
    if not given:
        raise ValueError("the list of sources is empty")
    holds_samples = isinstance(given[0], Number) or getattr(given[0], "ndim", None) == 0
    return [given] if holds_samples else list(given)


def _files(
    pattern: str, output: Path | None, alone: bool, passed_over: dict[Path, str], format: str | None
) -> Iterator[Path]:
    """A table of features is taken for a recording only if it was named, and nothing else was."""
    named = Path(pattern).expanduser() if alone else None
    output_file = output and _identity(output)
    for path in find_files(pattern, passed_over, format):
        if output and output_file and _identity(path) == output_file:
            if not is_feature_table(output):
                raise ValueError(f"{path} is among the recordings, so it cannot be the output")
        elif is_feature_table(path) and path != named:
            passed_over[path] = "feature tables"
        else:
            yield path


def _identity(path: Path) -> tuple[int, int] | None:
    """What a file shares with its links, and with no other file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_from_mne(item: Any) -> bool:
    return hasattr(type(item), "ch_names")


def _size_in_memory(item: Any) -> int:
    """A guess that computes nothing, for what is lazy."""
    if _is_from_mne(item):
        return 8 * len(item.ch_names) * len(item.times) * max(len(getattr(item, "events", ())), 1)
    if isinstance(item, list | tuple):
        return 8 * max(len(item), 1) * (np.size(item[0]) if item else 1)
    shape = getattr(item, "shape", None)
    if not isinstance(shape, tuple):
        return max(int(getattr(item, "nbytes", 0)) if hasattr(type(item), "nbytes") else 0, 1)
    itemsize = getattr(item.dtype, "itemsize", 8) if hasattr(type(item), "dtype") else 8
    return max(itemsize * math.prod(int(side) for side in shape if isinstance(side, Integral)), 1)


def _size(path: Path) -> int:
    try:
        return max(sum(part.stat().st_size for part in files_of(path)), 1)
    except OSError:
        return 1  # reading it will say why
