"""Laying blocks of values out as rows: where each window is from, then its features."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import FLOAT64
from .path_columns import PathPattern
from .readers import recycled
from .records import Block, Record, Track

KEYS = {
    "source": pa.string(),
    "recording": pa.string(),
    "channel": pa.string(),
    "start": pa.int64(),
    "time": pa.float64(),
}
CHUNK_VALUES = 2**20  # written at one time
MOST_TEXT_BYTES = 2**31 - 1  # in a column of Arrow's ordinary strings

Spelling = Callable[[str], str]  # of a source's or a channel's name


class Layout:
    def __init__(
        self, columns: Sequence[str], records: Sequence[Record], pattern: PathPattern | None
    ) -> None:
        self.columns, self._pattern = list(columns), pattern
        tracks = [track for record in records for track in record.tracks]
        self.timed = any(track.is_timed for track in tracks)
        self.has_ids = any(track.recording is not None for track in tracks)
        if self.has_ids and "recording" in self.columns:
            raise ValueError("this table has a column 'recording' of ids; choose another label")
        shown = {"time": self.timed, "recording": self.has_ids}
        self.keys_shown = {key: kind for key, kind in KEYS.items() if shown.get(key, True)}
        if pattern:
            self.keys_shown |= pattern.types
        if taken := self.keys_shown.keys() & self.columns:
            raise ValueError(f"{taken.pop()!r} in path_columns is a feature's column; rename it")
        self.names = [*self.keys_shown, *self.columns]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, self.keys_shown.get(name, pa.float64())) for name in self.names])

    def keys(
        self, blocks: Sequence[Block], spelled: Spelling = str, *, large: bool = False
    ) -> list[pa.Array]:
        """The columns that say where each row is from."""
        tracks = [block.record.tracks[block.track] for block in blocks]
        counts = [len(block.rows) for block in blocks]

        def on_each_row(numbers: Any) -> np.ndarray:
            return np.asarray(numbers).repeat(counts)

        rows_above = np.add.accumulate(counts) - counts
        window = np.arange(sum(counts)) + on_each_row([each.first for each in blocks] - rows_above)
        start = window * on_each_row([track.hop for track in tracks])
        time = start / on_each_row([track.fs or np.nan for track in tracks]) if self.timed else None
        timed: dict[int, tuple[Track, list[np.ndarray]]] = {}  # all the rows of a timing at once
        for track, first, count in zip(tracks, rows_above.tolist(), counts, strict=True):
            if track.timing:
                timed.setdefault(id(track.timing), (track, []))[1].append(first + np.arange(count))
        for track, places in timed.values():
            rows = np.concatenate(places)
            start[rows] = track.starts(window[rows])
            if time is not None:
                time[rows] = track.times(start[rows])
        texts = [
            [block.record.source for block in blocks],
            *([[track.recording or "" for track in tracks]] if self.has_ids else []),
            [track.channel for track in tracks],
        ]
        keys = [_strings(list(map(spelled, names)), counts, large) for names in texts]
        keys += [_numbers(start), *([] if time is None else [_numbers(time)])]
        if self._pattern:
            fields = zip(*map(cache(self._pattern.values), texts[0]), strict=True)
            keys += [
                _strings(list(map(spelled, values)), counts, large)
                if field.dtype == "str"
                else _numbers(on_each_row(np.array(values, field.dtype)))
                for field, values in zip(self._pattern.fields.values(), fields, strict=True)
            ]
        return keys

    def frame(self, blocks: Iterable[Block]) -> Any:
        """All the rows, as a DataFrame."""
        import pandas as pd

        blocks = list(blocks)
        keys, values = self.keys(blocks, large=True), _values(blocks)
        del blocks  # pandas makes a copy of its own
        columns = [
            key.to_pandas().array if key.type == pa.large_string() else key.to_numpy()
            for key in keys
        ]
        return pd.DataFrame(dict(zip(self.names, [*columns, *values], strict=True)))

    def table(self, blocks: Sequence[Block], spelled: Spelling = str) -> pa.Table:
        values = map(_numbers, _values(blocks))
        return pa.table([*self.keys(blocks, spelled), *values], schema=self.schema)


class Chunks:
    """Gathers blocks into the few megabytes that are written at one time."""

    def __init__(self) -> None:
        self._held, self._size = list[Block](), 0

    def add(self, block: Block) -> list[Block]:
        """The chunk that this block fills, if it does."""
        self._held.append(block)
        self._size += block.rows.size + len(KEYS) * len(block.rows)
        return self.rest() if self._size >= CHUNK_VALUES else []

    def rest(self) -> list[Block]:
        held, self._held, self._size = self._held, [], 0
        return held


def _values(blocks: Sequence[Block]) -> np.ndarray:
    """(columns, rows). float64 holds float32 exactly, so any source can join any table."""
    rows = [block.rows for block in blocks]
    values = recycled([rows[0].shape[1], sum(map(len, rows))], FLOAT64)
    return np.concatenate([each.T for each in rows], axis=1, out=values)


# pa.array would do for these two, but it imports pandas, which is a third of a short run's time.
def _strings(texts: Sequence[str], counts: Sequence[int], large: bool) -> pa.Array:
    """Each text, its count of times. pandas has large strings, and stored tables plain ones."""
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    joined = b"".join([text * count for text, count in zip(encoded, counts, strict=True)])
    large |= len(joined) > MOST_TEXT_BYTES
    sizes = np.array([0, *map(len, encoded)]).repeat([1, *counts])
    ends = sizes.cumsum(dtype=np.int64 if large else np.int32)
    kind = pa.LargeStringArray if large else pa.StringArray
    return kind.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(joined))


def _numbers(x: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(x.view(np.int64))]  # NumPy lends no buffer of dates
    return pa.Array.from_buffers(pa.from_numpy_dtype(x.dtype), len(x), buffers)
