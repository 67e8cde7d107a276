# Written by tests/write_stub.py.
from collections.abc import Mapping, Sequence
from typing import Any

from .bulk.api import extract as extract
from .bulk.stream import Stream as Stream
from .core.gradients import differentiable as differentiable
from .core.multiscale import multiscale as multiscale
from .core.settings import use_kernels as use_kernels
from .core.settings import use_threads as use_threads
from .core.windows import coarse_grain as coarse_grain
from .core.windows import sliding_windows as sliding_windows
from .measures.sample import MatchCounts as MatchCounts
from .measures.statistics import STATISTICS as STATISTICS

__version__: str

def approximate_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_match_counts(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> MatchCounts: ...
def cross_sample_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def dispersion_entropy(
    x: Any,
    *,
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fuzzy_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cmse(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def match_counts(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> MatchCounts: ...
def mse(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def rcmse(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def sample_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cmwrsle(
    x: Any,
    *,
    scales: int | Sequence[int] = 30,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    normalize: bool = False,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def slope_counts(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    weighted: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def slope_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    gamma: Any = 1.0,
    delta: Any = 0.001,
    standardize: bool = True,
    weighted: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multiscale_statistics(
    x: Any, *, scales: int | Sequence[int] = 20, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def wmse(
    x: Any,
    *,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def wrcmse(
    x: Any,
    *,
    weights: Mapping[str, Any] | None = None,
    scales: int | Sequence[int] = 20,
    offsets: str = "equal",
    rescale: bool = False,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
