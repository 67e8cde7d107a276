"""An output file: when it may be written, and what earlier runs contribute to it."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import __version__
from .drafts import DraftingStore
from .formats import beside, table_file
from .names import Keys, digest_of, hidden_key
from .readers import ReadError
from .records import Record
from .request import Request, difference
from .stores import JOURNAL_FORMAT, Journal
from .summary import Summary, windows_of
from .update import TABLE_FORMAT, import_table


class Output:
    def __init__(self, path: str | os.PathLike, overwrite: bool, update: bool) -> None:
        self.name = Path(path).expanduser()
        self.path = self.name.resolve()
        self.table = table_file(self.path, self.name.suffix)
        self.overwrite, self.update = overwrite, update
        self.keys = Keys(self.path.parent)
        self._journal_path, self._keeps_journal = beside(self.path, ".partial"), True
        if overwrite and update:
            raise ValueError("overwrite replaces a table and update keeps it; choose one")
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"{self.name} cannot be written: its folder does not exist")
        if self.path.is_dir():
            raise IsADirectoryError(f"{self.name} cannot be written: it is a folder")

    def refuse_to_replace(self) -> None:
        if self.path.exists() and not (self.overwrite or self.update):
            raise FileExistsError(
                f"{self.name} exists; replace it with overwrite (--overwrite), "
                "or add new files to it with update (--update)"
            )

    @contextmanager
    def journal(self, request: Request) -> Iterator[Journal]:
        """This output's journal. It outlives the block only if it has values that no table has."""
        with self._explained():
            journal, self._keeps_journal = self._open_journal(), True
            try:
                self._adopt(journal, {"version": __version__, "options": request.described})
                try:
                    yield journal
                except BaseException as error:
                    with suppress(sqlite3.Error):
                        self._keeps_journal = journal.holds_results()
                    if self._keeps_journal:
                        if isinstance(error, ReadError):
                            error.add_note(self._holdings(journal, journal.records()))
                        error.add_note("run it again to resume")
                    raise
            finally:
                journal.close()
                if not self._keeps_journal:
                    self._journal_path.unlink(missing_ok=True)

    def kept_rows(self, journal: Journal, request: Request) -> list[Record]:
        """If this is an update, copy the table into the journal and give its records."""
        if not (self.update and self.path.exists()):
            return []
        try:
            return import_table(self.table, journal, request)
        except ValueError as error:
            raise ValueError(
                f"{self.name} cannot be updated: {error}; "
                "write another table, or replace it with overwrite (--overwrite)"
            ) from None

    def publish(
        self, store: DraftingStore, request: Request, records: Sequence[Record], summary: Summary
    ) -> None:
        self.refuse_to_replace()  # it may have appeared meanwhile
        about = {
            "format": TABLE_FORMAT,
            "version": __version__,
            "options": request.described,
            "backend": summary.backend,
            "sources": [self._shareable(record) for record in records],
            "failed": summary.failed,
        }
        try:
            store.publish(records, about)
        except OSError as error:
            raise OSError(f"{self.name} cannot be written: {error.strerror or error}") from error

    def _shareable(self, record: Record) -> Record:
        """A record as a table stores it, naming no outer folder that the user did not type."""
        if os.path.lexists(path := self.keys.spelled_out(record.key)):
            record.path_digest = digest_of(path)
        if record.path_digest and record.key.startswith("../"):
            typed = {"..", *record.source.replace(os.sep, "/").split("/")}
            if not typed.issuperset(record.key.split("/")):
                return replace(record, key=hidden_key(record.path_digest))
        return record

    def release(self, journal: Journal, waiting: Sequence[Record]) -> str | None:
        """After `publish`, let go of all but the `waiting` values, and say what those are."""
        self._keeps_journal = bool(waiting)
        if not waiting:
            return None
        journal.keep_only({record.id for record in waiting})
        journal.commit()
        return (
            f"{self._holdings(journal, waiting)}, which the table lacks; "
            "give those sources with update (--update) to add them, or delete it"
        )

    def _holdings(self, journal: Journal, records: Iterable[Record]) -> str:
        windows = Counter[str]()
        for record in records:
            windows[record.source] += sum(journal.done(record))
        return f"{self.name}.partial keeps {windows_of(windows)}"

    def _open_journal(self) -> Journal:
        try:
            return Journal(self._journal_path)
        except sqlite3.DatabaseError as error:
            if not (self.overwrite and _is_damage(error)):
                raise
        self._journal_path.unlink()
        return Journal(self._journal_path)

    def _adopt(self, journal: Journal, about: dict[str, Any]) -> None:
        """Carry on from the journal only if this run has the same options."""
        if journal.format != JOURNAL_FORMAT:
            raise ValueError(
                f"{self.name}.partial is from a later gpuentropy; finish it with that, or delete it"
            )
        earlier = journal.about()
        if earlier and journal.holds_results():
            change = difference(earlier["options"], about["options"])
            if not change:
                return
            if not self.overwrite:
                raise ValueError(
                    f"{self.name}.partial holds an unfinished run with other options ({change}); "
                    "repeat those to resume it, or delete it to start again"
                )
        journal.restart(about)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                cause = "another run is writing it"
            elif error.sqlite_errorname == "SQLITE_CANTOPEN":
                cause = "no file can be created in its folder"
            elif _is_damage(error):
                cause = f"{self.name}.partial is damaged; delete it to start again"
            else:
                cause = "; ".join([str(error), *getattr(error, "__notes__", [])])
            raise OSError(f"{self.name} cannot be written: {cause}") from error


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
