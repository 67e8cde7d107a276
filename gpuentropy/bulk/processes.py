"""Processes that read small files. That is mostly Python's work, which threads cannot share.

Each is a fresh interpreter at the end of two pipes, and ends when they close. `multiprocessing`
would run the user's script again, and `fork` is not safe beside threads or a GPU. The samples
come back through a temporary file, which takes a quarter of a pipe's time.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from ..core.fixed_point import fixed_point
from ..executors.packing import cut_windows, pack
from .readers import recycled
from .records import Block, Record
from .whole_files import Errand, Whole

COMMAND = ("-P", "-c", f"from {__name__} import serve; serve()")
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    # Otherwise glibc gives each file's memory back to the system, which clears it for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**25),
}
REPLY = b"samples are ready\n"  # a site's start-up code may have printed before the first
ALIGNMENT = 8  # bytes, which suits samples of any type

# For each block: its track and first window, its samples' count, type and offset, window and hop.
Parcel: TypeAlias = tuple[Record, list[tuple[int, int, int, np.dtype, int, int, int]]]


class Child(NamedTuple):
    process: Any
    samples: Any  # the temporary file


class ReaderProcesses:
    """If one is lost, its files are left unread and the others should be given no more."""

    def __init__(self) -> None:
        self.have_started = self.are_working = False
        self._idle, self._resources = SimpleQueue[Child](), ExitStack()

    def start(self, count: int) -> None:
        """As many of them as the system allows."""
        self.have_started = True
        if not sys.executable or getattr(sys, "frozen", False):  # then it is not Python
            return
        with suppress(OSError):
            for _ in range(count):
                self._idle.put(self._child())
                self.are_working = True

    def read(self, errand: Errand) -> list[Whole | None]:
        """As `errand.read` does. Several threads may call it at once."""
        process, samples = child = self._idle.get()
        try:
            pickle.dump(errand, process.stdin)
            process.stdin.flush()
            next(line for line in process.stdout if line.endswith(REPLY))
            parcels, size = pickle.load(process.stdout)
            samples.seek(0)
            samples.readinto(arrived := recycled([size], np.dtype(np.uint8)))
        except Exception as error:
            self.are_working = False
            process.kill()
            logging.getLogger("gpuentropy").info("a reading process was lost: %r", error)
            return [None] * len(errand.group)
        finally:
            self._idle.put(child)
        return [each and _rebuilt(each, arrived) for each in parcels]

    def close(self) -> None:
        self._resources.close()

    def _child(self) -> Child:
        samples = self._resources.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, *COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=samples,  # the one way to hand over an open file on every system
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self._resources.callback(_stop, process)
        return Child(process, samples)


def serve() -> None:
    """The whole life of a process."""
    replies, samples = (os.fdopen(os.dup(stream), "wb") for stream in (1, 2))
    for stream in (1, 2):  # so that nothing which a library prints gets among those
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    while True:
        errand = pickle.load(sys.stdin.buffer)
        samples.seek(0)
        parcels = _parcels(errand, samples) or [None] * len(errand.group)
        samples.flush()
        replies.write(REPLY + pickle.dumps((parcels, samples.tell())))
        replies.flush()


def _parcels(errand: Errand, file: IO[bytes]) -> list[Parcel | None] | None:
    if not all(pending.source.is_as_listed() for pending in errand.group):
        return None  # a path such as /dev/stdin leads to another file here
    with warnings.catch_warnings(record=True) as warned:
        parcels = [whole and _put_away(whole, file) for whole in errand.wholes()]
    return None if warned else parcels


def _put_away(whole: Whole, file: IO[bytes]) -> Parcel:
    placed = []
    for _, track, first, windows in whole.blocks:
        samples, window, starts, is_fixed_point = pack([windows], None)
        assert isinstance(starts, range)
        dtype = (fixed_point(samples) if is_fixed_point else samples).dtype
        placed.append((track, first, samples.size, dtype, file.tell(), window, starts.step))
        file.writelines([samples.data, bytes(-samples.nbytes % ALIGNMENT)])
    return whole.record, placed


def _rebuilt(parcel: Parcel, arrived: np.ndarray) -> Whole:
    record, placed = parcel
    blocks = [
        Block(record, track, first, cut_windows(np.ndarray(count, dtype, arrived, at), window, hop))
        for track, first, count, dtype, at, window, hop in placed
    ]
    return Whole(record, blocks)


def _stop(process: subprocess.Popen) -> None:
    with suppress(OSError), process:  # closing a pipe fails if a task is still in it
        process.kill()
