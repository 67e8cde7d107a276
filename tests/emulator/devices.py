"""Emulated devices, streams and pinned memory. Work is done as soon as it is queued."""

import threading
from contextlib import AbstractContextManager
from types import SimpleNamespace

import numpy as np

# A test may change these. With no multiprocessors, backend="auto" keeps away from the emulator.
state = SimpleNamespace(count=1, multiprocessors=0)
_thread = threading.local()


def _entered():
    return vars(_thread).setdefault("entered", [0])


class OutOfMemoryError(MemoryError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class Device:
    def __init__(self, device=None):
        self.id = _entered()[-1] if device is None else int(device)

    def __enter__(self):
        if self.id >= state.count:
            raise CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
        _entered().append(self.id)
        return self

    def __exit__(self, *_):
        _entered().pop()

    def __eq__(self, other):
        return self.id == other.id

    def __repr__(self):
        return f"<CUDA Device {self.id}>"

    def synchronize(self):
        pass


class Stream(AbstractContextManager):
    def __init__(self, null=False, non_blocking=False, ptds=False):
        pass

    def __exit__(self, *_):
        pass

    @classmethod
    def from_external(cls, stream):
        version, _pointer = stream.__cuda_stream__()
        assert version == 0
        return cls()

    def synchronize(self):
        pass


class ForeignBuffer:
    """Device memory that another library owns, which `asarray` shares."""

    def __init__(self, host, device=0):
        self.host, self.device = host, device

    def __dlpack_device__(self):
        return 2, self.device


# What the modules cupy.cuda, cupy and cupyx gain.
CUDA = {
    "Device": Device,
    "Stream": Stream,
    "get_current_stream": Stream,
    "memory": SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    "runtime": SimpleNamespace(
        getDeviceCount=lambda: state.count,
        getDeviceProperties=lambda device: {
            "name": b"emulated GPU",
            "multiProcessorCount": state.multiprocessors,
        },
        CUDARuntimeError=CUDARuntimeError,
    ),
}
CUPY = {"get_default_memory_pool": lambda: SimpleNamespace(free_all_blocks=lambda: None)}
CUPYX = {"empty_pinned": np.empty}
