"""Laying blocks of values out as rows: source, channel, start, time, then the features."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .records import Block, Record

KEYS = ("source", "channel", "start", "time")
CHUNK_VALUES = 2**20  # written at one time


class Layout:
    def __init__(self, columns: Sequence[str], records: Sequence[Record]) -> None:
        self.columns = list(columns)
        self.timed = any(track.fs for record in records for track in record.tracks)
        types = [pa.string(), pa.string(), pa.int64(), pa.float64()][: 4 if self.timed else 3]
        self.schema = pa.schema(
            [*zip(KEYS, types, strict=False), *((column, pa.float64()) for column in columns)]
        )

    def keys(self, blocks: Sequence[Block]) -> list[pa.Array]:
        tracks = [block.record.tracks[block.track] for block in blocks]
        counts = np.array([len(block.rows) for block in blocks])
        owner = np.repeat(np.arange(len(blocks)), counts)
        offsets = np.array([block.first for block in blocks]) - (np.cumsum(counts) - counts)
        hops = np.array([track.hop for track in tracks])
        start = (np.arange(len(owner)) + offsets[owner]) * hops[owner]
        keys = [
            strings([block.record.source for block in blocks]).take(_numbers(owner)),
            strings([track.channel for track in tracks]).take(_numbers(owner)),
            _numbers(start),
        ]
        if self.timed:
            keys.append(_numbers(start / np.array([each.fs or np.nan for each in tracks])[owner]))
        return keys

    def frame(self, blocks: Iterable[Block]) -> Any:
        """All the rows, as a DataFrame."""
        import pandas as pd

        blocks = list(blocks)
        frame = pd.DataFrame(_values(blocks), columns=self.columns, copy=False)
        for place, column in enumerate(self.keys(blocks)):
            frame.insert(place, KEYS[place], column.to_pandas())
        return frame

    def chunks(self, blocks: Iterable[Block]) -> Iterator[pa.Table]:
        """All the rows, a few megabytes at a time."""
        held, size = [], 0
        for block in blocks:
            held.append(block)
            size += block.rows.size + len(KEYS) * len(block.rows)
            if size >= CHUNK_VALUES:
                yield self._chunk(held)
                held, size = [], 0
        if held:
            yield self._chunk(held)

    def _chunk(self, blocks: Sequence[Block]) -> pa.Table:
        values = np.ascontiguousarray(_values(blocks).T)
        return pa.table([*self.keys(blocks), *map(_numbers, values)], schema=self.schema)


# pa.array would do for these two, but it imports pandas, which is a third of a short run's time.
def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, (ends, b"".join(encoded))))


def _numbers(x: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(x.dtype), len(x), [None, pa.py_buffer(x)])


def _values(blocks: Sequence[Block]) -> np.ndarray:
    """As float64, which holds float32 exactly, so that any source can join any table."""
    return np.concatenate([block.rows for block in blocks], dtype=np.float64)
