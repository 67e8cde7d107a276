"""Taking a table apart into its recordings: by the ids in some columns, or a series in each cell.

The samples are copied once, each recording's into one stretch, so none needs a pass of its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from .arrow import Table, numpy_type, pieces, plain, to_numpy
from .choice import select
from .contents import Entry, Reader, series
from .options import ReadOptions
from .spool import Shelf, scratch_file
from .stacked import SHORTEST

CELLS_AT_ONCE = 1 << 20


def split_by_ids(
    table: Table,
    entries: Sequence[Entry],
    ids: Sequence[Entry],
    restarts: dict[Entry, list[int]],
    resources: ExitStack,
) -> list[list[Entry]]:
    """The entries of each id, in order of first rows. A clock's id is the count of its restarts."""
    dropped = set(ids) - set(restarts)
    kept = [entry for entry in entries if entry.reader and entry not in dropped]
    rows = max(CELLS_AT_ONCE // max(len(kept), 1), 1)
    known: dict[tuple[str, ...], int] = {}
    lengths = np.zeros(0, int)
    for _, codes in _coded(table, ids, restarts, known, rows):
        counts = np.bincount(codes, minlength=len(known))
        lengths = np.pad(lengths, (0, len(known) - len(lengths))) + counts
    origins = lengths.cumsum() - lengths

    file, free, shelves = scratch_file(resources), origins.copy(), {}
    for entry in kept:
        dtype = entry.channel.dtype if entry.channel else np.dtype(float)
        shelves[entry.column] = Shelf(file, dtype, table.length)
    for start, codes in _coded(table, ids, restarts, known, rows) if kept else ():
        assert kept[0].reader is not None
        order = codes.argsort(kind="stable")
        present, counts = np.unique(codes, return_counts=True)
        columns = kept[0].reader(list(shelves), start, start + len(codes))
        for shelf, values in zip(shelves.values(), columns, strict=True):
            runs = np.split(values[order], counts.cumsum()[:-1])
            for place, run in zip(free[present].tolist(), runs, strict=True):
                shelf.write(place, run)
        free[present] += counts

    def entry_of(entry: Entry, name: str, length: int, read: Reader) -> Entry:
        if entry.column not in shelves:
            return Entry(
                entry.name, left_out="id" if entry in ids else entry.left_out, recording=name
            )
        channel = entry.channel and replace(entry.channel, length=length, recording=name)
        times = entry.times and length
        return replace(entry, channel=channel, reader=read, recording=name, times=times)

    readers = (partial(_read, shelves, dict.fromkeys(shelves, at)) for at in origins.tolist())
    recordings = zip(_joined(list(known)), lengths.tolist(), readers, strict=True)
    return [[entry_of(entry, *each) for entry in entries] for each in recordings]


def columns_of_series(table: Table, entries: Sequence[Entry], options: ReadOptions) -> list[Entry]:
    """Those with a list of numbers in each cell, if they are the table's signals."""
    listed = [
        entry
        for entry, kind in zip(entries, table.schema.types, strict=True)
        if hasattr(kind, "value_field") and numpy_type(kind.value_type).kind in "biuf"
    ]
    if not listed or not table.length:
        return []
    if options.channels is not None:
        return listed if set(listed) & set(select(entries, options.channels)) else []
    heads = table.read([entry.column for entry in listed], 0, min(8, table.length))
    are_long = any(cell.is_valid and len(cell) >= SHORTEST for head in heads for cell in head)
    return listed if are_long or not any(e.channel and not e.left_out for e in entries) else []


def split_by_rows(
    table: Table,
    entries: Sequence[Entry],
    listed: Sequence[Entry],
    ids: Sequence[Entry],
    resources: ExitStack,
) -> list[list[Entry]]:
    """The entries of each row, for a table that has a series in each cell."""
    file, shelves, origins = scratch_file(resources), {}, {}
    for column in (entry.column for entry in listed):
        shelves[column] = shelf = Shelf(file, numpy_type(table.schema.types[column].value_type), 0)
        ends, rows = [0], 1
        while (start := len(ends) - 1) < table.length:
            (cells,) = table.read([column], start, min(start + rows, table.length))
            for chunk in cells.chunks:
                shelf.write(ends[-1], to_numpy(pa.chunked_array([chunk.flatten()]), shelf.dtype))
                lengths = chunk.value_lengths().fill_null(0)
                ends += (ends[-1] + np.cumsum(lengths, dtype=int)).tolist()
            # The pieces grow until they hold about CELLS_AT_ONCE samples.
            rows = max(min(2 * rows, CELLS_AT_ONCE * rows // max(ends[-1] - ends[start], 1)), 1)
        origins[column] = ends

    names = list(map(str, range(table.length)))
    if ids:
        known: dict[tuple[str, ...], int] = {}
        codes = np.concatenate([codes for _, codes in _coded(table, ids, {}, known, CELLS_AT_ONCE)])
        if len(names := _joined(list(known))) < table.length:
            twice = names[np.bincount(codes).argmax()]
            raise ValueError(
                f"several rows have the id {twice!r}; add a column to by (--by), "
                "or leave it out to number the rows"
            )

    def entry_of(entry: Entry, row: int, read: Reader) -> Entry:
        name, column = names[row], entry.column
        if column not in shelves:
            reason = "id" if entry in ids else "one value a recording"
            return Entry(entry.name, left_out=reason, recording=name)
        length = origins[column][row + 1] - origins[column][row]
        found = series(entry.name, length, shelves[column].dtype, read, column, recording=name)
        found.was_whole = pa.types.is_integer(table.schema.types[column].value_type)
        return found

    readers = (
        partial(_read, shelves, {c: ends[row] for c, ends in origins.items()})
        for row in range(table.length)
    )
    return [[entry_of(entry, row, read) for entry in entries] for row, read in enumerate(readers)]


def _read(
    shelves: dict[int, Shelf],
    origins: dict[int, int],
    columns: Sequence[int],
    start: int,
    stop: int,
) -> list[np.ndarray]:
    return [shelves[c].read(origins[c] + start, origins[c] + stop) for c in columns]


def _coded(
    table: Table,
    ids: Sequence[Entry],
    restarts: dict[Entry, list[int]],
    names: dict[tuple[str, ...], int],
    rows: int,
) -> Iterator[tuple[int, np.ndarray]]:
    """A piece at a time, the number that `names` has or gains for each row's id."""
    for start, columns in pieces(table, [entry.column for entry in ids], rows):
        encoded = []
        for entry, column in zip(ids, columns, strict=True):
            if entry in restarts:
                places = np.arange(start, start + len(column))
                column = pa.chunked_array([np.searchsorted(restarts[entry], places, side="right")])
            encoded.append(plain(column).dictionary_encode(null_encoding="encode"))
        combined = np.zeros(len(columns[0]), int)
        for labels in encoded:
            combined = combined * len(labels.dictionary) + labels.indices.to_numpy()
            _, firsts, combined = np.unique(combined, return_index=True, return_inverse=True)
        codes, order = np.empty(len(firsts), int), firsts.argsort()
        keys = zip(*(labels.take(firsts[order]).to_pylist() for labels in encoded), strict=True)
        codes[order] = [names.setdefault(tuple(map(_spelled, key)), len(names)) for key in keys]
        yield start, codes[combined]


def _spelled(label: object) -> str:
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return "" if label is None or label != label else str(label).strip()


def _joined(keys: Sequence[tuple[str, ...]]) -> list[str]:
    """One name for each id. A slash within a part is escaped, so that no two ids share a name."""
    if len(keys[0]) == 1:
        return [part for (part,) in keys]
    return [
        "/".join(part.replace("\\", "\\\\").replace("/", "\\/") for part in key) for key in keys
    ]
