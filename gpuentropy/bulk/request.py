"""The options of an extraction, checked before any work."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.checks import one_of
from ..core.measure import MEASURES
from ..core.plan import NAN_POLICIES
from ..executors import BACKENDS, Work
from ..features import (
    LONG_ENOUGH,
    Feature,
    Specification,
    check_features,
    column_names,
    defaults,
    parse_features,
)
from .readers import ReadOptions
from .tables import KEYS
from .windowing import Windowing


class Request:
    """What to compute from each source. The arguments are those of `extract`."""

    def __init__(
        self,
        features: Specification,
        *,
        reading: ReadOptions,
        window: int | str | None = None,
        hop: int | str | None = None,
        fs: float | None = None,
        nan_policy: str = "propagate",
        preprocess: Callable | None = None,
        dtype: Any = None,
        backend: str = "auto",
    ) -> None:
        one_of("nan_policy", nan_policy, NAN_POLICIES)
        self.windowing = Windowing.checked(window, hop, fs)
        samples = self.windowing.window if isinstance(self.windowing.window, int) else None
        self.features = [
            replace(feature, options={"nan_policy": nan_policy, **feature.options})
            for feature in parse_features(features, samples)
        ]
        self.reading = reading
        self.backend = one_of("backend", backend, BACKENDS)
        if preprocess is not None and not callable(preprocess):
            raise TypeError(f"preprocess must be a function of (rows, time), not {preprocess!r}")
        self.work = Work(self.features, preprocess, _precision(dtype))

        self._long_enough = math.inf
        self.check_length(samples or LONG_ENOUGH)
        self.columns = column_names(self.features)
        if taken := set(KEYS) & set(self.columns) - {"recording"}:  # few tables have that one
            raise ValueError(f"every table has a column {taken.pop()!r}; choose another label")
        self.refuses_gaps = any(each.settings["nan_policy"] == "raise" for each in self.features)

    def check_length(self, samples: int) -> None:
        """Raise if windows are too short for a feature."""
        if samples < self._long_enough:
            check_features(self.features, samples)
            self._long_enough = samples

    @cached_property
    def described(self) -> dict[str, Any]:
        """Everything that the values depend on, as JSON would give it back."""
        preprocess, dtype = self.work.preprocess, self.work.dtype
        name = getattr(preprocess, "__name__", "unnamed")
        options = {
            "features": [_described(feature) for feature in self.features],
            **self.windowing.described(),
            **vars(self.reading),
            "preprocess": None if preprocess is None else name,
            "dtype": None if dtype is None else dtype.name,
        }
        return json.loads(json.dumps(options, default=_plain))


def reading_options(**given: Any) -> ReadOptions:
    if unknown := given.keys() - {each.name for each in fields(ReadOptions)}:
        raise TypeError(
            f"extract has no option {unknown.pop()!r}; a feature's options go with it, "
            'as in {"rcmse": {"r": 0.15}}'
        )
    return ReadOptions(**given)


def difference(before: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first way in which two values of `described` differ."""
    before, now = _flattened(before), _flattened(now)
    for name in {**before, **now}:
        if before.get(name) != now.get(name):
            return f"{name} was {before.get(name)!r} and is now {now.get(name)!r}"
    return None


def _flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    flat = {**options, "features": [feature["label"] for feature in options["features"]]}
    for feature in options["features"]:
        # An option that a measure has gained since the table was written was at its default.
        known = MEASURES.get(feature["feature"])
        usual = json.loads(json.dumps(defaults(known), default=_plain)) if known else {}
        flat |= {
            f"{name} of {feature['label']}": value for name, value in (usual | feature).items()
        }
    return flat


def _described(feature: Feature) -> dict[str, Any]:
    scales = feature.scales and list(feature.scales)
    described = {"label": feature.label, "feature": feature.name, **feature.settings}
    if feature.has_a_name and not feature.is_built_in:  # so that a change to its code shows
        described["trial"] = " ".join(f"{value:.6g}" for value in feature(feature.trial())[0, :8])
    return {**described, "scales": scales}


def _plain(value: Any) -> Any:
    if callable(value):
        return getattr(value, "__name__", "unnamed")
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def _precision(dtype: Any) -> np.dtype | None:
    if dtype is None:
        return None
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return np.dtype(one_of("dtype", name, ("float32", "float64")))
