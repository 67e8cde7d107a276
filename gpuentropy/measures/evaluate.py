"""The one way from a measure to the backends."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ..backends import dispatch
from ..backends.arrays import Array, library
from ..backends.grid import Grid
from ..backends.job import Job, Recipe
from ..checks import one_of
from . import labelled
from .inputs import time_last, too_short

NAN_POLICIES = ("propagate", "omit", "raise")
MOST_SAMPLES = 2**30 - 2**10  # in one series, so that kernels can index it with 32 bits
PLAN_ONLY = object()  # passed to a measure in place of x, it gets (job, parameters, axis) back


class Scales(NamedTuple):
    """The options of `multiscale`."""

    scales: Sequence[int]
    method: str
    equal: bool
    rescale: bool

    def grid(self, scales: Sequence[int]) -> Grid:
        return Grid(tuple(scales), self.method, self.equal, self.rescale)

    def check(self, x: Array, axis: int, least: int) -> None:
        """Refuse a series that would have fewer than `least` points at some scale."""
        length, grid = x.shape[-1], self.grid(())
        largest = self.scales[-1] if isinstance(self.scales, range) else max(self.scales)
        if length < least:
            raise too_short(x, axis, least)
        if grid.shortest(length, largest) < least:
            fitting = bisect_left(
                range(1, length + 1), True, key=lambda scale: grid.shortest(length, scale) < least
            )
            needed = least * largest + grid.offsets(largest) - 1
            error = too_short(x, axis, needed, f"scales up to {largest}")
            raise ValueError(f"{error}; the largest scale that fits is {fitting}")


class AtScales(NamedTuple):
    """Passed to a measure in place of x, it makes the measure multiscale."""

    x: Any
    scales: Scales


def evaluate(
    recipe: Recipe, *inputs: Any, parameters: Sequence[Array] = (), nan_policy: str, axis: Any
) -> Array:
    """Apply a recipe to each series. The parameters are those of its thresholds, ascending."""
    scales = None
    if isinstance(inputs[0], AtScales):
        inputs, scales = (inputs[0].x,), inputs[0].scales
    one_of("nan_policy", nan_policy, NAN_POLICIES)
    if inputs[0] is PLAN_ONLY:
        return _job(recipe, scales, nan_policy), parameters, axis
    if "xarray" not in map(library, inputs):
        return _on_arrays(recipe, scales, nan_policy, inputs, parameters, axis)

    axes = {"scale": scales.scales} if scales else {}
    if recipe.fields:
        axes[recipe.fields.name] = recipe.fields.labels
    on_arrays = partial(_on_arrays, recipe, scales, nan_policy)
    return labelled.apply(on_arrays, inputs, parameters, axis, axes)


def _on_arrays(
    recipe: Recipe,
    scales: Scales | None,
    nan_policy: str,
    inputs: Sequence[Any],
    parameters: Sequence[Array],
    axis: Any,
) -> Array:
    signals, length, least = [], 0, recipe.tally.least_length
    for given in inputs:
        signals.append(x := time_last(given, axis))
        length += x.shape[-1]
        if scales:
            scales.check(x, axis, least)
        elif x.shape[-1] < least:
            raise too_short(x, axis, least)
    if length > MOST_SAMPLES:
        raise ValueError(
            f"a series may have up to {MOST_SAMPLES:,} samples, not {length:,}; "
            "cut it up with sliding_windows"
        )
    return dispatch.run(_job(recipe, scales, nan_policy), signals, parameters)


@lru_cache(maxsize=256)
def _job(recipe: Recipe, scales: Scales | None, nan_policy: str) -> Job:
    if scales is None:
        return Job(recipe, Grid(), None, nan_policy)
    if scales.method == "refined" and not recipe.tally.additive:
        raise ValueError(
            'method="refined" adds up counts, and this measure has none to add; '
            'use "composite" or "plain"'
        )
    places = {scale: place for place, scale in enumerate(sorted(set(scales.scales)))}
    picks = tuple(places[scale] for scale in scales.scales)
    return Job(recipe, scales.grid(list(places)), picks, nan_policy)
