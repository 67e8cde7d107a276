"""Features by name: what `extract` and the estimators compute, and what the columns are called."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from inspect import Parameter, signature
from typing import Any, TypeAlias

import numpy as np

from .backends import cost
from .backends.arrays import Array, namespace
from .measures import registry
from .measures.approximate import approximate_entropy
from .measures.dispersion import dispersion_entropy
from .measures.fuzzy import fuzzy_entropy
from .measures.multiscale import choose_scales, multiscale
from .measures.permutation import permutation_entropy
from .measures.sample import cmse, mse, rcmse, sample_entropy
from .measures.slope import cmwrsle, slope_entropy
from .measures.statistics import STATISTICS, multiscale_statistics
from .measures.weighted import wmse, wrcmse

Specification: TypeAlias = str | Sequence[str] | Mapping[str, Mapping[str, Any] | None]

LONG_ENOUGH = 2**29  # samples, for any options
MOST_SCALES = 10**5  # of a feature, whose columns are named before any series has been seen

FEATURES: dict[str, Callable[..., Array]] = {
    function.__name__: function
    for function in (
        sample_entropy,
        approximate_entropy,
        fuzzy_entropy,
        slope_entropy,
        permutation_entropy,
        dispersion_entropy,
        mse,
        cmse,
        rcmse,
        cmwrsle,
        wrcmse,
        wmse,
        multiscale_statistics,
    )
}

# The functions that a feature passes its remaining options to, and the options that it fixes.
_PASSED_ON: dict[Callable, tuple[Callable, tuple[str, ...]]] = {
    mse: (sample_entropy, ("method",)),
    cmse: (sample_entropy, ("method",)),
    rcmse: (sample_entropy, ("method",)),
    wrcmse: (sample_entropy, ("method",)),
    cmwrsle: (slope_entropy, ("method", "weighted", "reverse")),
}


@dataclass(frozen=True)
class Feature:
    label: str
    name: str
    options: Mapping[str, Any]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every option, given or not."""
        return {**defaults(self.name), **self.options}

    @cached_property
    def scales(self) -> Sequence[int] | None:
        given = self.settings["scales"]
        if given is None and FEATURES[self.name] in registry.SINGLE_SERIES:
            return None
        scales = choose_scales(given, "plain", "full", False).scales
        if scales[MOST_SCALES:]:  # a range may be too long for len
            raise ValueError(
                f"a feature may have up to {MOST_SCALES:,} scales; "
                "lower the largest scale, or list only those that you need"
            )
        return scales

    @cached_property
    def columns(self) -> list[str]:
        if self.scales is None:
            return [self.label]
        columns = [f"{self.label}_{scale}" for scale in self.scales]
        if FEATURES[self.name] is multiscale_statistics:
            return [f"{column}_{statistic}" for column in columns for statistic in STATISTICS]
        return columns

    @property
    def matches_templates(self) -> bool:
        return "tolerance" in self.settings

    def seconds(self, length: int) -> float:
        """A rough guess at what one series costs one CPU core, for sizing batches and jobs."""
        slow = FEATURES[self.name] is fuzzy_entropy
        per_pair = (cost.SIMILARITY if slow else cost.MATCH) if self.matches_templates else 0
        return cost.seconds_per_series(length, self.scales or [1], per_pair)

    def __call__(self, windows: Array) -> Array:
        """(rows, time) -> (rows, columns), in the windows' library."""
        function, width = FEATURES[self.name], len(self.columns)
        if function in registry.SINGLE_SERIES and "scales" in self.options:
            values = multiscale(function, windows, **self.options)
        else:
            values = function(windows, **self.options)
        return values.reshape(len(windows), width)


def defaults(name: str) -> dict[str, Any]:
    """A feature's options and their defaults. A single-scale measure has `scales=None`."""
    function = FEATURES[name]
    options = _keywords(function)
    if function in registry.SINGLE_SERIES:
        return {**options, **_keywords(multiscale), "scales": None}
    if function in _PASSED_ON:
        measure, fixed = _PASSED_ON[function]
        options = {**_keywords(measure), **_keywords(multiscale), **options}
        return {option: value for option, value in options.items() if option not in fixed}
    return dict(options)


def parse_features(specification: Specification) -> list[Feature]:
    """From a name, a list of names, or {label: options}, where options may hold "feature"."""
    if isinstance(specification, str):
        specification = [specification]
    if isinstance(specification, Mapping):
        features = [_feature(label, options or {}) for label, options in specification.items()]
    else:
        names = specification if np.iterable(specification) else [specification]
        features = [_feature(name, {}) for name in names]
    if not features:
        raise ValueError(f"no feature was named; choose from {', '.join(FEATURES)}")
    return features


def column_names(features: Sequence[Feature]) -> list[str]:
    columns = [column for feature in features for column in feature.columns]
    if len(set(columns)) < len(columns):
        ((repeated, _),) = Counter(columns).most_common(1)
        raise ValueError(f"two features make the column {repeated!r}; give one another label")
    return columns


def compute_features(features: Sequence[Feature], windows: Array) -> Array:
    """(rows, time) -> (rows, all columns), on the windows' device."""
    return namespace(windows).concatenate([feature(windows) for feature in features], axis=1)


def check_features(features: Sequence[Feature], length: int = LONG_ENOUGH) -> None:
    """Raise now whatever series of this length would raise later. It computes nothing."""
    for feature in features:
        try:
            feature(np.empty((0, length)))
        except (TypeError, ValueError) as error:
            cause = str(error).replace(" along axis=-1", "")
            raise type(error)(f"{feature.label}: {cause}") from None


@cache
def _keywords(function: Callable) -> dict[str, Any]:
    parameters = signature(function).parameters.values()
    return {
        p.name: p.default
        for p in parameters
        if p.kind is Parameter.KEYWORD_ONLY and p.name != "axis"
    }


def _feature(label: Any, given: Any) -> Feature:
    if not isinstance(label, str) or not isinstance(given, Mapping):
        raise TypeError(
            "features must be a name, a list of names, or a mapping such as "
            f'{{"rcmse": {{"r": 0.15}}}}, not {label!r} with options {given!r}'
        )
    options = dict(given)
    name = options.pop("feature", label)
    _refuse_unknown("feature", name, FEATURES)
    for option in options:
        _refuse_unknown(f"option of {name}", option, defaults(name))
    for option in options.keys() & {"r", "tolerance", "gamma", "delta"}:
        if np.ndim(options[option]):  # batches are cut anywhere, so no array could line up
            raise ValueError(f"{option} of {label} must be one number, not {options[option]!r}")
    if FEATURES[name] in registry.SINGLE_SERIES and options.get("scales") is None:
        options.pop("scales", None)
        if unused := options.keys() & _keywords(multiscale):
            raise ValueError(f"{unused.pop()} is for many scales, so {label} needs scales too")
    return Feature(label, name, options)


def _refuse_unknown(kind: str, name: Any, known: Mapping[str, Any]) -> None:
    if name not in known:
        guesses = get_close_matches(str(name), known, n=1)
        advice = f"did you mean {guesses[0]!r}?" if guesses else f"choose from {', '.join(known)}"
        raise ValueError(f"{name!r} is not a known {kind}; {advice}")
