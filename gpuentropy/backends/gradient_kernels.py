"""Relaxed counts and their first derivatives, by callbacks to the sweeps of `kernels/sweeps.py`.

The thresholds and the formula stay in JAX. Array code gives the higher derivatives.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ..coarse.blocks import count_by_arrays
from ..core import settings
from ..core.arrays import Array, is_traced
from ..core.edges import Edges
from ..core.grid import Grid
from ..core.relaxation import floored
from ..core.series import Coarse, Series
from ..core.tally import Tally
from ..counts.diagonals import Side
from ..counts.templates import MatchesOfEach, Neighbours, neighbours_of_each
from ..kernels import sweeps
from ..kernels.sweeps import COUNT, PULL, PUSH, Course, Sweep
from .callbacks import by_platform, on_stream, varying_like
from .steps import Counting
from .transposable import Function, halves, pull_of, push_of, with_rules

STEP_SECONDS = 3e-11  # of one line of a program on one vector or pair, roughly


def for_gradients(chosen: settings.Settings, temperature: Array | None = None) -> Counting:
    """With no temperature, it is for the tallies that are smooth already."""
    kernel = partial(_count, chosen, temperature)
    kernels: dict[Any, Callable] = dict.fromkeys(sweeps.ARITHMETIC, kernel)
    kernels[neighbours_of_each] = partial(_neighbours, kernel)
    return Counting(kernels=kernels if chosen.kernels else {}, temperature=temperature)


def _neighbours(
    count: Callable, tally: Neighbours, coarse: Coarse, side: Side
) -> list[Array] | None:
    """Each coarse series is counted as a row of its own."""
    if type(tally) is not Neighbours:  # a subclass may score its pairs otherwise
        return None
    *batch, length = coarse.points.shape
    rows = coarse.filled(np.nan).reshape(-1, length)
    tolerance = jnp.broadcast_to(coarse.thresholds, (*batch, 1))
    lengths, by_row = jnp.full(len(rows), length), tolerance.reshape(-1, 1, 1)
    series = Series(rows, lengths, None, None, None, jnp.zeros_like(by_row), gaps=True)
    totals = []
    for m, valid in enumerate(side.valid, tally.m):
        others = count(MatchesOfEach(m, tally.delay), series, Grid(), by_row).reshape(*batch, -1)
        totals.append(others[..., : valid.shape[-1]] + coarse.within(0, tolerance) ** m)
    return totals


def _count(
    chosen: settings.Settings,
    temperature: Array | None,
    tally: Tally,
    series: Series,
    grid: Grid,
    thresholds: Array,
) -> Array | None:
    if not sweeps.can_sweep(tally):
        return None
    # The rules outlive this trace, so they must hold none of its arrays.
    arrays: Any = {own.name: None for own in fields(series) if is_traced(getattr(series, own.name))}
    counter = _Counter(chosen, tally, replace(series, **arrays), grid)
    warmth = jnp.ones((), thresholds.dtype) if temperature is None else temperature
    inputs = (series.lengths, series.samples, thresholds, series.sigma, warmth)
    (counts,) = counter.function()(*varying_like(inputs, inputs))
    return floored(counts) if tally.relaxes and tally.additive else counts


@dataclass(frozen=True)
class _Counter:
    """Its functions take the lengths, and then the samples, thresholds, σ and temperature."""

    chosen: settings.Settings
    tally: Tally
    series: Series  # without its arrays
    grid: Grid

    def function(self) -> Function:
        def anywhere(by_kernel: Callable, by_arrays: Function) -> Function:
            return by_platform(partial(by_kernel, on_cpu), partial(by_kernel, on_cuda), by_arrays)

        push_by_arrays, pull_by_arrays = push_of(self.by_arrays), pull_of(self.by_arrays, inputs=4)
        pull = with_rules(anywhere(self.pull, pull_by_arrays), push_of(pull_by_arrays))
        push = with_rules(anywhere(self.push, push_by_arrays), push_of(push_by_arrays), pull)
        return with_rules(anywhere(self.count, self.by_arrays), push)

    def by_arrays(
        self, lengths: Array, samples: Array, thresholds: Array, sigma: Array, temperature: Array
    ) -> list[Array]:
        series = replace(self.series, samples=samples, lengths=lengths, sigma=sigma)
        return [count_by_arrays(self.tally, series, self.grid, thresholds, temperature, {})]

    def count(
        self, callback: Callable, lengths: Array, samples: Array, *rest: Array
    ) -> list[Array]:
        return self._sweep(callback, COUNT, lengths, [samples], [self._numbers(*rest)])

    def push(self, callback: Callable, lengths: Array, *arrays: Array) -> list[Array]:
        (samples, *rest), (changes, *other_changes) = halves(arrays)
        numbers = jax.jvp(self._numbers, rest, other_changes)
        return self._sweep(callback, PUSH, lengths, [samples, changes], numbers)

    def pull(self, callback: Callable, lengths: Array, *arrays: Array) -> list[Array]:
        samples, *rest, weights = arrays
        numbers, back = jax.vjp(self._numbers, *rest)
        given = [samples], [numbers, weights]
        if type(self.tally) is MatchesOfEach:
            given = [samples, weights[..., 0]], [numbers]
        by_numbers, by_samples = self._sweep(callback, PULL, lengths, *given)
        return [by_samples, *back(by_numbers)]

    def _numbers(self, thresholds: Array, sigma: Array, temperature: Array) -> Array:
        """(rows, numbers, columns), like counts."""
        sigma = sigma[:, 0] * (self.grid.column_scales * self.series.summed).astype(sigma.dtype)
        numbers = sweeps.numbers_of(self.tally, Edges(temperature), thresholds, sigma)
        return jnp.stack([jnp.broadcast_to(each, sigma.shape) for each in numbers], axis=1)

    def _sweep(
        self,
        callback: Callable,
        mode: int,
        lengths: Array,
        samples: Sequence[Array],
        numbers: Sequence[Array],
    ) -> list[Array]:
        (rows, length), dtype = samples[0].shape, samples[0].dtype
        sweep = sweeps.sweep_of(self.tally, numbers[0].shape[1], mode)
        points = length / self.grid.column_scales
        steps = len(sweep.program.lines) * (points**2 / 2 if sweep.is_paired else points).sum()
        delay = sweeps.vectors_of(self.tally)[1]
        course = Course(self.grid, delay, self.series.split, steps * STEP_SECONDS)
        shapes = [(rows, self.grid.columns, sweep.totals)] + [(rows, length)] * sweep.gives_samples
        call = buffer_callback(
            partial(callback, sweep, course, self.chosen),
            [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes],
            vmap_method="broadcast_all",
        )
        table = jnp.concatenate(numbers, axis=1).swapaxes(1, 2)
        given = (jnp.stack(samples, axis=1), lengths.astype(np.int32), table)
        totals, *by_sample = varying_like(given, call(*given))
        if by_sample and mode != PULL:  # they are the counts
            return [by_sample[0][..., None]]
        return [totals.swapaxes(1, 2), *by_sample]


def on_cpu(
    sweep: Sweep, course: Course, chosen: settings.Settings, _: Any, outs: Any, *buffers: Any
) -> None:
    from ..kernels.cpu.gradients import run_sweep

    with settings.applied(chosen), np.errstate(over="ignore"):
        _fill(np, partial(run_sweep, sweep, course), outs, buffers)


def on_cuda(
    sweep: Sweep, course: Course, chosen: settings.Settings, context: Any, outs: Any, *buffers: Any
) -> None:
    import cupy as cp

    from ..kernels.cuda.gradients import run_sweep

    with on_stream(context, outs[0]):
        _fill(cp, partial(run_sweep, sweep, course), outs, buffers)


def _fill(xp: Any, run: Callable, outs: Any, buffers: Any) -> None:
    """The axes that vmap has added in front become more rows."""
    samples, lengths, numbers = map(xp.asarray, buffers)
    if lengths.size:
        samples, numbers = (x.reshape(lengths.size, *x.shape[-2:]) for x in (samples, numbers))
        results = run(samples, lengths.ravel(), numbers)
        for out, result in zip(map(xp.asarray, outs), results, strict=False):
            out[...] = result.reshape(out.shape)
