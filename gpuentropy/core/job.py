"""Everything about a call that is known before its numbers are. JAX compiles once for each."""

from collections.abc import Sequence
from functools import lru_cache

from .arrays import Array
from .grid import Grid
from .recipe import Recipe


class Job:
    """A backend gets it with the signals, and with the sizes that were taken out of its recipe.

    Several signals are the channels of one series if `channels` is set, and otherwise two series
    to compare. Equal jobs are one object, made by `job_for`.
    """

    def __init__(self, recipe: Recipe, nan_policy: str, channels: bool) -> None:
        tally, _, thresholds, fields, scales = recipe[:5]
        thresholds.check(tally.threshold_count)
        if scales and scales.method == "refined" and not tally.additive:
            raise ValueError(
                'method="refined" adds up counts, and this measure has none to add; '
                'use "composite" or "plain"'
            )
        if channels and not (tally.joint or tally.additive):
            raise TypeError(f"{type(tally).__name__} must be joint or additive to take channels")

        if channels or (scales and scales.coarse and scales.method == "refined"):
            recipe = recipe._replace(tally=tally.at_full_width())  # several rows will be added up
        self.recipe, self.nan_policy, self.channels = recipe, nan_policy, channels

        asked = list(scales.scales) if scales else [1]
        self.grid = scales.grid(sorted(set(asked))) if scales else Grid()
        places = {scale: place for place, scale in enumerate(self.grid.scales)}
        # Where the grid has each of the caller's scales, unless they are in its order.
        self.picks = None if asked == list(places) else [places[scale] for scale in asked]
        # Of the result for one series.
        self.shape = (len(asked),) * bool(scales) + ((len(fields.labels),) if fields else ())
        self.integer = bool(fields and fields.integer)
        # Whether a pair must be below its threshold, if that is a distance.
        self.strict = getattr(tally, "strict", False) if thresholds.has_unit else None
        # The largest sum of samples that is compared with a threshold, if any is.
        self.exact_scale = None if tally.smooth else self.grid.scales[-1]

    def __reduce__(self) -> tuple:
        return job_for, (self.recipe, self.nan_policy, self.channels)

    def must_ascend(self, sizes: Sequence[Array]) -> list[tuple[Array, Array]]:
        """Pairs (low, high) that must be in order. Sizes that were not known are checked late."""
        lows = [0, *sizes] if self.recipe.thresholds.ascending else [0] * len(sizes)
        return list(zip(lows, sizes, strict=False))


@lru_cache(maxsize=1024)
def job_for(recipe: Recipe, nan_policy: str, channels: bool) -> Job:
    return Job(recipe, nan_policy, channels)
