"""The compressor paper's wRCMSE, and wMSE, its baseline."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..backends.arrays import Array, device_of, library, namespace
from ..backends.job import Recipe
from ..backends.tallies import WeightedMatches
from ..checks import flag, one_of, whole
from .evaluate import AtScales, evaluate
from .multiscale import choose_scales
from .registry import entropy
from .sample import log_ratio, rcmse
from .statistics import STATISTICS, some_statistics
from .thresholds import holds, threshold, tolerance_rule


@entropy
def wrcmse(
    x: Any,
    *,
    weights: Mapping[str, Any] | None = None,
    scales: int | Sequence[int] = 20,
    nan_policy: str = "propagate",
    axis: int | str = -1,
    **options: Any,
) -> Array:
    """`rcmse` times a weighted sum of `multiscale_statistics`, so that amplitude counts too.

    `weights` maps names in `STATISTICS` to importances, which are scaled to sum to 1; the default
    is {"rms": 1}. The other options are those of `rcmse`. The compressor paper uses r=0.25.

    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=2048)
    >>> bool(np.allclose(ge.wrcmse(2 * x, r=0.25), 2 * ge.wrcmse(x, r=0.25)))
    True
    """
    shares = _shares({"rms": 1.0} if weights is None else weights)
    entropies = rcmse(x, scales=scales, nan_policy=nan_policy, axis=axis, **options)
    chosen = choose_scales(scales, "composite", "equal", False)
    statistics = some_statistics(x, tuple(shares), chosen, nan_policy, axis)
    if library(statistics) == "xarray":
        statistics = statistics.drop_vars("statistic")
    terms = [(share, statistics[..., k]) for k, share in enumerate(shares.values())]
    with device_of(x):
        return _times(entropies, sum(_times(share, statistic) for share, statistic in terms))


@entropy
def wmse(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Array:
    """`mse` with a matched pair counting the mean variance of its two templates of m + 1 samples.

    The compressor paper gives no formula for this baseline, so the definition is our own.
    """
    rule, size = tolerance_rule(r, tolerance)
    tally = WeightedMatches(whole("m", m), whole("delay", delay), flag("strict", strict))
    x = AtScales(x, choose_scales(scales, "plain", offsets, rescale))
    recipe = Recipe(tally, rule, log_ratio)
    return evaluate(recipe, x, parameters=[size], nan_policy=nan_policy, axis=axis)


def _shares(weights: Any) -> dict[str, Array]:
    """The weights that are not known to be 0, scaled to sum to 1."""
    if not isinstance(weights, Mapping):
        raise TypeError(f'weights must be a mapping such as {{"rms": 1}}, not {weights!r}')
    kept = {}
    for name, given in weights.items():
        weight = threshold(f"the weight of {one_of('a statistic', name, STATISTICS)}", given)
        if np.ndim(weight) or not holds(operator.lt, weight, np.inf):
            raise ValueError(f"the weight of {name} must be one finite number, not {given}")
        if library(weight) == "jax":  # a traced weight below 0 gives NaN
            kept[name] = namespace(weight).where(weight >= 0, weight, np.nan)
        elif weight > 0:
            kept[name] = float(weight)
    total = sum(kept.values())
    if not kept or not holds(operator.gt, total, 0.0):
        raise ValueError(f"at least one weight must be above 0, not {dict(weights)}")
    return {name: weight / total for name, weight in kept.items()}


def _times(a: Array, b: Array) -> Array:
    """A product. In JAX, one factor's NaN stays out of the gradient of the other."""
    if "jax" not in (library(a), library(b)):
        with np.errstate(invalid="ignore"):
            return a * b
    import jax
    import jax.numpy as jnp

    finite = jnp.isfinite(a) & jnp.isfinite(b)
    product = jnp.where(finite, a, 0) * jnp.where(finite, b, 0)
    return jnp.where(finite, product, jax.lax.stop_gradient(a * b))
