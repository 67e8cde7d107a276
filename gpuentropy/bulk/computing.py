"""Sources in, values out: this process reads them, while an engine computes."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from contextvars import copy_context
from functools import cache
from itertools import chain, takewhile
from threading import Event as Flag
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.settings import thread_count
from ..executors import Engine, Work
from ..executors.cpu import CpuEngine
from .batching import Batch, batches, read_ahead
from .cutting import Event, Failed, Opened, Pending
from .opening import cut_sources
from .readers import allocator
from .records import Block
from .request import Request
from .undefined import count_causes

SAMPLES_AHEAD = 2**23  # so that a reader runs on, rather than waking for each batch


class Computed(NamedTuple):
    block: Block  # of values
    undefined: Counter[str] | None


Outcome: TypeAlias = Opened | Computed | Failed


def compute_here(
    queue: Sequence[Pending], request: Request, choose: Callable[[Opened], Engine]
) -> Generator[list[Outcome]]:
    """What happened, a batch at a time. The engine is chosen once a source has opened."""
    engine: Engine
    events, stopped = cut_sources(queue, request, lambda: engine.most_samples), Flag()
    with ExitStack() as stack:
        stack.callback(events.close)
        for first in events:
            if isinstance(first, Opened):
                break
            yield _with_values([first], np.empty((0, 0)), request.work)
        else:
            return
        engine = choose(first)
        stack.pop_all()  # only the thread that goes on with the events may close them

    def gathered() -> Generator[Batch]:
        with closing(events):
            wanted = takewhile(lambda _: not stopped.is_set(), chain([first], events))
            yield from batches(wanted, engine)

    ready = gathered()
    is_small = sum(pending.source.size for pending in queue) <= engine.most_samples
    if not (is_small or (isinstance(engine, CpuEngine) and thread_count() == 1)):
        context = copy_context()
        context.run(allocator.set, engine.allocate)
        depth = min(max(SAMPLES_AHEAD // engine.most_samples, 1), 4)
        ready = read_ahead(ready, depth, context, stopped)
    with closing(ready), closing(engine.map(ready)) as results:
        for happened, values in results:
            yield _with_values(happened, values, request.work)


def seconds_a_byte(opened: Opened, work: Work) -> float:
    """What a source costs one CPU core. The job's others are taken to be like it."""
    each = cache(work.seconds)
    seconds = sum(track.rows * each(track.window * work.channels) for track in opened.record.tracks)
    return seconds / opened.source.size


def _with_values(events: Sequence[Event], values: np.ndarray, work: Work) -> list[Outcome]:
    """`values` has the rows of the events' blocks, one after another."""
    defined, taken, outcomes = np.isfinite(values).all(), 0, list[Outcome]()
    for event in events:
        if isinstance(event, Block):
            record, track, first, windows = event
            rows = values[taken : taken + len(windows)]
            taken += len(rows)
            is_defined = defined or np.isfinite(rows).all()
            causes = None if is_defined else count_causes(work, windows, rows)
            outcomes.append(Computed(Block(record, track, first, rows), causes))
        else:
            outcomes.append(event)
    return outcomes
