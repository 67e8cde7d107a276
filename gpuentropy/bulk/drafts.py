"""Writing a table while its values still arrive, under a name that is not yet its own."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ..core.settings import thread_count
from .formats import TableFile
from .records import Block, Record
from .stores import Journal
from .tables import Chunks, Layout


class Draft:
    """A table's first rows. Other threads write each chunk while the next one fills."""

    def __init__(self, table: TableFile, layout: Layout) -> None:
        self.layout, self._chunks = layout, Chunks()
        self._resources = ExitStack()
        self._writer = self._resources.enter_context(table.writer(layout))
        # Always the same thread writes, since Arrow keeps spare memory for each that does.
        self._saver = self._resources.enter_context(ThreadPoolExecutor(1))
        self._thread = self._resources.enter_context(ThreadPoolExecutor(1))
        self._writing: Future | None = None
        self._saving: Future | None = None

    def add(self, block: Block) -> None:
        if chunk := self._chunks.add(block):
            _wait(self._writing)
            if thread_count() > 1:
                self._writing = self._thread.submit(self._write_through, chunk)
            else:
                self._writer.write(chunk)

    def publish(self, about: dict[str, Any]) -> None:
        _wait(self._writing)
        if chunk := self._chunks.rest():
            self._writer.write(chunk)
        _wait(self._saving)
        self._writer.publish(about)

    def close(self) -> None:
        """Remove whatever has not been published."""
        self._resources.close()

    def _write_through(self, chunk: Sequence[Block]) -> None:
        """What goes to the disk meanwhile need not be waited for at the end."""
        self._writer.write(chunk)
        if self._saving is None or self._saving.done():
            _wait(self._saving)
            self._saving = self._saver.submit(self._writer.to_disk)


def _wait(task: Future | None) -> None:
    if task:
        task.result()


class DraftingStore:
    """A journal whose values also go into a draft, in the hope that they are the table's rows.

    They are, unless a source fails midway or a later one needs another column. Then, or if it
    `hopes` for nothing, the table is written afresh from the journal.
    """

    def __init__(
        self,
        journal: Journal,
        table: TableFile,
        layout: Callable[[Sequence[Record]], Layout],
        hopes: bool,
    ) -> None:
        self._journal, self._table, self._layout, self._hopes = journal, table, layout, hopes
        self.note_undefined, self.drop = journal.note_undefined, journal.drop
        self.checkpoint = journal.checkpoint
        self._draft: Draft | None = None
        self._drafted: list[Record] = []
        self._next = (0, 0)  # the track and window that the last of those goes on with

    def begin(self, record: Record) -> None:
        self._journal.begin(record)
        if self._hopes:
            with self._giving_up():
                self._draft = self._draft or Draft(self._table, self._layout([record]))
                self._turn_to(record)

    def add(self, block: Block) -> None:
        block = block._replace(rows=block.rows.astype(float, copy=False))  # once, for both
        self._journal.add(block)
        if self._hopes and (block.track, block.first) == self._next:
            with self._giving_up():
                self._append(block)

    def publish(self, records: Sequence[Record], about: dict[str, Any]) -> None:
        layout, drafted = self._layout(records), [each.id for each in self._drafted]
        is_beginning = drafted == [each.id for each in records[: len(drafted)]]
        if not (self._draft and is_beginning and self._draft.layout.names == layout.names):
            self.close()
            self._journal.commit()
            self._draft, self._drafted = Draft(self._table, layout), []
        for record in records[len(self._drafted) :]:
            self._turn_to(record)
        self._catch_up()
        self._draft.publish(about)

    def close(self) -> None:
        draft, self._draft = self._draft, None
        if draft:
            with suppress(OSError):  # it could not be finished, and is gone all the same
                draft.close()

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        """On a full disk, the journal has the first claim to what room there is."""
        try:
            yield
        except OSError:
            self._hopes = False
            self.close()

    def _turn_to(self, record: Record) -> None:
        self._catch_up()
        self._drafted.append(record)
        self._next = (0, 0)

    def _catch_up(self) -> None:
        """Channels that are read together arrive mixed, so later ones wait in the journal."""
        if self._drafted and self._next[0] < len(self._drafted[-1].tracks):
            for block in self._journal.blocks(self._drafted[-1], self._next):
                self._append(block)

    def _append(self, block: Block) -> None:
        assert self._draft is not None
        self._draft.add(block)
        end = block.first + len(block.rows)
        is_last = end == block.record.tracks[block.track].rows
        self._next = (block.track + 1, 0) if is_last else (block.track, end)
