"""Giving JAX a function's two derivatives, forward and reverse, as functions of their own.

`custom_vjp` would lose forward mode. `custom_jvp` keeps both only if JAX can transpose its rule,
which it cannot do to a callback. So the rule is one primitive, which is told its own transpose.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ..core.arrays import Array

Arrays = Sequence[Array]


def with_derivatives(value: Callable, push: Callable, pull: Callable) -> Callable:
    """value(fixed, inputs) gives one array, and `fixed` is an array that has no derivative.

    push(fixed, inputs, changes) is the change in that array, and pull(fixed, inputs, weights) lists
    the gradients of its weighted sum. Each may have derivatives in turn.
    """
    function = jax.custom_jvp(value)

    @function.defjvp
    def _(primals: Any, tangents: Any) -> tuple[Array, Array]:
        (fixed, inputs), result = primals, function(*primals)
        return result, _change.bind(result, fixed, *inputs, *tangents[1], push=push, pull=pull)

    return function


def differentiated_as(twin: Callable, function: Callable) -> Callable:
    """The function, with the derivatives of a twin that gives the same results."""
    wrapped = jax.custom_jvp(function)
    wrapped.defjvp(lambda primals, tangents: jax.jvp(twin, primals, tangents))
    return wrapped


def _halves(arrays: Arrays) -> tuple[list[Array], list[Array]]:
    return list(arrays[: len(arrays) // 2]), list(arrays[len(arrays) // 2 :])


def _pushed(like: Array, fixed: Array, *arrays: Array, push: Callable, pull: Callable) -> Array:
    return push(fixed, *_halves(arrays))


def _transposed(
    weights: Array, like: Array, fixed: Array, *arrays: Any, push: Callable, pull: Callable
) -> list[Array | None]:
    inputs, changes = _halves(arrays)
    gradients = zip(changes, pull(fixed, inputs, ad.instantiate_zeros(weights)), strict=True)
    wanted = [gradient if ad.is_undefined_primal(own) else None for own, gradient in gradients]
    return [None] * (2 + len(inputs)) + wanted


def _differentiated(primals: Arrays, tangents: Arrays, **rules: Callable) -> tuple[Array, Array]:
    tangents = tuple(map(ad.instantiate_zeros, tangents))
    _, change = jax.jvp(lambda *arrays: _pushed(*arrays, **rules), tuple(primals), tangents)
    return _change.bind(*primals, **rules), change


def _batched(arrays: Arrays, axes: Sequence[int | None], **rules: Callable) -> tuple[Array, int]:
    both = list(zip(arrays, axes, strict=True))
    size = next(x.shape[axis] for x, axis in both if axis is not None)
    leading = [batching.bdim_at_front(x, axis, size) for x, axis in both]
    return _change.bind(*leading, **{name: jax.vmap(rule) for name, rule in rules.items()}), 0


# Its operands are an array like its result, then the fixed array, the inputs and their changes.
_change = Primitive("gpuentropy_change")
_change.def_impl(_pushed)
_change.def_abstract_eval(lambda like, *_, **rules: like)
mlir.register_lowering(_change, mlir.lower_fun(_pushed, multiple_results=False))
ad.primitive_jvps[_change] = _differentiated
ad.primitive_transposes[_change] = _transposed
batching.primitive_batchers[_change] = _batched
