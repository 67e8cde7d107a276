"""What a measure counts in each coarse series, and the kernels that can count it faster."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from .arrays import Array
from .grid import Grid
from .series import Coarse


@dataclass(frozen=True)
class Tally:
    """A thing to count. A subclass is a frozen dataclass of its options, with a method `count`."""

    additive: ClassVar[bool] = True  # whether the counts of several series may be added up
    joint: ClassVar[bool] = False  # whether it takes a series' channels together, or one by one
    aligned: ClassVar[bool] = False  # whether it takes a pair's samples at the same times
    smooth: ClassVar[bool] = False  # whether the counts have a gradient as they are
    relaxes: ClassVar[bool] = False  # whether they have one when `coarse.temperature` is set
    uses_loops: ClassVar[bool] = False  # whether `count` leaves its heavy part to `coarse.run`

    def count(self, coarse: Coarse) -> Array:
        """The counts, as (rows, columns, width), by the functions of the points' own library."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        """How many counts a series gives."""
        return 1

    @property
    def least_length(self) -> int:
        return 1

    @property
    def threshold_count(self) -> int | None:
        """How many thresholds it needs, if that is fixed."""
        return None

    @property
    def copies(self) -> int:
        """Roughly how many arrays of a series' length it holds at once."""
        return 4

    def width_for(self, length: int, grid: Grid) -> int:
        """The width, which may be cut to what series of this length can fill."""
        return self.width

    def at_full_width(self) -> Self:
        """The tally that never cuts its width, so that a count means the same in every row."""
        return self

    def seconds(self, length: int, scales: Sequence[int]) -> float:
        """A rough guess at what one series costs one CPU core, for sizing pieces and batches."""
        return 1e-7 + 3e-9 * length * len(scales)


Kernel = Callable[..., Any]
KernelT = TypeVar("KernelT", bound=Kernel)

KERNELS: dict[str, dict[Any, Kernel]] = defaultdict(dict)  # by array library, then by tally or loop


def kernel_for(library: str, *tallies: type[Tally] | Callable) -> Callable[[KernelT], KernelT]:
    """Register a faster way to count these tallies in the arrays of "numpy" or "cupy".

    It is called with (tally, series, grid, thresholds), for all the grid's coarse series at once.
    The thresholds are (rows, thresholds, columns), in the units of the block sums. It returns
    (rows, width, columns), or None to leave this call to `Tally.count`. Subclasses do not inherit
    it, since they may count something else.

    For one of `gpuentropy.loops`, it is called with that loop's arguments after the edges.
    """

    def register(kernel: KernelT) -> KernelT:
        KERNELS[library].update(dict.fromkeys(tallies, kernel))
        return kernel

    return register
