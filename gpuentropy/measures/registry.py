"""Which functions are this library's measures."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

Function = TypeVar("Function", bound=Callable)

SINGLE_SERIES: WeakSet[Callable] = WeakSet()
ENTROPIES: WeakSet[Callable] = WeakSet()
WRAPPERS: WeakKeyDictionary[Callable, Callable] = WeakKeyDictionary()  # made by `differentiable`


def entropy(function: Function) -> Function:
    """Mark a function that returns an entropy, so that `differentiable` takes it."""
    ENTROPIES.add(function)
    return function


def measure(function: Function) -> Function:
    """Mark an entropy of one series that hands x to `evaluate`, so that `multiscale` takes it."""
    SINGLE_SERIES.add(function)
    return entropy(function)


def unwrap(function: Any) -> Any:
    """The function inside any partials and `differentiable` wrappers."""
    if isinstance(function, partial):
        return unwrap(function.func)
    return unwrap(WRAPPERS[function]) if function in WRAPPERS else function
