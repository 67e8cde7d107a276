"""A whole extraction, to memory or to a file."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from ..executors import choose_engine
from .cutting import Pending
from .drafts import DraftingStore
from .earlier import EarlierValues
from .output import Output
from .pipeline import Pipeline
from .readers import ReadError, refuse_idle
from .records import Block, Record
from .request import Request
from .sources import Source, list_sources
from .stores import Memory, Store
from .summary import Summary
from .tables import Layout


class NothingExtracted(ReadError):
    """Every source failed. `failed` maps each to its message."""

    def __init__(self, failed: dict[str, str]) -> None:
        self.failed = failed
        super().__init__(
            "\n".join(failed.values()) or "there are no recordings, only feature tables"
        )


class Extraction:
    """One run of a request. Afterwards, `summary` says how it went."""

    def __init__(self, request: Request, client: Any, show_progress: bool) -> None:
        self.request, self.client, self.show_progress = request, client, show_progress
        self.summary = Summary()
        if client is None:  # refuse a backend that is missing before anything is read
            choose_engine(request.backend, request.work, 0)
        elif not hasattr(client, "nthreads"):
            raise TypeError(f"client must be a distributed.Client, not {client!r}")

    def to_memory(self, source: Any) -> tuple[Layout, Iterator[Block]]:
        sources, store = self._sources(source, None), Memory()
        finished = self._compute([Pending(each) for each in sources], store, sources)
        records = self._summed_up([finished[each.key] for each in sources if each.key in finished])
        blocks = (block for record in records for block in store.blocks(record))
        return self.request.layout(records), blocks

    def to_file(self, source: Any, output: Output) -> None:
        sources = self._sources(source, output)
        output.refuse_to_replace()
        if output.update and not (
            self.request.can_be_known_again and all(s.is_file for s in sources)
        ):
            raise ValueError(
                "update must know what has changed, so it takes only files, and no preprocess "
                "or other plain function"
            )
        with output.journal(self.request) as journal:
            in_table = output.kept_rows(journal, self.request)
            earlier = EarlierValues(journal, in_table, sources, output.keys, self.request)
            job = [pending.source for pending in earlier.queue] if output.update else sources
            is_fresh = not (in_table or earlier.finished or any(p.done for p in earlier.queue))
            store = DraftingStore(journal, output.table, self.request.layout, hopes=is_fresh)
            with closing(store):
                finished = earlier.finished | self._compute(earlier.queue, store, job)
                with journal.committed_on_failure(), closing(store):  # which makes room for it
                    records, waiting = earlier.settle(finished)
                    output.publish(store, self.request, self._summed_up(records), self.summary)
            self.summary.waiting = output.release(journal, waiting)

    def _sources(self, given: Any, output: Output | None) -> list[Source]:
        listing = list_sources(given, output.path if output else None, self.request.reading.format)
        # An update has to repeat the table's options, whichever files it adds.
        if listing.sources and not (output and output.update and output.path.exists()):
            refuse_idle(self.request.reading, [source.data for source in listing.sources])
        self.summary.failed, self.summary.passed_over = listing.missing, listing.passed_over
        return list(filter(self._fits_pattern, listing.sources))

    def _fits_pattern(self, source: Source) -> bool:
        """A source that does not, fails before it is read."""
        try:
            if self.request.path_pattern:
                self.request.path_pattern.values(source.name)
        except ValueError as error:
            self.summary.failed[source.name] = f"{source.name}: {error}"
            return False
        return True

    def _compute(
        self, queue: Sequence[Pending], store: Store, job: Sequence[Source]
    ) -> dict[str, Record]:
        began = time.perf_counter()
        pipeline = Pipeline(self.request, self.client, store, self.summary)
        pipeline.run(queue, sum(source.size for source in job), self.show_progress)
        self.summary.seconds = time.perf_counter() - began
        return pipeline.records

    def _summed_up(self, records: Sequence[Record]) -> Sequence[Record]:
        if not records:
            raise NothingExtracted(self.summary.failed)
        self.summary.records = records
        for record in records:
            if record.source in self.summary.failed:
                self.summary.failed[record.source] += "; the table keeps its earlier rows"
        return records
