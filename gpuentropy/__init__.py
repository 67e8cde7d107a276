"""Exact, fast entropy features for time series on NumPy, CuPy and JAX."""

from .backends.settings import use_kernels, use_threads
from .bulk.api import extract
from .measures.approximate import approximate_entropy
from .measures.cross import cross_match_counts, cross_sample_entropy
from .measures.dispersion import dispersion_entropy
from .measures.fuzzy import fuzzy_entropy
from .measures.gradients import differentiable
from .measures.multiscale import multiscale
from .measures.permutation import permutation_entropy
from .measures.sample import MatchCounts, cmse, match_counts, mse, rcmse, sample_entropy
from .measures.slope import cmwrsle, slope_counts, slope_entropy
from .measures.statistics import STATISTICS, multiscale_statistics
from .measures.weighted import wmse, wrcmse
from .measures.windows import coarse_grain, sliding_windows

__version__ = "0.1.0"

__all__ = [
    "STATISTICS",
    "MatchCounts",
    "approximate_entropy",
    "cmse",
    "cmwrsle",
    "coarse_grain",
    "cross_match_counts",
    "cross_sample_entropy",
    "differentiable",
    "dispersion_entropy",
    "extract",
    "fuzzy_entropy",
    "match_counts",
    "mse",
    "multiscale",
    "multiscale_statistics",
    "permutation_entropy",
    "rcmse",
    "sample_entropy",
    "sliding_windows",
    "slope_counts",
    "slope_entropy",
    "use_kernels",
    "use_threads",
    "wmse",
    "wrcmse",
]
