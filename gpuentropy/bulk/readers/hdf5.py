"""HDF5 files: every dataset of every group, read piece by piece."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py

from .contents import Entry
from .conventions import described
from .options import ReadOptions
from .variables import Variable, rate_among, variable_entries


def open_hdf5(path: Path, resources: ExitStack) -> h5py.File:
    return resources.enter_context(h5py.File(path, "r"))


def hdf5_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    variables = _walk((), open_hdf5(path, resources), None, ())
    return variable_entries(variables, options.axis, "/")


def _walk(
    path: tuple[str, ...], node: Any, fs: float | None, above: tuple[h5py.Group, ...]
) -> Iterator[Variable]:
    fs = rate_among(node.attrs) or fs
    if isinstance(node, h5py.Group) and node not in above:  # a link may lead back up
        for name in node:
            if isinstance(node.get(name, getlink=True), h5py.HardLink):
                yield from _walk((*path, name), node[name], fs, (*above, node))
            else:
                yield Variable((*path, name), "a link")
    elif isinstance(node, h5py.Dataset):
        if node.shape is None:
            yield Variable(path, "empty")
        elif h5py.check_string_dtype(node.dtype):
            yield Variable(path, "text")
        else:
            yield described(path, node, node.attrs, [side.label for side in node.dims], fs)
