"""Reading several files at once, in their order. A large one shares out its own reads.

Threads come first. Processes take over if the job waits long enough to repay starting them.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Literal, TypeAlias

from ..core.threads import free_threads
from .cutting import Event, Opened, Pending, cut_source
from .pace import Pace
from .processes import ReaderProcesses
from .readers import opens_beside_others
from .request import Request
from .sources import Source
from .whole_files import Errand, Whole, is_admitted

MOST_BYTES = 2**26  # of the files that are read ahead of their turn
MOST_PROCESS_BYTES = 2**23  # of a file that a process reads
# A smaller file is mostly Python's work, for which threads would only wait on one another.
FEWEST_BYTES = 2**17
GROUP_FILES = 256
LEAST_ROOM = 2**20  # bytes that a group counts as, which lets small files unpack further
SAMPLES_A_BYTE = 2  # of a group's room; files that unpack to more wait for their turn

Way: TypeAlias = Literal["in its turn", "by a process", "beside others", "alone"]


def cut_sources(
    queue: Sequence[Pending], request: Request, most_samples: Callable[[], int]
) -> Generator[Event]:
    """Each source's record, then its windows. `most_samples` is first asked after a record."""
    waiting, has_opened = deque(queue), False
    while waiting and not (has_opened and len(waiting) > 1 and free_threads() > 1):
        with closing(cut_source(waiting.popleft(), request, most_samples)) as events:
            for event in events:
                has_opened = has_opened or isinstance(event, Opened)
                yield event
    if not waiting:
        return
    with closing(Lookahead(waiting, request, most_samples())) as files:
        for pending, whole in files:
            if whole and is_admitted(whole.record, request):
                yield Opened(pending.source, whole.record)
                yield from whole.blocks
            else:
                files.wait()  # its library may not be safe beside other threads
                yield from cut_source(pending, request, most_samples)


class Lookahead:
    """Each waiting source, with all that it holds if that could be read ahead of its turn."""

    def __init__(self, waiting: deque[Pending], request: Request, batch_samples: int) -> None:
        self._waiting, self._request, self._batch_samples = waiting, request, batch_samples
        self._threads = free_threads()
        self._pool, self._processes = ThreadPoolExecutor(self._threads), ReaderProcesses()
        self._ahead = deque[tuple[list[Pending], int, Callable]]()  # with the room that each takes
        self._pace = Pace(_small_bytes(waiting), self._threads)

    def __iter__(self) -> Iterator[tuple[Pending, Whole | None]]:
        while self._waiting:
            way = self._way(self._waiting[0].source)
            group = self._group(way)
            size = max(sum(each.source.size for each in group), LEAST_ROOM)
            room = size if way in ("by a process", "beside others") else MOST_BYTES
            yield from self._make_room(room)
            if way == "in its turn":
                yield group[0], None
                continue
            request = self._request.for_reading()
            errand = Errand(group, request, self._batch_samples, SAMPLES_A_BYTE * size)
            self._ahead.append((group, room, self._begin(errand, way)))
        yield from self._make_room(MOST_BYTES)

    def wait(self) -> None:
        """Until nothing is being read."""
        for _, _, finish in self._ahead:
            finish()

    def close(self) -> None:
        with closing(self._processes):
            self._pool.shutdown(cancel_futures=True)

    def _way(self, source: Source) -> Way:
        if not source.is_file or source.size > MOST_BYTES // 2:
            return "in its turn"
        if self._processes.are_working and source.size <= MOST_PROCESS_BYTES:
            return "by a process"
        if source.size >= FEWEST_BYTES and opens_beside_others(source.data, self._request.reading):
            return "beside others"
        return "alone"

    def _group(self, way: Way) -> list[Pending]:
        """The next source, and any that can share the cost of handing it over."""
        group = [self._waiting.popleft()]
        room = self._pace.group_bytes - group[0].source.size
        while way in ("by a process", "alone") and self._waiting and len(group) < GROUP_FILES:
            source = self._waiting[0].source
            if (room := room - source.size) < 0 or self._way(source) != way:
                break
            group.append(self._waiting.popleft())
        return group

    def _begin(self, errand: Errand, way: Way) -> Callable[[], list[Whole | None]]:
        """The call that finishes it."""
        if way == "alone":
            return errand.read
        read = self._processes.read if way == "by a process" else Errand.read
        return self._pool.submit(copy_context().run, read, errand).result

    def _make_room(self, wanted: int) -> Iterator[tuple[Pending, Whole | None]]:
        while self._ahead and (
            len(self._ahead) > 2 * self._threads
            or wanted + sum(room for _, room, _ in self._ahead) > MOST_BYTES
        ):
            group, _, finish = self._ahead.popleft()
            began = time.perf_counter()
            wholes = finish()
            if not self._processes.have_started and (size := _small_bytes(group)):
                self._pace.note(size, time.perf_counter() - began)
                if (count := self._pace.processes_repaid()) > 1:
                    self._processes.start(count)
            yield from zip(group, wholes, strict=True)


def _small_bytes(queue: Sequence[Pending]) -> int:
    """Of the files that a process could read."""
    sources = (pending.source for pending in queue)
    return sum(each.size for each in sources if each.is_file and each.size <= MOST_PROCESS_BYTES)
