"""Tables of Arrow columns, and the NumPy types of their cells."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol

import numpy as np
import pyarrow as pa

from ...core.arrays import FLOAT64
from . import contents
from .sharing import in_parts, landing


class Table(Protocol):
    schema: pa.Schema
    length: int

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[pa.ChunkedArray]: ...


def pieces(
    table: Table, columns: Sequence[int], rows: int = 0
) -> Iterator[tuple[int, list[pa.ChunkedArray]]]:
    """Some columns, a piece at a time, with the row where it starts."""
    rows = rows or contents.PIECE_ROWS
    for start in range(0, table.length, rows):
        yield start, table.read(columns, start, min(start + rows, table.length))


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


@cache
def numpy_type(kind: pa.DataType, may_have_nulls: bool = True) -> np.dtype:
    types = pa.types
    if types.is_dictionary(kind) or is_text(kind):
        return np.dtype(str)
    if types.is_temporal(kind):
        return np.dtype("M8" if types.is_timestamp(kind) or types.is_date(kind) else "m8")
    is_whole = types.is_integer(kind) or types.is_boolean(kind)
    if types.is_decimal(kind) or (is_whole and may_have_nulls):
        return np.dtype(float)  # to hold NaN
    return np.dtype(kind.to_pandas_dtype() if is_whole or types.is_floating(kind) else object)


def to_numpy(array: pa.ChunkedArray, dtype: np.dtype = FLOAT64) -> np.ndarray:
    values = _values(array.chunk(0)) if array.num_chunks == 1 else array.to_numpy()
    return values.astype(dtype, copy=False)


def _values(chunk: pa.Array) -> np.ndarray:
    """Arrow's own way imports pandas, which doubles the time that a process takes to start."""
    if chunk.null_count or not (len(chunk) and is_number(chunk.type)):
        return chunk.to_numpy(zero_copy_only=False)
    dtype = numpy_type(chunk.type, may_have_nulls=False)
    values = np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)
    values.flags.writeable = False
    return values


def side_by_side(arrays: Sequence[pa.ChunkedArray], dtype: np.dtype) -> np.ndarray:
    """Columns of numbers as the rows of one array. Arrow joins chunks at a quarter of the speed."""
    rows = landing([len(arrays), len(arrays[0])], dtype)

    def copy(part: slice) -> None:
        for array, row in zip(arrays, rows, strict=True):
            chunks = list(map(_values, array[part].chunks))
            np.concatenate(chunks, out=row[part], casting="unsafe")

    in_parts(copy, rows.shape[1], rows.nbytes)
    return rows


def plain(array: pa.ChunkedArray) -> pa.Array:
    """In one piece, and of a type that Arrow's functions take."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    return (array.cast(pa.large_string()) if is_text(array.type) else array).combine_chunks()
