"""Entropies that JAX can differentiate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..extras import require
from .arrays import Array
from .checks import one_of
from .measure import measure_of
from .multiscale import hierarchical, multiscale, unwrapped
from .relaxation import Relaxed
from .thresholds import holds, threshold


def differentiable(
    measure: Callable[..., Array], *, temperature: Any = 0.2, value: str = "exact"
) -> Callable[..., Array]:
    """A measure with a gradient, for which its comparisons are relaxed into sigmoids.

    Gradients reach the signal, the thresholds, the weights and the temperature.

    Parameters
    ----------
    measure
        Any measure but those that give bare counts, or a `functools.partial` of one.
    temperature
        The sigmoids' width: a fraction of the tolerance for matches, and of σ for patterns.
    value
        "smooth" returns the relaxed value with its true gradient. "exact" returns the exact value
        with the relaxed gradient, or the relaxed value where the exact one is not finite.

    Examples
    --------
    >>> import jax, gpuentropy as ge
    >>> x = jax.random.normal(jax.random.key(0), (200,))
    >>> jax.grad(ge.differentiable(ge.sample_entropy))(x).shape
    (200,)
    """
    require("jax", extra="jax")
    known = measure_of(inner := unwrapped(measure))
    if inner not in (multiscale, hierarchical) and (known is None or known.raw):
        raise TypeError(
            "differentiable takes a function of this library that returns an entropy, such as "
            f"sample_entropy, or a functools.partial of one, not {measure!r}"
        )
    width = threshold("temperature", temperature)
    if np.ndim(width) or not holds(lambda size: 0 < size < np.inf, width):
        raise ValueError(f"temperature must be one finite number above 0, not {temperature}")
    return Relaxed(measure, width, one_of("value", value, ("exact", "smooth")) == "exact")
