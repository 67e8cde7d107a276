"""Arrays, tables and other objects that the caller hands over."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from ...core.arrays import is_a, is_masked, library, on_host, working_dtype
from ...core.inputs import as_array
from ...core.rounding import masked_to_nan
from .contents import Entry
from .conventions import described
from .options import ReadOptions
from .variables import Variable, rate_among, variable_entries


def memory_entries(source: Any, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    is_raw, is_epochs = is_a(source, "mne.io", "BaseRaw"), is_a(source, "mne", "BaseEpochs")
    if is_raw or is_epochs:
        from .mne import epochs_entries, raw_entries

        options.refuse_all_but((), "MNE's recordings")
        return raw_entries(source) if is_raw else epochs_entries(source)
    if is_a(source, "xarray", "DataArray") or is_a(source, "xarray", "Dataset"):
        options.refuse_all_but(("axis",), "xarray's arrays")
        return variable_entries(_labelled(source), options.axis, "/", columns_may_be_clocks=False)
    if library(source) == "numpy" and not isinstance(source, np.ndarray | list | tuple):
        from .frames import as_frame, frame_entries

        if (frame := as_frame(source)) is not None:
            options.refuse_all_but(("axis", "by"), "a DataFrame")
            return frame_entries(frame, options, resources)
    if is_a(source, "h5py", "Dataset"):
        variable = described(("",), source, source.attrs, [side.label for side in source.dims])
    else:
        array = _unmasked(source if isinstance(source, np.ndarray) else _lazy_or_converted(source))
        variable = Variable(("",), np.asarray(array) if type(array) is np.matrix else array)
    return lone_entries(variable, options, resources, may_have_clock=False)


def lone_entries(
    variable: Variable, options: ReadOptions, resources: ExitStack, *, may_have_clock: bool
) -> list[Entry]:
    """The channels of an array that has no name. One of plain records is a table."""
    array = variable.array
    if (
        len(array.shape) == 1
        and array.dtype.names
        and all(array.dtype[f].kind in "biufmMUS" for f in array.dtype.names)
    ):
        from .records import record_entries

        options.refuse_all_but(("axis", "by"), "an array of records")
        return record_entries(array, options, resources)
    options.refuse_all_but(("axis",), "an array")
    return variable_entries([variable], options.axis, "/", columns_may_be_clocks=may_have_clock)


def _labelled(source: Any) -> list[Variable]:
    """xarray's arrays, and the coordinate that times them."""
    arrays = {"": source} if library(source) == "xarray" else dict(source.data_vars)
    arrays |= {
        name: source[name]
        for name in source.coords
        if str(name).lower() == "time" and source[name].ndim == 1
    }
    return [
        Variable(
            (str(name),),
            Foreign(array) if array.ndim else "scalar",
            rate_among(array.attrs) or rate_among(source.attrs),
            str(array.attrs.get("units", "")),
            tuple(map(str, array.dims)),
        )
        for name, array in arrays.items()
    ]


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
        return Foreign(source)
    return as_array(source, "it") if isinstance(source, list | tuple) else np.asarray(source)


class Foreign:
    """An array of another library, such as CuPy, Dask or netCDF, fetched a piece at a time."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        if library(array) != "dask.array":  # netCDF declares integers, and gives scaled floats
            self.dtype = self[(slice(0, 1),) * len(self.shape)].dtype
        elif array.dtype.kind in "biu":
            self.dtype = working_dtype(array)  # any block may turn out masked, and need NaN

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        return _unmasked(on_host(self.array[box]))
