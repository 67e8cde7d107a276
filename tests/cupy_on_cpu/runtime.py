"""The functions of the CUDA runtime and driver that CuPy calls, for simulated cards."""

import ctypes
import itertools
import os
import threading
from functools import partial
from types import SimpleNamespace

import numpy as np
from cupy_backends.cuda.api import driver, runtime

from . import binding, compiler, memory
from .streams import Stream

# Tests may change these. With no multiprocessors, backend="auto" keeps away from the cards.
# Dry cards drop their launches, which leaves only the host's share of a call's time.
cards = SimpleNamespace(multiprocessors=0, dry="CUPY_ON_CPU_DRY" in os.environ)

ATTRIBUTES = {  # by their numbers in cudaDeviceAttr
    1: 1024,  # threads in a block
    10: 32,  # threads in a warp
    16: 132,  # multiprocessors
    75: 9,  # compute capability, 9.0
    76: 0,
}
CARDS = 2
VERSION = 13_000
MEMORY_BYTES = 2**36
NOT_READY = 600

_thread = threading.local()
_handles = itertools.count(4096)
_streams, _events, _freed = {}, {}, {}


def current_card():
    return getattr(_thread, "card", 0)


def describe(card):
    return {"name": b"simulated card", "multiProcessorCount": cards.multiprocessors, "warpSize": 32}


# Streams and events


def create_stream(flags=0, priority=0):
    handle = next(_handles)
    _streams[handle] = Stream(current_card(), blocking=not flags & runtime.streamNonBlocking)
    return handle


def _default_stream(card):
    return _streams.setdefault(("default", card), Stream(card, blocking=True))


def _streams_of(card):
    return [stream for stream in list(_streams.values()) if stream.card == card]


def _next_on(handle):
    """A stream, made to wait for whatever its next work must follow."""
    if handle:
        stream = _streams[handle]
        earlier = [_default_stream(stream.card)] if stream.blocking else []
    else:
        stream = _default_stream(current_card())
        earlier = [other for other in _streams_of(stream.card) if other.blocking]
    for other in earlier:
        if other is not stream:
            stream.wait_for(other.mark())
    return stream


def record_event(event, handle):
    _events[event] = _next_on(handle).mark()


def _finish(*streams):
    """As on a card, a kernel's fault is raised by the wait that follows it."""
    for stream in streams:
        stream.mark().reach()
    _release_freed()
    for stream in streams:
        if faults := stream.faults:
            stream.faults = []
            raise RuntimeError(faults[0])


# Memory


def free(address):
    """It is kept until no work that was queued before could use it."""
    _freed[address] = [stream.mark() for stream in list(_streams.values())]


def _release_freed():
    for address, marks in list(_freed.items()):
        if all(mark.is_reached() for mark in marks) and _freed.pop(address, None) is not None:
            memory.release(address)


def memory_type(address):
    if (found := memory.find(address)) is None:
        return runtime.memoryTypeUnregistered
    return runtime.memoryTypeHost if found.card is None else runtime.memoryTypeDevice


def pointer_attributes(address):
    card = getattr(memory.find(address), "card", None)
    card = current_card() if card is None else card
    return runtime.PointerAttributes(card, address, address, memory_type(address))


def copy(target, source, size, kind=None, handle=0, wait=False):
    """Ordinary host memory is read, or written, before it returns. Pinned memory is not."""
    if memory.find(source) is None:
        source = ctypes.string_at(source, size)
    stream = _next_on(handle)
    stream.add(partial(ctypes.memmove, target, source, size))
    if wait or memory.find(target) is None:
        stream.mark().reach()


def copy_between_cards(target, _, source, __, size, handle=0):
    copy(target, source, size, handle=handle)


def fill(target, byte, size, handle=0):
    _next_on(handle).add(partial(ctypes.memset, target, byte, size))


# Kernels


def launch(number, x, y, z, threads, threads_y, threads_z, shared, handle, pointers, extra):
    if cards.dry:
        return
    kernel, stream = compiler.kernels[number], _next_on(handle)
    addresses = ctypes.cast(pointers, ctypes.POINTER(ctypes.c_void_p))
    arguments = [ctypes.string_at(addresses[k], n) for k, n in enumerate(kernel.parameter_sizes)]
    # An array begins with the address of its values.
    arrays = [memory.find(int.from_bytes(argument[:8], "little")) for argument in arguments]
    involved = {current_card(), stream.card, *(array.card for array in arrays if array)} - {None}

    def run():
        if len(involved) > 1:
            fault = f"it was launched with the memory or stream of cards {involved}"
        elif not (0 < x < 2**31 and 0 < y < 2**16 and 0 < z < 2**16 and 0 < threads <= 1024):
            fault = f"a card cannot launch {x, y, z} blocks of {threads}"
        elif (threads_y, threads_z) != (1, 1):
            fault = "blocks with several axes are not simulated"
        else:
            fault = kernel.run((x, y, z), threads, arguments)
        if fault:
            stream.faults.append(f"{kernel.name}: {fault}")

    stream.add(run)


