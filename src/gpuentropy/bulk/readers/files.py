"""Finding recordings, and the reader for each kind of file."""

import glob
import os
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from .contents import Entry, ReadError
from .options import ReadOptions

# suffix -> (module, function). A module, and so its library, is imported when first needed.
FORMATS = {
    ".npy": ("npy", "npy_entries"),
    ".npz": ("npy", "npz_entries"),
    ".mat": ("mat", "mat_entries"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], ("hdf5", "hdf5_entries")),
    **dict.fromkeys([".parquet", ".pq"], ("parquet", "parquet_entries")),
    **dict.fromkeys([".wav", ".flac"], ("audio", "audio_entries")),
    **dict.fromkeys([".edf", ".bdf"], ("edf", "edf_entries")),
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".asc"], ("text", "text_entries")),
}
KINDS = ", ".join(FORMATS)


def reader_for(path: Path) -> Callable[[Path, ReadOptions, ExitStack], list[Entry]]:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"not a kind of file that can be read; those end in {KINDS}")
    module, function = FORMATS[path.suffix.lower()]
    return getattr(import_module(f".{module}", __package__), function)


def find_files(source: str | Path) -> list[Path]:
    """The files that a path, a glob or a folder stands for, sorted.

    A folder gives the recordings in it and below it, without hidden files and folders.
    """
    path = Path(source).expanduser()
    if path.is_dir():
        found = _below(path)
    elif path.exists():
        return [path]
    elif any(wildcard in str(path) for wildcard in "*?["):
        found = set()
        # The folders that exist are meant literally, even with brackets in their names.
        root = next(parent for parent in path.parents if parent.is_dir())
        pattern = str(path.relative_to(root))
        for match in map(root.joinpath, glob.iglob(pattern, root_dir=root, recursive=True)):  # noqa: PTH207
            if match.is_dir():
                found |= _below(match)
            elif match.suffix.lower() in FORMATS:
                found.add(match)
    else:
        raise ReadError(f"{source}: no such file or folder")
    if not found:
        raise ReadError(f"{source}: no recordings found; their names end in {KINDS}")
    return sorted(found)


def _below(folder: Path) -> set[Path]:
    def refuse(error: OSError) -> None:
        raise ReadError(f"{error.filename}: {error.strerror}") from error

    found: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "."]
        paths = (Path(parent, name) for name in names if name[0] != ".")
        found.update(path for path in paths if path.suffix.lower() in FORMATS)
    return found
