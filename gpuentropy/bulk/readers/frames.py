"""DataFrames: pandas' and Dask's, and through narwhals those of polars, Arrow and others."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
import pyarrow as pa

from ...core.arrays import is_a
from .arrow import is_text, plain
from .cells import NUMERAL, numbers
from .contents import Entry, describe_type
from .options import ReadOptions
from .spool import Spool
from .tables import Heading, table_entries

EXAMPLES = 1024  # cells that show whether a column of text is numbers


def as_frame(source: Any) -> Any:
    """The source as a table of pandas or narwhals, or None if it is no table."""
    if is_a(source, "pandas", "Series") or is_a(source, "dask.dataframe", "Series"):
        source = source.to_frame()
    if is_a(source, "pandas", "DataFrame") or is_a(source, "dask.dataframe", "DataFrame"):
        return source
    if isinstance(source, pa.Array | pa.ChunkedArray):
        source = pa.table({"0": source})
    if isinstance(source, pa.RecordBatch):
        source = pa.table(source)
    frame = nw.from_native(source, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        return frame.to_frame()
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def frame_entries(frame: Any, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    table, is_dask = Spool(resources), is_a(frame, "dask.dataframe", "DataFrame")
    headings: list[Heading] = []
    spelled: list[int] = []  # the columns that hold numbers as text
    for found, columns in _parts(frame):
        if not columns or not len(columns[0]):
            continue
        if not headings:
            headings, ids = found, options.by or ()  # which stay text
            spelled = [
                c for c, x in enumerate(columns) if found[c].name not in ids and _are_numbers(x)
            ]
        for c in spelled:
            columns[c] = _as_numbers(columns[c], headings[c])
        for heading, column in zip(headings, columns, strict=True):
            heading.may_have_nulls = is_dask or column.null_count > 0
        if is_dask:  # its partitions each have their own categories
            columns = [
                x.cast(pa.string()) if pa.types.is_dictionary(x.type) else x for x in columns
            ]
        block = pa.table(columns, list(map(str, range(len(columns)))))
        table.add(block.cast(table.schema) if table.length else block)
    if not table.length:
        raise ValueError("it has no rows")
    return table_entries(table, headings, options, resources)


def _parts(frame: Any) -> Iterable[tuple[list[Heading], list[pa.ChunkedArray]]]:
    if is_a(frame, "pandas", "DataFrame"):
        return [_pandas_columns(frame)]
    if is_a(frame, "dask.dataframe", "DataFrame"):  # a partition at a time, to bound the memory
        return (_pandas_columns(part.compute()) for part in frame.to_delayed())
    table = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_arrow()
    return [([Heading(name or "0") for name in table.column_names], table.columns)]


def _pandas_columns(frame: Any) -> tuple[list[Heading], list[pa.ChunkedArray]]:
    """narwhals would drop the index, and refuse repeated names and columns of mixed types."""
    headings = [
        Heading("/".join(map(str, label)) if isinstance(label, tuple) else str(label))
        for label in frame
    ]
    columns = [column for _, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None or frame.index.nlevels > 1 or frame.index.dtype.kind in "mMf":
            headings.append(Heading("index" if name is None else str(name), left_out="index"))
            columns.append(frame.index.get_level_values(level))
    return headings, [
        pa.chunked_array(_from_pandas(*each)) for each in zip(columns, headings, strict=True)
    ]


def _from_pandas(column: Any, heading: Heading) -> list[pa.Array] | pa.ChunkedArray:
    if is_a(column.dtype, "pandas", "SparseDtype"):
        column = np.asarray(column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        native = column.dtype.newbyteorder("=")  # Arrow has no other order, and no long double
        column = np.asarray(column, native if native.itemsize <= 8 else float)
        return [pa.array(column)]
    try:
        found = pa.array(column, from_pandas=True)
    except pa.ArrowException:
        if column.dtype.kind != "O":
            heading.left_out = describe_type(column.dtype)
            return [pa.nulls(len(column))]
        found = pa.array(column.astype("string"))
    return found if isinstance(found, pa.ChunkedArray) else [found]


def _are_numbers(column: pa.ChunkedArray) -> bool:
    """One stray word makes a library keep a whole column of numbers as text."""
    cells = plain(column).drop_null()[:EXAMPLES].to_pylist() if is_text(column.type) else []
    return sum(1 if NUMERAL.fullmatch(cell.strip()) else -1 for cell in cells if cell) > 0


def _as_numbers(column: pa.ChunkedArray, heading: Heading) -> pa.Array:
    values, bad = numbers(plain(column), ".")
    if len(bad) and not heading.fault:
        heading.fault = f"{column[bad[0]].as_py()!r} in column {heading.name!r} is not a number"
    return values
