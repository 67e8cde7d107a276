"""Arrays and DataFrames that are already in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.arrays import is_a, is_masked, library, on_host, working_dtype
from ...core.inputs import as_array
from ...core.rounding import masked_to_nan
from .clocks import PROBE, mark_clocks, rate_of_instants
from .contents import Entry, series
from .matrices import array_entries
from .options import ReadOptions


def memory_entries(source: Any, options: ReadOptions) -> list[Entry]:
    if is_a(source, "pandas", "Series"):
        source = source.to_frame()
    if is_a(source, "pandas", "DataFrame"):
        return _table_entries(source)
    array = _unmasked(source if isinstance(source, np.ndarray) else _lazy_or_converted(source))
    entries = array_entries(
        "", np.asarray(array) if type(array) is np.matrix else array, options.axis
    )
    if array.dtype.names:
        mark_clocks(entries)
    return entries


def _unmasked(array: Any) -> Any:
    """With NaN for masked numbers."""
    if not is_masked(array):
        return array
    if names := array.dtype.names:
        fields = [_unmasked(array[name]) for name in names]
        types = [
            (name, field.dtype, field.shape[array.ndim :])
            for name, field in zip(names, fields, strict=True)
        ]
        return np.rec.fromarrays(fields, types, array.shape)
    return masked_to_nan(array) if array.dtype.kind in "biuf" else array


def _lazy_or_converted(source: Any) -> Any:
    if library(source) == "torch":
        return source.detach().cpu().numpy()
    if isinstance(getattr(source, "dtype", None), np.dtype) and np.ndim(source):
        return _Foreign(source)
    return as_array(source, "it") if isinstance(source, list | tuple) else np.asarray(source)


class _Foreign:
    """An array of another library, such as CuPy, Dask or h5py, fetched a piece at a time."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        if library(array) != "dask.array":  # netCDF declares integers, and gives scaled floats
            self.dtype = self[(slice(0, 1),) * len(self.shape)].dtype
        elif array.dtype.kind in "biu":
            self.dtype = working_dtype(array)  # any block may turn out masked, and need NaN

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        return _unmasked(on_host(self.array[box]))


def _table_entries(table: Any) -> list[Entry]:
    columns: list[np.ndarray] = []

    def read(wanted: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        return [columns[column][start:stop] for column in wanted]

    entries = []
    for label, column in table.items():
        name = "/".join(map(str, label)) if isinstance(label, tuple) else str(label)
        samples, words = _samples(column)
        entries.append(series(name, len(table), samples.dtype, read, len(columns)))
        columns.append(samples)
        if len(words):
            entries[-1].fault = f"{words.iloc[0]!r} in column {name!r} is not a number"

    clocks = [_samples(table.index)[0]] if table.index.dtype.kind in "mM" else columns
    instants = next((each for each in clocks if each.dtype.kind in "mM"), np.empty(0))
    fs = rate_of_instants(lambda start, stop: instants[start:stop], len(instants))
    for entry in entries:
        entry.set_rate(fs)
    mark_clocks(entries)
    return entries


def _samples(column: Any) -> tuple[np.ndarray, Any]:
    """A column as a NumPy array with NaN for what is missing, and the words among its numbers."""
    import pandas as pd

    dtype, text = column.dtype, (np.empty(0, str), ())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return column.to_numpy(), ()
    if dtype.kind in "mM":
        return column.to_numpy(f"{dtype.kind}8[ns]"), ()
    if dtype.kind in "biuf":  # nullable or sparse
        narrow = getattr(dtype, "numpy_dtype", None) == np.float32
        return column.to_numpy(np.float32 if narrow else float, na_value=np.nan), ()
    if isinstance(dtype, pd.CategoricalDtype):
        return text

    # One stray word makes pandas keep a whole column of numbers as text.
    cells = column.astype(object)
    head = cells.dropna().iloc[:PROBE]
    if 2 * pd.to_numeric(head, errors="coerce").count() <= len(head):
        return text
    are_numbers = pd.to_numeric(cells, errors="coerce").notna()
    words = cells[~are_numbers].dropna()
    return cells.where(are_numbers, np.nan).to_numpy(float), words[words != ""]
