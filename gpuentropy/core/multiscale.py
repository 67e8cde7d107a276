"""Any measure at many time scales (Costa et al. 2002; Wu et al. 2013, 2014)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import labelled
from .arrays import Array, device_of, library, namespace
from .checks import whole
from .inputs import time_last
from .measure import measure_of
from .relaxation import Relaxed
from .rounding import working_floats
from .scales import KINDS, CoarseGraining, Kind, Scales, choose_scales
from .windows import block_means


def multiscale(
    measure: Callable[..., Array],
    x: Any,
    y: Any = None,
    *,
    scales: int | Sequence[int] | None = None,
    method: str | None = None,
    offsets: str = "equal",
    rescale: bool | None = None,
    coarse: str | CoarseGraining = "mean",
    stretch: bool | None = None,
    order: int | None = None,
    cutoff: float | None = None,
    axis: int | str = -1,
    **options: Any,
) -> Array:
    """A measure of the series' block means, at each scale. The result ends with a scale axis.

    At scale s, offset k's coarse series is the means of blocks of s samples from sample k on.

    Parameters
    ----------
    measure
        A single-scale measure, which gets the remaining `options`. Any other function of
        `(x, axis=-1)` sees only the coarse series, so it needs `rescale=True`.
    y
        The other series, for a measure of two. Both are taken at the same offset.
    scales
        A count, meaning 1 to that count, or a sequence of scales. The default is 20. For an image
        it is 3, and a scale is the means of its squares, or with `overlap=True` of every square.
    method
        "plain" uses offset 0, "composite" averages the offsets' values, and "refined" adds up
        their counts before it applies the formula. The default is "composite", but "plain" for
        variances and standard deviations.
    offsets
        "equal" cuts every offset to (N - s + 1) // s points; "full" keeps (N - k) // s.
    rescale
        Whether σ is each coarse series' own, rather than the original series'. By default it is
        only for "butterworth".
    coarse
        "mean" for block means; "variance" or "std" for the blocks' spread, from scale 2;
        "time_shift" for every s-th sample; "moving_average"; "butterworth" for every s-th sample
        after a low-pass filter; or a function of (x, scale) that gives (..., offset, time).
    stretch
        For "moving_average", whether the measure's delay is multiplied by the scale, as by default.
    order, cutoff
        For "butterworth", 6 and 1 by default. The corner is at cutoff / s of Nyquist.

    Examples
    --------
    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=(8, 1000))
    >>> ge.multiscale(ge.permutation_entropy, x, scales=[1, 5, 10], m=4).shape
    (8, 3)
    """
    of_kind = {"stretch": stretch, "order": order, "cutoff": cutoff}
    if isinstance(coarse, str) and coarse in KINDS:
        own = {name: of_kind.pop(name) for name in list(of_kind) if hasattr(KINDS[coarse], name)}
    else:
        own = {}
    # Those that this kind of scale does not take are the measure's.
    options |= {name: value for name, value in of_kind.items() if value is not None}
    if not callable(measure):
        raise TypeError(
            f"the measure comes first, as in multiscale(sample_entropy, x), "
            f"not a {type(measure).__name__}"
        )
    inner = unwrapped(measure)
    known, name = measure_of(inner), getattr(inner, "__name__", repr(measure))
    if scales is None:
        scales = 3 if known and known.takes == "image" else 20
    chosen = choose_scales(scales, method, offsets, rescale, coarse, **own)
    if (y is not None) != (is_pair := bool(known and known.takes == "pair")):
        raise TypeError(
            f"{name} takes {'two series, x and y' if is_pair else 'no y; options are keywords'}"
        )
    if known and known.takes_scales and not getattr(measure, "args", ()):
        time = {} if axis == -1 else {"axis": axis}  # the default must not override a partial's
        return _through_wrappers(measure, [x, y][: 1 + is_pair], chosen, **time, **options)
    if known or inner in (multiscale, hierarchical):
        raise ValueError(f"{name} is not a single-scale measure, like sample_entropy")
    if not chosen.rescale:
        raise ValueError(
            f"{name} is not a measure of this library, so it sees only the coarse series and "
            "not the original's σ; pass rescale=True to accept that"
        )
    if chosen.method == "refined":
        raise ValueError(f'{name} has no counts for method="refined" to add; use "composite"')

    def on_arrays(inputs: Sequence[Any], _: object, axis: Any) -> Array:
        with device_of(inputs[0]):
            function = partial(measure, axis=-1, **options)
            return _of_any_function(function, time_last(inputs[0], axis), chosen, axis)

    if library(x) == "xarray":
        return labelled.apply(on_arrays, [x], [], axis, {chosen.axis: chosen.scales})
    return on_arrays([x], [], axis)


def hierarchical(
    measure: Callable[..., Array],
    x: Any,
    y: Any = None,
    *,
    levels: int = 3,
    rescale: bool = False,
    axis: int | str = -1,
    **options: Any,
) -> Array:
    """A measure of each node of a tree of the series' bands. The result ends with a node axis.

    The first node is x, cut to a power of two. A node's two children are half the sum, and half the
    difference, of each pair of its samples. The 2^levels − 1 nodes go level by level, each sum
    before its difference (Jiang, Peng and Xu 2011). The other arguments are those of `multiscale`.

    >>> import numpy as np, gpuentropy as ge
    >>> ge.hierarchical(ge.sample_entropy, np.random.default_rng(0).normal(size=(8, 1024))).shape
    (8, 7)
    """
    chosen: dict[str, Any] = {"scales": nodes_in(levels), "rescale": rescale, "axis": axis}
    return multiscale(measure, x, y, coarse="hierarchical", **chosen, **options)


def nodes_in(levels: Any) -> int:
    return 2 ** whole("levels", levels, most=16) - 1


def unwrapped(function: Any) -> Any:
    """The function inside any partials and `differentiable` wrappers."""
    return unwrapped(function.func) if isinstance(function, partial | Relaxed) else function


def _through_wrappers(function: Any, inputs: list, scales: Scales, /, **options: Any) -> Array:
    if isinstance(function, partial):
        return _through_wrappers(function.func, inputs, scales, **function.keywords | options)
    if isinstance(function, Relaxed):
        with function.relaxing():
            return _through_wrappers(function.func, inputs, scales, **options)
    return function.measure.plan(options, scales)(*inputs)


def _of_any_function(function: Callable, x: Array, chosen: Scales, axis: int) -> Array:
    if x.shape[-1] < chosen.samples_for(1):
        raise chosen.refusal(x, axis, 1)
    values = []
    for scale in chosen.scales:
        each = [function(series) for series in _offsets(x, scale, chosen)]
        if np.shape(each[0]) != tuple(x.shape[:-1]):
            raise ValueError(
                f"the measure must give one value for each series, in shape {x.shape[:-1]}, "
                f"not {np.shape(each[0])}"
            )
        values.append(sum(each) / len(each))
    return namespace(x).stack(values, -1)


def _offsets(x: Array, scale: int, chosen: Scales) -> list[Array]:
    if isinstance(kind := chosen.coarse, Kind):
        rows, length = working_floats(x).reshape(-1, x.shape[-1]), x.shape[-1]
        ones = namespace(x).ones((len(rows), 1), int)
        made = kind.make(rows, ones * length, ones.astype(rows.dtype), scale) / kind.summed(scale)
        made = made.reshape(*x.shape[:-1], *made.shape[1:])
        return [made[..., k, : kind.points(length, scale, k)] for k in range(kind.offsets(scale))]
    if kind:
        made = kind(x, scale)
        return [made[..., k, :] for k in range(1 if chosen.method == "plain" else made.shape[-2])]
    means, grid = block_means(x, scale), chosen.grid(())
    used = means.shape[-1] // grid.trim(scale) * grid.trim(scale)
    return [means[..., offset:used:scale] for offset in range(grid.offsets(scale))]
