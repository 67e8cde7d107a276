"""Every other measure on one thread, beside the fastest peer that has it."""

from functools import partial

import pytest
from numpy.testing import assert_allclose
from recordings import load_signal

import gpuentropy as ge
from gpuentropy.benchmark.cases import WINDOW, Case, feature
from gpuentropy.benchmark.peers import PEERS
from gpuentropy.benchmark.timing import in_turns


def each(ratio, names):
    return [(feature(name), ratio) for name in names.split()]


# A feature, and the least ratio of times a window.
RACES = [
    (feature("sample_entropy", metric="euclidean"), 40),
    *each(40, "quadratic_sample_entropy corrected_approximate_entropy range_entropy k2_entropy"),
    *each(40, "cosine_similarity_entropy"),
    *each(20, "distribution_entropy"),
    *each(200, "bubble_entropy"),
    *each(5, "svd_entropy svd_fisher_information"),
    *each(15, "lempel_ziv_complexity permutation_lempel_ziv_complexity"),
    *((feature("permutation_entropy", weighted=kind), 10) for kind in ("amplitude", "edge")),
    (feature("permutation_entropy", ties="bian"), 10),
    (feature("permutation_entropy", renyi=2), 10),
    (feature("permutation_entropy", tsallis=2), 10),
    *each(10, "shannon_entropy entropy_of_entropy fine_grained_permutation_entropy"),
    *each(10, "improved_permutation_entropy phase_permutation_entropy missing_patterns"),
    *each(10, "conditional_permutation_entropy statistical_complexity ordinal_transition_entropy"),
    *each(10, "permutation_fisher_information fluctuation_dispersion_entropy diversity_entropy"),
    *each(10, "fine_sorted_dispersion_entropy attention_entropy increment_entropy phase_entropy"),
    *each(10, "gridded_distribution_entropy conditional_entropy block_entropy_rate"),
    *each(10, "symbolic_dynamic_entropy"),
    (feature("fuzzy_entropy", membership="triangular"), 2),
    (feature("nearest_neighbor_entropy", m=3), 2),
    *each(2, "spectral_entropy differential_entropy nearest_neighbor_entropy permutation_entropy"),
    *each(2, "cumulative_residual_entropy hjorth_parameters zero_crossings katz_dimension"),
    *each(2, "petrosian_dimension higuchi_dimension detrended_fluctuation rms skewness kurtosis"),
]


def rows_for(chosen):
    return 1000 if chosen.seconds(WINDOW) < 1e-4 else 32


@pytest.mark.parametrize(("chosen", "ratio"), RACES, ids=[Case(each).title for each, _ in RACES])
def test_one_thread(chosen, ratio, peer, race, target):
    x = load_signal("noise").samples(rows_for(chosen), WINDOW)
    rivals = [peer(name) for name, each in PEERS.items() if chosen.name in each.options]
    rivals = [rival for rival in rivals if rival.computes(chosen)]
    leads = {}
    for rival in rivals:
        few = x if rival.name == "kymora" or rival.takes_batches(chosen) else x[:3]
        theirs = partial(rival.function(chosen), few)
        with ge.use_threads(1), rival.settings("float64"):
            assert_allclose(rival.computes(chosen)(few), theirs(), rtol=1e-6 + rival.slack(chosen))
            mine, its = in_turns([partial(chosen, x), theirs], 3, span=0.05)
        leads[rival.name] = (its / len(few)) / (mine / len(x))
    with ge.use_threads(1):
        race(partial(chosen, x), rounds=1)
    fastest = min(leads, key=leads.get)
    target(leads[fastest], f"times {fastest}", at_least=ratio)
