"""xarray input, which keeps its labels."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..backends.arrays import Array, library


def time_dimension(x: Any, axis: Any) -> Any:
    """`axis` is a dimension's name, or its place."""
    if axis in x.dims:
        return axis
    if isinstance(axis, int) and -x.ndim <= axis < x.ndim:
        return x.dims[axis]
    raise ValueError(f"axis={axis!r} is not one of the input's dimensions, {x.dims}")


def apply(
    function: Callable[[Sequence[Array], Sequence[Array], int], Array],
    inputs: Sequence[Any],
    parameters: Sequence[Any],
    axis: Any,
    new_axes: Mapping[str, Sequence | None],
) -> Any:
    """Call function(arrays, parameters, axis), which replaces time with the new axes."""
    import xarray

    first = next(x for x in inputs if library(x) == "xarray")
    time, count = time_dimension(first, axis), len(inputs)
    if taken := set(new_axes) & set(first.dims) - {time}:
        raise ValueError(f"the result needs the dimension name {taken.pop()!r}; rename the input's")
    result = xarray.apply_ufunc(
        lambda *arrays: function(arrays[:count], arrays[count:], -1),
        *inputs,
        *parameters,
        input_core_dims=[[time]] * count + [[]] * len(parameters),
        output_core_dims=[list(new_axes)],
        exclude_dims={time},
        dask="allowed",
        keep_attrs=False,  # the signal's units are not the result's
    )
    return result.assign_coords({name: list(labels) for name, labels in new_axes.items() if labels})
