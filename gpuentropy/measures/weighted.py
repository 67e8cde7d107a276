"""The compressor paper's wRCMSE, and wMSE, its baseline."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.checks import one_of
from ..core.measure import measure, recipe_of
from ..core.recipe import Combined, Recipe
from ..core.scales import choose_scales
from ..core.thresholds import holds, threshold
from ..counts.templates import WeightedMatches
from .sample import mse, rcmse
from .statistics import STATISTICS, some_statistics


@measure(
    extends=rcmse,
    options={
        "weights": "The importance of some of the `STATISTICS`, by name. They are scaled to sum "
        'to 1, and the default is {"rms": 1}.'
    },
)
def wrcmse(weights: Mapping[str, Any] | None = None, **options: Any) -> Combined:
    """`rcmse` times a weighted sum of `multiscale_statistics`, so that amplitude counts too.

    Source: the compressor paper, which uses r=0.25.

    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=2048)
    >>> bool(np.allclose(ge.wrcmse(2 * x, r=0.25), 2 * ge.wrcmse(x, r=0.25)))
    True
    """
    shares = _shares({"rms": 1.0} if weights is None else weights)
    entropies = recipe_of(rcmse, **options)
    statistics = some_statistics(tuple(shares)).at(choose_scales(entropies.scales.scales))
    return Combined(partial(_weighted, list(shares.values())), (entropies, statistics))


@measure(extends=mse, fixes=["metric"])
def wmse(**options: Any) -> Recipe:
    """`mse` with a matched pair counting the mean variance of its two templates of m + 1 samples.

    Source: the compressor paper gives no formula for this baseline, so the definition is our own.
    """
    recipe = recipe_of(mse, **options)
    return recipe._replace(tally=WeightedMatches(**vars(recipe.tally)))


def _weighted(shares: Sequence[Array], entropies: Array, statistics: Array) -> Array:
    terms = (_times(share, statistics[..., k]) for k, share in enumerate(shares))
    return _times(entropies, sum(terms))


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
