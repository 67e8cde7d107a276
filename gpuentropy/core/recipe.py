"""What a measure is: series -> thresholds -> counts -> formula."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .arrays import Array
from .scales import Scales
from .tally import Tally
from .thresholds import NO_THRESHOLDS, Thresholds


class Fields(NamedTuple):
    """The last axis of a result that has several values for each series."""

    name: str
    labels: Sequence  # a tuple or a range
    integer: bool = False
    powers: tuple[int, ...] = (0,)  # each field is in the signal's unit to this power
    unpacked: type | None = None  # a named tuple to give the fields in, rather than on an axis


class Recipe(NamedTuple):
    """Equal options must give equal parts, or JAX will compile the measure again for each call.

    The formula takes counts as (rows, width, columns), and gives (rows, columns) or, with
    `fields`, (rows, fields, columns). With no formula, the counts are the values.
    """

    tally: Tally
    formula: Callable[[Array], Array] | None = None
    thresholds: Thresholds = NO_THRESHOLDS
    fields: Fields | None = None
    scales: Scales | None = None

    @property
    def parts(self) -> tuple["Recipe", ...]:
        return (self,)

    def at(self, scales: Scales) -> "Recipe":
        return self._replace(scales=scales)


class Combined(NamedTuple):
    """A function of several recipes' results. It gives the shape of the first."""

    function: Callable[..., Array]
    parts: tuple[Recipe, ...]

    def at(self, scales: Scales) -> "Combined":
        return self._replace(parts=tuple(part.at(scales) for part in self.parts))
