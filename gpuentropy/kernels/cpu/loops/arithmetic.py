"""Compiling a program as a loop that other kernels call by its address."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ....core.arrays import Array
from ....core.symbols import Program
from .. import elementary
from ..compiler import by_address, helper, inlined
from ..simd import higher, lower

BLOCK = 512  # values at a time, so that they stay in the nearest cache


@partial(helper, forceinline=True, fastmath={"reassoc"})
def _add(total: float, value: float, weight: float) -> float:
    """Only this sum may be reordered, so that it vectorises and the arithmetic stays exact."""
    return total + (value * weight if weight != 0 else 0.0)


FLOATS = types.CPointer(types.float64)
SIGNATURE = types.void(types.CPointer(FLOATS), FLOATS, types.intp)
FUNCTIONS = {
    "__name__": __name__,
    "add": _add,
    "real": np.float64,
    "absolute": abs,
    "minimum": lower,
    "maximum": higher,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "exp": elementary.exp,
    "log": elementary.log,
    "arctan2": elementary.arctan2,
}


def address_of(program: Program, varying: str, sizes: Mapping[str, int], *, sums: bool) -> int:
    """Of loop(arrays, numbers, count), given the size of each group of the program's inputs.

    The arrays are the `varying` group's, then weights, then one for each result. If it `sums`, a
    result's weighted sum is added to that array's first value. The numbers are the other groups',
    and then the constants.
    """
    fixed = {group: size for group, size in sizes.items() if group != varying}
    groups = (*fixed.items(), ("c", len(program.constants)))
    return _compiled(
        program.lines, program.results, (varying, sizes[varying]), groups, sums
    ).address


@cache
def _compiled(
    lines: Sequence[str],
    results: Sequence[str],
    varying: tuple[str, int],
    fixed: Sequence[tuple[str, int]],
    sums: bool,
) -> Any:
    (group, places), numbers = varying, [f"{name}{k}" for name, size in fixed for k in range(size)]
    outs = list(enumerate(results, places + 1))
    keep = "total{k} = add(total{k}, {name}, array{places}[i])" if sums else "array{k}[i] = {name}"
    body = [
        *(f"{name} = numbers[{k}]" for k, name in enumerate(numbers)),
        *(f"array{k} = arrays[{k}]" for k in range(places + 1 + len(results))),
        *(f"total{k} = 0.0" for k, _ in outs if sums),
        "for i in range(count):",
        *(f"    {group}{k} = array{k}[i]" for k in range(places)),
        *(f"    {line}" for line in lines),
        *("    " + keep.format(k=k, name=name, places=places) for k, name in outs),
        *(f"array{k}[0] += total{k}" for k, _ in outs if sums),
    ]
    text = "".join(f"    {line}\n" for line in body)
    name, scope = (
        f"loop_{hashlib.sha256(text.encode()).hexdigest()[:16]}",
        dict[str, Any](FUNCTIONS),
    )
    # Under this file's name, Numba keeps it on disk with the other kernels.
    exec(compile(f"def {name}(arrays, numbers, count):\n{text}", __file__, "exec"), scope)
    return by_address(scope[name], SIGNATURE)


def number_table(numbers: Sequence[Array], batch: tuple[int, ...], spare: int = 0) -> np.ndarray:
    """A row for each series, beginning with `spare` places for the kernel to fill."""
    table = np.empty((*batch, spare + len(numbers)))
    for k, number in enumerate(numbers, spare):
        table[..., k : k + 1] = number
    return table.reshape(np.prod(batch, dtype=int), -1)


def _calling(_: Any, address: Any, arrays: Any, numbers: Any, count: Any) -> Any:
    def code(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
        word = context.get_value_type(types.intp)
        loop = builder.inttoptr(given[0], ir.FunctionType(ir.VoidType(), [word] * 3).as_pointer())
        builder.call(loop, given[1:])

    return types.void(*[types.intp] * 4), code


_call: Any = intrinsic(_calling)


@inlined
def run_loop(address: int, arrays: np.ndarray, numbers: np.ndarray, count: int) -> None:
    """`arrays` holds addresses."""
    _call(address, arrays.ctypes.data, numbers.ctypes.data, count)
