"""HDF5 files: every dataset of every group, read piece by piece."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

import h5py

from .contents import Entry
from .conventions import described
from .options import ReadOptions
from .sharing import THREAD_BYTES, Handles
from .stored import StoredArray
from .variables import Variable, rate_among, variable_entries


def open_hdf5(path: Path, resources: ExitStack) -> h5py.File:
    return resources.enter_context(h5py.File(path, "r"))


def hdf5_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    handles = cache(partial(Handles, partial(path.open, "rb"), resources))

    def directly(dataset: h5py.Dataset) -> Any:
        """h5py lets only one thread read at a time, so a large plain array is read without it."""
        is_plain = dataset.dtype.kind in "iuf" and dataset.nbytes > THREAD_BYTES
        is_plain = is_plain and dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
        offset = dataset.id.get_offset() if is_plain and dataset.id.get_storage_size() else None
        if offset is None:  # as it is in chunks, or in other files
            return dataset
        return StoredArray(dataset.shape, dataset.dtype, lambda: (handles(), offset))

    variables = _walk((), open_hdf5(path, resources), None, (), directly)
    return variable_entries(variables, options.axis, "/")


def _walk(
    path: tuple[str, ...],
    node: Any,
    fs: float | None,
    above: tuple[h5py.Group, ...],
    array: Callable,
) -> Iterator[Variable]:
    fs = rate_among(node.attrs) or fs
    if isinstance(node, h5py.Group) and node not in above:  # a link may lead back up
        for name in node:
            if isinstance(node.get(name, getlink=True), h5py.HardLink):
                yield from _walk((*path, name), node[name], fs, (*above, node), array)
            else:
                yield Variable((*path, name), "a link")
    elif isinstance(node, h5py.Dataset):
        if node.shape is None:
            yield Variable(path, "empty")
        elif h5py.check_string_dtype(node.dtype):
            yield Variable(path, "text")
        else:
            yield described(path, array(node), node.attrs, [side.label for side in node.dims], fs)
