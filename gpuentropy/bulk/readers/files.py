"""The reader for each kind of file."""

from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from .contents import Entry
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
