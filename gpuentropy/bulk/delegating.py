"""Letting a cluster's workers read the files, so that only values travel.

Whatever a worker cannot read, for any reason, is read here and sent to the cluster instead.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from ..executors import Engine
from ..executors.cluster import Call, Cluster
from .computing import Computed, Outcome, compute_here, seconds_a_byte
from .cutting import Failed, Opened, Pending, cut_source
from .request import Request

TASK_SECONDS = (0.05, 1.0)  # the least that repays Dask's own time, and the most
TASKS_A_THREAD = 4  # so that the workers finish together
OPENINGS_A_TASK = 4  # each part of a file opens it again, so it lasts this many openings at least
# What a task is charged besides its computing, which also bounds its memory.
BYTE_SECONDS, FILE_SECONDS, VALUE_SECONDS = 1e-9, 3e-4, 1e-7
MOST_VALUES = 2**24  # from one part of a file, however slow that is to open


class Surveyed(NamedTuple):
    opened: Opened
    seconds: float  # that opening it took


class Delegation:
    def __init__(self, cluster: Cluster, request: Request, job_bytes: int) -> None:
        self.cluster, self.request, self.job_bytes = cluster, request, job_bytes

    def outcomes(self, queue: Sequence[Pending]) -> Generator[list[Outcome]]:
        """What happened, a task or a batch at a time."""
        files = (_fingerprinted(each) for each in queue if each.source.is_file)
        first = next(filter(None, map(self._surveyed_anywhere, files)), None)
        if first is None:
            yield from self._by_sending(queue)
            return
        self.request.precedent.admit(first.opened.record)  # a worker had only a copy of it
        self._estimate(first.opened)
        share = self.cluster.job_seconds + BYTE_SECONDS * self.job_bytes + FILE_SECONDS * len(queue)
        share /= TASKS_A_THREAD * self.cluster.threads
        task_seconds = min(max(share, TASK_SECONDS[0]), TASK_SECONDS[1])
        groups = _groups(
            queue, self._seconds(first.opened) / first.opened.source.size, task_seconds
        )
        surveys = (
            ((group, is_large), self._call(_survey, group[0]) if is_large else None)
            for group, is_large in groups
        )
        with closing(self.cluster.run(surveys)) as surveyed:
            tasks = chain.from_iterable(
                self._tasks(*tag, found, task_seconds) for tag, found in surveyed
            )
            with closing(self.cluster.run(tasks)) as results:
                yield from self._in_order(results)

    def _surveyed_anywhere(self, pending: Pending) -> Surveyed | None:
        ((_, found),) = self.cluster.run([(None, self._call(_survey, pending))])
        return found or _survey(pending, self.request, None)

    def _tasks(
        self, group: list[Pending], is_large: bool, surveyed: Surveyed | None, task_seconds: float
    ) -> Iterator[tuple[list[Pending], Call | None]]:
        if surveyed is None:
            may_be_seen = group[0].source.is_file and not is_large
            yield group, self._call(_compute, group) if may_be_seen else None
            return
        whole, record = group[0], surveyed.opened.record
        is_resumed = whole.record is not None and whole.record.id == record.id
        whole = whole._replace(record=record, done=whole.done if is_resumed else ())
        seconds = max(task_seconds, OPENINGS_A_TASK * surveyed.seconds)
        values = record.rows * len(self.request.columns)
        count = max(self._seconds(surveyed.opened) / seconds, values / MOST_VALUES)
        for part in _parts(whole, math.ceil(count)):
            yield [part], self._call(_compute, [part])

    def _in_order(
        self, results: Iterable[tuple[list[Pending], list[list[Outcome]] | None]]
    ) -> Iterator[list[Outcome]]:
        each = (
            (pending, found[place] if found else [])
            for group, found in results
            for place, pending in enumerate(group)
        )
        for was_read, run in groupby(each, key=lambda pair: bool(pair[1])):
            if was_read:
                yield from (outcomes for _, outcomes in run)
            else:
                yield from self._by_sending([pending for pending, _ in run])

    def _by_sending(self, queue: Sequence[Pending]) -> Generator[list[Outcome]]:
        return compute_here(queue, self.request, self._estimate)

    def _estimate(self, opened: Opened) -> Engine:
        self.cluster.work = self.request.work  # which now knows the channels
        seconds = seconds_a_byte(opened, self.request.work) * self.job_bytes
        self.cluster.job_seconds = self.cluster.job_seconds or seconds
        return self.cluster

    def _seconds(self, opened: Opened) -> float:
        each_byte = seconds_a_byte(opened, self.request.work) + BYTE_SECONDS
        values = opened.record.rows * len(self.request.columns)
        return each_byte * opened.source.size + VALUE_SECONDS * values

    def _call(self, function: Callable, what: Pending | list[Pending]) -> Call:
        """A worker has a working directory of its own."""
        sent = _absolute(what) if isinstance(what, Pending) else list(map(_absolute, what))
        return partial(function, sent, self.request)


def _groups(
    queue: Sequence[Pending], each_byte: float, most: float
) -> Iterator[tuple[list[Pending], bool]]:
    """The sources for each task, and whether that is one file which is too large for it."""
    group, seconds = list[Pending](), 0.0
    for pending in queue:
        source = pending.source
        cost = source.size * each_byte + FILE_SECONDS if source.is_file else math.inf
        if group and seconds + cost > most:
            yield group, most < seconds < math.inf
            group, seconds = [], 0.0
        group.append(_fingerprinted(pending))
        seconds += cost
    yield group, most < seconds < math.inf


def _parts(whole: Pending, count: int) -> Iterator[Pending]:
    """Stretches of time, since channels are often stored together; and if need be, of channels."""
    assert whole.record is not None
    rows = [track.rows for track in whole.record.tracks]
    done = whole.done or [0] * len(rows)
    in_time = min(count, max(rows))
    across = min(math.ceil(count / in_time), len(rows))
    for low, high in pairwise(len(rows) * k // across for k in range(across + 1)):
        for k in range(in_time):
            start = [max(before, n * k // in_time) for before, n in zip(done, rows, strict=True)]
            stop = [n * (k + 1) // in_time * (low <= track < high) for track, n in enumerate(rows)]
            if any(a < b for a, b in zip(start, stop, strict=True)):
                yield whole._replace(done=start, until=stop)


def _fingerprinted(pending: Pending) -> Pending:
    known = pending.record and pending.record.fingerprint
    return pending._replace(fingerprint=known or pending.source.fingerprint())


def _absolute(pending: Pending) -> Pending:
    return pending._replace(source=replace(pending.source, data=pending.source.data.absolute()))


def _is_in_sight(pending: Pending) -> bool:
    """Another machine may have another file at the same path."""
    return pending.fingerprint is not None and pending.source.fingerprint() == pending.fingerprint


def _survey(pending: Pending, request: Request, _: object) -> Surveyed | None:
    if not _is_in_sight(pending):
        return None
    began = time.perf_counter()
    with closing(cut_source(pending, request, lambda: 0)) as events:
        first = next(events)
    return Surveyed(first, time.perf_counter() - began) if isinstance(first, Opened) else None


def _compute(
    group: Sequence[Pending], request: Request, engine: Callable[[], Engine]
) -> list[list[Outcome]]:
    """On a worker: the outcomes of each source, and none for one that it could not read."""
    found = {pending.source.key: list[Outcome]() for pending in group}
    in_sight = list(filter(_is_in_sight, group))
    for outcome in chain.from_iterable(compute_here(in_sight, request, lambda _: engine())):
        key = outcome.block.record.key if isinstance(outcome, Computed) else outcome.source.key
        if isinstance(outcome, Failed):
            found[key].clear()
        else:
            found[key].append(outcome)
    return list(found.values())
