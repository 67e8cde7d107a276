"""Entropies that JAX can differentiate."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from ..backends.arrays import Array
from ..backends.relaxation import Relaxation, relaxed
from ..checks import one_of
from ..extras import require
from . import registry
from .thresholds import holds, threshold


def differentiable(
    measure: Callable[..., Array], *, temperature: Any = 0.2, value: str = "exact"
) -> Callable[..., Array]:
    """A measure with a gradient, for which its comparisons are relaxed into sigmoids.

    Gradients reach the signal, the thresholds, the weights and the temperature.

    Parameters
    ----------
    measure
        Any function of this library that returns an entropy, or a `functools.partial` of one.
    temperature
        The sigmoids' width: a fraction of the tolerance for matches, and of σ for patterns.
    value
        "smooth" returns the relaxed value with its true gradient. "exact" returns the exact value
        with the relaxed gradient, or the relaxed value where the exact one is not finite.

    >>> import jax, gpuentropy as ge
    >>> x = jax.random.normal(jax.random.key(0), (200,))
    >>> jax.grad(ge.differentiable(ge.sample_entropy))(x).shape
    (200,)
    """
    require("jax", extra="jax")
    if not callable(measure) or registry.unwrap(measure) not in registry.ENTROPIES:
        raise TypeError(
            "differentiable takes a function of this library that returns an entropy, such as "
            f"sample_entropy, or a functools.partial of one, not {measure!r}"
        )
    width = threshold("temperature", temperature)
    if np.ndim(width) or not holds(lambda size: 0 < size < np.inf, width):
        raise ValueError(f"temperature must be one finite number above 0, not {temperature}")
    relaxation = Relaxation(width, one_of("value", value, ("exact", "smooth")) == "exact")

    @wraps(measure)
    def with_gradient(*arguments: Any, **options: Any) -> Array:
        with relaxed(relaxation):
            return measure(*arguments, **options)

    registry.WRAPPERS[with_gradient] = measure
    return with_gradient
