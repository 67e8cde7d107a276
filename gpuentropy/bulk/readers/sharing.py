"""Sharing one large read among threads, and where its samples land."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.threads import for_each, free_threads

THREAD_BYTES = 1 << 24  # fewer do not repay starting a thread
RECYCLED_BYTES = 1 << 18


def recycled(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """From Arrow's pool, since clearing fresh memory takes the system as long as the read does."""
    size = math.prod(shape) * dtype.itemsize
    if size < RECYCLED_BYTES:
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, pa.allocate_buffer(size))


# A GPU's engine offers pinned memory through this, which saves a copy.
allocator = ContextVar[Callable[..., np.ndarray | None]]("allocator", default=lambda *_: None)


def landing(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """An empty array for samples that can travel on as they are read."""
    offered = allocator.get()(shape, dtype)
    return recycled(shape, dtype) if offered is None else offered


def in_parts(read: Callable[[slice], object], length: int, size: int) -> None:
    """Call `read` on slices that cover a `length`: as much work as copying `size` bytes."""
    count = size // THREAD_BYTES
    if count < 2 or (count := min(count, free_threads(), length)) < 2:
        read(slice(0, length))
        return
    edges = [length * part // count for part in range(count + 1)]
    for_each(read, [slice(*pair) for pair in pairwise(edges)])


def has_all_threads(tasks: float = math.inf) -> bool:
    """Whether Arrow may use its own pool for so many tasks, which no call can limit."""
    return 1 < min(tasks, pa.cpu_count()) <= free_threads()


class Handles:
    """A file that is opened once more whenever all its handles are in use."""

    def __init__(
        self, open_one: Callable[[], AbstractContextManager], resources: ExitStack
    ) -> None:
        self._open_one, self._resources = open_one, resources
        self.first = resources.enter_context(open_one())
        self._free = [self.first]

    @contextmanager
    def borrowed(self) -> Iterator[Any]:
        try:
            handle = self._free.pop()
        except IndexError:
            handle = self._resources.enter_context(self._open_one())
        try:
            yield handle
        finally:
            self._free.append(handle)
