"""DataFrames: pandas' and Dask's, and through narwhals those of polars, Arrow and others."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
import pyarrow as pa

from ...backends.arrays import is_a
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
    table, headings = Spool(resources), list[Heading]()
    for part_headings, columns in _parts(frame):
        headings = headings or part_headings
        for place, column in enumerate(columns):
            kind = table.schema.types[place] if table.length else None
            if is_text(column.type) and (
                kind == pa.float64()
                or (kind is None and _are_numbers(column, headings[place], options))
            ):
                columns[place] = _as_numbers(column, headings[place])
            elif kind is not None:
                columns[place] = column.cast(kind)
        block = pa.table(columns, list(map(str, range(len(columns)))))
        if len(block):
            table.add(block)
    if not table.length:
        raise ValueError("it has no rows")
    if not is_a(frame, "dask.dataframe", "DataFrame"):
        for heading, column in zip(headings, block.columns, strict=True):
            heading.may_have_nulls = column.null_count > 0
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
    try:
        found = pa.array(
            column, from_pandas=not isinstance(column.dtype, np.dtype) or column.dtype.kind != "f"
        )
    except pa.ArrowException:
        if column.dtype.kind != "O":
            heading.left_out = describe_type(column.dtype)
            return [pa.nulls(len(column))]
        found = pa.array(column.astype("string"))
    return found if isinstance(found, pa.ChunkedArray) else [found]


def _are_numbers(column: pa.ChunkedArray, heading: Heading, options: ReadOptions) -> bool:
    """One stray word makes a library keep a whole column of numbers as text. Ids stay text."""
    cells = [cell.strip() for cell in plain(column).drop_null()[:EXAMPLES].to_pylist() if cell]
    return heading.name not in (options.by or ()) and 2 * sum(
        map(bool, map(NUMERAL.fullmatch, cells))
    ) > len(cells)


def _as_numbers(column: pa.ChunkedArray, heading: Heading) -> pa.Array:
    values, bad = numbers(plain(column), ".")
    if len(bad):
        heading.fault = (
            heading.fault
            or f"{column[bad[0]].as_py()!r} in column {heading.name!r} is not a number"
        )
    return values
