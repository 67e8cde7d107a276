"""Features: what `extract` and the estimators compute, and what the columns are called."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import product, repeat
from typing import Any, TypeAlias

import numpy as np

from .core.arrays import Array, is_masked, namespace, working_dtype
from .core.inputs import refuse_gaps
from .core.measure import MEASURES, Measure, measure_of
from .core.multiscale import nodes_in
from .core.plan import Plan
from .core.rounding import working_floats
from .core.scales import KINDS, choose_scales
from .core.tally import Tally
from .counts.scored import ScoredPairs
from .counts.templates import Templates

Specification: TypeAlias = str | Sequence[str] | Mapping[str, Mapping[str, Any] | Callable | None]

LONG_ENOUGH = 2**29  # samples, for any options
TRIAL_LENGTH = 2048  # samples that a plain function is tried on, unless the window is known
MOST_SCALES = 10**5  # of a feature, whose columns are named before any series has been seen
MULTISCALE = {
    "scales": None,
    "method": "composite",
    "offsets": "equal",
    "rescale": False,
    "coarse": "mean",
}
OF_KINDS = ("stretch", "order", "cutoff")  # options of only some kinds of scale
BY_CHANNEL = ("m", "delay")  # options that may have a number for each channel


@dataclass(frozen=True)
class Feature:
    """A measure with its options. With `scales`, a single-scale one goes through `multiscale`."""

    label: str
    function: Any
    options: Mapping[str, Any]

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "unnamed")

    @property
    def takes(self) -> str:
        """Whether it is of one "series", of a "pair" or of all the "channels"."""
        return self.function.measure.takes

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every option, given or not."""
        return {**defaults(self.function.measure), **self.options}

    @cached_property
    def scales(self) -> Sequence[int] | None:
        scales = (chosen := self._plan().scales) and chosen.scales
        if scales and scales[MOST_SCALES:]:  # a range may be too long for len
            raise ValueError(
                f"a feature may have up to {MOST_SCALES:,} scales; "
                "lower the largest scale, or list only those that you need"
            )
        return scales

    @cached_property
    def columns(self) -> list[str]:
        fields = self._plan().fields
        axes = [axis for axis in ([self.label], self.scales, fields and fields.labels) if axis]
        return ["_".join(map(str, parts)) for parts in product(*axes)]

    @cached_property
    def tallies(self) -> list[Tally]:
        return [part.tally for part in self._plan().recipe.parts]

    @property
    def matches_templates(self) -> bool:
        return any(isinstance(tally, Templates | ScoredPairs) for tally in self.tallies)

    @property
    def is_built_in(self) -> bool:
        return self.has_a_name and self.function.measure.is_built_in

    @property
    def has_a_name(self) -> bool:
        """Whether it runs no bare function, which a later run could not know again."""
        return not any(map(callable, self.options.values()))

    @property
    def trial_length(self) -> int:
        return max(TRIAL_LENGTH, 4 * self._plan().least_length)

    def channel_axis(self, channels: int | None = None) -> tuple[int, ...]:
        """Its input's shape between rows and time. Until the channels are known, as many as fit."""
        if self.takes != "channels":
            return (2,) if self.takes == "pair" else ()
        listed = [len(each) for name in BY_CHANNEL if np.ndim(each := self.options.get(name, 0))]
        return (channels or max(listed, default=2),)

    def trial(self) -> np.ndarray:
        """Two windows of the same noise each time, to try the caller's own code on."""
        return np.random.RandomState(0).normal(size=(2, *self.channel_axis(), self.trial_length))

    def seconds(self, length: int) -> float:
        """A rough guess at what one series costs one CPU core, for sizing batches and jobs."""
        return sum(tally.seconds(length, self.scales or [1]) for tally in self.tallies)

    def __call__(self, windows: Array, *, is_spare: bool = False) -> Array:
        """(rows, ..., time) -> (rows, columns), in their library. Spare ones may be written to."""
        width = len(self.columns)
        inputs = (windows[:, 0], windows[:, 1]) if self.takes == "pair" else (windows,)
        return self._plan()(*inputs).reshape(len(windows), width)

    def _plan(self) -> Plan:
        known, options = self.function.measure, dict(self.options)
        if not (known.takes_scales and "scales" in options):
            return known.plan(options)
        chosen = {k: options.pop(k, usual) for k, usual in MULTISCALE.items()}
        chosen |= {k: options.pop(k) for k in OF_KINDS if k in options and k not in known.options}
        return known.plan(options, choose_scales(**chosen))


