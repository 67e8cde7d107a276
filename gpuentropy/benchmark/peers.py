"""Other libraries, each called in its fastest way and with our conventions."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np

from ..extras import require
from ..features import Feature, defaults
from . import cases
from .contenders import Contender, Function

Settings = dict[str, Any]

MATCHING = ("m", "r", "tolerance")
SLOPES = ("m", "gamma", "delta")  # with a delay, EntropyHub forms other patterns
LONGEST_DENSE = 10_000  # samples, for a peer that holds N-by-N matrices: 800 MB each
NATS_PER_BIT = math.log(2)


class Peer(Contender):
    """A method named after each feature in `options` computes it for one series."""

    options: ClassVar[dict[str, tuple[str, ...]]]  # the only ones that may leave their defaults
    dense: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__(kernels=None)
        self.module = require(self.name, extra="bench")

    @property
    def description(self) -> str:
        return version(self.name)

    def computes(self, feature: Feature) -> Feature | None:
        if feature.name not in self.options or not feature.is_built_in:
            return None
        usual = defaults(feature.function.measure)
        changed = {key for key, value in feature.options.items() if np.any(value != usual[key])}
        if changed - set(self.options[feature.name]):
            return None
        return self.nearest(feature)

    def nearest(self, feature: Feature) -> Feature:
        """A peer that lacks a feature is timed on one that does the same counting, or less."""
        return feature

    def refusal(self, feature: Feature, length: int) -> str | None:
        too_long = feature.name in self.dense and length > LONGEST_DENSE
        return "it would hold an N-by-N matrix" if too_long else None

    @contextmanager
    def settings(self, dtype: str) -> Iterator[None]:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield

    def send(self, x: np.ndarray) -> np.ndarray:
        return x.astype(np.float64)  # in which differences of int16 cannot wrap

    def function(self, feature: Feature) -> Function:
        one, settings = getattr(self, feature.name), {**feature.settings, "scales": feature.scales}
        return lambda x: np.array([one(row, settings) for row in x]).reshape(len(x), -1)

    def peak_bytes(self, function: Function, x: np.ndarray) -> None:
        return None


def tolerance(x: np.ndarray, s: Settings) -> float:
    if s["tolerance"] is not None:
        return float(s["tolerance"])
    return float((0.2 if s["r"] is None else s["r"]) * x.std())


class Antropy(Peer):
    name = "antropy"
    options: ClassVar = {
        "sample_entropy": MATCHING,
        "approximate_entropy": MATCHING,
        "permutation_entropy": ("m", "delay"),
        **dict.fromkeys(("mse", "cmse", "rcmse"), (*MATCHING, "scales")),
    }

    def nearest(self, feature: Feature) -> Feature:
        """It returns no counts to pool, so its loop over RCMSE's coarse series gives CMSE."""
        return cases.feature("cmse", **feature.options) if feature.name == "rcmse" else feature

    def function(self, feature: Feature) -> Function:
        s = feature.settings
        if feature.name != "permutation_entropy" or s["m"] not in (3, 4):
            return super().function(feature)

        def in_batches(x: np.ndarray) -> np.ndarray:
            step = max(2**16 // x.shape[1], 1)  # it is fastest on batches that fit the cache
            parts = [self.permutation_entropy(x[k : k + step], s) for k in range(0, len(x), step)]
            return np.concatenate(parts)[:, None]

        return in_batches

    def sample_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.sample_entropy(x, s["m"], tolerance(x, s))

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


class NeuroKit(Peer):
    name = "neurokit2"
    options: ClassVar = {
        "sample_entropy": MATCHING,
        "approximate_entropy": (*MATCHING, "delay"),
        "fuzzy_entropy": (*MATCHING, "power"),
        "permutation_entropy": ("m", "delay"),
        "dispersion_entropy": ("m", "delay", "classes"),
    }
    dense = ("fuzzy_entropy",)

    def slack(self, feature: Feature) -> float:
        """Dispersion's σ has divisor N - 1 there, which moves a few samples to the next class."""
        return 1e-2 if feature.name == "dispersion_entropy" else 0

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


class EntropyHub(Peer):
    name = "EntropyHub"
    options: ClassVar = {
        **dict.fromkeys(("sample_entropy", "approximate_entropy"), (*MATCHING, "delay")),
        "fuzzy_entropy": (*MATCHING, "delay", "power"),
        "slope_entropy": SLOPES,
        "dispersion_entropy": ("m", "delay", "classes"),
        **dict.fromkeys(("mse", "cmse", "rcmse"), (*MATCHING, "delay", "scales")),
        "cmwrsle": (*SLOPES, "scales"),
    }
    dense = ("sample_entropy", "approximate_entropy", "fuzzy_entropy", "mse", "cmse", "rcmse")

    def computes(self, feature: Feature) -> Feature | None:
        scales = list(feature.scales or [])
        return super().computes(feature) if scales == list(range(1, len(scales) + 1)) else None

    def nearest(self, feature: Feature) -> Feature:
        if feature.name == "cmwrsle":  # it has no weighted or reverse slope entropy
            options = {**feature.options, "scales": feature.settings["scales"]}
            return cases.feature("slope_entropy", **options)
        return feature

    def sample_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.SampEn(x, **self._matching(x, s))[0][-1]

    def approximate_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.ApEn(x, **self._matching(x, s))[0][-1]

    def fuzzy_entropy(self, x: np.ndarray, s: Settings) -> Any:
        shape = (tolerance(x, s) ** s["power"], float(s["power"]))
        return self.module.FuzzEn(x, s["m"], s["delay"], shape)[0][-1]

    def slope_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.SlopEn(x, **self._slopes(x, s))[-1]

    def dispersion_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.DispEn(x, s["m"], s["delay"], s["classes"])[0]

    def mse(self, x: np.ndarray, s: Settings) -> Any:
        measure = self.module.MSobject("SampEn", **self._matching(x, s))
        return self.module.MSEn(x, measure, len(s["scales"]))[0]

    def cmse(self, x: np.ndarray, s: Settings, refined: bool = False) -> Any:
        measure = self.module.MSobject("SampEn", **self._matching(x, s))
        return self.module.cMSEn(x, measure, len(s["scales"]), Refined=refined)[0]

    def rcmse(self, x: np.ndarray, s: Settings) -> Any:
        return self.cmse(x, s, refined=True)

    def cmwrsle(self, x: np.ndarray, s: Settings) -> Any:
        measure = self.module.MSobject("SlopEn", **self._slopes(x, s))
        return self.module.cMSEn(x, measure, len(s["scales"]))[0]

    def _matching(self, x: np.ndarray, s: Settings) -> Settings:
        return {"m": s["m"], "tau": s["delay"], "r": tolerance(x, s)}

    def _slopes(self, x: np.ndarray, s: Settings) -> Settings:
        angles = np.degrees(np.arctan(np.array([s["delta"], s["gamma"]]) * x.std()))
        return {"m": s["m"], "tau": s["delay"], "Lvls": tuple(angles.tolist()), "Logx": math.e}


PEERS: dict[str, type[Peer]] = {peer.name: peer for peer in (Antropy, NeuroKit, EntropyHub)}
