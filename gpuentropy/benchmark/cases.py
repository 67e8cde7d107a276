"""What is timed: a feature, on a batch of series of one length, type and kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..core.checks import one_of, whole
from ..features import Feature, Specification, check_features, parse_features
from .signals import Signal, choose_signal

HEADLINE: dict[str, dict[str, Any]] = {"rcmse": {"r": 0.15}, "cmwrsle": {}}
WINDOW = 2048
LENGTHS = (WINDOW // 4, WINDOW)
BATCHES = (1, 16, 256, 16384)
DTYPES = ("float64", "float32", "int16")
NOISE = choose_signal("noise")


@dataclass(frozen=True)
class Case:
    feature: Feature
    length: int = WINDOW
    batch: int = 1
    dtype: str = "float64"
    signal: Signal = NOISE

    @property
    def title(self) -> str:
        """The feature with its options, such as "rcmse:r=0.15"."""
        label, name = self.feature.label, self.feature.name
        head = name if label == name else f"{label}={name}"
        options = ",".join(f"{key}={value}" for key, value in self.feature.options.items())
        return f"{head}:{options}" if options else head

    def samples(self) -> np.ndarray:
        return self.signal.samples(self.batch, self.length, self.dtype)


def feature(name: str, **options: Any) -> Feature:
    return parse_features({name: options})[0]


def every_case(
    features: Specification,
    lengths: Sequence[int],
    batches: Sequence[int],
    dtypes: Sequence[Any],
    signal: Any,
) -> list[Case]:
    """Every combination, smallest first. It raises now whatever one of them would raise later."""
    parsed, chosen = parse_features(features), choose_signal(signal)
    lengths = sorted({whole("each length", length) for length in listed("lengths", lengths)})
    batches = sorted({whole("each batch", batch) for batch in listed("batches", batches)})
    names = [one_of("dtype", np.dtype(dtype).name, DTYPES) for dtype in listed("dtypes", dtypes)]
    check_features(parsed, lengths[0])
    chosen.make((0, lengths[-1]))
    return [
        Case(each, length, batch, dtype, chosen)
        for each, dtype, length, batch in product(parsed, dict.fromkeys(names), lengths, batches)
    ]


def listed(name: str, given: Any, *, may_be_empty: bool = False) -> list[Any]:
    """One value or several, as a list."""
    values = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if not values and not may_be_empty:
        raise ValueError(f"{name} is empty; give at least one")
    return values
