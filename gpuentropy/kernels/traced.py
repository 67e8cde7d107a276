"""The program of a measure's arithmetic, for the kernels of any device."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from types import MethodType
from typing import Any

from ..core.edges import SHARP
from ..core.symbols import Program, trace

MOST_LINES = 1500  # a longer program takes longer to compile than array code takes to run


def program_of(function: Callable, *groups: Sequence) -> Program | None:
    """For a function of the edges and of lists like these."""
    if isinstance(function, MethodType):  # a bound method equals only those of the same object
        return _traced(function.__func__, (function.__self__,), tuple(map(len, groups)))
    return _traced(function, (), tuple(map(len, groups)))


@lru_cache(maxsize=512)
def _traced(function: Callable, owner: tuple[Any, ...], sizes: tuple[int, ...]) -> Program | None:
    program = trace(partial(function, *owner, SHARP), *sizes)
    return program if len(program.lines) <= MOST_LINES else None
