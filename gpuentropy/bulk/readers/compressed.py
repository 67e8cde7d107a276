"""A file's bytes, decompressed as they are read if its suffix says so."""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def open_bytes(path: Path, resources: ExitStack) -> Any:
    file, suffix = resources.enter_context(path.open("rb")), path.suffix.lower()
    if suffix in MODULES:
        return import_module(MODULES[suffix]).open(file)
    if suffix == ".zst":
        return pa.CompressedInputStream(file, "zstd")
    if suffix == ".zip":
        archive = resources.enter_context(import_module("zipfile").ZipFile(file))
        # Archives made on a Mac have a hidden twin of each file.
        names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) != 1:
            raise ValueError(f"it is an archive of {len(names):,} files; unpack it first")
        return archive.open(names[0])
    return file
