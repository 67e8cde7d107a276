"""Compiling a program as a loop that other kernels call by its address."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ....core.arrays import Array
from ....core.symbols import Program
from .. import elementary
from ..compiler import by_address, inlined
from ..simd import higher, lower

BLOCK = 512  # values at a time, so that they stay in the nearest cache

FLOATS = types.CPointer(types.float64)
SIGNATURE = types.void(types.CPointer(FLOATS), FLOATS, types.intp)
FUNCTIONS = {
    "__name__": __name__,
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


def address_of(program: Program, group: str, places: int, **fixed: int) -> int:
    """Of loop(arrays, numbers, count). The arrays are the places of a `group`, then the results.

    The numbers are the groups that are `fixed`, with these sizes, and then the constants.
    """
    return _compiled(
        program.lines, program.results, group, places, *fixed.items(), ("c", len(program.constants))
    ).address


@cache
def _compiled(
    lines: Sequence[str], results: Sequence[str], varying: str, places: int, *fixed: tuple[str, int]
) -> Any:
    numbers = [f"{group}{k}" for group, size in fixed for k in range(size)]
    body = [
        *(f"{name} = numbers[{k}]" for k, name in enumerate(numbers)),
        *(f"array{k} = arrays[{k}]" for k in range(places + len(results))),
        "for i in range(count):",
        *(f"    {varying}{k} = array{k}[i]" for k in range(places)),
        *(f"    {line}" for line in lines),
        *(f"    array{places + k}[i] = {name}" for k, name in enumerate(results)),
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


@intrinsic
def _call(_: Any, address: Any, arrays: Any, numbers: Any, count: Any) -> Any:
    def code(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
        word = context.get_value_type(types.intp)
        loop = builder.inttoptr(given[0], ir.FunctionType(ir.VoidType(), [word] * 3).as_pointer())
        builder.call(loop, given[1:])

    return types.void(*[types.intp] * 4), code


@inlined
def run_loop(address: int, arrays: np.ndarray, numbers: np.ndarray, count: int) -> None:
    """`arrays` holds addresses."""
    _call(address, arrays.ctypes.data, numbers.ctypes.data, count)
