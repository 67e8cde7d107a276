"""HDF5 files: every dataset of every group, read piece by piece."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py

from .clocks import is_rate_name, stated_rate
from .contents import Entry
from .options import ReadOptions
from .variables import Variable, variable_entries


def open_hdf5(path: Path, resources: ExitStack) -> h5py.File:
    return resources.enter_context(h5py.File(path, "r"))


def hdf5_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    variables = _walk((), open_hdf5(path, resources), None, ())
    return variable_entries(variables, options.axis, "/")


def _walk(
    path: tuple[str, ...], node: Any, fs: float | None, above: tuple[h5py.Group, ...]
) -> Iterator[Variable]:
    fs = stated_rate((name, node.attrs[name]) for name in node.attrs if is_rate_name(name)) or fs
    if isinstance(node, h5py.Group) and node not in above:  # a link may lead back up
        for name in node:
            if isinstance(node.get(name, getlink=True), h5py.HardLink):
                yield from _walk((*path, name), node[name], fs, (*above, node))
            else:
                yield Variable((*path, name), "a link")
    elif isinstance(node, h5py.Dataset):
        if node.shape is None:
            yield Variable(path, "empty")
        else:
            yield Variable(path, "text" if h5py.check_string_dtype(node.dtype) else node, fs)
