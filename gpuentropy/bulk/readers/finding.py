"""The files that a path, a glob or a folder stands for."""

import glob
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from os.path import exists, isdir, isfile  # unlike Path's, they never raise
from pathlib import Path

from .contents import ReadError
from .files import FOLDERS, KINDS, format_by_suffix, header_of

OWN_FILE = re.compile(r"\.(partial(-\w+)?|gpuentropy\.json)$")  # beside a table of features
NUMBER = re.compile(r"0*([0-9]+)")


def find_files(
    source: str | Path, passed_over: dict[Path, str] | None = None, format: str | None = None
) -> list[Path]:
    """The recordings, with numbered names in the order 1, 2, 10.

    A folder gives those in it and below it. `passed_over` gains whatever else was met, and what
    it was taken for. With a `format`, a file needs no suffix to be taken.
    """
    path = Path(source).expanduser()
    if path.is_file():
        header = header_of(path)
        return [header if header and format in (None, format_by_suffix(header)) else path]
    is_store = format == "zarr" and not any(path.glob("*.zarr"))
    if path.is_dir() and (is_store or _is_one_recording(path.name)):
        return [path]
    search = _Search(format)
    if path.is_dir():
        search.take([path])
    elif path.exists():
        raise ReadError(f"{source}: it is a pipe or a device; save its samples to a file first")
    elif any(wildcard in str(path) for wildcard in "*?["):
        search.take(search.matches(path))
    else:
        raise ReadError(f"{source}: no such file or folder")
    if passed_over is not None:
        for other in sorted(search.passed_over, key=_path_order):
            passed_over[other] = search.passed_over[other]
    if not search.found:
        raise ReadError(
            f"{source}: no recordings found; their names end in {KINDS}; "
            "for other names, give format= (--format)"
        )
    return sorted(search.found, key=_path_order)


class _Search:
    def __init__(self, format: str | None) -> None:
        self.format = format
        self.found: set[Path] = set()
        self.passed_over: dict[Path, str] = {}

    def matches(self, pattern: Path) -> list[Path]:
        """glob's own `**` would follow a loop of links for ever, so it gets a part at a time."""
        # The folders that exist are meant literally, even with brackets in their names.
        root = next(parent for parent in pattern.parents if parent.is_dir())
        paths = [root]
        for part in pattern.relative_to(root).parts:
            if part == "**":
                paths = [folder for folder, _ in _walk(filter(isdir, paths), self._unreadable)]
            else:
                paths = [path / name for path in paths for name in glob.iglob(part, root_dir=path)]  # noqa: PTH207
        return paths

    def take(self, paths: Iterable[Path]) -> None:
        folders = []
        for path in paths:
            if isdir(path) and not _is_one_recording(path.name):  # noqa: PTH112
                folders.append(path)
            else:
                self._take_file(path, is_named=True)
        for folder, names in _walk(folders, _refuse):
            for name in names:
                if _is_hidden(name):
                    self.passed_over[folder / name] = "hidden"
                else:
                    self._take_file(folder / name)

    def _take_file(self, path: Path, *, is_named: bool = False) -> None:
        """A broken link with a recording's name is taken, so that it fails as a missing file."""
        is_file = isfile(path) or (_is_one_recording(path.name) and isdir(path))  # noqa: PTH112, PTH113
        if not is_file and exists(path):  # noqa: PTH110
            self.passed_over[path] = "pipes or devices"
        elif self._is_wanted(header := header_of(path) or path, is_named and header == path):
            self.found.add(header)
        else:
            self.passed_over[path] = "other kinds of file" if is_file else "broken links"

    def _is_wanted(self, path: Path, is_named: bool) -> bool:
        """A folder's files keep the format that their suffix names, even if another is given."""
        own = format_by_suffix(path)
        if self.format in (None, own):
            return own is not None
        return (is_named or own is None) and not OWN_FILE.search(path.name)

    def _unreadable(self, error: OSError) -> None:
        self.passed_over[Path(error.filename)] = "unreadable folders"


def _walk(
    roots: Iterable[Path], on_error: Callable[[OSError], None]
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder once, with the names in it that are not walked: all but ordinary folders.

    Links are followed last, so that a folder keeps its own name if it can.
    """
    plain, linked, seen = deque[Path](), deque[Path](), set()

    def enqueue(folders: Iterable[Path]) -> None:
        for folder in sorted(folders, key=_path_order):
            (linked if os.path.islink(folder) else plain).append(folder)  # noqa: PTH114

    enqueue(roots)
    while plain or linked:
        folder = (plain or linked).popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        for _, folders, files in os.walk(folder, onerror=on_error):
            closed = [name for name in folders if _is_hidden(name) or _is_one_recording(name)]
            enqueue(folder / name for name in folders if name not in closed)
            yield folder, [*files, *closed]
            break


def _refuse(error: OSError) -> None:
    raise ReadError(f"{error.filename}: {error.strerror}") from error


def _is_one_recording(folder: str) -> bool:
    return folder.lower().endswith(FOLDERS)


def _is_hidden(name: str) -> bool:
    return name.startswith(".")


def _path_order(path: Path) -> list[tuple[str, str]]:
    return [_name_order(part) for part in path.parts]


@lru_cache(maxsize=256)  # the files of a folder share its names
def _name_order(name: str) -> tuple[str, str]:
    """Numbers sort by size once each has its count of digits in front. The name breaks ties."""
    return NUMBER.sub(lambda number: f"{len(number[1]):03}{number[1]}", name), name
