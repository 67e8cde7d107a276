"""MATLAB's .mat files. Version 7.3 is HDF5 and is read piece by piece; older ones load whole."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from .contents import Entry
from .matrices import Transposed
from .options import ReadOptions
from .variables import Variable, variable_entries

NUMERIC_CLASSES = {"double", "single", "logical"}
NUMERIC_CLASSES |= {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def mat_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] < 2:
            try:
                loaded = matlab.loadmat(file)
            except OSError as error:
                raise ValueError(f"truncated or damaged ({error})") from error
            named = ((name, value) for name, value in loaded.items() if name[:2] != "__")
            variables = [found for name, value in named for found in _walk((name,), value)]
            return variable_entries(variables, options.axis, ".")

    from .hdf5 import open_hdf5

    root = open_hdf5(path, resources)
    names = (name for name in root if name[0] != "#")  # "#refs#" holds the contents of cells
    variables = [found for name in names for found in _walk_hdf5((name,), root[name])]
    return variable_entries(variables, options.axis, ".")


def _walk(path: tuple[str, ...], value: Any) -> Iterator[Variable]:
    if type(value) is not np.ndarray:
        yield Variable(path, "a sparse matrix" if hasattr(value, "nnz") else "a MATLAB object")
    elif value.dtype.names:
        for place, record in _elements(value):
            for field in value.dtype.names:
                yield from _walk((*path, *place, field), record[field])
    elif value.dtype.hasobject:
        for place, cell in _elements(value):
            yield from _walk((*path, *place), cell)
    else:
        yield Variable(path, value)


def _elements(cells: np.ndarray) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The elements of a cell or struct array in MATLAB's order, numbered if there are several."""
    for index, element in enumerate(cells.ravel(order="F")):
        yield ((f"[{index}]",) if cells.size > 1 else ()), element


def _walk_hdf5(path: tuple[str, ...], node: Any) -> Iterator[Variable]:
    kind = np.asarray(node.attrs.get("MATLAB_class", "")).astype(str).item()
    if "MATLAB_empty" in node.attrs:
        yield Variable(path, "empty")
    elif "MATLAB_sparse" in node.attrs:
        yield Variable(path, "a sparse matrix")
    elif kind == "char":
        yield Variable(path, "text")
    elif kind not in {"", "struct", "cell", *NUMERIC_CLASSES}:
        yield Variable(path, "a MATLAB object")
    elif not hasattr(node, "dtype"):
        for field in node:
            yield from _walk_hdf5((*path, field), node[field])
    elif node.dtype.hasobject:
        for place, reference in _elements(node[...].T):
            # References without a class are one field of every element of a struct array.
            inner = (*path, *place) if kind else (*path[:-1], *place, path[-1])
            yield from _walk_hdf5(inner, node.file[reference])
    else:
        yield Variable(path, "complex numbers" if node.dtype.names else Transposed(node))
