"""The peers that have a few of our features."""

import math
from typing import Any, ClassVar

import numpy as np

from ...core.settings import thread_count
from ...features import Feature
from .. import cases
from ..contenders import Function
from .peer import VECTORS, Call, Peer, Settings


def _orders(s: Settings) -> Settings:
    return {"dx": s["m"], "taux": s["delay"]}


def _permutation(ordpy: Any, x: np.ndarray, s: Settings) -> Any:
    patterns, alpha, q = math.factorial(s["m"]), s["renyi"], s["tsallis"]
    if q not in (None, 1):  # it always normalises
        return ordpy.tsallis_entropy(x, q, **_orders(s)) * (1 - patterns ** (1 - q)) / (q - 1)
    return ordpy.renyi_entropy(x, 1 if alpha is None else alpha, **_orders(s)) * math.log(patterns)


class Ordpy(Peer):
    name = "ordpy"
    calls: ClassVar = {
        "permutation_entropy": Call(_permutation, (*VECTORS, "renyi", "tsallis")),
        "statistical_complexity": Call(
            lambda ordpy, x, s: ordpy.complexity_entropy(x, **_orders(s))[1], VECTORS
        ),
        "permutation_fisher_information": Call(
            lambda ordpy, x, s: ordpy.fisher_shannon(x, **_orders(s))[1], VECTORS
        ),
        "missing_patterns": Call(
            lambda ordpy, x, s: ordpy.missing_patterns(x, **_orders(s), return_missing=False),
            VECTORS,
        ),
        "ordinal_transition_entropy": Call(
            lambda ordpy, x, s: ordpy.global_node_entropy(x, **_orders(s)), (*VECTORS, "weights")
        ),
    }

    def nearest(self, feature: Feature) -> Feature:
        if feature.name == "ordinal_transition_entropy":
            return cases.feature(feature.name, **{**feature.options, "weights": "target"})
        return feature


def _of_kymora(name: str, times: float = 1, plus: float = 0) -> Call:
    def call(kymora: Any, x: np.ndarray, s: Settings) -> Any:
        rows = np.ascontiguousarray(x)
        return kymora.extract_features(rows, features=[name], n_jobs=thread_count()) * times + plus

    return Call(call)


class Kymora(Peer):
    name = "kymora"
    calls: ClassVar = {
        "permutation_entropy": _of_kymora("permutation_entropy", times=math.log(6)),
        "rms": _of_kymora("root_mean_square"),
        "skewness": _of_kymora("skewness"),
        "kurtosis": _of_kymora("kurtosis", plus=3),
        "zero_crossings": _of_kymora("zero_crossings"),
    }

    def function(self, feature: Feature) -> Function:
        return lambda x: self.calls[feature.name].function(self.module, x, {})


class TsfreshRs(Peer):
    name = "tsfresh_rs"
    calls: ClassVar = {
        "shannon_entropy": Call(
            lambda ts, x, s: ts.feature_extraction.feature_calculators.binned_entropy(x, s["bins"]),
            ("bins",),
        )
    }

    def computes(self, feature: Feature) -> Feature | None:
        return super().computes(feature) if feature.settings.get("bins") else None
