"""The scales of an image: the means of its squares of s by s pixels."""

from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array
from ..core.checks import flag, set_checked
from ..core.scales import Kind
from ..core.windows import moving_sums


@dataclass(frozen=True)
class Squares(Kind, name="squares", is_listed=False):
    """`points` is for one side. The means are kept as sums."""

    overlap: bool = False
    across: int = 0  # pixels in a row

    def __post_init__(self) -> None:
        set_checked(self, overlap=flag("overlap", self.overlap))

    def offsets(self, scale: int) -> int:
        return 1

    def summed(self, scale: int) -> int:
        return scale * scale

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        return length - scale + 1 if self.overlap else length // scale

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        image = samples.reshape(len(samples), -1, self.across)
        for _ in range(2):
            image = next(moving_sums(image, [scale]))[
                ..., :: 1 if self.overlap else scale
            ].swapaxes(1, 2)
        return image.reshape(len(samples), 1, -1)
