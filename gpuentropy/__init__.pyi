# Written by tests/write_stub.py.
from collections.abc import Mapping, Sequence
from typing import Any

from .bulk.api import extract as extract
from .bulk.stream import Stream as Stream
from .core.gradients import differentiable as differentiable
from .core.multiscale import hierarchical as hierarchical
from .core.multiscale import multiscale as multiscale
from .core.settings import use_kernels as use_kernels
from .core.settings import use_threads as use_threads
from .core.windows import coarse_grain as coarse_grain
from .core.windows import sliding_windows as sliding_windows
from .measures.sample import MatchCounts as MatchCounts
from .measures.statistics import STATISTICS as STATISTICS

__version__: str

def cumulative_residual_entropy(
    x: Any, *, base: float = 2.718281828459045, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def differential_entropy(
    x: Any,
    *,
    spacing: int | None = None,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def shannon_entropy(
    x: Any,
    *,
    bins: int | None = 10,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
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
def corrected_approximate_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def attention_entropy(
    x: Any,
    *,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def entropy_of_entropy(
    x: Any,
    *,
    window: int = 10,
    bins: int = 10,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def bubble_entropy(
    x: Any, *, m: int = 10, delay: int = 1, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def block_entropy_rate(
    x: Any,
    *,
    m: int = 10,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def conditional_entropy(
    x: Any,
    *,
    m: int = 2,
    delay: int = 1,
    classes: int = 6,
    corrected: bool = True,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_approximate_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_distribution_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    delay: int = 1,
    bins: int | str = 512,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_fuzzy_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    membership: str = "exponential",
    width: float = 0.25,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_k2_entropy(
    x: Any,
    y: Any,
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
    mapping: str = "ncdf",
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fluctuation_dispersion_entropy(
    x: Any,
    *,
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    weighted: bool = False,
    mapping: str = "ncdf",
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fuzzy_dispersion_entropy(
    x: Any,
    *,
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def gridded_distribution_entropy(
    x: Any,
    *,
    bins: int = 3,
    delay: int = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def distribution_entropy(
    x: Any,
    *,
    m: int = 2,
    delay: int = 1,
    bins: int | str = 512,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fine_grained_permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    precision: float = 1,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fine_sorted_dispersion_entropy(
    x: Any,
    *,
    m: int = 3,
    classes: int = 6,
    delay: int = 1,
    precision: float = 1,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def improved_permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    classes: int = 4,
    sort: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def detrended_fluctuation(
    x: Any, *, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def higuchi_dimension(
    x: Any, *, kmax: int = 10, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def katz_dimension(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def petrosian_dimension(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def fuzzy_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    membership: str = "exponential",
    width: float = 0.25,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def dispersion_entropy_2d(
    x: Any,
    *,
    m: Any = 2,
    delay: int = 1,
    classes: int = 6,
    mapping: str = "ncdf",
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def distribution_entropy_2d(
    x: Any,
    *,
    m: Any = 2,
    delay: int = 1,
    bins: int | str = 512,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def espinosa_entropy_2d(
    x: Any,
    *,
    m: Any = 3,
    tolerance: Any = 20,
    share: float = 0.7,
    delay: int = 1,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def fuzzy_entropy_2d(
    x: Any,
    *,
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    power: float = 2,
    membership: str = "exponential",
    width: float = 0.25,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def permutation_entropy_2d(
    x: Any,
    *,
    m: Any = 2,
    delay: int = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def sample_entropy_2d(
    x: Any,
    *,
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def statistical_complexity_2d(
    x: Any, *, m: Any = 2, delay: int = 1, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def lempel_ziv_complexity(
    x: Any,
    *,
    mapping: str = "median",
    classes: int = 2,
    normalize: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def permutation_lempel_ziv_complexity(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    normalize: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cosine_similarity_entropy(
    x: Any,
    *,
    m: int = 2,
    delay: int = 1,
    tolerance: Any = 0.1,
    center: str | None = None,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def k2_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def quadratic_sample_entropy(
    x: Any,
    *,
    m: int = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: int = 1,
    strict: bool = False,
    metric: str = "chebyshev",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def range_entropy(
    x: Any,
    *,
    m: int = 2,
    tolerance: Any = 0.2,
    delay: int = 1,
    form: str = "sample",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multivariate_cosine_similarity_entropy(
    x: Any,
    *,
    m: Any = 2,
    delay: Any = 1,
    tolerance: Any = 0.1,
    center: str | None = None,
    standardize: bool = True,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multivariate_dispersion_entropy(
    x: Any,
    *,
    m: Any = 2,
    delay: Any = 1,
    classes: int = 6,
    mapping: str = "ncdf",
    patterns: str = "subsets",
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multivariate_fuzzy_entropy(
    x: Any,
    *,
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: Any = 1,
    templates: str = "equal",
    extension: str = "pooled",
    power: float = 2,
    membership: str = "exponential",
    width: float = 0.25,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multivariate_permutation_entropy(
    x: Any,
    *,
    m: Any = 3,
    delay: Any = 1,
    patterns: str = "pooled",
    standardize: bool = True,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def multivariate_sample_entropy(
    x: Any,
    *,
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: Any = 1,
    templates: str = "equal",
    extension: str = "pooled",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def nearest_neighbor_entropy(
    x: Any,
    *,
    m: int = 1,
    delay: int = 1,
    k: int = 1,
    metric: str = "chebyshev",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def missing_patterns(
    x: Any, *, m: int = 3, delay: int = 1, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def permutation_fisher_information(
    x: Any, *, m: int = 3, delay: int = 1, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def statistical_complexity(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    q: float = 1,
    alpha: float = 1,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_conditional_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 2,
    delay: int = 1,
    classes: int = 6,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_permutation_entropy(
    x: Any,
    y: Any,
    *,
    m: int = 3,
    delay: int = 1,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def cross_spectral_entropy(
    x: Any,
    y: Any,
    *,
    n_fft: int | None = None,
    center: bool = True,
    fold: bool = True,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def joint_entropy(
    x: Any,
    y: Any,
    *,
    bins: int = 10,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def permutation_js_distance(
    x: Any,
    y: Any,
    *,
    m: int = 3,
    delay: int = 1,
    normalize: bool = False,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    weighted: bool | str = False,
    ties: str = "position",
    mix: float = 0.5,
    power: float = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def phase_entropy(
    x: Any,
    *,
    sectors: int = 16,
    delay: int = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def phase_permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    unwrap: bool = False,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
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
    metric: str = "chebyshev",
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
    metric: str = "chebyshev",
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
    metric: str = "chebyshev",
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
    metric: str = "chebyshev",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def diversity_entropy(
    x: Any,
    *,
    m: int = 4,
    delay: int = 1,
    bins: int = 30,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def increment_entropy(
    x: Any,
    *,
    m: int = 2,
    delay: int = 1,
    resolution: int = 4,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def svd_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def svd_fisher_information(
    x: Any, *, m: int = 3, delay: int = 1, nan_policy: str = "propagate", axis: int | str = -1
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
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def band_power(
    x: Any, *, bands: int = 16, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def spectral_entropy(
    x: Any,
    *,
    segment: int | None = None,
    n_fft: int | None = None,
    center: bool = True,
    fold: bool = True,
    band: tuple[float, float] = (0, 1),
    reverse: bool = False,
    normalize: bool = False,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def clearance_factor(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def crest_factor(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def kurtosis(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def multiscale_statistics(
    x: Any, *, scales: int | Sequence[int] = 20, nan_policy: str = "propagate", axis: int | str = -1
) -> Any: ...
def rms(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def shape_factor(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def skewness(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def conditional_permutation_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    base: float = 2.718281828459045,
    renyi: float | None = None,
    tsallis: float | None = None,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def ordinal_transition_entropy(
    x: Any,
    *,
    m: int = 3,
    delay: int = 1,
    weights: str = "source",
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def symbolic_dynamic_entropy(
    x: Any,
    *,
    m: int = 2,
    delay: int = 1,
    classes: int = 3,
    mapping: str = "quantile",
    normalize: bool = False,
    base: float = 2.718281828459045,
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
def hjorth_parameters(x: Any, *, nan_policy: str = "propagate", axis: int | str = -1) -> Any: ...
def zero_crossings(
    x: Any, *, normalize: bool = False, nan_policy: str = "propagate", axis: int | str = -1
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
    metric: str = "chebyshev",
    nan_policy: str = "propagate",
    axis: int | str = -1,
) -> Any: ...
