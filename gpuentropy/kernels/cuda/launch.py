"""Defining and launching cupyx.jit kernels.

In them, a Python int is an int32 and a Python float a float32, a variable keeps the type that it
was first given, and there are no local arrays. A function that returns a kernel takes the options
that are fixed at compile time.
"""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from threading import RLock
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...core.grid import LEVEL_SIZE

THREADS = 128
WARP = 32
MOST_THREADS = 512  # in a block; 1,024 would leave each too few registers
THREAD_SAMPLES = 32  # that repay a thread's part in adding up its block's results
BUSY_THREADS = 2_000_000  # with this many, the slow threads hardly delay a launch

# Neither CuPy's transpiler nor catch_warnings is safe in two threads at once.
_compiling = RLock()


def _jitted(function: Callable, device: bool) -> Any:
    with _compiling, warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # that cupyx.jit is experimental
        return jit.rawkernel(device=device)(function)


def device_rawkernel(function: Callable) -> Any:
    return _jitted(function, device=True)


class rawkernel:  # the transpiler wants this word in a decorator's name
    """A kernel that is compiled once for each device and set of argument types.

    After that it goes round cupyx.jit, which spends 60 µs of every launch on working out the types.
    """

    def __init__(self, function: Callable) -> None:
        self.function = function
        self.compiled: dict[tuple, Callable] = {}

    def __call__(self, blocks: tuple[int, ...], block: tuple[int], arguments: tuple) -> None:
        signature = (cp.cuda.runtime.getDevice(), *[x.dtype for x in arguments])
        if signature not in self.compiled:
            with _compiling:
                if signature not in self.compiled:
                    jitted = _jitted(self.function, device=False)
                    jitted(blocks, block, arguments)
                    ((self.compiled[signature], _),) = jitted._cache.values()
                    return
        self.compiled[signature](blocks, block, arguments)


def specialised(make: Callable, *options: Any) -> Any:
    with _compiling:  # or threads that ask at once would each make, and compile, their own
        return made(make, *options)


@cache
def made(make: Callable, *options: Any) -> Any:
    return make(*options)


def levels_on_device(levels: np.ndarray) -> Any:
    """Rows of `Grid.levels`. Each table is sent once, because a copy costs more than a launch."""
    return _sent(levels.tobytes(), cp.cuda.runtime.getDevice())


@lru_cache(maxsize=256)
def _sent(table: bytes, device: int) -> Any:
    # Outside the pool, it keeps no larger block from being freed, and CUDA frees it safely.
    with cp.cuda.using_allocator(None):
        return cp.asarray(np.frombuffer(table, np.int32).reshape(-1, LEVEL_SIZE), blocking=True)


def parts_to_fill(threads: int, most: int) -> int:
    """Into how many parts to cut the work of these threads, so that the device is busy."""
    return max(min(-(-BUSY_THREADS // threads), most), 1)


def launch(
    kernel: rawkernel, shape: tuple[int, int, int], *arguments: Any, block: int = THREADS
) -> None:
    """`shape` is (threads, blockIdx.y, blockIdx.z). Arrays are passed flat."""
    flat = [
        np.int32(x) if isinstance(x, int) else x.ravel() if isinstance(x, cp.ndarray) else x
        for x in arguments
    ]
    kernel((-(-shape[0] // block), shape[1], shape[2]), (block,), tuple(flat))


def launch_blocks(
    kernel: rawkernel, shape: tuple[int, int, int], length: int, *arguments: Any
) -> None:
    """`shape` counts blocks, and the threads of each share out a series of this length."""
    block = min(-(-length // (THREAD_SAMPLES * WARP)) * WARP, MOST_THREADS)
    launch(kernel, (shape[0] * block, shape[1], shape[2]), *arguments, block=block)


@device_rawkernel
def share_in_block() -> Any:
    """The first of a series' samples that is this thread's, and the step to its next."""
    return cp.int32(jit.threadIdx.x), cp.int32(jit.blockDim.x)
