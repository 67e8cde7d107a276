"""How a measure's traced arithmetic gets its inputs: from a stack of places and a table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cupy as cp
import numpy as np

from ....core.arrays import Array
from ....core.symbols import Program


class Outline(NamedTuple):
    """All that a kernel must know of a program to compile it."""

    lines: tuple[str, ...]
    results: tuple[str, ...]
    places: int
    numbers: int
    constants: int

    @classmethod
    def of(cls, program: Program, places: Sequence, numbers: Sequence) -> "Outline":
        return cls(*program[:2], len(places), len(numbers), len(program.constants))

    def load_vector(self, name: str, stack: str, index: str) -> Iterator[str]:
        """A stack's places lie its `_step` apart."""
        return (f"{name}{k} = {stack}[{index} + {k} * {stack}_step]" for k in range(self.places))

    def load_numbers(self, name: str) -> Iterator[str]:
        """And the constants, for the series `row`, from its `number_table`."""
        names = [f"{name}{k}" for k in range(self.numbers)]
        names += [f"c{k}" for k in range(self.constants)]
        return (f"{each} = table[row * {len(names)} + {k}]" for k, each in enumerate(names))


def stacked(places: Sequence[Array], real: Any) -> Array:
    joined = cp.stack(places) if len(places) > 1 else places[0]
    return joined.astype(real, order="C", copy=False)


def number_table(program: Program, numbers: Sequence, batch: Sequence[int], real: Any) -> Array:
    """A row for each series. Whatever is on the host goes in one copy."""
    columns = [*numbers, *program.constants]
    table = cp.empty((*batch, max(len(columns), 1)), real)  # a kernel takes no empty array
    on_device = {k: each for k, each in enumerate(columns) if isinstance(each, cp.ndarray)}
    if len(on_device) < len(columns):
        known = [0 if k in on_device else each for k, each in enumerate(columns)]
        table[...] = cp.asarray(np.array(known, real))
    for k, number in on_device.items():
        table[..., k : k + 1] = number
    return table
