"""Sources in, values out to a store: one thread reads while the engine computes."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from ..executors import Engine, choose_engine
from ..executors.cluster import Cluster
from .batching import batches, read_ahead
from .cutting import Event, Failed, Opened, Pending, cut_sources
from .progress import Progress
from .records import Block, Record
from .request import Request
from .stores import Store
from .summary import Summary
from .undefined import count_causes


class Pipeline:
    """After `run`, `records` has each source that succeeded, and the summary those that failed."""

    engine: Engine  # chosen once a source has opened

    def __init__(self, request: Request, client: Any, store: Store, summary: Summary) -> None:
        self.request, self.client, self.store, self.summary = request, client, store, summary
        self.records: dict[str, Record] = {}
        self._computed: dict[str, int] = {}

    def run(self, queue: Sequence[Pending], job_bytes: int, show_progress: bool) -> None:
        progress = Progress(show_progress, sum(pending.source.size for pending in queue))
        events = cut_sources(queue, self.request, lambda: self.engine.most_samples)
        with closing(progress):
            if (first := self._first_to_open(events)) is None:
                return
            self.engine = self._choose_engine(first, job_bytes)
            progress.label(self.engine.description.partition(" (")[0])
            ready = batches(_watched(chain([first], events), queue, progress), self.engine)
            if job_bytes > self.engine.most_samples:  # otherwise there is little to overlap
                ready = read_ahead(ready)
            with closing(ready), closing(self.engine.map(ready)) as results:
                for happened, values in results:
                    self._take(happened, values)
                    self.store.checkpoint()
                    progress.advance(len(values))
        self.store.commit()
        self.summary.backend = self.engine.description
        self.summary.computed = sum(self._computed.values())

    def _first_to_open(self, events: Iterator[Event]) -> Opened | None:
        for event in events:
            if isinstance(event, Opened):
                return event
            self._take([event], np.empty((0, 0)))
        return None

    def _choose_engine(self, first: Opened, job_bytes: int) -> Engine:
        """The job is taken to cost as much for each byte as its first source does."""
        work, backend = self.request.work, self.request.backend
        each = cache(work.seconds)
        seconds = sum(track.rows * each(track.window) for track in first.record.tracks)
        seconds *= job_bytes / first.source.size
        if self.client is not None:
            return Cluster(self.client, backend, work, seconds)
        return choose_engine(backend, work, seconds)

    def _take(self, events: Sequence[Event], values: np.ndarray) -> None:
        """Store a batch. `values` has the rows of its blocks, one after another."""
        defined, taken = np.isfinite(values).all(), 0
        for event in events:
            match event:
                case Opened(source, record):
                    self.records[source.key], self._computed[source.key] = record, 0
                    self.store.begin(record)
                case Block(record, track, first, windows):
                    rows = values[taken : taken + len(windows)]
                    taken += len(rows)
                    self._computed[record.key] += len(rows)
                    self.store.add(Block(record, track, first, rows))
                    if not (defined or np.isfinite(rows).all()):
                        record.undefined += count_causes(self.request.work, windows, rows)
                        self.store.note_undefined(record)
                case Failed(source, message, out_of_reach):
                    if (opened := self.records.pop(source.key, None)) and not out_of_reach:
                        self.store.drop(opened.id)
                    self._computed.pop(source.key, None)
                    self.summary.failed[source.name] = message


def _watched(
    events: Iterator[Event], queue: Sequence[Pending], progress: Progress
) -> Iterator[Event]:
    """The same events. The bar learns its total from them, ahead of the computing."""
    done = {pending.source.key: sum(pending.done) for pending in queue}
    for event in events:
        if isinstance(event, Opened):
            rows = event.record.rows
            progress.opened(event.source.size, rows, rows - done[event.source.key])
        yield event
