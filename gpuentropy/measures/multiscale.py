"""Any measure at many time scales (Costa et al. 2002; Wu et al. 2013, 2014)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backends.arrays import Array, device_of, library, namespace
from ..checks import flag, one_of, whole
from . import labelled, registry
from .evaluate import AtScales, Scales
from .inputs import time_last
from .windows import block_means


@registry.entropy
def multiscale(
    measure: Callable[..., Array],
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    method: str = "composite",
    offsets: str = "equal",
    rescale: bool = False,
    axis: int | str = -1,
    **options: Any,
) -> Array:
    """A measure of the series' block means, at each scale. The result ends with a scale axis.

    At scale s, offset k's coarse series is the means of blocks of s samples from sample k on.

    Parameters
    ----------
    measure
        A single-series measure of this library, which gets the remaining `options`. Any other
        function of `(x, axis=-1)` sees only the coarse series, so it needs `rescale=True`.
    scales
        A count, meaning 1 to that count, or a sequence of scales.
    method
        "plain" uses offset 0, "composite" averages the offsets' values, and "refined" adds up
        their counts before it applies the formula.
    offsets
        "equal" cuts every offset to (N - s + 1) // s points; "full" keeps (N - k) // s.
    rescale
        Whether σ is each coarse series' own, rather than the original series'.

    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=(8, 1000))
    >>> ge.multiscale(ge.permutation_entropy, x, scales=[1, 5, 10], m=4).shape
    (8, 3)
    """
    chosen = choose_scales(scales, method, offsets, rescale)
    if not callable(measure):
        raise TypeError(
            f"the measure comes first, as in multiscale(sample_entropy, x), "
            f"not a {type(measure).__name__}"
        )
    if registry.unwrap(measure) in registry.SINGLE_SERIES:
        time = {} if axis == -1 else {"axis": axis}  # the default must not override a partial's
        return measure(AtScales(x, chosen), **time, **options)

    name = getattr(registry.unwrap(measure), "__name__", repr(measure))
    if registry.unwrap(measure) in registry.ENTROPIES:
        raise ValueError(f"{name} is not a single-scale measure of one series, like sample_entropy")
    if not rescale:
        raise ValueError(
            f"{name} is not a measure of this library, so it sees only the coarse series and "
            "not the original's σ; pass rescale=True to accept that"
        )
    if method == "refined":
        raise ValueError(f'{name} has no counts for method="refined" to add; use "composite"')

    def on_arrays(inputs: Sequence[Any], _: object, axis: Any) -> Array:
        with device_of(inputs[0]):
            return _of_any_function(measure, time_last(inputs[0], axis), chosen, axis, options)

    if library(x) == "xarray":
        return labelled.apply(on_arrays, [x], [], axis, {"scale": chosen.scales})
    return on_arrays([x], [], axis)


def choose_scales(scales: Any, method: Any, offsets: Any, rescale: Any) -> Scales:
    if isinstance(scales, range) and scales and scales.step > 0:
        whole("each scale", scales.start)
    elif not isinstance(scales, str) and np.ndim(scales) == 1:
        listed = scales.tolist() if hasattr(scales, "tolist") else scales
        scales = tuple(whole("each scale", scale) for scale in listed)
        if not scales:
            raise ValueError("scales is empty; give a count, or a sequence of at least one scale")
    else:
        scales = range(1, whole("scales", scales) + 1)
    method = one_of("method", method, ("plain", "composite", "refined"))
    equal = one_of("offsets", offsets, ("equal", "full")) == "equal"
    return Scales(scales, method, equal, flag("rescale", rescale))


def _of_any_function(
    measure: Callable[..., Array], x: Array, chosen: Scales, axis: int, options: dict[str, Any]
) -> Array:
    chosen.check(x, axis, 1)
    xp, grid, values = namespace(x), chosen.grid(()), []
    for scale in chosen.scales:
        means = block_means(x, scale)
        used = means.shape[-1] // grid.trim(scale) * grid.trim(scale)
        offsets = range(grid.offsets(scale))
        each = [measure(means[..., offset:used:scale], axis=-1, **options) for offset in offsets]
        if np.shape(each[0]) != tuple(x.shape[:-1]):
            raise ValueError(
                f"the measure must give one value for each series, in shape {x.shape[:-1]}, "
                f"not {np.shape(each[0])}"
            )
        values.append(sum(each) / len(each))
    return xp.stack(values, -1)
