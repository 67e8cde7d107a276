"""Everything about a call that is known before its numbers are. JAX compiles once for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from .arrays import Array
from .grid import Grid
from .recipe import Recipe


@dataclass(frozen=True)
class Job:
    """A backend gets it with the signals, and with the sizes that its recipe has been emptied of.

    Several signals are the channels of one series if `channels` is set, and otherwise two series
    to compare.
    """

    recipe: Recipe
    nan_policy: str
    channels: bool

    def __post_init__(self) -> None:
        scales, tally = self.recipe.scales, self.recipe.tally
        if scales and scales.method == "refined" and not tally.additive:
            raise ValueError(
                'method="refined" adds up counts, and this measure has none to add; '
                'use "composite" or "plain"'
            )
        if self.channels and not (tally.joint or tally.additive):
            raise TypeError(f"{type(tally).__name__} must be joint or additive to take channels")

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, because every call looks the job up in a cache or two."""
        return hash((self.recipe, self.nan_policy, self.channels))

    @cached_property
    def grid(self) -> Grid:
        scales = self.recipe.scales
        return scales.grid(sorted(set(scales.scales))) if scales else Grid()

    @cached_property
    def picks(self) -> list[int] | None:
        """Where the grid has each of the caller's scales, unless they are in its order."""
        scales = self.recipe.scales
        if not scales or tuple(scales.scales) == self.grid.scales:
            return None
        places = {scale: place for place, scale in enumerate(self.grid.scales)}
        return [places[scale] for scale in scales.scales]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of the result for one series."""
        scales, fields = self.recipe.scales, self.recipe.fields
        return tuple(
            len(axis) for axis in (scales and scales.scales, fields and fields.labels) if axis
        )

    @cached_property
    def integer(self) -> bool:
        return self.recipe.fields is not None and self.recipe.fields.integer

    @cached_property
    def strict(self) -> bool:
        """Whether a difference that equals its threshold is beyond it."""
        return getattr(self.recipe.tally, "strict", False)

    @cached_property
    def exact_scale(self) -> int | None:
        """The largest sum of samples that is compared with a threshold, if any is."""
        return None if self.recipe.tally.smooth else self.grid.scales[-1]

    def steps(self, sizes: Sequence[Array]) -> list[tuple[Array, Array]]:
        """Pairs (low, high) that must be in order. Sizes that were not known are checked late."""
        lows = [0, *sizes] if self.recipe.thresholds.ascending else [0] * len(sizes)
        return list(zip(lows, sizes, strict=False))


@lru_cache(maxsize=256)  # equal jobs become one, which then works out its properties only once
def job_for(recipe: Recipe, nan_policy: str, channels: bool) -> Job:
    return Job(recipe, nan_policy, channels)
