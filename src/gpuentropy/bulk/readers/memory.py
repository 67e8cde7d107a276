"""Arrays and DataFrames that are already in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.arrays import as_floats, is_a, is_masked, library, working_dtype
from .clocks import mark_clocks, rate_of_instants
from .contents import Entry, series
from .matrices import array_entries
from .options import ReadOptions


def memory_entries(source: Any, options: ReadOptions) -> list[Entry]:
    if is_a(source, "pandas", "Series"):
        source = source.to_frame()
    if is_a(source, "pandas", "DataFrame"):
        return _table_entries(source)
    array = source if isinstance(source, np.ndarray) else _lazy_or_converted(source)
    if is_masked(array):
        array = as_floats(array, working_dtype(array)) if array.dtype.kind in "biuf" else array
    entries = array_entries(
        "", np.asarray(array) if type(array) is np.matrix else array, options.axis
    )
    if array.dtype.names:
        mark_clocks(entries)
    return entries


def _lazy_or_converted(source: Any) -> Any:
    if library(source) == "torch":
        return source.detach().cpu().numpy()
    if isinstance(getattr(source, "dtype", None), np.dtype) and np.ndim(source):
        return _Foreign(source)
    return np.asarray(source)


class _Foreign:
    """An array of another library, such as CuPy, Dask or h5py, fetched a piece at a time."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        piece = self.array[box]
        return piece.get() if library(piece) == "cupy" else np.asarray(piece)


def _table_entries(table: Any) -> list[Entry]:
    names = [_label(label) for label in table.columns]
    columns = [_samples(column) for _, column in table.items()]

    def read(wanted: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        return [columns[column][start:stop] for column in wanted]

    instants = [each for each in (table.index.values, *columns) if each.dtype.kind in "mM"]
    fs = rate_of_instants(lambda a, b: instants[0][a:b], len(table)) if instants else None
    entries = [
        series(name, len(table), samples.dtype, read, column, fs)
        for column, (name, samples) in enumerate(zip(names, columns, strict=True))
    ]
    mark_clocks(entries)
    return entries


def _label(label: Any) -> str:
    return "/".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _samples(column: Any) -> np.ndarray:
    """A column as a NumPy array with NaN for what is missing, or an empty array of text."""
    from pandas.api.types import infer_dtype

    if column.dtype.kind in "mM":
        return np.asarray(column.values)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    if column.dtype.kind in "biuf":  # nullable
        dtype = getattr(column.dtype, "numpy_dtype", np.dtype(float))
        return column.to_numpy(working_dtype(np.empty(0, dtype)), na_value=np.nan)
    if infer_dtype(column) in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return column.to_numpy(float, na_value=np.nan)
    return np.empty(0, str)
