"""The channels of any table, be it text, a sheet, Parquet or a DataFrame, from Arrow's columns."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from .arrow import Table, is_number, numpy_type, side_by_side, to_numpy
from .choice import make_names_unique, select
from .clocks import find_clocks, heads_of
from .contents import Entry, series, times
from .dates import DATE, DAY, Converter, converter
from .matrices import array_entries, refuse_absent_axis
from .options import ReadOptions
from .pairing import mark_shared_clocks
from .splitting import columns_of_series, split_by_ids, split_by_rows
from .stacked import is_divider, refuse_restarts, refuse_stacked

EXAMPLES = 16  # cells that show what a column of text holds


@dataclass
class Heading:
    """What is known about a column besides its type."""

    name: str
    unit: str = ""
    left_out: str | None = None
    fault: str | None = None
    may_have_nulls: bool = True
    lies_apart: bool = False


def table_entries(
    table: Table, headings: Sequence[Heading], options: ReadOptions, resources: ExitStack
) -> list[Entry]:
    refuse_absent_axis(options.axis, 2)
    entries = _column_entries(table, headings)
    make_names_unique(entries)
    if options.axis in (1, -1) and len(entries) > 1:
        return _row_entries(entries, options)
    if options.channels is None and any(entry.fault for entry in entries):
        return entries  # the bad cell is what to report, and not what follows from it
    ids = _id_columns(entries, options)
    if listed := columns_of_series(table, entries, options):
        parts = split_by_rows(table, entries, listed, ids, resources)
    elif ids and table.length:
        restarts = {c.entry: c.steps.restarts for c in find_clocks(heads_of(ids)) if is_divider(c)}
        parts = split_by_ids(table, entries, ids, restarts, resources)
    else:
        parts = [entries]
    clocks = []
    for part in parts:
        clocks.append(find_clocks(heads := heads_of(part)))
        if part is entries and options.by is None and table.length:
            refuse_stacked(table, entries, heads, clocks[-1])
        elif options.by and not listed:
            refuse_restarts(part, clocks[-1], options.by)
    mark_shared_clocks(parts, clocks)
    return [entry for part in parts for entry in part]


def _id_columns(entries: Sequence[Entry], options: ReadOptions) -> list[Entry]:
    try:
        return select(entries, options.by or ())
    except ValueError as error:
        raise ValueError(f"by (--by) names {str(error).replace('channel', 'column', 1)}") from None


def _column_entries(table: Table, headings: Sequence[Heading]) -> list[Entry]:
    converters: dict[int, Converter] = {}
    numbers: dict[int, np.dtype] = {}  # the type of each column of integers or floats

    def read(columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        arrays = table.read(columns, start, stop)
        dtype, *others = {numbers.get(column) for column in columns}
        if dtype is not None and not others and any(array.num_chunks > 1 for array in arrays):
            return list(side_by_side(arrays, dtype))
        return [converters[column](array) for column, array in zip(columns, arrays, strict=True)]

    entries = []
    for column, (heading, kind) in enumerate(zip(headings, table.schema.types, strict=True)):
        dtype = numpy_type(kind, heading.may_have_nulls)
        if heading.left_out not in (None, "index"):
            entry = Entry(heading.name, left_out=heading.left_out)
        elif dtype.kind in "mMU" and (clock := _seconds(table, column, dtype)):
            converters[column], period = clock
            entry = times(heading.name, table.length, read, column, period)
        else:
            converters[column] = partial(to_numpy, dtype=dtype)
            if is_number(kind):
                numbers[column] = dtype
            entry = series(
                heading.name, table.length, dtype, read, column, lies_apart=heading.lies_apart
            )
            entry.unit, entry.left_out = heading.unit, entry.left_out or heading.left_out
            entry.was_whole = pa.types.is_integer(kind) and dtype.kind == "f"
        entry.column, entry.fault = column, heading.fault
        entries.append(entry)
    return entries


def _seconds(table: Table, column: int, dtype: np.dtype) -> tuple[Converter, float] | None:
    """How to turn a column of dates or durations into seconds, and when those go round."""
    (head,) = table.read([column], 0, min(EXAMPLES, table.length)) if table.length else [None]
    if head is None or head.null_count == len(head):
        return None
    if dtype.kind == "U":
        filled = [str(cell) for cell in head.to_pylist() if cell]
        dated = [cell for cell in filled if DATE.search(cell)]
        if pa.types.is_dictionary(head.type) or 2 * len(dated) <= len(filled):
            return None

        def examples() -> pa.ChunkedArray:
            starts = sorted(
                {*range(0, table.length, 1 + table.length // 16), max(table.length - EXAMPLES, 0)}
            )
            pieces = [table.read([column], s, min(s + EXAMPLES, table.length))[0] for s in starts]
            return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks])

        return converter(dated[0], examples)

    def as_numpy(array: pa.ChunkedArray) -> np.ndarray:
        if pa.types.is_time(array.type):
            array = array.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
        return array.to_numpy()

    known = as_numpy(head)
    origin = known[~np.isnat(known)][0] if dtype.kind == "M" else np.timedelta64(0, "s")
    return (
        lambda array: (as_numpy(array) - origin) / np.timedelta64(1, "s"),
        DAY * pa.types.is_time(head.type),
    )


def _row_entries(entries: Sequence[Entry], options: ReadOptions) -> list[Entry]:
    """For a table with a series in each row."""
    if options.by:
        raise ValueError("by (--by) cannot apply with axis=1, where each row is a channel already")
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise ValueError(fault)
    numbers = [entry for entry in entries if entry.channel and not entry.left_out]
    if not numbers:
        return list(entries)
    assert numbers[0].reader is not None
    columns = numbers[0].reader([entry.column for entry in numbers], 0, numbers[0].length)
    others = [entry for entry in entries if entry.left_out]
    return array_entries("", np.stack(columns, axis=1), 1) + others
