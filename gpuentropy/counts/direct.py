"""Any function of a whole series, for the measures that count nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..core.arrays import Array, namespace
from ..core.series import Coarse
from ..core.tally import Tally


@dataclass(frozen=True)
class Direct(Tally):
    """A function from (..., time), in the signal's units, to (...) or to (..., outputs).

    It must use the functions of its input's library, which `namespace` gives. A series with a gap
    gives NaN under any `nan_policy`, since the function would not know how to skip it.
    """

    function: Callable[[Array], Array]
    outputs: int = 1
    least: int = 1  # points that it needs
    additive = False
    smooth = True

    @property
    def width(self) -> int:
        return self.outputs

    @property
    def least_length(self) -> int:
        return self.least

    def count(self, coarse: Coarse) -> Array:
        xp, signal, first, results = namespace(coarse.points), coarse.signal, 0, []
        for length, run in groupby(coarse.lengths):
            own = slice(first, first := first + len(list(run)))
            present = coarse.present[:, own, ..., :length]
            values = self.function(signal[:, own, ..., :length])
            values = values.reshape(*present.shape[:2], -1)
            complete = present.all(axis=tuple(range(2, present.ndim)))
            results.append(xp.where(complete[..., None], values, np.nan))
        return xp.concatenate(results, axis=1)


@dataclass(frozen=True)
class JointDirect(Direct):
    """The same for a function of (..., channel, time), with each channel standardised."""

    joint = True
