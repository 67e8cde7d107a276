"""Parquet tables, read a batch of rows at a time however large their row groups are."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .contents import Entry
from .options import ReadOptions
from .sharing import has_all_threads, in_parts
from .tables import Heading, table_entries

BATCH_CELLS = 1 << 19
SHARED_CELLS = 1 << 22  # in a batch that threads share; fewer do not repay waking them
CELL_BYTES = 8  # that could be copied in the time that decoding a cell takes


def parquet_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    try:
        file = resources.enter_context(pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False))
    except pa.ArrowInvalid as error:
        raise ValueError("truncated, or not a Parquet file: its footer is missing") from error
    table = _Table(path, file)
    # Threads can share a column by its row groups, and a huge row group only by its columns.
    apart = all(group.num_rows <= SHARED_CELLS for group in table.groups)
    indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
    headings = [
        Heading(
            name,
            left_out="index" if name in indices else None,
            may_have_nulls=table.may_have_nulls(column),
            lies_apart=apart,
        )
        for column, name in enumerate(table.schema.names)
    ]
    return table_entries(table, headings, options, resources)


class _Table:
    def __init__(self, path: Path, file: pq.ParquetFile) -> None:
        self.path, self.file = path, file
        self.schema, self.length = file.schema_arrow, file.metadata.num_rows
        self.groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        self.group_starts = [0, *accumulate(group.num_rows for group in self.groups)]
        # Nested columns have several leaves, so a column's position may not be its leaf's.
        self.leaves = list(accumulate((_leaf_count(each.type) for each in self.schema), initial=0))

        self.columns: list[int] = []
        self.batches: Iterator[pa.RecordBatch] = iter(())
        self.held: list[pa.RecordBatch] = []  # the rows from held_start to held_stop
        self.held_start = self.held_stop = 0

    def may_have_nulls(self, column: int) -> bool:
        counted = (group.column(self.leaves[column]).statistics for group in self.groups)
        return not all(each and each.has_null_count and not each.null_count for each in counted)

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[pa.ChunkedArray]:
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
            more = self._whole_groups(stop, 2 * (stop - start)) or [next(self.batches)]
            self.held += more
            self.held_stop += sum(map(len, more))
        rows = pa.Table.from_batches(self.held).slice(start - self.held_start, stop - start)
        arrays = dict(zip(self.columns, rows.columns, strict=True))
        return [arrays[column] for column in columns]

    def _whole_groups(self, stop: int, most_rows: int) -> list[pa.RecordBatch]:
        """The groups that follow the rows held, up to `stop`; none if they have too many rows."""
        starts, leaves = self.group_starts, [self.leaves[column] for column in self.columns]
        groups = range(bisect_left(starts, self.held_stop), bisect_left(starts, stop))
        rows = starts[groups.stop] - self.held_stop
        if starts[groups.start] != self.held_stop or rows > most_rows:
            return []
        cells, tables = rows * len(leaves), {}
        is_shared = cells > SHARED_CELLS and has_all_threads(len(leaves))

        def decode(part: slice) -> None:
            # A file for each thread, and with no buffer, which saves a fifth of the time.
            with pq.ParquetFile(self.path, metadata=self.file.metadata, pre_buffer=False) as file:
                tables[part.start] = file.reader.read_row_groups(groups[part], leaves, is_shared)

        in_parts(decode, len(groups), cells * CELL_BYTES)
        self.batches = self._batches(groups.stop)
        return [batch for first in sorted(tables) for batch in tables[first].to_batches()]

    def _batches(self, first_group: int) -> Iterator[pa.RecordBatch]:
        leaves = [self.leaves[column] for column in self.columns]
        # A group at a time, since Arrow keeps what it has read until its iterator ends.
        for group in range(first_group, len(self.groups)):
            stored = self.groups[group]
            cells = sum(stored.column(leaf).num_values for leaf in leaves)  # a list has many
            is_shared = cells > SHARED_CELLS and has_all_threads(len(leaves))
            at_once = SHARED_CELLS if is_shared else BATCH_CELLS
            rows = max(at_once * stored.num_rows // max(cells, 1), 1)
            yield from self.file.reader.iter_batches(
                rows, [group], column_indices=leaves, use_threads=is_shared
            )


def _leaf_count(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1
