"""Parquet tables, read a batch of rows at a time however large their row groups are."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .clocks import mark_clocks, rate_of_instants
from .contents import Entry, series
from .options import ReadOptions

BATCH_CELLS = 1 << 19


def parquet_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    try:
        file = resources.enter_context(pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False))
    except pa.ArrowInvalid as error:
        raise ValueError("truncated, or not a Parquet file: its footer is missing") from error
    table = _Table(file)
    length, read = file.metadata.num_rows, table.read
    indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
    instants = [column for column, dtype in enumerate(table.dtypes) if dtype.kind in "mM"]
    fs = rate_of_instants(partial(table.column, instants[0]), length) if instants else None
    entries = [
        series(name, length, dtype, read, column, fs)
        for column, (name, dtype) in enumerate(zip(table.schema.names, table.dtypes, strict=True))
    ]
    mark_clocks(entries)
    for entry in entries:
        if entry.name in indices:
            entry.left_out = entry.left_out or "index"
    return entries


class _Table:
    def __init__(self, file: pq.ParquetFile) -> None:
        self.file, self.schema = file, file.schema_arrow
        self.groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        self.group_starts = [0, *accumulate(group.num_rows for group in self.groups)]
        # Nested columns have several leaves, so a column's position may not be its leaf's.
        self.leaves = list(accumulate((_leaf_count(each.type) for each in self.schema), initial=0))
        self.dtypes = [self._dtype(column) for column in range(len(self.schema))]

        self.columns: list[int] = []
        self.batches: Iterator[pa.RecordBatch] = iter(())
        self.held: list[pa.RecordBatch] = []  # the rows from held_start to held_stop
        self.held_start = self.held_stop = 0

    def _dtype(self, column: int) -> np.dtype:
        kind = self.schema.types[column]
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            counted = [group.column(self.leaves[column]).statistics for group in self.groups]
            if not all(each and each.has_null_count and not each.null_count for each in counted):
                return np.dtype(float)  # to hold NaN
        if pa.types.is_decimal(kind):
            return np.dtype(float)
        if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
            return np.dtype(f"{'M' if pa.types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
        if pa.types.is_primitive(kind) and not pa.types.is_null(kind):
            return np.dtype(kind.to_pandas_dtype())
        return np.dtype(str if "string" in str(kind) and not pa.types.is_nested(kind) else object)

    def column(self, column: int, start: int, stop: int) -> np.ndarray:
        return self.read([column], start, stop)[0]

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        group = bisect_right(self.group_starts, start) - 1
        skips_a_group = self.group_starts[group] > self.held_stop
        if sorted(columns) != self.columns or start < self.held_start or skips_a_group:
            self.columns, self.held = sorted(columns), []
            self.held_start = self.held_stop = self.group_starts[group]
            self.batches = self._batches(group)
        while True:
            while self.held and self.held_start + len(self.held[0]) <= start:
                self.held_start += len(self.held.pop(0))
            if self.held_stop >= stop:
                break
            self.held.append(next(self.batches))
            self.held_stop += len(self.held[-1])
        rows = pa.Table.from_batches(self.held).slice(start - self.held_start, stop - start)
        arrays = dict(zip(self.columns, rows.columns, strict=True))
        return [_to_numpy(arrays[column], self.dtypes[column]) for column in columns]

    def _batches(self, first_group: int) -> Iterator[pa.RecordBatch]:
        # A group at a time, since Arrow keeps what it has read until its iterator ends.
        for group in range(first_group, len(self.groups)):
            yield from self.file.reader.iter_batches(
                max(1024, BATCH_CELLS // len(self.columns)),
                [group],
                column_indices=[self.leaves[column] for column in self.columns],
                use_threads=False,
            )


def _leaf_count(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


def _to_numpy(array: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    if pa.types.is_time(array.type):
        return array.cast(f"int{array.type.bit_width}").to_numpy().astype(dtype)
    return array.to_numpy().astype(dtype, copy=False)
