"""From what the user named to a list of files and arrays."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from .formats import is_feature_table
from .readers import ReadError, find_files
from .records import Fingerprint

END_BYTES = 2**16


@dataclass(frozen=True)
class Source:
    name: str
    key: str
    data: Any  # a Path, an array or a DataFrame
    size: int  # about how many bytes, to estimate the job from its first sources

    @property
    def is_file(self) -> bool:
        return isinstance(self.data, Path)

    def fingerprint(self) -> Fingerprint | None:
        """Archives and loggers can give different files one size and time, hence the checksum."""
        if not self.is_file:
            return None
        try:
            with self.data.open("rb") as file:
                status, head = os.fstat(file.fileno()), file.read(END_BYTES)
                file.seek(max(status.st_size - END_BYTES, len(head)))
                checksum = zlib.crc32(file.read(END_BYTES), zlib.crc32(head))
        except OSError:
            return None  # reading it will say why
        return Fingerprint(status.st_size, checksum, status.st_mtime_ns)


@dataclass
class Listing:
    sources: list[Source] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # name -> message
    tables: list[str] = field(default_factory=list)  # of features, which are passed over


def list_sources(given: Any, output: Path | None) -> Listing:
    """Each source once, in the order given. `output` is a resolved path."""
    listing, keys = Listing(), set()
    items = _items(given)
    for place, item in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            name = f"array[{place}]" if len(items) > 1 else "array"
            size = getattr(item, "nbytes", None) or 8 * np.size(item)
            listing.sources.append(Source(name, f"<{name}>", item, max(int(size), 1)))
            continue
        try:
            for source in _files(os.fspath(item), output, len(items) == 1, listing.tables):
                if source.key not in keys:
                    keys.add(source.key)
                    listing.sources.append(source)
        except ReadError as error:
            listing.missing[printable(item)] = printable(str(error))
    return listing


def printable(name: str | os.PathLike) -> str:
    """A file's name may hold bytes that are not text."""
    return os.fspath(name).encode(errors="surrogateescape").decode(errors="backslashreplace")


def _items(given: Any) -> list[Any]:
    if isinstance(given, Iterator):  # as from Path.glob
        given = list(given)
    if not isinstance(given, list | tuple):
        return [given]
    if not given:
        raise ValueError("the list of sources is empty")
    holds_samples = isinstance(given[0], Number) or getattr(given[0], "ndim", None) == 0
    return [given] if holds_samples else list(given)


def _files(pattern: str, output: Path | None, alone: bool, tables: list[str]) -> Iterator[Source]:
    """A table of features is taken for a recording only if it was named, and nothing else was."""
    named = Path(pattern).expanduser() if alone else None
    folder_key = cache(partial(_folder_key, output=output))
    for path in find_files(pattern):
        if output and _is_same(path, output):
            if not is_feature_table(output):
                raise ValueError(f"{path} is among the recordings, so it cannot be the output")
        elif path != named and is_feature_table(path):
            tables.append(printable(path))
        else:
            # A link to a file is a source of its own, since its name may label the recording.
            key = (folder_key(path.parent) / path.name).as_posix()
            yield Source(printable(path), printable(key), path, _size(path))


def _is_same(path: Path, output: Path) -> bool:
    try:
        return output.samefile(path)
    except OSError:
        return False


def _folder_key(folder: Path, output: Path | None) -> Path:
    """The same however it was spelled, and relative to the output if it can be."""
    folder = folder.resolve()
    if output and output.anchor == folder.anchor:
        return Path(os.path.relpath(folder, output.parent))
    return folder


def _size(path: Path) -> int:
    try:
        return max(path.stat().st_size, 1)
    except OSError:
        return 1  # reading it will say why
