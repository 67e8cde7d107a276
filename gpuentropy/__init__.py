"""Exact, fast entropy features for time series on NumPy, CuPy and JAX."""

from . import coarse  # noqa: F401 (so that its kinds of scale are known by name)
from .bulk.api import extract
from .bulk.stream import Stream
from .core.gradients import differentiable
from .core.multiscale import hierarchical, multiscale
from .core.settings import use_kernels, use_threads
from .core.windows import coarse_grain, sliding_windows
from .measures.amplitudes import cumulative_residual_entropy, differential_entropy, shannon_entropy
from .measures.approximate import approximate_entropy, corrected_approximate_entropy
from .measures.attention import attention_entropy
from .measures.blocks import entropy_of_entropy
from .measures.bubble import bubble_entropy
from .measures.conditional import block_entropy_rate, conditional_entropy
from .measures.cross import (
    cross_approximate_entropy,
    cross_distribution_entropy,
    cross_fuzzy_entropy,
    cross_k2_entropy,
    cross_match_counts,
    cross_sample_entropy,
)
from .measures.dispersion import (
    dispersion_entropy,
    fluctuation_dispersion_entropy,
    fuzzy_dispersion_entropy,
    gridded_distribution_entropy,
)
from .measures.distribution import distribution_entropy
from .measures.fine_grained import (
    fine_grained_permutation_entropy,
    fine_sorted_dispersion_entropy,
    improved_permutation_entropy,
)
from .measures.fractal import (
    detrended_fluctuation,
    higuchi_dimension,
    katz_dimension,
    petrosian_dimension,
)
from .measures.fuzzy import fuzzy_entropy
from .measures.images import (
    dispersion_entropy_2d,
    distribution_entropy_2d,
    espinosa_entropy_2d,
    fuzzy_entropy_2d,
    permutation_entropy_2d,
    sample_entropy_2d,
    statistical_complexity_2d,
)
from .measures.lempel_ziv import lempel_ziv_complexity, permutation_lempel_ziv_complexity
from .measures.matching import (
    cosine_similarity_entropy,
    k2_entropy,
    quadratic_sample_entropy,
    range_entropy,
)
from .measures.multivariate import (
    multivariate_cosine_similarity_entropy,
    multivariate_dispersion_entropy,
    multivariate_fuzzy_entropy,
    multivariate_permutation_entropy,
    multivariate_sample_entropy,
)
from .measures.neighbours import nearest_neighbor_entropy
from .measures.ordinal import (
    missing_patterns,
    permutation_fisher_information,
    statistical_complexity,
)
from .measures.paired import (
    cross_conditional_entropy,
    cross_permutation_entropy,
    cross_spectral_entropy,
    joint_entropy,
    permutation_js_distance,
)
from .measures.permutation import permutation_entropy
from .measures.phase import phase_entropy, phase_permutation_entropy
from .measures.sample import MatchCounts, cmse, match_counts, mse, rcmse, sample_entropy
from .measures.shapes import diversity_entropy, increment_entropy
from .measures.singular import svd_entropy, svd_fisher_information
from .measures.slope import cmwrsle, slope_counts, slope_entropy
from .measures.spectral import band_power, spectral_entropy
from .measures.statistics import (
    STATISTICS,
    clearance_factor,
    crest_factor,
    kurtosis,
    multiscale_statistics,
    rms,
    shape_factor,
    skewness,
)
from .measures.transitions import (
    conditional_permutation_entropy,
    ordinal_transition_entropy,
    symbolic_dynamic_entropy,
)
from .measures.waveform import hjorth_parameters, zero_crossings
from .measures.weighted import wmse, wrcmse
from .public import open_older_pickles, publish

__version__ = "0.1.0"

__all__ = [
    "STATISTICS",
    "MatchCounts",
    "Stream",
    "approximate_entropy",
    "attention_entropy",
    "band_power",
    "block_entropy_rate",
    "bubble_entropy",
    "clearance_factor",
    "cmse",
    "cmwrsle",
    "coarse_grain",
    "conditional_entropy",
    "conditional_permutation_entropy",
    "corrected_approximate_entropy",
    "cosine_similarity_entropy",
    "crest_factor",
    "cross_approximate_entropy",
    "cross_conditional_entropy",
    "cross_distribution_entropy",
    "cross_fuzzy_entropy",
    "cross_k2_entropy",
    "cross_match_counts",
    "cross_permutation_entropy",
    "cross_sample_entropy",
    "cross_spectral_entropy",
    "cumulative_residual_entropy",
    "detrended_fluctuation",
    "differentiable",
    "differential_entropy",
    "dispersion_entropy",
    "dispersion_entropy_2d",
    "distribution_entropy",
    "distribution_entropy_2d",
    "diversity_entropy",
    "entropy_of_entropy",
    "espinosa_entropy_2d",
    "extract",
    "fine_grained_permutation_entropy",
    "fine_sorted_dispersion_entropy",
    "fluctuation_dispersion_entropy",
    "fuzzy_dispersion_entropy",
    "fuzzy_entropy",
    "fuzzy_entropy_2d",
    "gridded_distribution_entropy",
    "hierarchical",
    "higuchi_dimension",
    "hjorth_parameters",
    "improved_permutation_entropy",
    "increment_entropy",
    "joint_entropy",
    "k2_entropy",
    "katz_dimension",
    "kurtosis",
    "lempel_ziv_complexity",
    "match_counts",
    "missing_patterns",
    "mse",
    "multiscale",
    "multiscale_statistics",
    "multivariate_cosine_similarity_entropy",
    "multivariate_dispersion_entropy",
    "multivariate_fuzzy_entropy",
    "multivariate_permutation_entropy",
    "multivariate_sample_entropy",
    "nearest_neighbor_entropy",
    "ordinal_transition_entropy",
    "permutation_entropy",
    "permutation_entropy_2d",
    "permutation_fisher_information",
    "permutation_js_distance",
    "permutation_lempel_ziv_complexity",
    "petrosian_dimension",
    "phase_entropy",
    "phase_permutation_entropy",
    "quadratic_sample_entropy",
    "range_entropy",
    "rcmse",
    "rms",
    "sample_entropy",
    "sample_entropy_2d",
    "shannon_entropy",
    "shape_factor",
    "skewness",
    "sliding_windows",
    "slope_counts",
    "slope_entropy",
    "spectral_entropy",
    "statistical_complexity",
    "statistical_complexity_2d",
    "svd_entropy",
    "svd_fisher_information",
    "symbolic_dynamic_entropy",
    "use_kernels",
    "use_threads",
    "wmse",
    "wrcmse",
    "zero_crossings",
]

publish(__name__)
open_older_pickles()
