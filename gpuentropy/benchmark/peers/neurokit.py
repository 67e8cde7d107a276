"""NeuroKit2."""

import math
from typing import Any, ClassVar

import numpy as np

from ...features import Feature
from .. import cases
from .peer import MATCHING, NATS_PER_BIT, VECTORS, Call, Peer, Settings, tolerance


def _permutation_phrases(nk: Any, x: np.ndarray, s: Settings) -> Any:
    return nk.complexity_lempelziv(x, s["delay"], s["m"], permutation=True)[1][
        "Complexity_Kolmogorov"
    ]


def _corrected(nk: Any, x: np.ndarray, s: Settings) -> Any:
    return nk.entropy_approximate(x, 1, s["m"], tolerance(x, s), corrected=True)[0]


def _conditional(nk: Any, x: np.ndarray, s: Settings) -> Any:
    return (
        nk.entropy_permutation(x, s["delay"], s["m"], corrected=False, conditional=True)[0]
        * NATS_PER_BIT
    )


def _fluctuations(nk: Any, x: np.ndarray, s: Settings) -> Any:
    share, _ = nk.entropy_dispersion(x, s["delay"], s["m"], s["classes"], fluctuation=True)
    return share * NATS_PER_BIT * s["m"] * math.log(s["classes"])


def _symbolic(nk: Any, x: np.ndarray, s: Settings) -> Any:
    share, _ = nk.entropy_symbolicdynamic(x, s["m"], "MEP", s["classes"])
    return share * (s["m"] + 1) * math.log(s["classes"])


class NeuroKit(Peer):
    name = "neurokit2"
    options: ClassVar = {
        "sample_entropy": MATCHING,
        "approximate_entropy": (*MATCHING, "delay"),
        "fuzzy_entropy": (*MATCHING, "power"),
        "permutation_entropy": ("m", "delay"),
        "dispersion_entropy": ("m", "delay", "classes"),
    }
    calls: ClassVar = {
        "svd_entropy": Call(
            lambda nk, x, s: nk.entropy_svd(x, s["delay"], s["m"])[0] * NATS_PER_BIT, VECTORS
        ),
        "svd_fisher_information": Call(
            lambda nk, x, s: nk.fisher_information(x, s["delay"], s["m"])[0], VECTORS
        ),
        "permutation_lempel_ziv_complexity": Call(_permutation_phrases, ("delay",)),
        "shannon_entropy": Call(
            lambda nk, x, s: nk.entropy_shannon(x, symbolize=s["bins"], base=math.e)[0], ("bins",)
        ),
        "differential_entropy": Call(
            lambda nk, x, s: nk.entropy_differential(x, method="vasicek")[0] * NATS_PER_BIT
        ),
        "nearest_neighbor_entropy": Call(
            lambda nk, x, s: nk.entropy_kl(x, s["delay"], s["m"], "max")[0], VECTORS
        ),
        "cumulative_residual_entropy": Call(
            lambda nk, x, s: nk.entropy_cumulativeresidual(-x)[0] * NATS_PER_BIT
        ),
        "quadratic_sample_entropy": Call(
            lambda nk, x, s: nk.entropy_quadratic(x, 1, s["m"], tolerance(x, s))[0], MATCHING
        ),
        "corrected_approximate_entropy": Call(_corrected, MATCHING),
        "k2_entropy": Call(
            lambda nk, x, s: nk.entropy_kolmogorov(x, s["delay"], s["m"], tolerance(x, s))[0],
            (*MATCHING, "delay"),
        ),
        "range_entropy": Call(
            lambda nk, x, s: nk.entropy_range(x, s["m"], s["delay"], s["tolerance"])[0], VECTORS
        ),
        "conditional_permutation_entropy": Call(_conditional, VECTORS),
        "bubble_entropy": Call(
            lambda nk, x, s: nk.entropy_bubble(x, s["delay"], s["m"])[0], VECTORS
        ),
        "fluctuation_dispersion_entropy": Call(_fluctuations, (*VECTORS, "classes")),
        "attention_entropy": Call(lambda nk, x, s: nk.entropy_attention(x)[0]),
        "gridded_distribution_entropy": Call(
            lambda nk, x, s: nk.entropy_grid(x, s["delay"], s["bins"])[0] * NATS_PER_BIT,
            ("bins", "delay"),
        ),
        "block_entropy_rate": Call(
            lambda nk, x, s: nk.entropy_rate(x, s["m"])[0] * NATS_PER_BIT, ("m",)
        ),
        "symbolic_dynamic_entropy": Call(_symbolic, ("m", "classes")),
    }
    dense = ("fuzzy_entropy", "k2_entropy", "range_entropy")

    def slack(self, feature: Feature) -> float:
        """Its σ for classes has divisor N - 1, it miscounts a few matches, and for bubble entropy
        it takes Shannon's formula."""
        return {
            "dispersion_entropy": 1e-2,
            "fluctuation_dispersion_entropy": 2e-2,
            "corrected_approximate_entropy": 2e-2,
            "range_entropy": 2e-2,
            "bubble_entropy": 0.25,
        }.get(feature.name, 0)

    def nearest(self, feature: Feature) -> Feature:
        if feature.name == "fuzzy_entropy":  # it has only the first power
            return cases.feature(feature.name, **{**feature.options, "power": 1})
        return feature

    def sample_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.entropy_sample(x, s["delay"], s["m"], tolerance(x, s))[0]

    def approximate_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.entropy_approximate(x, s["delay"], s["m"], tolerance(x, s))[0]

    def fuzzy_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.entropy_fuzzy(x, s["delay"], s["m"], tolerance(x, s))[0]

    def permutation_entropy(self, x: np.ndarray, s: Settings) -> Any:
        bits, _ = self.module.entropy_permutation(x, s["delay"], s["m"], corrected=False)
        return bits * NATS_PER_BIT

    def dispersion_entropy(self, x: np.ndarray, s: Settings) -> Any:
        share, _ = self.module.entropy_dispersion(x, s["delay"], s["m"], s["classes"])
        return share * NATS_PER_BIT * s["m"] * math.log(s["classes"])  # it divides bits by nats
