"""The channels of an array: which way time runs, and how to cut pieces from it.

An array here is anything with a shape and a dtype that can be sliced, in memory or on disk.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from .contents import Entry, describe_type, series, times
from .stored import StoredArray

MOST_CHANNELS = 64  # that a matrix may have for its time axis to go without saying
PIECE_SAMPLES = 1 << 21


def array_entries(name: str, array: Any, axis: int | None) -> list[Entry]:
    """An entry a channel: `name[0]`, `name[1]` and so on, or `0`, `1` if the array has no name."""
    shape, dtype, label = tuple(array.shape), array.dtype, name or "0"
    if dtype.names:
        return [
            entry
            for field in dtype.names
            for entry in array_entries(
                f"{name}.{field}" if name else field, _Field(array, field), 0
            )
        ]
    if dtype.kind in "mM" and len(shape) == 1:
        origin = array[(slice(0, 1),)] if dtype.kind == "M" else np.timedelta64(0)
        return [times(label, shape[0], partial(_seconds, array, origin), 0)]
    if dtype.kind not in "biuf":
        return [Entry(label, left_out=describe_type(dtype))]
    if math.prod(shape) <= 1:
        return [Entry(label, left_out="scalar" if math.prod(shape) else "empty")]
    try:
        time = _time_axis(shape, axis)
    except ValueError as error:
        return [Entry(label, fault=f"{name or 'the array'} has shape {shape}, {error}")]

    places = list(product(*map(range, shape[:time] + shape[time + 1 :])))
    reader, apart = partial(_read, array, time, places), _is_stored_along(array, time)
    if len(places) == 1:
        return [series(label, shape[time], dtype, reader, 0, lies_apart=apart)]
    entries = []
    for column, place in enumerate(places):
        index = ",".join(map(str, place))
        label = f"{name}[{index}]" if name else index
        entries.append(series(label, shape[time], dtype, reader, column, lies_apart=apart))
        entries[-1].group = name
    return entries


def refuse_absent_axis(axis: int | None, dimensions: int) -> None:
    if axis is not None and not -dimensions <= axis < dimensions:
        raise ValueError(f"axis={axis} (--axis) cannot apply: no array in it has such an axis")


def _seconds(array: Any, origin: Any, _: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
    return [(array[(slice(start, stop),)] - origin) / np.timedelta64(1, "s")]


def _time_axis(shape: tuple[int, ...], axis: int | None) -> int:
    longest = max(shape)
    channels = math.prod(shape) // longest
    if channels == 1:  # a vector, which a file may hold beside the matrix that `axis` is for
        return shape.index(longest)
    if axis is not None:
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"so it has no axis {axis}")
        return axis % len(shape)
    if channels > MOST_CHANNELS or shape.count(longest) > 1:
        raise ValueError(
            "so time could run either way; "
            f"give its axis, such as axis=0 or axis={len(shape) - 1} (--axis)"
        )
    return shape.index(longest)


def _is_stored_along(array: Any, axis: int) -> bool:
    """Whether the values along an axis are known to follow one another, with none between."""
    if isinstance(array, Transposed):
        return _is_stored_along(array.stored, len(array.shape) - 1 - axis)
    if isinstance(array, np.ndarray):
        return array.strides[axis] == array.itemsize
    return isinstance(array, StoredArray) and math.prod(array.shape[axis + 1 :]) == 1


def _read(
    array: Any,
    time: int,
    places: Sequence[tuple[int, ...]],
    columns: Sequence[int],
    start: int,
    stop: int,
) -> list[np.ndarray]:
    wanted = [places[column] for column in columns]
    if isinstance(array, np.ndarray):
        rows = _time_last(array, time)
        return [rows[place][start:stop] for place in wanted]

    # One read of the box around the wanted channels, unless that is large and mostly others.
    sides = [slice(min(indices), max(indices) + 1) for indices in zip(*wanted, strict=True)]
    width = math.prod(side.stop - side.start for side in sides)
    if width > 2 * len(wanted) and width * (stop - start) > PIECE_SAMPLES:
        return [_read(array, time, places, [column], start, stop)[0] for column in columns]
    box = _time_last(array[(*sides[:time], slice(start, stop), *sides[time:])], time)
    return [
        box[tuple(index - side.start for index, side in zip(place, sides, strict=True))]
        for place in wanted
    ]


def _time_last(array: np.ndarray, time: int) -> np.ndarray:
    return array if time == array.ndim - 1 else np.moveaxis(array, time, -1)


class _Field:
    """One field of an array of records."""

    def __init__(self, records: Any, field: str) -> None:
        self.records, self.field = records, field
        self.shape = records.shape + records.dtype[field].shape
        self.dtype = records.dtype[field].base

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        outer = len(self.records.shape)
        return self.records[box[:outer]][self.field][(..., *box[outer:])].copy()


@dataclass
class Sliced:
    """An array whose pieces come from a function of a slice for each axis."""

    shape: tuple[int, ...]
    dtype: np.dtype
    fetch: Callable[[tuple[slice, ...]], np.ndarray]

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        return self.fetch(box)


class Transposed:
    """An array that is stored column by column, as Fortran and MATLAB do."""

    def __init__(self, stored: Any) -> None:
        self.stored, self.shape, self.dtype = stored, stored.shape[::-1], stored.dtype

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        return self.stored[box[::-1]].T
