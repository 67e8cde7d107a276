"""NumPy's .npy and .npz files, read piece by piece and never unpickled."""

import io
import math
import os
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from .contents import Entry, require_size
from .matrices import Transposed
from .memory import lone_entries
from .options import ReadOptions
from .sharing import Handles
from .stored import Place, StoredArray
from .variables import Variable, variable_entries

OBJECTS = "Python objects, which are never unpickled"
SMALL_MEMBER = 1 << 20  # bytes; an archive's smaller arrays are unpacked in memory


def npy_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    file = Handles(partial(path.open, "rb"), resources)
    array = _array(file.first, os.fstat(file.first.fileno()).st_size, lambda: (file, 0))
    if array is OBJECTS:
        raise ValueError(f"it holds {OBJECTS}")
    return lone_entries(Variable(("",), array), options, resources, may_have_clock=True)


def npz_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    handles = Handles(partial(path.open, "rb"), resources)
    file = handles.first
    if not zipfile.is_zipfile(file):
        raise ValueError("truncated, or not an .npz archive")
    archive = resources.enter_context(zipfile.ZipFile(file))

    @cache
    def locate(member: zipfile.ZipInfo) -> Place:
        if member.file_size <= SMALL_MEMBER:
            return io.BytesIO(archive.read(member)), 0
        if member.compress_type == zipfile.ZIP_STORED:
            with archive.open(member) as stream:  # reading it through verifies its checksum
                while stream.read(SMALL_MEMBER):
                    pass
            file.seek(member.header_offset + 26)  # to the lengths of its name and extra field
            lengths = struct.unpack("<HH", file.read(4))
            return handles, file.tell() + sum(lengths)
        # A compressed stream cannot skip from channel to channel, so it is unpacked to disk.
        unpacked = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with archive.open(member) as stream:
            shutil.copyfileobj(stream, unpacked)
        return unpacked, 0

    def variable(member: zipfile.ZipInfo) -> Variable:
        if not member.filename.endswith(".npy"):
            return Variable((member.filename,), "not an array")
        with archive.open(member) as stream:
            array = _array(stream, member.file_size, lambda: locate(member))
        return Variable(tuple(member.filename.removesuffix(".npy").split("/")), array)

    return variable_entries(map(variable, archive.infolist()), options.axis, "/")


def _array(header: IO[bytes], size: int, locate: Callable[[], Place]) -> Any:
    """The array that `header` describes. `locate` gives a file and where in it the header is."""
    version = npy_format.read_magic(header)
    length = header.read(2 if version == (1, 0) else 4)
    text = header.read(min(int.from_bytes(length, "little"), size))
    shape, fortran_order, dtype = _described(version, length + text)
    if dtype.hasobject:
        return OBJECTS
    header_size = header.tell()
    require_size(size, header_size + math.prod(shape) * dtype.itemsize)

    def samples() -> Place:
        file, origin = locate()
        return file, origin + header_size

    if fortran_order:
        return Transposed(StoredArray(shape[::-1], dtype, samples))
    return StoredArray(shape, dtype, samples)


@lru_cache(maxsize=256)  # the files of a folder share their headers, which are slow to parse
def _described(version: tuple[int, int], header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_first = version == (1, 0)
    read = npy_format.read_array_header_1_0 if is_first else npy_format.read_array_header_2_0
    shape, fortran_order, dtype = read(io.BytesIO(header))
    if version == (3, 0) and dtype.names:  # 2.0 in UTF-8, for which NumPy has no public reader
        dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
    return shape, fortran_order, dtype
