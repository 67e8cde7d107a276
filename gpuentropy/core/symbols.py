"""Turning plain arithmetic into lines of Python, so that a kernel can be compiled around it.

A function that is written for arrays is called on symbols, which note each operation in place of
doing it. This module is their `xp`.

>>> program = trace(lambda a, b: [abs(a[0] - b[0]) <= 2], 1, 1)
>>> program.lines, program.results, program.constants
(('v0 = a0 - b0', 'v1 = absolute(v0)', 'v2 = v1 <= c0', 'v3 = real(v2)'), ('v3',), (2.0,))
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Program(NamedTuple):
    """Its inputs are a0, a1, ..., then b0, b1, ..., then d0, ...; c0, c1, ... are its constants.

    They are not written into the lines, so that other values need no other kernel.
    """

    lines: tuple[str, ...]
    results: tuple[str, ...]
    constants: tuple[float, ...]


GROUPS = "abd"
CHOICE = "{1} if {0} else {2}"


class Step(NamedTuple):
    """How a number was computed."""

    result: "Symbol"
    form: str
    operands: tuple[Any, ...]


class _Notes:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # by expression, so that none is computed twice
        self.constants: dict[float, str] = {}
        self.steps: dict[str, Step] = {}  # by name and in order, for derivatives

    def number(self, value: Any) -> str:
        if not isinstance(value, Symbol):
            return self.constants.setdefault(float(value), f"c{len(self.constants)}")
        return self.note(f"real({value.name})").name if value.is_truth else value.name

    def note(self, expression: str, is_truth: bool = False) -> "Symbol":
        return Symbol(self, self.names.setdefault(expression, f"v{len(self.names)}"), is_truth)

    def step(self, form: str, operands: tuple[Any, ...], names: Iterable[str]) -> "Symbol":
        result = self.note(form.format(*names))
        self.steps[result.name] = Step(result, form, operands)
        return result


def _operation(form: str, is_truth: bool = False) -> Any:
    def apply(*operands: Any) -> "Symbol":
        notes = next(each.notes for each in operands if isinstance(each, Symbol))
        names = map(notes.number, operands)
        if is_truth:
            return notes.note(form.format(*names), True)
        return notes.step(form, operands, names)

    return apply


def _both_ways(form: str) -> tuple[Any, Any]:
    apply = _operation(form)
    return apply, lambda right, left: apply(left, right)


class Symbol:
    """A real number or a truth, which counts as 0 or 1 in arithmetic."""

    __array_ufunc__ = None  # so that NumPy's scalars leave their operators to it

    def __init__(self, notes: _Notes, name: str, is_truth: bool = False) -> None:
        self.notes, self.name, self.is_truth = notes, name, is_truth

    __add__, __radd__ = _both_ways("{0} + {1}")
    __sub__, __rsub__ = _both_ways("{0} - {1}")
    __mul__, __rmul__ = _both_ways("{0} * {1}")
    __truediv__, __rtruediv__ = _both_ways("{0} / {1}")
    __neg__, __abs__ = _operation("-{0}"), _operation("absolute({0})")
    __lt__, __le__ = _operation("{0} < {1}", True), _operation("{0} <= {1}", True)
    __gt__, __ge__ = _operation("{0} > {1}", True), _operation("{0} >= {1}", True)
    __eq__, __ne__ = _operation("{0} == {1}", True), _operation("{0} != {1}", True)

    def __and__(self, other: "Symbol") -> "Symbol":
        return self.notes.note(f"{self.name} & {other.name}", True)

    def __or__(self, other: "Symbol") -> "Symbol":
        return self.notes.note(f"{self.name} | {other.name}", True)

    def __pow__(self, exponent: float) -> "Symbol":
        """Of a positive number, unless the exponent is 1 or 2."""
        return (
            self if exponent == 1 else self * self if exponent == 2 else exp(exponent * log(self))
        )

    def __bool__(self) -> bool:
        raise TypeError("a kernel's arithmetic cannot branch on a sample; use xp.where")


minimum, maximum, arctan2 = (
    _operation(f"{f}({{0}}, {{1}})") for f in ("minimum", "maximum", "arctan2")
)
sqrt, floor, exp, log = (_operation(f"{f}({{0}})") for f in ("sqrt", "floor", "exp", "log"))
# Only the kernels for gradients have these two.
sigmoid, stop_gradient = _operation("sigmoid({0})"), _operation("stop_gradient({0})")


def where(condition: Symbol, yes: Any, no: Any) -> Symbol:
    notes = condition.notes
    names = (condition.name, notes.number(yes), notes.number(no))
    return notes.step(CHOICE, (condition, yes, no), names)


def clip(value: Symbol, low: Any, high: Any) -> Symbol:
    return minimum(maximum(value, low), high)


def trace(function: Callable[..., list], *sizes: int) -> Program:
    """`function` takes a list of each of these sizes, and gives a list."""
    notes = _Notes()
    inputs = (
        [Symbol(notes, f"{group}{k}") for k in range(size)]
        for group, size in zip(GROUPS, sizes, strict=False)
    )
    results = tuple(map(notes.number, function(*inputs)))
    lines = tuple(f"{name} = {expression}" for expression, name in notes.names.items())
    return Program(lines, results, tuple(notes.constants))
