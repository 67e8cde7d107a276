"""Running a program's lines on SIMD vectors, by writing LLVM's instructions for them.

Numba would take seconds to infer the types in a histogram's thousands of lines, and its vectoriser
gives up on so many sums.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

from ....core.symbols import CHOICE, Program
from ..elementary import EXP2_SERIES, LN2, LOG2_SERIES
from ..simd import splat

VECTOR_BYTES = 64  # where registers are narrower, LLVM splits a vector among several
FLAGS = ("contract", "arcp", "nsz")
_CHOICE = re.compile(CHOICE.format(*[r"(\w+)"] * 3))


def _binary(instruction: str) -> tuple[Any, Any]:
    def apply(machine: "Machine", left: Any, right: Any) -> "Lanes":
        emit = getattr(machine.builder, instruction)
        return Lanes(machine, emit(machine.vector(left), machine.vector(right), flags=FLAGS))

    return lambda a, b: apply(a.machine, a, b), lambda b, a: apply(b.machine, a, b)


def _comparison(sign: str) -> Any:
    def apply(left: "Lanes", right: Any) -> "Lanes":
        machine = left.machine
        return Lanes(machine, machine.builder.fcmp_ordered(sign, left.value, machine.vector(right)))

    return apply


class Lanes:
    """A vector of numbers, or of truths."""

    def __init__(self, machine: "Machine", value: ir.Value) -> None:
        self.machine, self.value = machine, value

    __add__, __radd__ = _binary("fadd")
    __sub__, __rsub__ = _binary("fsub")
    __mul__, __rmul__ = _binary("fmul")
    __truediv__, __rtruediv__ = _binary("fdiv")
    __lt__, __gt__, __eq__ = _comparison("<"), _comparison(">"), _comparison("==")

    def __neg__(self) -> "Lanes":
        return Lanes(self.machine, self.machine.builder.fneg(self.value, flags=FLAGS))

    def __and__(self, other: "Lanes") -> "Lanes":
        return Lanes(self.machine, self.machine.builder.and_(self.value, other.value))


class Machine:
    """Arithmetic and memory for vectors of one type of float."""

    def __init__(self, builder: ir.IRBuilder, dtype: np.dtype) -> None:
        self.builder, self.info, self.count = builder, np.finfo(dtype), lanes_of(dtype)
        self.is_single = dtype == np.float32
        self.real = ir.FloatType() if self.is_single else ir.DoubleType()
        self.reals = ir.VectorType(self.real, self.count)
        self.words = ir.VectorType(ir.IntType(self.info.bits), self.count)

    def run(self, program: Program, **inputs: Sequence[Lanes]) -> list[Lanes]:
        """The inputs are by the letter of their group."""
        functions = ("where", "absolute", "minimum", "maximum", "exp", "log", "sigmoid")
        scope: dict[str, Any] = {name: getattr(self, name) for name in functions}
        scope["stop_gradient"] = lambda x: x
        constants = [Lanes(self, self.vector(constant)) for constant in program.constants]
        for group, values in (inputs | {"c": constants}).items():
            scope |= {f"{group}{k}": value for k, value in enumerate(values)}
        exec(_CHOICE.sub(r"where(\2, \1, \3)", "\n".join(program.lines)), scope)
        return [scope[name] for name in program.results]

    def vector(self, x: Lanes | float) -> ir.Value:
        return x.value if isinstance(x, Lanes) else self.reals([float(x)] * self.count)

    def load(self, address: ir.Value, index: ir.Value, k: int) -> Lanes:
        """The numbers from address[index + k] on."""
        return Lanes(self, self.builder.load(self._at(address, index, k, self.reals), align=1))

    def load_one(self, address: ir.Value, index: ir.Value, k: int) -> Lanes:
        """address[index + k] in every lane."""
        return self._spread(self.builder.load(self._at(address, index, k, self.real)))

    def add_to(self, address: ir.Value, index: ir.Value, k: int, more: Lanes) -> None:
        total = self.load(address, index, k) + more
        self.builder.store(total.value, self._at(address, index, k, self.reals), align=1)

    def first_lanes(self, count: ir.Value) -> Lanes:
        """1 in so many lanes, and 0 in the rest."""
        places = Lanes(self, self.reals([float(k) for k in range(self.count)]))
        return self.where(places < self._spread(self.builder.sitofp(count, self.real)), 1, 0)

    def where(self, condition: Lanes, yes: Any, no: Any) -> Lanes:
        return Lanes(self, self.builder.select(condition.value, self.vector(yes), self.vector(no)))

    def minimum(self, x: Lanes, y: Any) -> Lanes:
        return self.where(x < y, x, y)

    def maximum(self, x: Lanes, y: Any) -> Lanes:
        return self.where(x > y, x, y)

    def absolute(self, x: Lanes) -> Lanes:
        name, kind = f"llvm.fabs.v{self.count}f{self.info.bits}", self.reals
        fabs = get_or_insert_function(self.builder.module, ir.FunctionType(kind, [kind]), name)
        return Lanes(self, self.builder.call(fabs, [x.value]))

    def sigmoid(self, x: Lanes) -> Lanes:
        return 1 / (1 + self._exp2(x * (-1 / LN2)))

    def exp(self, x: Lanes) -> Lanes:
        return self._exp2(x * (1 / LN2))

    def log(self, x: Lanes) -> Lanes:
        """Of a positive number, as `elementary.log` does it."""
        builder, shift = self.builder, self._word(self.info.nmant)
        bits = builder.bitcast(x.value, self.words)
        root_half = builder.bitcast(self.vector(math.sqrt(0.5)), self.words)
        exponent = builder.ashr(builder.sub(bits, root_half), shift)
        mantissa = self._from_bits(builder.sub(bits, builder.shl(exponent, shift)))
        z = (mantissa - 1) / (mantissa + 1)
        series = _polynomial(LOG2_SERIES[-5:] if self.is_single else LOG2_SERIES, z * z)
        return (series * z + Lanes(self, builder.sitofp(exponent, self.reals))) * LN2

    def _exp2(self, x: Lanes) -> Lanes:
        """As `elementary.exp2` does it. It is exactly 0, or infinite, beyond the floats' range."""
        bias = self.info.maxexp - 1
        x = self.minimum(self.maximum(x, -bias), bias + 1)
        shifted = x + (rounder := 1.5 * 2**self.info.nmant + bias)
        bits = self.builder.bitcast(shifted.value, self.words)
        power = self._from_bits(self.builder.shl(bits, self._word(self.info.nmant)))
        series = EXP2_SERIES[-7:] if self.is_single else EXP2_SERIES
        return _polynomial(series, x - (shifted - rounder)) * power

    def _word(self, value: int) -> ir.Value:
        return self.words([int(value)] * self.count)

    def _from_bits(self, bits: ir.Value) -> Lanes:
        return Lanes(self, self.builder.bitcast(bits, self.reals))

    def _spread(self, scalar: ir.Value) -> Lanes:
        return Lanes(self, splat(self.builder, scalar, self.vector(0)))

    def _at(self, address: ir.Value, index: ir.Value, k: int, kind: ir.Type) -> ir.Value:
        builder, word = self.builder, index.type
        offset = builder.mul(builder.add(index, word(k)), word(self.info.bits // 8))
        return builder.inttoptr(builder.add(address, offset), kind.as_pointer())


def lanes_of(dtype: np.dtype) -> int:
    return VECTOR_BYTES // dtype.itemsize


def _polynomial(coefficients: Sequence[float], x: Lanes) -> Lanes:
    total: Any = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total
