"""Gathering windows from any number of sources into batches, ahead of their turn."""

from collections.abc import Generator, Iterable
from contextlib import closing
from contextvars import Context
from functools import lru_cache
from queue import SimpleQueue
from threading import Event as Flag
from threading import Semaphore, Thread
from typing import Any, TypeVar

import numpy as np

from ..executors import Engine
from .cutting import Event
from .records import Block

MOST_EVENTS = 4096  # in a batch, so that a folder of tiny files shows progress too

Item = TypeVar("Item")
Batch = tuple[list[Event], list[np.ndarray]]  # what happened, and the windows of its blocks


def batches(events: Iterable[Event], engine: Engine) -> Generator[Batch]:
    """Small blocks share a batch, and large ones are split. The order is kept."""
    batch_rows = lru_cache(maxsize=256)(engine.batch_rows)
    held: list[Event] = []
    full = 0.0
    for event in events:
        if not isinstance(event, Block):
            held.append(event)
            continue
        record, track, first, windows = event
        most, hop = batch_rows(windows.shape[1]), record.tracks[track].hop
        for place in range(0, len(windows), most):
            rows = windows[place : place + most]
            # A view keeps the samples between its windows alive too.
            share = max(
                len(rows) / most, (len(rows) - 1) * hop * engine.work.channels / engine.most_samples
            )
            if full and (full + share > 1 or len(held) >= MOST_EVENTS):
                yield _batch(held)
                held, full = [], 0.0
            held.append(Block(record, track, first + place, rows))
            full += share
    if held:
        yield _batch(held)


def _batch(events: list[Event]) -> Batch:
    return events, [event.rows for event in events if isinstance(event, Block)]


def read_ahead(
    items: Generator[Item], depth: int, context: Context, stopped: Flag
) -> Generator[Item]:
    """The same items, made on another thread up to `depth` ahead of the one in use.

    `stopped` is set once no more are wanted.
    """
    made, wanted = SimpleQueue[Any](), Semaphore(depth)

    def make() -> None:
        try:
            with closing(items):
                while wanted.acquire() and not stopped.is_set():
                    made.put(next(items))
        except BaseException as error:
            made.put(error)

    # A daemon, so that Ctrl-C need not wait for a slow file.
    thread = Thread(target=context.run, args=(make,), daemon=True)
    thread.start()
    try:
        while not isinstance(item := made.get(), BaseException):
            wanted.release()
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        stopped.set()
        wanted.release()
        thread.join(timeout=1)
