"""A whole extraction, to memory or to a file."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from ..devices import choose_engine
from .cutting import Pending
from .output import Output
from .pipeline import Pipeline
from .readers import ReadError
from .records import Block, Record
from .request import Request
from .sources import Listing, Source, list_sources
from .stores import Journal, Memory, Store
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
        sources, store = self._sources(list_sources(source, None)), Memory()
        finished = self._compute([Pending(each) for each in sources], store, sources)
        records = self._settle([each.key for each in sources], finished)
        blocks = (block for record in records for block in store.blocks(record))
        return Layout(self.request.columns, records), blocks

    def to_file(self, source: Any, output: Output) -> None:
        sources = self._sources(list_sources(source, output.path))
        output.refuse_to_replace()
        if output.update and (self.request.work.preprocess or not all(s.is_file for s in sources)):
            raise ValueError(
                "update must know what has changed, so it takes only files, and no preprocess"
            )
        with output.journal(self.request) as journal:
            old_keys = output.kept_rows(journal, self.request, sources)
            finished, queue = _resume(sources, journal, old_keys)
            job = [pending.source for pending in queue] if output.update else sources
            finished |= self._compute(queue, journal, job)
            keys = [each.key for each in sources]
            if not set(old_keys) <= set(keys):  # otherwise, the order of a run from scratch
                keys = list(dict.fromkeys(old_keys + keys))
            output.publish(journal, self.request, self._settle(keys, finished), self.summary)

    def _sources(self, listing: Listing) -> list[Source]:
        self.summary.failed, self.summary.tables = dict(listing.missing), listing.tables
        return listing.sources

    def _compute(
        self, queue: Sequence[Pending], store: Store, job: Sequence[Source]
    ) -> dict[str, Record]:
        began = time.perf_counter()
        pipeline = Pipeline(self.request, self.client, store, self.summary)
        pipeline.run(queue, sum(source.size for source in job), self.show_progress)
        self.summary.seconds = time.perf_counter() - began
        return pipeline.records

    def _settle(self, keys: Sequence[str], finished: dict[str, Record]) -> Sequence[Record]:
        self.summary.records = [finished[key] for key in keys if key in finished]
        if not self.summary.records:
            raise NothingExtracted(self.summary.failed)
        return self.summary.records


def _resume(
    sources: Sequence[Source], journal: Journal, old_keys: Sequence[str]
) -> tuple[dict[str, Record], list[Pending]]:
    """The records that the journal holds in full, and what is left to do."""
    stored, queue, old = journal.records(), [], set(old_keys)
    for source in sources:
        record = stored.pop(source.key, None)
        if record and record.fingerprint and _still_holds(record, source, source.key in old):
            record.source = source.name
            if sum(done := journal.done(record)) == record.rows:
                stored[source.key] = record
            else:
                queue.append(Pending(source, record, done))
        else:
            journal.drop(source.key)
            queue.append(Pending(source))
    return stored, queue


def _still_holds(record: Record, source: Source, in_table: bool) -> bool:
    """A table does not lose rows just because their file cannot be opened today."""
    fingerprint = source.fingerprint()
    return fingerprint == record.fingerprint or (in_table and fingerprint is None)
