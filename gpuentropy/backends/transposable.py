"""Giving JAX a function's derivatives, forward and reverse, as functions of their own.

`custom_vjp` would lose forward mode. `custom_jvp` keeps both modes only if JAX can transpose its
rule, which it cannot do to a callback, and `scan` forgets that rule after one derivative. So these
functions are calls of a primitive, which is told its rules.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ..core.arrays import Array

# It takes an array that has no derivative, and then those that have.
Function = Callable[..., Sequence[Array]]


def with_rules(function: Function, push: Function, pull: Function | None = None) -> Function:
    """The function, whose derivative is push(fixed, *inputs, *changes).

    One that is itself such a derivative is linear in the changes, and so may have the transpose
    pull(fixed, *inputs, *weights).
    """
    return partial(_call.bind, function=function, push=push, pull=pull)


def push_of(function: Function) -> Function:
    """JAX's own."""

    def push(fixed: Array, *arrays: Array) -> Sequence[Array]:
        return jax.jvp(partial(function, fixed), *halves(arrays))[1]

    return push


def pull_of(function: Function, inputs: int) -> Function:
    """JAX's own, for a function of so many inputs."""

    def pull(fixed: Array, *arrays: Array) -> Sequence[Array]:
        return list(jax.vjp(partial(function, fixed), *arrays[:inputs])[1](list(arrays[inputs:])))

    return pull


def halves(arrays: Sequence[Array]) -> tuple[Sequence[Array], Sequence[Array]]:
    return arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]


def _results(*arrays: Array, function: Function, **_: Any) -> Sequence[Array]:
    return function(*arrays)


def _types(*types: Any, function: Function, **_: Any) -> Sequence[Any]:
    return jax.make_jaxpr(function)(*types).out_avals


def _differentiated(arrays: Sequence[Array], tangents: Sequence[Any], **rules: Any) -> tuple:
    changes = map(ad.instantiate_zeros, tangents[1:])
    return _call.bind(*arrays, **rules), rules["push"](*arrays, *changes)


def _transposed(weights: Any, fixed: Array, *arrays: Any, pull: Function, **_: Any) -> list:
    inputs, changes = halves(arrays)
    gradients = zip(changes, pull(fixed, *inputs, *map(ad.instantiate_zeros, weights)), strict=True)
    wanted = [gradient if ad.is_undefined_primal(own) else None for own, gradient in gradients]
    return [None] * (1 + len(inputs)) + wanted


def _batched(arrays: Sequence[Array], axes: Sequence[int | None], **rules: Any) -> tuple:
    both = list(zip(arrays, axes, strict=True))
    size = next(x.shape[axis] for x, axis in both if axis is not None)
    leading = [batching.bdim_at_front(x, axis, size) for x, axis in both]
    results = _call.bind(*leading, **{name: f and jax.vmap(f) for name, f in rules.items()})
    return results, [0] * len(results)


_call = Primitive("gpuentropy")
_call.multiple_results = True
_call.def_impl(_results)
_call.def_abstract_eval(_types)
mlir.register_lowering(_call, mlir.lower_fun(_results))
ad.primitive_jvps[_call] = _differentiated
ad.primitive_transposes[_call] = _transposed
batching.primitive_batchers[_call] = _batched
