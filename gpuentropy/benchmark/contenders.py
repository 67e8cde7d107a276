"""The backends behind one face: send the input, compute and wait, fetch the answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from ..core.arrays import Array
from ..core.settings import thread_count, use_kernels
from ..executors import Work
from ..executors.cupy import CupyEngine
from ..extras import require
from ..features import Feature
from .memory import device_peak, host_peak

Function = Callable[[Array], Array]


class Contender:
    """NumPy. Other backends, and the peers, override what they do differently."""

    name = "numpy"
    processor = "cpu"  # or "gpu", or whatever else it is
    transfers = False
    recompiles = False  # the whole computation, for each new shape

    def __init__(self, kernels: bool | None = True) -> None:
        self.kernels = kernels  # None for a peer

    @property
    def description(self) -> str:
        return f"{np.__version__} on the CPU, threads: {thread_count()}"

    def computes(self, feature: Feature) -> Feature | None:
        """The feature whose values `function` gives, or None if there is no such function."""
        return feature

    def slack(self, feature: Feature) -> float:
        """The relative error that its conventions may add to that of rounding."""
        return 0

    def refusal(self, feature: Feature, length: int) -> str | None:
        """Why series of this length must not be tried, however long the budget."""
        return None

    @contextmanager
    def settings(self, dtype: str) -> Iterator[None]:
        with use_kernels(self.kernels is not False):
            yield

    def send(self, x: np.ndarray) -> Array:
        return x

    def function(self, feature: Feature) -> Function:
        """(rows, time) -> (rows, columns). It returns only when the device has finished."""
        return feature

    def fetch(self, values: Array) -> np.ndarray:
        return np.asarray(values)

    def peak_bytes(self, function: Function, x: Array) -> int | None:
        return host_peak(partial(function, x))


class Cupy(Contender):
    name = "cupy"
    transfers = True

    def __init__(self, kernels: bool = True) -> None:
        super().__init__(kernels)
        self.cp = CupyEngine(Work([])).cp  # which raises unless a GPU works
        self.processor = "simulator" if getattr(self.cp, "SIMULATED", False) else "gpu"

    @property
    def description(self) -> str:
        card = self.cp.cuda.runtime.getDeviceProperties(self.cp.cuda.Device().id)["name"].decode()
        return f"{self.cp.__version__} on {card}"

    def send(self, x: np.ndarray) -> Array:
        return self._finished(self.cp.asarray(x))

    def function(self, feature: Feature) -> Function:
        return lambda x: self._finished(feature(x))

    def fetch(self, values: Array) -> np.ndarray:
        return values.get()

    def peak_bytes(self, function: Function, x: Array) -> int | None:
        return device_peak(self.cp, partial(function, x)) if self.processor == "gpu" else None

    def _finished(self, array: Array) -> Array:
        self.cp.cuda.Device().synchronize()
        return array


class Jax(Contender):
    """Under `jit`, on JAX's default device."""

    name = "jax"

    def __init__(self, kernels: bool = True) -> None:
        super().__init__(kernels)
        self.jax = require("jax", extra="jax")
        self.device = self.jax.local_devices()[0]
        self.processor = self.device.platform
        self.transfers, self.recompiles = self.processor != "cpu", not kernels

    @property
    def description(self) -> str:
        return (
            f"{self.jax.__version__} on {self.device.device_kind if self.transfers else 'the CPU'}"
        )

    @contextmanager
    def settings(self, dtype: str) -> Iterator[None]:
        with super().settings(dtype), self.jax.enable_x64(dtype != "float32"):
            yield

    def send(self, x: np.ndarray) -> Array:
        return self.jax.device_put(x, self.device).block_until_ready()

    def function(self, feature: Feature) -> Function:
        return _Jitted(self.jax.jit(lambda x: feature(x)))

    def fetch(self, values: Array) -> np.ndarray:
        return np.asarray(values.copy() if self.transfers else values)  # JAX caches its fetches

    def peak_bytes(self, function: Function, x: Array) -> int | None:
        """XLA's buffers, and those of the kernels that it calls back."""
        if self.kernels and self.processor != "cpu":
            return None  # CuPy allocates on one of JAX's threads, beyond `device_peak`
        assert isinstance(function, _Jitted)
        plan = function.jitted.lower(x).compile().memory_analysis()
        called = super().peak_bytes(function, x) if self.kernels else 0
        if plan is None or called is None:
            return None
        return plan.temp_size_in_bytes + plan.output_size_in_bytes + called


class _Jitted:
    def __init__(self, jitted: Array) -> None:
        self.jitted = jitted

    def __call__(self, x: Array) -> Array:
        return self.jitted(x).block_until_ready()


CONTENDERS: dict[str, type[Contender]] = {"numpy": Contender, "cupy": Cupy, "jax": Jax}
