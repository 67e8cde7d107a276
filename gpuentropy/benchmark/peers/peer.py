"""What every peer has."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.metadata import version
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...extras import require
from ...features import Feature, defaults
from ..contenders import Contender, Function

Settings = dict[str, Any]

MATCHING = ("m", "r", "tolerance")
VECTORS = ("m", "delay")
SLOPES = ("m", "gamma", "delta")  # with a delay, EntropyHub forms other patterns
LONGEST_DENSE = 10_000  # samples, for a peer that holds N-by-N matrices: 800 MB each
NATS_PER_BIT = math.log(2)


class Call(NamedTuple):
    function: Callable[[Any, np.ndarray, Settings], Any]  # of the peer's module, x and our settings
    options: tuple[str, ...] = ()


class Peer(Contender):
    """It computes one series: by a method for each feature in `options`, or one of its `calls`."""

    options: ClassVar[dict[str, tuple[str, ...]]]  # the only ones that may leave their defaults
    calls: ClassVar[dict[str, Call]] = {}
    batched: ClassVar[tuple[str, ...]] = ()  # those that take (rows, time) too
    dense: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.options = {
            **vars(cls).get("options", {}),
            **{k: v.options for k, v in cls.calls.items()},
        }

    def __init__(self) -> None:
        super().__init__(kernels=None)
        self.module = require(self.name, extra="bench")

    @property
    def description(self) -> str:
        return version(self.name)

    def computes(self, feature: Feature) -> Feature | None:
        if feature.name not in self.options or not feature.is_built_in:
            return None
        usual = defaults(feature.function.measure)
        changed = {key for key, value in feature.options.items() if np.any(value != usual[key])}
        if changed - set(self.options[feature.name]):
            return None
        return self.nearest(feature)

    def nearest(self, feature: Feature) -> Feature:
        """A peer that lacks a feature is timed on one that does the same counting, or less."""
        return feature

    def refusal(self, feature: Feature, length: int) -> str | None:
        too_long = feature.name in self.dense and length > LONGEST_DENSE
        return "it would hold an N-by-N matrix" if too_long else None

    @contextmanager
    def settings(self, dtype: str) -> Iterator[None]:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield

    def send(self, x: np.ndarray) -> np.ndarray:
        return x.astype(np.float64)  # in which differences of int16 cannot wrap

    def function(self, feature: Feature) -> Function:
        call, settings = (
            self.calls.get(feature.name),
            {**feature.settings, "scales": feature.scales},
        )
        one = partial(call.function, self.module) if call else getattr(self, feature.name)

        def in_batches(x: np.ndarray) -> np.ndarray:
            step = max(2**16 // x.shape[1], 1)  # it is fastest on batches that fit the cache
            parts = [one(x[k : k + step], settings) for k in range(0, len(x), step)]
            return np.concatenate(parts).reshape(len(x), -1)

        if self.takes_batches(feature):
            return in_batches
        return lambda x: np.array([one(row, settings) for row in x]).reshape(len(x), -1)

    def takes_batches(self, feature: Feature) -> bool:
        return feature.name in self.batched

    def peak_bytes(self, function: Function, x: np.ndarray) -> None:
        return None


def tolerance(x: np.ndarray, s: Settings) -> float:
    if s["tolerance"] is not None:
        return float(s["tolerance"])
    return float((0.2 if s["r"] is None else s["r"]) * x.std())
