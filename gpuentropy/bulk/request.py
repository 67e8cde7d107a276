"""The options of an extraction, checked before any work."""

import copy
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.checks import flag, one_of
from ..core.measure import MEASURES
from ..core.plan import NAN_POLICIES
from ..executors import BACKENDS, TRENDS, Work
from ..features import (
    Feature,
    Specification,
    check_features,
    column_names,
    defaults,
    parse_features,
)
from ..montage import checked_pairs
from .path_columns import PathPattern
from .precedent import Precedent
from .readers import ReadOptions
from .readers.options import selectors_of
from .records import Record
from .tables import KEYS, Layout
from .windowing import Windowing


class Request:
    """What to compute from each source. The arguments are those of `extract`.

    With channels side by side, `work` and `columns` are whole only once a source has opened.
    """

    def __init__(
        self,
        features: Specification,
        *,
        reading: ReadOptions,
        window: int | str | None = None,
        hop: int | str | None = None,
        fs: float | Mapping[str, float] | None = None,
        resample: float | None = None,
        detrend: str | None = None,
        wide: bool = False,
        pairs: Any = None,
        path_columns: str | None = None,
        nan_policy: str = "propagate",
        preprocess: Callable | None = None,
        dtype: Any = None,
        backend: str = "auto",
    ) -> None:
        one_of("nan_policy", nan_policy, NAN_POLICIES)
        self.windowing = Windowing.checked(window, hop, fs, resample)
        samples = self.windowing.window if isinstance(self.windowing.window, int) else None
        self.features = [
            replace(feature, options={"nan_policy": nan_policy, **feature.options})
            for feature in parse_features(features, samples, of_channels=True)
        ]
        inputs = {feature.takes for feature in self.features}
        self.is_wide = flag("wide", wide) or inputs != {"series"}
        pairs = checked_pairs(pairs, self.features)
        self.pairs = pairs and [selectors_of("each of pairs", pair) for pair in pairs]
        if self.pairs and inputs == {"pair"} and reading.channels is None:  # no other is needed
            reading = replace(reading, channels=[each for pair in self.pairs for each in pair])
        self.reading, self.splits = reading, reading.pauses != "ignore"
        self.path_pattern = None if path_columns is None else PathPattern(path_columns)
        self.backend = one_of("backend", backend, BACKENDS)
        if preprocess is not None and not callable(preprocess):
            raise TypeError(f"preprocess must be a function of (rows, time), not {preprocess!r}")
        detrend = None if detrend is None else one_of("detrend", detrend, TRENDS)
        self._work = Work(self.features, preprocess, _precision(dtype), detrend)
        self.can_be_known_again = self._work.can_be_known_again
        self.precedent = Precedent(self.features, counts_samples=samples is not None)

        check_features(self.features, samples)
        self._long_enough = samples or math.inf
        self._columns = column_names(self.features)
        if taken := set(KEYS) & set(self._columns) - {"recording"}:  # few tables have that one
            raise ValueError(f"every table has a column {taken.pop()!r}; choose another label")
        for name in self.path_pattern.fields if self.path_pattern else ():
            if name in KEYS or name in self._columns:
                raise ValueError(f"{name!r} in path_columns is one of the table's own; rename it")
        self.refuses_gaps = any(each.settings["nan_policy"] == "raise" for each in self.features)

    @property
    def work(self) -> Work:
        if self._work.montage is not self.precedent.montage:
            self._work = replace(self._work, montage=self.precedent.montage)
        return self._work

    @property
    def columns(self) -> list[str]:
        montage = self.precedent.montage
        return montage.columns(self.features) if montage else self._columns

    def layout(self, records: Sequence[Record]) -> Layout:
        return Layout(self.columns, records, self.path_pattern)

    def for_reading(self) -> "Request":
        """A copy that has none of the user's code, and so makes none of the features' checks."""
        bare = copy.copy(self)
        bare.features, bare._columns, bare._work, bare.path_pattern = [], [], Work([]), None
        bare.precedent = self.precedent.without_features()
        return bare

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
            "detrend": self.work.detrend,
            "wide": self.is_wide or None,  # which is what a table without the key has
            "pairs": self.pairs,
            "path_columns": self.path_pattern and self.path_pattern.pattern,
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
