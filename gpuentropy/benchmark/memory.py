"""The most memory that a call holds at once, beyond its input."""

import tracemalloc
from collections.abc import Callable
from types import ModuleType


def host_peak(call: Callable[[], object]) -> int | None:
    """In bytes. NumPy and Numba both allocate where tracemalloc sees it, on every thread."""
    if tracemalloc.is_tracing():  # for someone else, whose peak is not ours to reset
        return None
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def device_peak(cupy: ModuleType, call: Callable[[], object]) -> int:
    """In bytes. A fresh pool gives nothing back to the GPU, so it ends at its largest."""
    pool = cupy.cuda.MemoryPool()
    try:
        with cupy.cuda.using_allocator(pool.malloc):
            call()
        return pool.total_bytes()
    finally:
        pool.free_all_blocks()
