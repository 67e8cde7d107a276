"""A measure with its options checked: the one way from a caller's arrays to a backend."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from . import dispatch, labelled
from .arrays import Array, device_of, library
from .checks import one_of
from .inputs import time_last, too_short
from .job import Job, job_for
from .recipe import Combined, Recipe

NAN_POLICIES = ("propagate", "omit", "raise")
MOST_SAMPLES = 2**30 - 2**10  # in one series, so that kernels can index it with 32 bits


class Plan:
    def __init__(
        self, recipe: Recipe | Combined, nan_policy: str, axis: Any, channels: bool
    ) -> None:
        self.recipe, self.axis, self.channels = recipe, axis, channels
        self.nan_policy = one_of("nan_policy", nan_policy, NAN_POLICIES)
        self.scales, self.fields = recipe.scales or recipe.parts[0].scales, recipe.parts[0].fields
        self.sizes = [size for part in recipe.parts for size in part.thresholds.sizes]
        self._points = self.least_length = max(part.tally.least_length for part in recipe.parts)
        if self.scales:
            self.least_length = self.scales.samples_for(self._points)

    def __call__(self, *inputs: Any) -> Array:
        for given in inputs:
            if type(given) is not np.ndarray and library(given) == "xarray":
                return self._unpacked(self._on_labelled(inputs))
        values = self._on_arrays(inputs, self.sizes, self.axis)
        return self._unpacked(values) if self.fields else values

    def _on_labelled(self, inputs: Sequence[Any]) -> Any:
        axes = {self.scales.axis: self.scales.scales} if self.scales else {}
        axes |= {self.fields.name: self.fields.labels} if self.fields else {}
        return labelled.apply(self._on_arrays, inputs, self.sizes, self.axis, axes, self.channels)

    def _unpacked(self, values: Array) -> Array:
        if not (self.fields and self.fields.unpacked):
            return values
        if library(values) == "xarray":
            values = values.drop_vars(self.fields.name)
        return self.fields.unpacked(*(values[..., k][()] for k in range(values.shape[-1])))

    def _on_arrays(self, inputs: Sequence[Any], sizes: Sequence[Array], axis: Any) -> Array:
        signals, length = [], 0
        for given in inputs:
            signals.append(x := time_last(given, axis))
            length += (own := x.shape[-1])
            if own < self.least_length:
                refusal = self.scales.refusal if self.scales else too_short
                raise refusal(x, axis, self._points)
        if length > MOST_SAMPLES:
            raise ValueError(
                f"a series may have up to {MOST_SAMPLES:,} samples, not {length:,}; "
                "cut it up with sliding_windows"
            )
        if self.channels:
            signals = _channels_of(*signals)
        if isinstance(self.recipe, Recipe):
            return dispatch.run(self._jobs[0], signals, sizes)

        left = iter(sizes)
        results = [
            dispatch.run(job, signals, list(islice(left, len(part.thresholds.sizes))))
            for job, part in zip(self._jobs, self.recipe.parts, strict=True)
        ]
        with device_of(results[0]):
            return self.recipe.function(*results)

    @cached_property
    def _jobs(self) -> list[Job]:
        """Made once a series has proved long enough, since there may be millions of scales."""
        emptied = (p._replace(thresholds=p.thresholds.emptied()) for p in self.recipe.parts)
        return [job_for(part, self.nan_policy, self.channels) for part in emptied]


def _channels_of(x: Array) -> list[Array]:
    if x.ndim < 2 or not x.shape[-2]:
        raise ValueError(f"the input must be (..., channel, time), not {tuple(x.shape)}")
    return [x[..., channel, :] for channel in range(x.shape[-2])]