@dataclass(frozen=True)
class PlainFunction(Feature):
    """Any function from (rows, time) to (rows,) or (rows, k). It gets floats, with NaN for gaps."""

    window: int | None = None
    takes = "series"
    scales = None
    tallies = (Tally(),)  # type: ignore[assignment]
    has_a_name = False

    @property
    def trial_length(self) -> int:
        return self.window or TRIAL_LENGTH

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {"nan_policy": "propagate", **self.options}

    @cached_property
    def columns(self) -> list[str]:
        values = self._values(self.trial())
        if values.ndim == 1:
            return [self.label]
        return [f"{self.label}_{k + 1}" for k in range(values.shape[1])]

    def __call__(self, windows: Array, *, is_spare: bool = False) -> Array:
        width = len(self.columns)
        if not len(windows):
            return namespace(windows).zeros((0, width), working_dtype(windows))
        samples = working_floats(windows)
        if self.settings["nan_policy"] == "raise":
            refuse_gaps([samples])
        # A copy, so that it may work in place on windows that overlap or are the caller's.
        is_spare = is_spare or not (samples is windows or is_masked(windows))
        values = self._values(samples if is_spare else samples.copy()).reshape(len(windows), -1)
        if values.shape[1] != width:
            raise ValueError(
                f"{self.label} gives {values.shape[1]} values for {windows.shape[1]} samples but "
                f"{width} for {self.trial_length}; give a window in samples, so that it is fixed"
            )
        return values.astype(samples.dtype)

    def _values(self, windows: Array) -> Array:
        values = namespace(windows).asarray(self.function(windows))
        if (
            values.ndim not in (1, 2)
            or len(values) != len(windows)
            or values.dtype.kind not in "biuf"
        ):
            raise ValueError(
                f"{self.label} must give real numbers as (rows,) or (rows, k), but for "
                f"{len(windows)} rows it gave {values.dtype} of the shape {values.shape}"
            )
        return values


def named_features() -> dict[str, Measure]:
    """The measures that give values of one series, the caller's own included."""
    return _measures_of("series")


def channel_features() -> dict[str, Measure]:
    """Those that give values of a pair of channels, or of several together."""
    return _measures_of("pair", "channels")


def _measures_of(*inputs: str) -> dict[str, Measure]:
    return {name: each for name, each in MEASURES.items() if each.takes in inputs and not each.raw}


@lru_cache(maxsize=256)
def defaults(known: Measure) -> dict[str, Any]:
    """A feature's options and their defaults. A single-scale measure has `scales=None`."""
    options = {name: each.default for name, each in known.options.items() if name != "axis"}
    return options | MULTISCALE if known.takes_scales else options


def parse_features(
    specification: Specification, length: int | None = None, *, of_channels: bool = False
) -> list[Feature]:
    """From a name, a list of names, or {label: options or a function}.

    Options may hold "feature", a name or a measure. `length` is the windows', if it is known.
    Features of several channels are refused, unless the caller takes those `of_channels`.
    """
    if isinstance(specification, Mapping):
        features = [_feature(label, given or {}, length) for label, given in specification.items()]
    else:
        listed = np.iterable(specification) and not isinstance(specification, str)
        features = [
            _feature(name, {}, length) for name in (specification if listed else [specification])
        ]
    if not features:
        raise ValueError(f"no feature was named; choose from {', '.join(named_features())}")
    if not of_channels:
        refuse_channel_features(features)
    return features


def refuse_channel_features(features: Sequence[Feature]) -> None:
    for feature in features:
        if feature.takes != "series":
            raise ValueError(
                f"{feature.name} takes several channels, and here each is taken alone; "
                "extract and EntropyFeatures can compute it"
            )


