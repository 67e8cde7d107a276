"""Keeping samples that can only be read front to back, on disk once they are many."""

import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO

import numpy as np
import pyarrow as pa

KEPT_BYTES = 1 << 25  # in memory
BLOCK_ROWS = 1 << 16  # at most, on disk, where a block is read whole


def scratch_file(resources: ExitStack) -> IO[bytes]:
    return resources.enter_context(tempfile.SpooledTemporaryFile(max(KEPT_BYTES, 1)))


class Spool:
    """A table that is added to a block of rows at a time, and can then be read anywhere."""

    schema: pa.Schema

    def __init__(self, resources: ExitStack) -> None:
        self.length = 0
        self._resources, self._bytes = resources, 0
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []
        self._blocks: list[pa.Table | list[list[tuple[int, int]]]] = []  # or where its columns are

    def add(self, block: pa.Table) -> None:
        self.schema = block.schema
        self._bytes += block.get_total_buffer_size()
        is_kept = not self._blocks or self._bytes <= KEPT_BYTES
        rows = max(len(block), 1) if is_kept else BLOCK_ROWS
        for start in range(0, max(len(block), 1), rows):
            part, columns = block.slice(start, rows), range(block.num_columns)
            self._starts.append(self.length + start)
            self._blocks.append(
                part if is_kept else [self._write(part.select([c])) for c in columns]
            )
        self.length += len(block)

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[pa.ChunkedArray]:
        if len(self._blocks) == 1 and isinstance(only := self._blocks[0], pa.Table):  # for speed
            return [only.column(column).slice(start, stop - start) for column in columns]
        first, last = (bisect_right(self._starts, row) - 1 for row in (start, max(stop - 1, start)))
        found = []
        for column in columns:
            chunks = [
                chunk
                for block in self._blocks[first : last + 1]
                for chunk in self._chunks(block, column)
            ]
            whole = pa.chunked_array(chunks, self.schema.field(column).type)
            found.append(whole.slice(start - self._starts[first], stop - start))
        return found

    def _write(self, column: pa.Table) -> list[tuple[int, int]]:
        if self._file is None:
            self._file = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return [
            (self._file.tell(), self._file.write(batch.serialize()))
            for batch in column.to_batches()
        ]

    def _chunks(self, block: pa.Table | list[list[tuple[int, int]]], column: int) -> list[pa.Array]:
        if isinstance(block, pa.Table):
            return block.column(column).chunks
        assert self._file is not None
        schema, chunks = pa.schema([self.schema.field(column)]), []
        for offset, size in block[column]:
            self._file.seek(offset)
            chunks.append(
                pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), schema).column(0)
            )
        return chunks


class Shelf:
    """A series of numbers that may be written and read anywhere."""

    def __init__(self, file: IO[bytes], dtype: np.dtype, length: int) -> None:
        """It takes the next `length` places at the end of a file, which others may share."""
        self.dtype, self._file, self._origin = dtype, file, file.seek(0, 2)
        if length:
            self.write(length - 1, np.zeros(1))

    def write(self, start: int, values: np.ndarray) -> None:
        self._file.seek(self._origin + start * self.dtype.itemsize)
        self._file.write(np.ascontiguousarray(values, self.dtype).view(np.uint8).data)

    def read(self, start: int, stop: int) -> np.ndarray:
        self._file.seek(self._origin + start * self.dtype.itemsize)
        return np.frombuffer(self._file.read((stop - start) * self.dtype.itemsize), self.dtype)
