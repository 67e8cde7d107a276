"""The compressor paper's six statistics of amplitude, at every scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..backends.arrays import Array, namespace, ratio, root
from ..backends.job import Fields, Recipe
from ..backends.series import Series
from ..backends.tallies import Moments
from .evaluate import AtScales, Scales, evaluate
from .multiscale import choose_scales

STATISTICS = ("skewness", "rms", "kurtosis", "shape_factor", "crest_factor", "clearance_factor")


def multiscale_statistics(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """The `STATISTICS` of each scale's coarse series, as (..., scale, 6), averaged over offsets.

    With c = y − mean(y): skewness is mean(c³) / mean(c²)^1.5, RMS √mean(y²), kurtosis
    mean(c⁴) / mean(c²)², shape factor RMS / mean|y|, crest factor max|y| / RMS, and clearance
    factor max|y| / (mean √|y|)². JAX differentiates them as they are.

    >>> import gpuentropy as ge
    >>> ge.multiscale_statistics([3, -3, 3, -3], scales=1).round(6).tolist()
    [[0.0, 3.0, 1.0, 1.0, 1.0, 1.0]]
    """
    chosen = choose_scales(scales, "composite", "equal", False)
    return some_statistics(x, STATISTICS, chosen, nan_policy, axis)


def some_statistics(
    x: Any, names: tuple[str, ...], scales: Scales, nan_policy: str, axis: int | str
) -> Array:
    tally = Moments(
        shape=any(name in ("skewness", "kurtosis") for name in names),
        amplitude=any(name.endswith("factor") for name in names),
    )
    fields = Fields("statistic", names, powers=tuple(int(name == "rms") for name in names))
    recipe = Recipe(tally, _origin, FromMoments(names), fields)
    return evaluate(recipe, AtScales(x, scales), nan_policy=nan_policy, axis=axis)


def _origin(series: Series) -> Array:
    return series.origin


@dataclass(frozen=True)
class FromMoments:
    names: tuple[str, ...]

    def __call__(self, moments: Array) -> Array:
        mean, variance = moments[:, 0], moments[:, 1]
        rms = root(variance + mean * mean)
        formulas = {
            "skewness": lambda: ratio(moments[:, 2], variance * root(variance)),
            "rms": lambda: rms,
            "kurtosis": lambda: ratio(moments[:, 3], variance * variance),
            "shape_factor": lambda: ratio(rms, moments[:, -3]),
            "crest_factor": lambda: ratio(moments[:, -1], rms),
            "clearance_factor": lambda: ratio(moments[:, -1], moments[:, -2] ** 2),
        }
        return namespace(moments).stack([formulas[name]() for name in self.names], axis=1)
