"""Sources in, values out to a store, from this process or from a cluster."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ..executors import Engine, choose_engine
from ..executors.cluster import Cluster
from .computing import Computed, Outcome, compute_here, seconds_a_byte
from .cutting import Failed, Opened, Pending
from .delegating import Delegation
from .progress import Progress
from .records import Record
from .request import Request
from .stores import Store
from .summary import Summary


class Pipeline:
    """After `run`, `records` has each source that succeeded, and the summary those that failed."""

    def __init__(self, request: Request, client: Any, store: Store, summary: Summary) -> None:
        self.request, self.client, self.store, self.summary = request, client, store, summary
        self.records: dict[str, Record] = {}
        self._engine: Engine | None = None
        self._computed: dict[str, int] = {}  # windows, for every source that has opened or failed

    def run(self, queue: Sequence[Pending], job_bytes: int, show_progress: bool) -> None:
        progress = Progress(show_progress, sum(pending.source.size for pending in queue))
        done = {pending.source.key: sum(pending.done) for pending in queue}
        backend = self.request.backend

        def take(engine: Engine) -> Engine:
            self._engine = engine
            progress.label(engine.description.partition(" (")[0])
            return engine

        def choose(first: Opened) -> Engine:
            work = self.request.work
            return take(choose_engine(backend, work, seconds_a_byte(first, work) * job_bytes))

        if self.client is None:
            batches = compute_here(queue, self.request, choose)
        else:
            take(cluster := Cluster(self.client, backend, self.request.work))
            batches = Delegation(cluster, self.request, job_bytes).outcomes(queue)
        with closing(progress), closing(batches):
            for outcomes in batches:
                for outcome in outcomes:
                    self._take(outcome, progress, done)
                self.store.checkpoint()
        if self._engine and self.records:
            self.summary.backend = self._engine.description
        self.summary.computed = sum(self._computed[key] for key in self.records)

    def _take(self, outcome: Outcome, progress: Progress, done: dict[str, int]) -> None:
        """A source that is read in parts opens for each, and its later parts follow a failure."""
        match outcome:
            case Opened(source, record) if source.key not in self._computed:
                try:  # again, since workers know nothing of one another's files
                    self.request.precedent.admit(record)
                except ValueError as error:
                    self._take(Failed(source, f"{source.name}: {error}", False), progress, done)
                    return
                self.records[source.key], self._computed[source.key] = record, 0
                self.store.begin(record)
                progress.opened(source.size, record.rows, record.rows - done[source.key])
            case Computed(block, undefined) if block.record.key in self.records:
                record = self.records[block.record.key]
                self._computed[record.key] += len(block.rows)
                self.store.add(block._replace(record=record))  # a worker's is a copy
                progress.advance(len(block.rows))
                if undefined:
                    record.undefined += undefined
                    self.store.note_undefined(record)
            case Failed(source, message, out_of_reach):
                if (opened := self.records.pop(source.key, None)) and not out_of_reach:
                    self.store.drop(opened.id)
                self._computed.setdefault(source.key, 0)
                self.summary.failed.setdefault(source.name, message)
