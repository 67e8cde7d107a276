"""Taking a finished table's rows back, so that only new and changed files are computed."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from .formats import TableFile
from .records import Block, Record
from .request import Request, difference
from .stores import Journal
from .tables import Layout

TABLE_FORMAT = 1
EDITED = "it has been edited, or has no record of the options and files that made it"


def import_table(table: TableFile, journal: Journal, request: Request) -> list[Record]:
    """Copy the table's rows into the journal, and give their records."""
    about = table.about()
    if about is None:
        raise ValueError(EDITED)
    if about["format"] > TABLE_FORMAT:
        raise ValueError(f"it needs gpuentropy {about['version']} or later")
    if change := difference(about["options"], request.described):
        raise ValueError(change)

    records = [Record.from_json(stored) for stored in about["sources"]]
    request.precedent.follow(records)
    # A stopped update left its own copy of them.
    in_table = {(record.source, record.fingerprint) for record in records}
    stopped = journal.records()
    journal.keep_only({r.id for r in stopped if (r.source, r.fingerprint) not in in_table})
    for record in records:
        journal.begin(record)
    checksum = 0
    for block in _blocks(table, request.layout(records), records):
        journal.add(block)
        checksum = zlib.crc32(block.floats, checksum)
    if about.get("crc32", checksum) != checksum:  # a CSV file is checked whole, when it is opened
        raise ValueError(EDITED)
    return records


def _blocks(table: TableFile, layout: Layout, records: Sequence[Record]) -> Iterator[Block]:
    """The table's values, checked to lie in the rows that its records say."""
    tracks = ((record, index) for record in records for index in range(len(record.tracks)))
    left = rows = 0
    for batch in table.read(layout.schema):
        rows += len(batch)
        if batch.schema != layout.schema:
            raise ValueError(EDITED)
        columns = [batch[name].to_numpy(zero_copy_only=False) for name in layout.columns]
        values, blocks = np.stack(columns, axis=1), []
        while len(values):
            if not left:
                if (following := next(tracks, None)) is None:
                    raise ValueError(EDITED)
                record, index = following
                left = record.tracks[index].rows
            blocks.append(Block(record, index, record.tracks[index].rows - left, values[:left]))
            values, left = values[left:], max(left - len(values), 0)
        if blocks and not all(map(_is_same, layout.keys(blocks, table.as_written), batch.columns)):
            raise ValueError(EDITED)
        yield from blocks
    if rows != sum(record.rows for record in records):
        raise ValueError(EDITED)


def _is_same(expected: pa.Array, found: pa.Array) -> bool:
    if expected.type == pa.float64():  # times, which are NaN if unknown, and may be interpolated
        return np.allclose(expected, found, rtol=1e-14, atol=1e-14, equal_nan=True)
    return expected == found
