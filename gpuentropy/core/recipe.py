"""What a measure is: series -> thresholds -> counts -> formula."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from .arrays import Array, namespace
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


class Image(NamedTuple):
    """What a measure of images needs, which it gets with their rows end to end."""

    least_shape: tuple[int, int]
    across: int = 0  # the pixels in a row, once the input has been seen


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
    power: int = 0  # a value without fields is in the signal's unit to this power
    standardize: bool = True  # whether channels are, or else keep their sizes
    image: Image | None = None

    @property
    def parts(self) -> tuple["Recipe", ...]:
        return (self,)

    def at(self, scales: Scales) -> "Recipe":
        return self._replace(scales=scales)


class Combined(NamedTuple):
    """A function of several recipes' results. It gives the shape of the first."""

    function: Callable[..., Array]
    parts: tuple[Recipe, ...]
    scales: Scales | None = None  # of its result, if each part has only some of them

    def at(self, scales: Scales) -> "Combined":
        return self._replace(parts=tuple(part.at(scales) for part in self.parts))


def side_by_side(recipes: Sequence[Recipe | Combined], scales: Scales) -> Combined:
    """One result from a recipe for each scale."""

    def joined(*results: Array) -> Array:
        left, values = iter(results), []
        for recipe in recipes:
            own = list(islice(left, len(recipe.parts)))
            values.append(recipe.function(*own) if isinstance(recipe, Combined) else own[0])
        return namespace(values[0]).concatenate(values, -2 if recipes[0].parts[0].fields else -1)

    return Combined(joined, tuple(part for recipe in recipes for part in recipe.parts), scales)
