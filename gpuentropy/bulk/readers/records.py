"""NumPy's arrays of records, which are tables."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa

from .contents import Entry
from .options import ReadOptions
from .tables import Heading, table_entries


def record_entries(records: Any, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    headings = [Heading(name, may_have_nulls=False) for name in records.dtype.names]
    return table_entries(_Table(records), headings, options, resources)


class _Table:
    def __init__(self, records: Any) -> None:
        self.records, self.names, (self.length,) = records, records.dtype.names, records.shape
        empty = np.empty(0, records.dtype)
        self.schema = pa.schema([(name, _column(empty[name]).type) for name in self.names])

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[pa.ChunkedArray]:
        rows = self.records[(slice(start, stop),)]
        return [_column(rows[self.names[column]]) for column in columns]


def _column(field: np.ndarray) -> pa.ChunkedArray:
    if field.dtype.kind == "S":
        field = np.strings.decode(field, errors="replace")
    if field.dtype.kind in "mM":  # Arrow lacks most of NumPy's units
        field = field.astype(f"{field.dtype.kind}8[ns]")
    return pa.chunked_array([pa.array(field.astype(field.dtype.newbyteorder("="), copy=False))])
