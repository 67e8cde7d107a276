"""What the attributes of an HDF5, netCDF or Zarr array say, by the CF conventions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .matrices import Sliced
from .variables import Variable

GAP_ATTRIBUTES = ("_FillValue", "missing_value")


def described(
    path: tuple[str, ...],
    array: Any,
    attributes: Mapping[str, Any],
    dimensions: Sequence[Any] = (),
    fs: float | None = None,
) -> Variable:
    """An array as it is stored, with its gaps and its scale applied."""
    found = set(attributes)  # h5py is slow to look each one up
    gaps = [_numbers(attributes[name]) for name in GAP_ATTRIBUTES if name in found]
    packing = {
        name: _numbers(attributes[name]) for name in ("scale_factor", "add_offset") if name in found
    }
    was_whole = array.dtype.kind in "iu" and bool(gaps) and not packing
    if array.dtype.kind in "iuf" and (gaps or packing):
        if any(len(value) != 1 for value in packing.values()):
            raise ValueError(f"the scale_factor or add_offset of {path[-1]!r} is not one number")
        array = _unpacked(array, gaps, **packing)
    unit = next((attributes[name] for name in ("units", "unit") if name in found), "")
    unit = unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)
    return Variable(path, array, fs, unit, tuple(map(str, dimensions)), was_whole)


def _numbers(value: Any) -> np.ndarray:
    values = np.ravel(value)
    return values if values.dtype.kind in "iuf" else values.astype(float)


def _unpacked(
    stored: Any, gaps: list[np.ndarray], scale_factor: Any = None, add_offset: Any = None
) -> Sliced:
    is_as_stored = stored.dtype.kind == "f" and scale_factor is None and add_offset is None
    dtype = np.dtype(stored.dtype if is_as_stored else float)

    def fetch(box: tuple[slice, ...]) -> np.ndarray:
        raw = np.asarray(stored[box])
        values = raw.astype(dtype)
        for gap in gaps:  # -999.9 as float32 is not -999.9 as float64
            values[np.isin(raw, gap.astype(raw.dtype) if raw.dtype.kind == "f" else gap)] = np.nan
        if scale_factor is not None:
            values *= scale_factor[0]
        if add_offset is not None:
            values += add_offset[0]
        return values

    return Sliced(tuple(stored.shape), dtype, fetch)