def _nothing(*_):
    pass


RUNTIME = {
    "_ensure_context": _nothing,
    "driverGetVersion": lambda: VERSION,
    "runtimeGetVersion": lambda: VERSION,
    "getDeviceCount": lambda: CARDS,
    "getDevice": current_card,
    "setDevice": partial(setattr, _thread, "card"),
    "getDeviceProperties": describe,
    "deviceGetAttribute": lambda attribute, card: ATTRIBUTES[attribute],
    "deviceCanAccessPeer": lambda card, peer: 0,
    "streamCreate": create_stream,
    "streamCreateWithFlags": create_stream,
    "streamCreateWithPriority": create_stream,
    "streamDestroy": _nothing,
    "streamGetFlags": lambda handle: int(bool(handle) and not _streams[handle].blocking),
    "streamIsCapturing": lambda handle: 0,
    "streamQuery": lambda handle: 0 if _next_on(handle).mark().is_reached() else NOT_READY,
    "streamWaitEvent": lambda handle, event: _next_on(handle).wait_for(_events[event]),
    "eventCreateWithFlags": lambda flags: next(_handles),
    "eventDestroy": lambda event, events=_events: events.pop(event, None),
    "eventRecord": record_event,
    "eventQuery": lambda event: 0 if _events[event].is_reached() else NOT_READY,
    "eventSynchronize": lambda event: _events[event].reach(),
    "memGetInfo": lambda: (MEMORY_BYTES, MEMORY_BYTES),
    "malloc": lambda size: memory.allocate(size, current_card()),
    "hostAlloc": lambda size, flags: memory.allocate(size, None),
    "free": free,
    "freeHost": free,
    "pointerGetAttributes": pointer_attributes,
    "pointerGetMemoryType": memory_type,
    "memcpy": partial(copy, wait=True),
    "memcpyAsync": copy,
    "memcpyPeer": copy_between_cards,
    "memcpyPeerAsync": copy_between_cards,
    "memset": fill,
    "memsetAsync": fill,
}
WAITS = {
    "streamSynchronize": ("stream_waiter", lambda handle: _finish(_next_on(handle))),
    "deviceSynchronize": ("device_waiter", lambda: _finish(*_streams_of(current_card()))),
}
DRIVER = {
    "moduleLoadData": int,
    "moduleGetFunction": lambda number, name: number,
    "moduleUnload": _nothing,
    "funcGetAttribute": lambda attribute, number: 1024,
    "launchKernel": launch,
}


def replace():
    for module, functions in ((runtime, RUNTIME), (driver, DRIVER)):
        for name, function in functions.items():
            binding.replace(module, name, function)
    for name, (variable, function) in WAITS.items():
        ctypes.py_object.in_dll(compiler.blocks(), variable).value = function
        binding.replace(runtime, name, function, getattr(compiler.blocks(), name))


def replace_thrust(cupy):
    """Thrust is machine code for a GPU, so NumPy sorts in its place."""

    def sort(dtype, values, keys, shape, *_, **__):
        _next_on(cupy.cuda.get_current_stream().ptr).add(memory.view(values, dtype, shape).sort)

    def argsort(dtype, places, values, keys, shape, *_, **__):
        def run():
            order = memory.view(values, dtype, shape).argsort(kind="stable")
            memory.view(places, np.int64, shape)[...] = order

        _next_on(cupy.cuda.get_current_stream().ptr).add(run)

    cupy.cuda.thrust.sort, cupy.cuda.thrust.argsort = sort, argsort


def replace_libraries(cupy):
    """So are cuFFT, cuBLAS and cuSOLVER."""

    def through_the_host(function):
        return lambda x, *arguments, **options: cupy.asarray(
            function(x.get(), *arguments, **options)
        )

    cupy.fft.rfft, cupy.fft.irfft = map(through_the_host, (np.fft.rfft, np.fft.irfft))
    cupy.matmul = lambda a, b: cupy.asarray(a.get() @ b.get())
    cupy.linalg.svd = through_the_host(np.linalg.svd)
