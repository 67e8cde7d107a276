"""Every local device of JAX's default platform."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import working_dtype
from ..extras import require
from .accelerator import Accelerator
from .cpu import CpuEngine
from .packing import Blocks, pack
from .work import Work


class JaxEngine(Accelerator):
    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.jax = require("jax", extra="jax")
        self.devices = self.jax.local_devices()
        self.description = f"jax on {len(self.devices)} x {self.devices[0].device_kind}"
        self.on_cpu = self.devices[0].platform == "cpu"
        if self.on_cpu:
            cpu = CpuEngine(work)
            self.most_samples, self.most_seconds = cpu.most_samples, cpu.most_seconds

    def lanes(self) -> Sequence[Any]:
        return self.devices * (1 if self.on_cpu else 2)

    def on_device(self, blocks: Blocks, lane: Any) -> np.ndarray:
        packed = pack(blocks, self.work.dtype)
        # Left to its default, JAX would round float64 samples to float32.
        with self.jax.enable_x64((self.work.dtype or working_dtype(packed.samples)) == np.float64):
            samples = self.jax.device_put(packed.samples, lane)
            return np.array(self.work(packed._replace(samples=samples).windows(self.work.dtype)))

    def is_out_of_memory(self, error: Exception) -> bool:
        signs = ("RESOURCE_EXHAUSTED", "OutOfMemoryError")  # XLA's, and CuPy's in a callback
        return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
