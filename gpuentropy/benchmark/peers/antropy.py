"""antropy."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ...features import Feature
from .. import cases
from .peer import MATCHING, NATS_PER_BIT, VECTORS, Call, Peer, Settings, tolerance


class Antropy(Peer):
    name = "antropy"
    options: ClassVar = {
        "sample_entropy": (*MATCHING, "metric"),
        "approximate_entropy": MATCHING,
        "permutation_entropy": ("m", "delay"),
        **dict.fromkeys(("mse", "cmse", "rcmse"), (*MATCHING, "scales")),
    }
    calls: ClassVar = {
        "spectral_entropy": Call(lambda ant, x, s: ant.spectral_entropy(x, 1) * NATS_PER_BIT),
        "svd_entropy": Call(
            lambda ant, x, s: ant.svd_entropy(x, s["m"], s["delay"]) * NATS_PER_BIT, VECTORS
        ),
        "lempel_ziv_complexity": Call(lambda ant, x, s: ant.lziv_complexity(x > np.median(x))),
        "hjorth_parameters": Call(
            lambda ant, x, s: np.stack([x.var(-1), *ant.hjorth_params(x)], -1)
        ),
        "zero_crossings": Call(lambda ant, x, s: ant.num_zerocross(x)),
        "katz_dimension": Call(lambda ant, x, s: ant.katz_fd(x)),
        "petrosian_dimension": Call(lambda ant, x, s: ant.petrosian_fd(x)),
        "higuchi_dimension": Call(lambda ant, x, s: ant.higuchi_fd(x, s["kmax"]), ("kmax",)),
        "detrended_fluctuation": Call(lambda ant, x, s: ant.detrended_fluctuation(x)),
    }
    batched = (
        "spectral_entropy",
        "hjorth_parameters",
        "zero_crossings",
        "katz_dimension",
        "petrosian_dimension",
    )

    def nearest(self, feature: Feature) -> Feature:
        """It returns no counts to pool, so its loop over RCMSE's coarse series gives CMSE."""
        return cases.feature("cmse", **feature.options) if feature.name == "rcmse" else feature

    def takes_batches(self, feature: Feature) -> bool:
        is_short = feature.name == "permutation_entropy" and feature.settings["m"] in (3, 4)
        return is_short or super().takes_batches(feature)

    def sample_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.sample_entropy(x, s["m"], tolerance(x, s), s["metric"])

    def approximate_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.app_entropy(x, s["m"], tolerance(x, s))

    def permutation_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.perm_entropy(x, s["m"], s["delay"]) * NATS_PER_BIT

    def mse(self, x: np.ndarray, s: Settings) -> Any:
        return self._over_scales(x, s, lambda scale: 1)

    def cmse(self, x: np.ndarray, s: Settings) -> Any:
        return self._over_scales(x, s, lambda scale: scale)

    rcmse = cmse

    def _over_scales(self, x: np.ndarray, s: Settings, offsets: Callable[[int], int]) -> Any:
        sums, limit, values = np.append(0, x.cumsum()), tolerance(x, s), []
        for scale in s["scales"]:
            means, count = (sums[scale:] - sums[:-scale]) / scale, offsets(scale)
            used = len(means) // count * count
            coarse = (means[offset:used:scale].copy() for offset in range(count))
            values.append(sum(self.module.sample_entropy(y, s["m"], limit) for y in coarse) / count)
        return values
