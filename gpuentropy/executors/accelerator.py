"""Keeping devices busy. Each has several lanes, so that one copies while another computes."""

from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any

import numpy as np

from .engine import Engine, Tag, submit_ahead
from .packing import Blocks, alike, in_given_order, split


class Accelerator(Engine):
    most_samples = 2**25  # launching kernels stops mattering at about 16,000 windows of 2048
    most_seconds = 200.0
    _fitting_samples = 2**62  # lowered when memory runs out, so that later batches do not fail too

    @abstractmethod
    def lanes(self) -> Sequence[Any]:
        """Places where a batch can be computed, taking the devices in turn."""

    @abstractmethod
    def on_device(self, blocks: Blocks, lane: Any) -> np.ndarray:
        """Copy, compute and copy back. Lane None is the calling thread's current device."""

    @abstractmethod
    def is_out_of_memory(self, error: Exception) -> bool: ...

    def compute(self, batch: Blocks, lane: Any = None) -> np.ndarray:
        groups = alike(batch)
        results = [self._within_memory([batch[k] for k in group], lane) for group in groups]
        return in_given_order(batch, groups, results)

    def map(self, batches: Iterable[tuple[Tag, Blocks]]) -> Generator[tuple[Tag, np.ndarray]]:
        lanes, free = self.lanes(), SimpleQueue[Any]()
        for lane in lanes:
            free.put(lane)

        def in_a_lane(batch: Blocks) -> np.ndarray:
            lane = free.get()
            try:
                return self.compute(batch, lane)
            finally:
                free.put(lane)

        pool, waiting = ThreadPoolExecutor(len(lanes)), deque[Any]()

        def submit(batch: Blocks) -> Any:
            return pool.submit(copy_context().run, in_a_lane, batch)

        # The first batch goes alone, or every lane would compile the same kernels.
        batches = iter(batches)
        first = submit_ahead(submit, islice(batches, 1), waiting, lambda: 0)
        others = submit_ahead(submit, batches, waiting, lambda: len(lanes))
        try:
            for tag, batch, future in chain(first, others):
                if isinstance(future.exception(), MemoryError):
                    wait([other for _, _, other in waiting])  # it may fit with a device to itself
                    future = submit(batch)
                yield tag, future.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _within_memory(self, blocks: Blocks, lane: Any) -> np.ndarray:
        rows, window = sum(map(len, blocks)), blocks[0].shape[1]
        if rows == 1 or rows * window <= self._fitting_samples:
            try:
                return self.on_device(blocks, lane)
            except Exception as error:
                if not self.is_out_of_memory(error):
                    raise
            # Only here, outside the handler, has the traceback let go of the device's arrays.
            if rows == 1:
                raise MemoryError(
                    f"the device has too little free memory for one window of {window:,} samples; "
                    "use a shorter window, or the numpy backend"
                )
            self._fitting_samples = min(self._fitting_samples, (rows + 1) // 2 * window)
        halves = split(blocks, (rows + 1) // 2)
        return np.concatenate([self._within_memory(half, lane) for half in halves])
