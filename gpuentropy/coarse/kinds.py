"""The kinds of scale whose series are made first. Each takes rows of samples, with 0 for gaps."""

from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, namespace, root
from ..core.checks import flag, set_checked
from ..core.scales import Kind
from ..core.vectors import pad
from ..core.windows import moving_sums


def _by_offset(values: Array, scale: int, offsets: int) -> Array:
    """(rows, offset, time), where an offset has every `scale`-th value."""
    points = -(-values.shape[-1] // scale)
    return pad(values, points * scale).reshape(-1, points, scale).swapaxes(1, 2)[:, :offsets]


@dataclass(frozen=True)
class TimeShifts(Kind, name="time_shift"):
    """Every s-th sample, from each of the first s (Pham 2017)."""

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        return length // scale if self.equal else (length - offset + scale - 1) // scale

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        return _by_offset(samples, scale, self.offsets(scale))


@dataclass(frozen=True)
class MovingAverage(Kind, name="moving_average"):
    """The mean of the s samples from each sample on (Wu et al. 2013). It is kept as a sum."""

    stretch: bool = True

    def __post_init__(self) -> None:
        set_checked(self, stretch=flag("stretch", self.stretch))

    def offsets(self, scale: int) -> int:
        return 1

    def summed(self, scale: int) -> int:
        return scale

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        return length - scale + 1

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        return next(moving_sums(samples, [scale]))[:, None]


@dataclass(frozen=True)
class Blocks(Kind, name="blocks", is_listed=False):
    """Block means, kept as sums, for pairs. Kernels make those of one series as they count."""

    def summed(self, scale: int) -> int:
        return scale

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        return (length - (self.offsets(scale) - 1 if self.equal else offset)) // scale

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        return _by_offset(next(moving_sums(samples, [scale])), scale, self.offsets(scale))


@dataclass(frozen=True)
class Variances(Blocks, name="variance"):
    """Each block's variance in place of its mean (Costa and Goldberger 2015)."""

    first_scale, method = 2, "plain"

    def keeps_offset(self, scale: int) -> bool:
        return False

    def summed(self, scale: int) -> int:
        return 1

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        return self._variances(samples, scale) * unit[..., None]

    def _variances(self, samples: Array, scale: int) -> Array:
        """With one division at the end, so that whole numbers keep their ties."""
        count, step = samples.shape[-1] - scale + 1, scale if self.plain else 1
        total = squares = 0 * (first := samples[:, :count:step])
        for k in range(1, scale):
            rise = samples[:, k : k + count : step] - first
            total, squares = total + rise, squares + rise * rise
        variances = namespace(first).maximum(scale * squares - total * total, 0) / scale**2
        return variances[:, None] if self.plain else _by_offset(variances, scale, scale)


@dataclass(frozen=True)
class Deviations(Variances, name="std"):
    """Each block's standard deviation (Azami et al. 2017)."""

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        return root(self._variances(samples, scale))


@dataclass(frozen=True)
class Hierarchy(Kind, name="hierarchical"):
    """Scale n is node n of a tree (Jiang et al. 2011). Node 1 is the series, cut to a power of two.

    Node n's children are 2n, half the sums of its pairs, and 2n + 1, half their differences.
    """

    axis = "node"

    def offsets(self, scale: int) -> int:
        return 1

    def keeps_offset(self, scale: int) -> bool:
        return scale.bit_count() == 1

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        power_of_two = sum((length >= 2**k) * 2 ** max(k - 1, 0) for k in range(31))
        return power_of_two // 2 ** (scale.bit_length() - 1)

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        node = samples[:, : self.points(samples.shape[-1], 1, 0)]
        for is_difference in map(int, f"{scale:b}"[1:]):
            first, second = node[:, ::2], node[:, 1::2]
            node = (first - second if is_difference else first + second) / 2
        return node[:, None]