def column_names(features: Sequence[Feature], prefixes: Sequence[str] = ()) -> list[str]:
    columns = []
    for feature, prefix in zip(features, prefixes or repeat(""), strict=False):
        with _blaming(feature):
            columns += [prefix + column for column in feature.columns]
    if len(set(columns)) < len(columns):
        ((repeated, _),) = Counter(columns).most_common(1)
        raise ValueError(f"two features make the column {repeated!r}; give one another label")
    return columns


def compute_features(
    features: Sequence[Feature], windows: Array, *, is_spare: bool = False
) -> Array:
    """(rows, time) -> (rows, all columns), on their device. Spare windows may be written to."""
    values = [feature(windows) for feature in features[:-1]]
    values.append(features[-1](windows, is_spare=is_spare))
    return namespace(windows).concatenate(values, axis=1)


def check_features(
    features: Sequence[Feature], length: int | None = None, channels: int | None = None
) -> None:
    """Raise now whatever series of this length would raise later. It computes nothing."""
    for feature in features:
        axis = feature.channel_axis(channels)
        samples = LONG_ENOUGH // math.prod(axis) if length is None else length
        with _blaming(feature):
            feature(np.empty((0, *axis, samples)))


@contextmanager
def _blaming(feature: Feature) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        if isinstance(feature, PlainFunction):  # the traceback leads into the caller's own code
            error.add_note(f"{feature.label} was tried on {feature.trial_length} samples of noise")
            raise
        cause = str(error).replace(" along axis=-1", "")
        raise type(error)(f"{feature.label}: {cause}") from None


def _feature(label: Any, given: Any, length: int | None) -> Feature:
    given = {"feature": given} if callable(given) else given
    if not isinstance(label, str) or not isinstance(given, Mapping):
        raise TypeError(
            "features must be a name, a list of names, or a mapping such as "
            f'{{"rcmse": {{"r": 0.15}}}}, not {label!r} with options {given!r}'
        )
    options, named = dict(given), named_features() | channel_features()
    chosen = options.pop("feature", label)
    if callable(chosen) and not measure_of(chosen):
        _refuse_unknown("option of a plain function", options, ["nan_policy"])
        return PlainFunction(label, chosen, options, length)
    _refuse_unknown("feature", [chosen.__name__ if callable(chosen) else chosen], named)
    known = measure_of(chosen) or named[chosen]
    of_scales = (*OF_KINDS, "levels") if known.takes_scales else ()
    _refuse_unknown(f"option of {known.name}", options, [*defaults(known), *of_scales])
    feature = Feature(label, known.function, options)
    with _blaming(feature):
        if known.takes_scales:
            _settle_scales(options, known)
        sizes = feature._plan().sizes
    if any(map(np.ndim, sizes)):  # batches are cut anywhere, so no array could line up with them
        lists = ("scales", *BY_CHANNEL)
        option = next(name for name in options if name not in lists and np.ndim(options[name]))
        raise ValueError(f"{option} of {label} must be one number, not {options[option]!r}")
    return feature


def _settle_scales(options: dict[str, Any], known: Measure) -> None:
    """Spell out what the kind of scale implies, so that a table's description holds it."""
    if "levels" in options and "levels" not in known.options:
        if options.keys() & {"scales", "coarse"}:
            raise ValueError("levels asks for a hierarchy, so it takes no scales or coarse")
        options.update(coarse="hierarchical", scales=nodes_in(options.pop("levels")))
    if options.get("scales") is None:
        options.pop("scales", None)
        if unused := options.keys() & {*MULTISCALE, *OF_KINDS} - known.options.keys():
            raise ValueError(f"{unused.pop()} is for many scales, so it needs scales too")
    elif isinstance(coarse := options.get("coarse"), str) and coarse in KINDS:
        options.setdefault("method", KINDS[coarse].method)
        options.setdefault("rescale", KINDS[coarse].rescale)


def _refuse_unknown(kind: str, names: Collection[Any], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            guesses = get_close_matches(str(name), known, n=1)
            advice = (
                f"did you mean {guesses[0]!r}?" if guesses else f"choose from {', '.join(known)}"
            )
            raise ValueError(f"{name!r} is not a known {kind}; {advice}")
