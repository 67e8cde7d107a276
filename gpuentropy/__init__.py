"""Exact, fast entropy features for time series on NumPy, CuPy and JAX."""

from .bulk.api import extract
from .bulk.stream import Stream
from .core.gradients import differentiable
from .core.multiscale import multiscale
from .core.settings import use_kernels, use_threads
from .core.windows import coarse_grain, sliding_windows
from .measures.approximate import approximate_entropy
from .measures.cross import cross_match_counts, cross_sample_entropy
from .measures.dispersion import dispersion_entropy
from .measures.fuzzy import fuzzy_entropy
from .measures.permutation import permutation_entropy
from .measures.sample import MatchCounts, cmse, match_counts, mse, rcmse, sample_entropy
from .measures.slope import cmwrsle, slope_counts, slope_entropy
from .measures.statistics import STATISTICS, multiscale_statistics
from .measures.weighted import wmse, wrcmse
from .public import open_older_pickles, publish

__version__ = "0.1.0"

__all__ = [
    "STATISTICS",
    "MatchCounts",
    "Stream",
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

publish(__name__)
open_older_pickles()
