"""The derivatives of arithmetic on symbols, so that a kernel's gradient is never written by hand.

>>> from gpuentropy.core.symbols import trace
>>> trace(lambda a, b: pushed([a[0] * a[1]], a[:1], b), 2, 1).lines
('v0 = a0 * a1', 'v1 = b0 * a1')
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .symbols import CHOICE, Step, Symbol, where


def _if_larger(change: Symbol, own: Any, other: Any) -> Symbol:
    """As in JAX, the two sides of a tie share it."""
    return where(own > other, change, where(own == other, change * 0.5, 0))


# For each operand: a change, times the slope of the result y by that operand. It serves both ways.
RULES: dict[str, tuple[Callable[..., Symbol] | None, ...]] = {
    "{0} + {1}": (lambda d, y, a, b: d, lambda d, y, a, b: d),
    "{0} - {1}": (lambda d, y, a, b: d, lambda d, y, a, b: -d),
    "{0} * {1}": (lambda d, y, a, b: d * b, lambda d, y, a, b: d * a),
    "{0} / {1}": (lambda d, y, a, b: d / b, lambda d, y, a, b: -(d / b) * y),
    "-{0}": (lambda d, y, a: -d,),
    "absolute({0})": (lambda d, y, a: where(a == 0, 0, where(a < 0, -d, d)),),
    "exp({0})": (lambda d, y, a: d * y,),
    "log({0})": (lambda d, y, a: d / a,),
    "sigmoid({0})": (lambda d, y, a: d * (y - y * y),),
    "stop_gradient({0})": (None,),
    "maximum({0}, {1})": (
        lambda d, y, a, b: _if_larger(d, a, b),
        lambda d, y, a, b: _if_larger(d, b, a),
    ),
    "minimum({0}, {1})": (
        lambda d, y, a, b: _if_larger(d, b, a),
        lambda d, y, a, b: _if_larger(d, a, b),
    ),
    CHOICE: (None, lambda d, y, c, a, b: where(c, d, 0), lambda d, y, c, a, b: where(c, 0, d)),
}


def pushed(
    results: Sequence[Symbol], inputs: Sequence[Symbol], changes: Sequence[Symbol]
) -> list[Any]:
    """How the results change when the inputs change so: forward mode."""
    found = _Changes(inputs, changes)
    for step in list(results[0].notes.steps.values()):
        for operand, rule in _links(step):
            found.carry(operand, step.result, rule, step)
    return found.of(results)


def pulled(
    results: Sequence[Symbol], inputs: Sequence[Symbol], weights: Sequence[Symbol]
) -> list[Any]:
    """The gradient of the results' weighted sum by the inputs: reverse mode."""
    found = _Changes(results, weights)
    for step in reversed(list(results[0].notes.steps.values())):
        for operand, rule in _links(step):
            found.carry(step.result, operand, rule, step)
    return found.of(inputs)


def _links(step: Step) -> Iterator[tuple[Symbol, Callable[..., Symbol]]]:
    for operand, rule in zip(step.operands, RULES[step.form], strict=True):
        if rule and isinstance(operand, Symbol):
            yield operand, rule


class _Changes:
    """What has reached each symbol so far."""

    def __init__(self, symbols: Sequence[Symbol], changes: Sequence[Symbol]) -> None:
        self.by_name: dict[str, Symbol] = {}
        for symbol, change in zip(symbols, changes, strict=True):
            self.add(symbol, change)

    def add(self, symbol: Symbol, change: Symbol) -> None:
        earlier = self.by_name.get(symbol.name)
        self.by_name[symbol.name] = change if earlier is None else earlier + change

    def carry(self, source: Symbol, target: Symbol, rule: Callable, step: Step) -> None:
        if source.name in self.by_name:
            self.add(target, rule(self.by_name[source.name], step.result, *step.operands))

    def of(self, symbols: Sequence[Symbol]) -> list[Any]:
        return [self.by_name.get(symbol.name, 0) for symbol in symbols]
