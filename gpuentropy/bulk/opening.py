"""Reading several files at once, in their order. A large one shares out its own reads."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice

from ..core.threads import for_each, free_threads
from .cutting import Event, Opened, Pending, cut_source
from .readers import opens_beside_others
from .request import Request

# A smaller file is mostly Python's work, for which threads would only wait on one another.
FEWEST_BYTES = 2**17
MOST_BYTES = 2**26  # of the files that are open at once
MOST_FILES = 64
MOST_SAMPLES_A_BYTE = 2  # a file that unpacks to more is read only when its turn comes


def cut_sources(
    queue: Sequence[Pending], request: Request, most_samples: Callable[[], int]
) -> Generator[Event]:
    """Each source's record, then its windows. `most_samples` is first asked after a record."""
    waiting, has_opened = iter(queue), False
    for pending in waiting:
        with closing(cut_source(pending, request, most_samples)) as events:
            for event in events:
                has_opened = has_opened or isinstance(event, Opened)
                yield event
        if has_opened:
            break
    for group in _groups(waiting, request):
        with ExitStack() as stack:
            cut = [
                stack.enter_context(closing(cut_source(p, request, most_samples))) for p in group
            ]
            yield from chain(*cut if len(cut) == 1 else _read_together(cut))


def _groups(queue: Iterator[Pending], request: Request) -> Iterator[list[Pending]]:
    group, size, is_shared = list[Pending](), 0, free_threads() > 1
    for pending in queue:
        source = pending.source
        fits = is_shared and source.size >= FEWEST_BYTES
        cost = (
            source.size
            if fits and opens_beside_others(source.data, request.reading)
            else MOST_BYTES
        )
        if group and (size + cost > MOST_BYTES or len(group) == MOST_FILES):
            yield group
            group, size = [], 0
        group.append(pending)
        size += cost
    if group:
        yield group


def _read_together(sources: Sequence[Iterator[Event]]) -> list[Iterator[Event]]:
    ready = list(sources)

    def read(place: int) -> None:
        events = list(islice(sources[place], 1))
        if isinstance(first := events[0], Opened):
            tracks = first.record.tracks
            samples = sum(((t.rows - 1) * t.hop + t.window) * len(t.channels) for t in tracks)
            if samples <= MOST_SAMPLES_A_BYTE * first.source.size:
                events += sources[place]
        ready[place] = chain(events, sources[place])

    for_each(read, range(len(sources)))
    return ready
