"""xarray input, which keeps its labels."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .arrays import Array, library


def time_dimension(x: Any, axis: Any) -> Any:
    """`axis` is a dimension's name, or its place. Left at -1, it finds one that is named time."""
    if axis == -1 and "time" in x.dims:
        return "time"
    if axis in x.dims:
        return axis
    if isinstance(axis, int) and -x.ndim <= axis < x.ndim:
        return x.dims[axis]
    raise ValueError(f"axis={axis!r} is not one of the input's dimensions, {x.dims}")


def apply(
    function: Callable[[Sequence[Array], Sequence[Array], int], Array],
    inputs: Sequence[Any],
    sizes: Sequence[Any],
    axis: Any,
    new_axes: Mapping[str, Sequence | None],
    channels: bool = False,
) -> Any:
    """Call function(arrays, sizes, axis), which replaces time with the new axes."""
    import xarray

    first = next(x for x in inputs if library(x) == "xarray")
    time, count = time_dimension(first, axis), len(inputs)
    used = [time]
    if channels:
        others = [name for name in first.dims if name != time]
        used = ["channel", time] if "channel" in others else [*others[-1:], time]
    if taken := set(new_axes) & set(first.dims) - {time}:
        raise ValueError(f"the result needs the dimension name {taken.pop()!r}; rename the input's")
    result = xarray.apply_ufunc(
        lambda *arrays: function(arrays[:count], arrays[count:], -1),
        *inputs,
        *sizes,
        input_core_dims=[used] * count + [[]] * len(sizes),
        output_core_dims=[list(new_axes)],
        exclude_dims=set(used),
        dask="allowed",
        keep_attrs=False,  # the signal's units are not the result's
    )
    return result.assign_coords({name: list(labels) for name, labels in new_axes.items() if labels})
