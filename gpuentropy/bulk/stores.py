"""Where values wait, in whatever order they come, until the table can be laid out."""

import json
import math
import sqlite3
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .records import Block, Record, as_json

JOURNAL_FORMAT = 1
JOURNAL_SCHEMA = (  # `key` is a record's id
    "CREATE TABLE run (about TEXT)",
    "CREATE TABLE sources (key TEXT PRIMARY KEY, record TEXT, undefined TEXT)",
    "CREATE TABLE blocks (key TEXT, track INTEGER, first INTEGER, count INTEGER, floats BLOB,"
    " PRIMARY KEY (key, track, first))",
    f"PRAGMA user_version = {JOURNAL_FORMAT}",
)
COMMIT_SHARE = 0.05  # of the time, at most, goes on waiting for the disk
LEAST_WAIT = 0.05  # seconds that a commit is charged, so that they come at most once a second


class Store(Protocol):
    def begin(self, record: Record) -> None: ...
    def add(self, block: Block) -> None: ...
    def note_undefined(self, record: Record) -> None: ...
    def drop(self, record_id: str) -> None: ...
    def checkpoint(self) -> None: ...


class Memory:
    def __init__(self) -> None:
        self._blocks: dict[str, list[Block]] = {}

    def begin(self, record: Record) -> None:
        self._blocks[record.id] = []

    def add(self, block: Block) -> None:
        self._blocks[block.record.id].append(block)

    def note_undefined(self, record: Record) -> None:
        pass

    def drop(self, record_id: str) -> None:
        self._blocks.pop(record_id, None)

    def checkpoint(self) -> None:
        pass

    def blocks(self, record: Record) -> Iterator[Block]:
        """Only once: they are let go, to make room for the table."""
        blocks = self._blocks.pop(record.id)
        return iter(sorted(blocks, key=lambda block: (block.track, block.first)))


class Journal:
    """An SQLite file, so that a kill or a full disk loses only what came after a checkpoint.

    It stays locked while it is open, which keeps a second run away from the same output.
    """

    def __init__(self, path: Path) -> None:
        self._next_commit = -math.inf
        self._database = sqlite3.connect(path, timeout=0)
        self._execute = self._database.execute
        try:
            self._execute("PRAGMA page_size = 65536")  # for a new file: blocks go in far quicker
            self._execute("PRAGMA locking_mode = EXCLUSIVE")
            self._execute("BEGIN EXCLUSIVE")
            self.format = self._stored_format()
            if self.format == 0:  # committed with the first values, which saves a wait for the disk
                for statement in JOURNAL_SCHEMA:
                    self._execute(statement)
                self.format = JOURNAL_FORMAT
        except BaseException:
            self.close()
            raise

    def about(self) -> dict[str, Any] | None:
        row = self._execute("SELECT about FROM run").fetchone()
        return row and json.loads(row[0])

    def restart(self, about: dict[str, Any]) -> None:
        for table in ("run", "sources", "blocks"):
            self._execute(f"DELETE FROM {table}")
        self._execute("INSERT INTO run VALUES (?)", [json.dumps(about)])

    def records(self, besides: Container[str] = ()) -> Iterator[Record]:
        """Those with values that a run could use, but for the ids `besides`."""
        query = (
            "SELECT record, undefined FROM sources"
            " WHERE key = ? AND EXISTS (SELECT 1 FROM blocks WHERE key = sources.key)"
        )
        for (record_id,) in self._execute("SELECT key FROM sources ORDER BY rowid").fetchall():
            if record_id not in besides and (row := self._execute(query, [record_id]).fetchone()):
                changes = {"id": record_id, "undefined": json.loads(row[1])}
                if (record := Record.from_json(json.loads(row[0]) | changes)).fingerprint:
                    yield record

    def done(self, record: Record) -> list[int]:
        """How many windows of each track are here. They are always its first ones."""
        query = "SELECT track, SUM(count) FROM blocks WHERE key = ? GROUP BY track"
        counts = dict(self._execute(query, [record.id]))
        return [counts.get(track, 0) for track in range(len(record.tracks))]

    def begin(self, record: Record) -> None:
        row = [record.id, as_json(record), as_json(record.undefined)]
        self._execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", row)

    def add(self, block: Block) -> None:
        row = [block.record.id, block.track, block.first, len(block.rows), block.floats]
        self._execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", row)

    def note_undefined(self, record: Record) -> None:
        row = [as_json(record.undefined), record.id]
        self._execute("UPDATE sources SET undefined = ? WHERE key = ?", row)

    def drop(self, record_id: str) -> None:
        for table in ("sources", "blocks"):
            self._execute(f"DELETE FROM {table} WHERE key = ?", [record_id])

    def keep_only(self, record_ids: Container[str]) -> None:
        for (record_id,) in self._execute("SELECT key FROM sources").fetchall():
            if record_id not in record_ids:
                self.drop(record_id)

    def checkpoint(self) -> None:
        """Commit, unless the last commit was too recent."""
        if (began := time.monotonic()) >= self._next_commit:
            self.commit()
            self._next_commit = began + max(time.monotonic() - began, LEAST_WAIT) / COMMIT_SHARE

    def commit(self) -> None:
        self._database.commit()

    @contextmanager
    def committed_on_failure(self) -> Iterator[None]:
        """For a last step after which the values are not needed, and need never reach the disk."""
        try:
            yield
        except BaseException:
            with suppress(sqlite3.Error):
                self.commit()
            raise

    def blocks(self, record: Record, start: tuple[int, int] = (0, 0)) -> Iterator[Block]:
        """In the table's order, from some track and window on."""
        query = (
            "SELECT track, first, count, floats FROM blocks"
            " WHERE key = ? AND (track, first) >= (?, ?) ORDER BY track, first"
        )
        for track, first, count, floats in self._execute(query, [record.id, *start]):
            yield Block(record, track, first, np.frombuffer(floats, "<f8").reshape(count, -1))

    def holds_results(self) -> bool:
        """Whether another run could use anything that has been committed."""
        self._database.rollback()
        return bool(self._stored_format()) and any(self.records())

    def close(self) -> None:
        self._database.close()

    def _stored_format(self) -> int:
        """0 for a file that is still empty."""
        return self._execute("PRAGMA user_version").fetchone()[0]
