"""The options that choose a measure's scales."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .arrays import Array
from .checks import flag, one_of, whole
from .grid import Grid
from .inputs import too_short

CoarseGraining = Callable[[Array, int], Array]  # ((rows, time), scale) -> (rows, offsets, time)

KINDS: dict[str, type["Kind"]] = {}  # by the name that `coarse` takes
UNLISTED: dict[str, type["Kind"]] = {}  # those that follow from what a measure takes


@dataclass(frozen=True)
class Kind:
    """A built-in way to make coarse series. A subclass's fields are its options."""

    equal: bool  # whether the offsets of a scale are cut to one length
    plain: bool  # whether only offset 0 is wanted
    first_scale: ClassVar[int] = 1
    method: ClassVar[str] = "composite"  # this and the next are its defaults
    rescale: ClassVar[bool] = False
    axis: ClassVar[str] = "scale"

    def __init_subclass__(cls, name: str, is_listed: bool = True) -> None:
        (KINDS if is_listed else UNLISTED)[name] = cls

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        """(rows, time) -> (rows, offset, time), in the same `unit`. The others are (rows, 1)."""
        raise NotImplementedError

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        """How many belong to an offset's series. It is plain arithmetic, for arrays too."""
        raise NotImplementedError

    def offsets(self, scale: int) -> int:
        return 1 if self.plain else scale

    def summed(self, scale: int) -> int:
        """Each point is this many times what it stands for."""
        return 1

    def keeps_offset(self, scale: int) -> bool:
        """Whether adding a constant to the signal adds it to the points."""
        return True


class Scales(NamedTuple):
    scales: Sequence[int]  # in the caller's order
    method: str
    equal: bool
    rescale: bool
    coarse: Kind | CoarseGraining | None  # None for block means, which kernels make as they count

    def grid(self, scales: Sequence[int]) -> Grid:
        return Grid(tuple(scales), self.method, self.equal, self.rescale)

    @property
    def largest(self) -> int:
        return self.scales[-1] if isinstance(self.scales, range) else max(self.scales)

    @property
    def axis(self) -> str:
        return self.coarse.axis if isinstance(self.coarse, Kind) else "scale"

    def for_a_pair(self) -> "Scales":
        """Its two sides lie end to end, so their blocks must be made apart."""
        return self._replace(
            coarse=self.coarse or UNLISTED["blocks"](self.equal, self.method == "plain")
        )

    def for_an_image(self, **options: Any) -> "Scales":
        if self.coarse:
            raise ValueError(
                'the scales of an image are the means of squares, so coarse must be "mean"'
            )
        return self._replace(coarse=UNLISTED["squares"](True, True, **options), method="plain")

    def shortest(self, length: int, scale: int) -> int:
        """The points in a scale's shortest series. A function's are not known yet."""
        if isinstance(kind := self.coarse, Kind):
            return kind.points(length, scale, kind.offsets(scale) - 1)
        return length if kind else self.grid(()).shortest(length, scale)

    def samples_for(self, points: int) -> int:
        """The shortest series that has this many points at every scale."""
        if not self.coarse:
            return points * self.largest + self.grid(()).offsets(self.largest) - 1
        return bisect_left(range(2**62), points, key=lambda n: self.shortest(n, self.largest))

    def refusal(self, x: Array, axis: int, points: int) -> ValueError:
        """The error for a series that is shorter than that."""
        length = x.shape[-1]
        fitting = bisect_left(
            range(1, length + 1), True, key=lambda scale: self.shortest(length, scale) < points
        )
        if not fitting and not self.coarse:
            return too_short(x, axis, points)
        error = too_short(x, axis, self.samples_for(points), f"{self.axis}s up to {self.largest}")
        if not fitting or getattr(self.coarse, "stretch", False):
            return error
        return ValueError(f"{error}; the largest {self.axis} that fits is {fitting}")


def choose_scales(
    scales: Any,
    method: Any = None,
    offsets: Any = "equal",
    rescale: Any = None,
    coarse: Any = "mean",
    **options: Any,
) -> Scales:
    """Check the options of `multiscale`, for `Recipe.at`. None is the kind of scale's default."""
    if not callable(coarse):
        one_of("coarse, unless a function,", coarse, ["mean", *KINDS])
    kind = Kind if callable(coarse) else KINDS.get(coarse, Kind)
    method = one_of(
        "method", kind.method if method is None else method, ("plain", "composite", "refined")
    )
    rescale = flag("rescale", kind.rescale if rescale is None else rescale)
    equal = one_of("offsets", offsets, ("equal", "full")) == "equal"
    options = {name: value for name, value in options.items() if value is not None}
    if unused := options.keys() - {each.name for each in fields(kind)}:
        raise ValueError(f"{min(unused)} is no option of coarse={coarse!r}")
    made = coarse if callable(coarse) else None
    if kind is not Kind:
        made = kind(equal, method == "plain", **options)
    return Scales(_listed(scales, kind.first_scale), method, equal, rescale, made)


def _listed(scales: Any, first: int) -> Sequence[int]:
    if isinstance(scales, range) and scales and scales.step > 0:
        whole("each scale", scales.start, least=first)
        return scales
    if isinstance(scales, str) or np.ndim(scales) != 1:
        return range(first, whole("scales", scales, least=first) + 1)
    if not len(scales):
        raise ValueError("scales is empty; give a count, or a sequence of at least one scale")
    listed = scales.tolist() if hasattr(scales, "tolist") else scales
    return tuple(whole("each scale", scale, least=first) for scale in listed)
