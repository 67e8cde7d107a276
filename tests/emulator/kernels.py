"""cupyx.jit as an interpreter."""

import itertools
import threading
from types import SimpleNamespace

import numpy as np
from greenlet import getcurrent, greenlet

from .arrays import ndarray

_device_busy = threading.Lock()  # there is one set of thread indices
_block = SimpleNamespace()  # what the threads of the running block share


class Memory:
    """A kernel's view of an array. Unlike NumPy's, it has no negative indices."""

    def __init__(self, values):
        assert values.ndim == 1
        self.values = values

    def __getitem__(self, index):
        assert index >= 0
        return self.values[index]

    def __setitem__(self, index, value):
        assert index >= 0
        self.values[index] = value


def _argument(value):
    if isinstance(value, ndarray):
        return Memory(value.host)
    assert type(value) is int and abs(value) < 2**31, f"a kernel was passed {value!r}"
    return value


def _atomic_add(memory, index, value):
    dtype = np.int32 if type(value) is int else value.dtype
    assert memory.values.dtype == dtype != np.int64  # CUDA has no signed 64-bit add
    memory[index] += value
    return memory[index] - value


def _run_block(kernel, arguments, size):
    """Each thread runs until it ends or waits for the others, and then the next has its turn."""
    _block.shared, _block.made, _block.offered = [], [0] * size, [None] * size
    threads = {own: greenlet(lambda: kernel(*arguments)) for own in range(size)}
    while threads:
        for jit.threadIdx.x, thread in threads.items():
            thread.switch()
        threads = {own: thread for own, thread in threads.items() if not thread.dead}


def _wait():
    getcurrent().parent.switch()


def _shuffle_xor(mask, value, lanes):
    assert mask == 2**32 - 1 and lanes < 32
    _block.offered[jit.threadIdx.x] = value
    _wait()
    value = _block.offered[jit.threadIdx.x ^ lanes]
    _wait()
    return value


def _shared_memory(dtype, size):
    """The first thread to ask for its nth array makes it for all. It is never zeroed."""
    nth = _block.made[jit.threadIdx.x]
    _block.made[jit.threadIdx.x] += 1
    if nth == len(_block.shared):
        _block.shared.append(Memory(np.full(size, 99, dtype)))
    return _block.shared[nth]


def rawkernel(device=False):
    def decorate(kernel):
        def launch(grid, block, arguments):
            assert 0 < grid[0] < 2**31 and 0 < min(grid[1:]) <= max(grid[1:]) < 2**16
            arguments = [_argument(value) for value in arguments]
            blocks = itertools.product(*map(range, grid))
            with _device_busy:
                jit.grid = lambda _: jit.blockIdx.x * block[0] + jit.threadIdx.x
                for jit.blockIdx.x, jit.blockIdx.y, jit.blockIdx.z in blocks:
                    _run_block(np.errstate(all="ignore")(kernel), arguments, block[0])

        return kernel if device else launch

    return decorate


jit = SimpleNamespace(
    rawkernel=rawkernel,
    threadIdx=SimpleNamespace(),
    blockIdx=SimpleNamespace(),
    range=lambda *bounds, unroll=None: range(*bounds),
    shared_memory=_shared_memory,
    syncthreads=_wait,
    shfl_xor_sync=_shuffle_xor,
    atomic_add=_atomic_add,
)
