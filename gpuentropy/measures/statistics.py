"""The compressor paper's six statistics of amplitude, by name and at every scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.arrays import Array, namespace, ratio, root
from ..core.measure import measure
from ..core.recipe import Fields, Recipe
from ..core.scales import choose_scales
from ..core.series import Series
from ..core.thresholds import Thresholds
from ..counts.moments import Moments

STATISTICS = ("skewness", "rms", "kurtosis", "shape_factor", "crest_factor", "clearance_factor")


@measure
def multiscale_statistics(scales: int | Sequence[int] = 20) -> Recipe:
    """The `STATISTICS` of each scale's coarse series, as (..., scale, 6), averaged over offsets.

    With c = y − mean(y): skewness is mean(c³) / mean(c²)^1.5, RMS √mean(y²), kurtosis
    mean(c⁴) / mean(c²)², shape factor RMS / mean(abs(y)), crest factor max(abs(y)) / RMS, and
    clearance factor max(abs(y)) / (mean √abs(y))². JAX differentiates them as they are.

    Source: the compressor paper.

    >>> import gpuentropy as ge
    >>> ge.multiscale_statistics([3, -3, 3, -3], scales=1).round(6).tolist()
    [[0.0, 3.0, 1.0, 1.0, 1.0, 1.0]]
    """
    return some_statistics(STATISTICS).at(choose_scales(scales))


def _by_name(name: str, definition: str) -> Callable[..., Array]:
    def make_recipe() -> Recipe:
        recipe = some_statistics((name,))
        return recipe._replace(formula=FromMoments(name), fields=None, power=int(name == "rms"))

    make_recipe.__name__ = make_recipe.__qualname__ = name
    make_recipe.__doc__ = f"{definition}\n\nSource: the compressor paper."
    return measure(make_recipe)


def some_statistics(names: tuple[str, ...]) -> Recipe:
    tally = Moments(
        shape=any(name in ("skewness", "kurtosis") for name in names),
        amplitude=any(name.endswith("factor") for name in names),
    )
    fields = Fields("statistic", names, powers=tuple(int(name == "rms") for name in names))
    return Recipe(tally, FromMoments(names), Thresholds(_origin), fields)


def _origin(series: Series) -> Array:
    return series.origin


@dataclass(frozen=True)
class FromMoments:
    names: tuple[str, ...] | str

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
        if isinstance(self.names, str):
            return formulas[self.names]()
        return namespace(moments).stack([formulas[name]() for name in self.names], axis=1)


skewness = _by_name("skewness", "mean(c³) / mean(c²)^1.5, where c = x − mean(x).")
rms = _by_name("rms", "√mean(x²), in the signal's units.")
kurtosis = _by_name("kurtosis", "mean(c⁴) / mean(c²)², where c = x − mean(x); 3 for normal noise.")
shape_factor = _by_name("shape_factor", "RMS / mean(abs(x)).")
crest_factor = _by_name("crest_factor", "max(abs(x)) / RMS.")
clearance_factor = _by_name("clearance_factor", "max(abs(x)) / (mean √abs(x))².")
