"""Device memory and pinned memory. Both are the host's, with a note of whose they are."""

import ctypes
import threading
from bisect import bisect_right, insort
from typing import NamedTuple

import numpy as np

ALIGNMENT = 512
RUBBISH = 0x63


class Allocation(NamedTuple):
    start: int
    stop: int
    card: int | None  # None for pinned memory, which every card can reach
    keeper: np.ndarray


_allocations = []
_lock = threading.RLock()


def allocate(size, card):
    keeper = np.full(size + ALIGNMENT, RUBBISH, np.uint8)
    start = keeper.ctypes.data + -keeper.ctypes.data % ALIGNMENT
    with _lock:
        insort(_allocations, Allocation(start, start + size, card, keeper), key=_start)
    return start


def release(start):
    with _lock:
        del _allocations[bisect_right(_allocations, start, key=_start) - 1]


def find(address):
    """The allocation that holds an address, or None for the host's ordinary memory."""
    with _lock:
        place = bisect_right(_allocations, address, key=_start)
        return _allocations[place - 1] if place and address < _allocations[place - 1].stop else None


def view(address, dtype, shape):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)


def _start(allocation):
    return allocation.start
