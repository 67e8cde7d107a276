"""Streams that do their work as late as CUDA allows: when something waits for it."""

import threading
from collections import deque
from functools import partial
from typing import NamedTuple

_running = threading.RLock()  # kernels share their indices and shared memory, so one runs at a time


class Stream:
    def __init__(self, card, blocking):
        self.card = card
        self.blocking = blocking  # whether it takes turns with its card's default stream
        self.queued = self.finished = 0
        self.faults = []
        self._work = deque()

    def add(self, work):
        with _running:
            self._work.append(work)
            self.queued += 1

    def mark(self):
        return Mark(self, self.queued)

    def wait_for(self, mark):
        if not mark.is_reached():
            self.add(partial(self._catch_up, mark))

    def run_until(self, count):
        with _running:
            while self.finished < count:
                self._work.popleft()()
                self.finished += 1

    def _catch_up(self, mark):
        mark.reach()
        while mark.stream.faults:
            self.faults.append(mark.stream.faults.pop())


class Mark(NamedTuple):
    """The work that a stream had been given at some moment. That is what an event records."""

    stream: Stream
    count: int

    def is_reached(self):
        return self.stream.finished >= self.count

    def reach(self):
        self.stream.run_until(self.count)
