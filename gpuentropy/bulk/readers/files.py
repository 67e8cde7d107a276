"""The reader for each kind of file."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    module: str  # it is imported, and so is its library, when first needed
    suffixes: str
    options: tuple[str, ...] = ()  # those that it takes, besides the ones that every format does
    is_thread_safe: bool = True


SPELLING = ("separator", "encoding")
LAYOUT = ("decimal", "header", "skip_rows", "skip_footer", "empty_rows", "ragged")
ARRAYS, TABLES = ("axis",), ("axis", "by")

FORMATS = {
    "text": Format(
        "text", ".csv .tsv .txt .dat .asc .lvm", (*TABLES, "missing", *LAYOUT, *SPELLING)
    ),
    "excel": Format("excel", ".xlsx .xlsm .xlsb .xls .ods", (*TABLES, "missing", *LAYOUT)),
    "parquet": Format("parquet", ".parquet .pq", TABLES),
    "npy": Format("npy", ".npy", TABLES),
    "npz": Format("npy", ".npz", ARRAYS),
    "mat": Format("mat", ".mat", ARRAYS),
    "hdf5": Format("hdf5", ".h5 .hdf5 .hdf .nwb", ARRAYS),
    "netcdf": Format("netcdf", ".nc .nc4", ARRAYS, is_thread_safe=False),
    "zarr": Format("zarr", ".zarr", ARRAYS),
    "audio": Format("audio", ".wav .flac"),
    "edf": Format("edf", ".edf .bdf"),
    "tdms": Format("tdms", ".tdms"),
    "wfdb": Format("wfdb", ".hea"),
    "mne": Format(
        "mne",
        ".vhdr .fif .set .gdf .cnt .cdt .snirf .sqd .con .nxe .nedf .mff .ds",
        is_thread_safe=False,
    ),
}
BY_SUFFIX = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes.split()}
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
FOLDERS = (".zarr", ".mff", ".ds")  # recordings that are folders
# For a header, the suffixes of the files beside it that may hold its samples.
PARTS = {".hea": (".dat", ".mat"), ".vhdr": (".eeg", ".dat", ".vmrk"), ".set": (".fdt",)}
KINDS = ", ".join(BY_SUFFIX)


def format_named(name: str) -> str:
    """A format's own name, from that or from one of its suffixes."""
    spelled = str(name).lower().removeprefix(".")
    if found := (spelled if spelled in FORMATS else BY_SUFFIX.get(f".{spelled}")):
        return found
    raise ValueError(f"format must be one of {', '.join(FORMATS)}, or a suffix, not {name!r}")


def format_by_suffix(path: Path) -> str | None:
    if (suffix := path.suffix.lower()) not in COMPRESSED:
        return BY_SUFFIX.get(suffix)
    found = BY_SUFFIX.get(Path(path.stem).suffix.lower())
    return found if found == "text" or path.name.lower().endswith(".fif.gz") else None


@cache
def reader_of(name: str) -> Callable:
    return getattr(import_module(f".{FORMATS[name].module}", __package__), f"{name}_entries")


def header_of(path: Path) -> Path | None:
    """The file that describes this one's samples, as WFDB's `100.hea` does `100.dat`."""
    own = path.suffix.lower()
    headers = [_beside(path, suffix) for suffix, parts in PARTS.items() if own in parts]
    return next(filter(Path.is_file, headers), None)


def files_of(path: Path) -> list[Path]:
    """Every file that a recording's samples depend on, given its header if it has one."""
    if (own := path.suffix.lower()) in FOLDERS:
        return sorted(filter(Path.is_file, path.rglob("*"))) or [path]
    return [path, *filter(Path.is_file, [_beside(path, suffix) for suffix in PARTS.get(own, ())])]


def _beside(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
