"""Every visible GPU, through CuPy. A lane is a stream, fed from pinned memory."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from ..extras import require
from .accelerator import Accelerator
from .packing import Blocks, pack
from .startup import note_compiled
from .work import Work

STREAMS = 4  # for each GPU
CORES_PER_UNIT = 2  # roughly how many CPU cores a multiprocessor is worth
MEMORY_ALLOCATION_ERROR = 2  # cudaErrorMemoryAllocation, which is how pinned memory runs out


class CupyEngine(Accelerator):
    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.cp = require("cupy", extra="cuda13")
        # cupyx loads when it is first touched, which fails if two threads do that at once. Python
        # lets only one of them import our backend, and that touches it.
        import_module("gpuentropy.backends.cupy")
        self.empty_pinned = import_module("cupyx").empty_pinned
        self._has_compiled = False
        try:
            self.devices = range(self.cp.cuda.runtime.getDeviceCount())
            float(self.cp.ones(2).sum())  # needs the driver, the compiler and a GPU that they suit
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise RuntimeError(f"the cupy backend has no working GPU: {cause}") from error

    @cached_property
    def description(self) -> str:  # type: ignore[override]
        names = Counter(card["name"].decode() for card in self._cards())
        return "cupy on " + " and ".join(f"{count} x {name}" for name, count in names.items())

    def worth_cores(self) -> int:
        return CORES_PER_UNIT * sum(card["multiProcessorCount"] for card in self._cards())

    def lanes(self) -> Sequence[Any]:
        return [(k, _stream(self.cp, k, number)) for number in range(STREAMS) for k in self.devices]

    def on_device(self, blocks: Blocks, lane: Any) -> np.ndarray:
        cuda = self.cp.cuda
        device, stream = lane or (cuda.Device().id, cuda.get_current_stream())
        with cuda.Device(device), stream:
            packed = pack(blocks, self.work.dtype, self.empty_pinned, self._is_pinned)
            samples = self.cp.empty(packed.samples.shape, packed.samples.dtype)
            try:
                samples.set(packed.samples, stream=stream)
                # Overlapping windows are spread out here, once for all the features.
                windows = self.cp.ascontiguousarray(
                    packed._replace(samples=samples).windows(self.work.dtype)
                )
                values = self.work(windows).get(stream=stream)
            finally:
                stream.synchronize()  # before another lane can be given the pinned buffer
        if not self._has_compiled:
            self._has_compiled = True
            note_compiled(self.work)
        return values

    def allocate(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray | None:
        """Pinned, if it is a large part of a batch. Small pieces are gathered by a copy anyway."""
        if math.prod(shape) >= self.most_samples // 64:
            try:
                return self.empty_pinned(shape, dtype)
            except Exception as error:
                if not self.is_out_of_memory(error):
                    raise
        return None

    def _is_pinned(self, buffer: Any) -> bool:
        return isinstance(buffer, self.cp.cuda.PinnedMemoryPointer)

    def is_out_of_memory(self, error: Exception) -> bool:
        status = getattr(error, "status", None)
        return isinstance(error, MemoryError) or status == MEMORY_ALLOCATION_ERROR

    def _cards(self) -> list[dict[str, Any]]:
        """Asked for only when needed, because it can take milliseconds."""
        return [self.cp.cuda.runtime.getDeviceProperties(device) for device in self.devices]


@cache  # CuPy pools device memory by stream, so fresh streams would strand the last call's
def _stream(cp: ModuleType, device: int, number: int) -> Any:
    with cp.cuda.Device(device):
        return cp.cuda.Stream(non_blocking=True)
