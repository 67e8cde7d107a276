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
    def __init__(self, recipe: Recipe | Combined, nan_policy: str, axis: Any, takes: str) -> None:
        self.recipe, self.axis, self.channels = recipe, axis, takes == "channels"
        self.image = recipe.parts[0].image
        if (takes == "image") != bool(self.image):
            raise TypeError('a recipe has an image just when its measure has takes="image"')
        self.nan_policy = one_of("nan_policy", nan_policy, NAN_POLICIES)
        self.scales, self.fields = recipe.scales or recipe.parts[0].scales, recipe.parts[0].fields
        self.sizes = [size for part in recipe.parts for size in part.thresholds.sizes]
        self._points = self.least_length = max(part.tally.least_length for part in recipe.parts)
        if self.scales and not self.image:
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
        return labelled.apply(
            self._on_arrays, inputs, self.sizes, self.axis, axes, self.channels or bool(self.image)
        )

    def _unpacked(self, values: Array) -> Array:
        if not (self.fields and self.fields.unpacked):
            return values
        if library(values) == "xarray":
            values = values.drop_vars(self.fields.name)
        return self.fields.unpacked(*(values[..., k][()] for k in range(values.shape[-1])))

    def _on_arrays(self, inputs: Sequence[Any], sizes: Sequence[Array], axis: Any) -> Array:
        signals, length = [], 0
        for given in inputs:
            x = as_given = time_last(given, axis)
            signals.append(x := self._flattened(x) if self.image else x)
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
        elif len(signals) > 1 and 2 * own != length and self.recipe.parts[0].tally.aligned:
            raise ValueError(
                "this measure takes x and y at the same times, so their lengths must be equal, "
                f"not {length - own:,} and {own:,}"
            )
        jobs = self._jobs_for(as_given.shape[-1]) if self.image else self._jobs
        if isinstance(self.recipe, Recipe):
            return dispatch.run(jobs[0], signals, sizes)

        left = iter(sizes)
        results = [
            dispatch.run(job, signals, list(islice(left, len(part.thresholds.sizes))))
            for job, part in zip(jobs, self.recipe.parts, strict=True)
        ]
        with device_of(results[0]):
            return self.recipe.function(*results)

    @cached_property
    def _jobs(self) -> list[Job]:
        """Made once a series has proved long enough, since there may be millions of scales."""
        emptied = (p._replace(thresholds=p.thresholds.emptied()) for p in self.recipe.parts)
        return [job_for(part, self.nan_policy, self.channels) for part in emptied]

    def _jobs_for(self, across: int) -> list[Job]:
        assert self.image
        recipes = (
            job.recipe._replace(image=self.image._replace(across=across)) for job in self._jobs
        )
        return [job_for(recipe, self.nan_policy, False) for recipe in recipes]

    def _flattened(self, image: Array) -> Array:
        assert self.image
        least = (
            tuple(map(self.scales.samples_for, self.image.least_shape))
            if self.scales
            else self.image.least_shape
        )
        if image.ndim < 2 or image.shape[-2] < least[0] or image.shape[-1] < least[1]:
            raise ValueError(
                f"the input must be (..., row, column), and these options need {least[0]} rows and "
                f"{least[1]} columns, but its shape is {tuple(image.shape)}"
            )
        return image.reshape(*image.shape[:-2], image.shape[-2] * image.shape[-1])


def _channels_of(x: Array) -> list[Array]:
    if x.ndim < 2 or not x.shape[-2]:
        raise ValueError(f"the input must be (..., channel, time), not {tuple(x.shape)}")
    return [x[..., channel, :] for channel in range(x.shape[-2])]
