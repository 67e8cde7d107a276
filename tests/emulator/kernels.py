"""cupyx.jit as an interpreter."""

import itertools
import threading
from types import SimpleNamespace

import numpy as np

from .arrays import ndarray

_device_busy = threading.Lock()  # there is one set of thread indices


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
    assert memory.values.dtype == value.dtype != np.int64  # CUDA has no signed 64-bit add
    memory[index] += value


def rawkernel(device=False):
    def decorate(kernel):
        def launch(grid, block, arguments):
            assert 0 < grid[0] < 2**31 and 0 < min(grid[1:]) <= max(grid[1:]) < 2**16
            arguments = [_argument(value) for value in arguments]
            threads = itertools.product(*map(range, (*grid, block[0])))
            with _device_busy, np.errstate(all="ignore"):
                jit.grid = lambda _: jit.blockIdx.x * block[0] + jit.threadIdx.x
                for jit.blockIdx.x, jit.blockIdx.y, jit.blockIdx.z, jit.threadIdx.x in threads:
                    kernel(*arguments)

        return kernel if device else launch

    return decorate


jit = SimpleNamespace(
    rawkernel=rawkernel,
    threadIdx=SimpleNamespace(),
    blockIdx=SimpleNamespace(),
    range=lambda *bounds, unroll=None: range(*bounds),
    shared_memory=lambda dtype, size: Memory(np.full(size, 99, dtype)),  # it is never zeroed
    atomic_add=_atomic_add,
)
