"""Taking a finished table's rows back, so that only new and changed files are computed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .formats import TableFile
from .records import Block, Record
from .request import Request, difference
from .sources import Source
from .stores import Journal
from .tables import Layout

TABLE_FORMAT = 1
EDITED = "it has been edited, or has no record of the options and files that made it"


def import_table(
    table: TableFile, journal: Journal, request: Request, sources: Sequence[Source]
) -> list[str]:
    """Copy into the journal the rows that still hold. Returns the keys of the table's sources."""
    about = table.about()
    if about is None:
        raise ValueError(EDITED)
    if about["format"] > TABLE_FORMAT:
        raise ValueError(f"it needs gpuentropy {about['version']} or later")
    if change := difference(about["options"], request.described):
        raise ValueError(change)

    records = [Record.from_json(stored) for stored in about["sources"]]
    now = _counterparts(records, sources)
    kept = {}
    for record in records:
        source = now.get(record.key)
        # A listed file that has gone since, or cannot be opened, is not known to have changed.
        if source is None or source.fingerprint() in (record.fingerprint, None):
            kept[record.key] = replace(record, key=source.key if source else record.key)
            journal.drop(kept[record.key].key)
            journal.begin(kept[record.key])
        elif source.key != record.key:
            journal.drop(record.key)
    for block in _blocks(table, Layout(request.columns, records), records):
        if block.record.key in kept:
            journal.add(block._replace(record=kept[block.record.key]))
    return [now[record.key].key if record.key in now else record.key for record in records]


def _counterparts(records: Sequence[Record], sources: Sequence[Source]) -> dict[str, Source]:
    """For each record's key, the source that is the same file, perhaps after a move."""
    by_key = {source.key: source for source in sources}
    found = {record.key: by_key.pop(record.key) for record in records if record.key in by_key}
    by_name = {source.name: source for source in by_key.values()}
    for record in records:
        if record.key not in found and (source := by_name.get(record.source)):
            before, after = record.fingerprint, source.fingerprint()
            if not (before and after and (before.size, before.crc32) == (after.size, after.crc32)):
                raise ValueError(
                    f"its rows for {source.name} are from another file of that name; "
                    "give the files by paths that tell them apart"
                )
            found[record.key] = source
    return found


def _blocks(table: TableFile, layout: Layout, records: Sequence[Record]) -> Iterator[Block]:
    """The table's values, checked to lie in the rows that its records say."""
    tracks = ((record, index) for record in records for index in range(len(record.tracks)))
    left = rows = 0
    for batch in table.read(layout.schema):
        rows += len(batch)
        if batch.schema.names != layout.schema.names:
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
        if blocks and layout.keys(blocks, table.as_written)[:3] != batch.columns[:3]:
            raise ValueError(EDITED)
        yield from blocks
    if rows != sum(record.rows for record in records):
        raise ValueError(EDITED)
