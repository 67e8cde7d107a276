"""Whether, and how, the measure now being called is relaxed by `differentiable`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from .arrays import Array


class Relaxation(NamedTuple):
    temperature: Array
    exact: bool  # whether the value stays exact, and only its gradient is relaxed


_relaxation: ContextVar[Relaxation | None] = ContextVar("relaxation", default=None)
current = _relaxation.get


@contextmanager
def relaxed(relaxation: Relaxation | None) -> Iterator[None]:
    token = _relaxation.set(relaxation)
    try:
        yield
    finally:
        _relaxation.reset(token)
