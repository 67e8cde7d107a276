"""EntropyHub."""

import math
from typing import Any, ClassVar

import numpy as np

from ...features import Feature
from .. import cases
from .peer import MATCHING, SLOPES, VECTORS, Call, Peer, Settings, tolerance


def _orders(eh: Any, x: np.ndarray, s: Settings, kind: str, parameter: Any = -1) -> Any:
    return eh.PermEn(x, s["m"], s["delay"], math.e, Typex=kind, tpx=parameter)[0][-1]


def _kind(s: Settings) -> tuple[str, Any] | None:
    """Its name for a variant of permutation entropy, and that one's parameter."""
    kinds = {
        ("amplitude", "position"): ("ampaware", s["mix"]),
        ("edge", "position"): ("edge", s["power"]),
        (False, "bian"): ("modified", -1),
    }
    return kinds.get((s["weighted"], s["ties"]))


def _permutation(eh: Any, x: np.ndarray, s: Settings) -> Any:
    return _orders(eh, x, s, *_kind(s) or ())


class EntropyHub(Peer):
    name = "EntropyHub"
    options: ClassVar = {
        **dict.fromkeys(("sample_entropy", "approximate_entropy"), (*MATCHING, "delay")),
        "fuzzy_entropy": (*MATCHING, "delay", "power", "membership"),
        "slope_entropy": SLOPES,
        "dispersion_entropy": ("m", "delay", "classes"),
        **dict.fromkeys(("mse", "cmse", "rcmse"), (*MATCHING, "delay", "scales")),
        "cmwrsle": (*SLOPES, "scales"),
    }
    calls: ClassVar = {
        "permutation_entropy": Call(_permutation, (*VECTORS, "weighted", "ties", "mix", "power")),
        "fine_grained_permutation_entropy": Call(
            lambda eh, x, s: _orders(eh, x, s, "finegrain", s["precision"]), (*VECTORS, "precision")
        ),
        "improved_permutation_entropy": Call(
            lambda eh, x, s: _orders(eh, x, s, "uniquant", s["classes"]),
            (*VECTORS, "classes", "sort"),
        ),
        "phase_permutation_entropy": Call(lambda eh, x, s: _orders(eh, x, s, "phase"), VECTORS),
        "entropy_of_entropy": Call(
            lambda eh, x, s: eh.EnofEn(x, s["window"], s["bins"])[0], ("window", "bins")
        ),
        "distribution_entropy": Call(
            lambda eh, x, s: eh.DistEn(x, s["m"], s["delay"], s["bins"], math.e, False)[0],
            (*VECTORS, "bins"),
        ),
        "range_entropy": Call(
            lambda eh, x, s: eh.RangEn(x, s["m"], s["delay"], s["tolerance"])[0],
            (*VECTORS, "tolerance"),
        ),
        "cosine_similarity_entropy": Call(
            lambda eh, x, s: eh.CoSiEn(x, s["m"], s["delay"], s["tolerance"], math.e)[0],
            (*VECTORS, "tolerance"),
        ),
        "bubble_entropy": Call(lambda eh, x, s: eh.BubbEn(x, s["m"], s["delay"])[0][-1], VECTORS),
        "fine_sorted_dispersion_entropy": Call(
            lambda eh, x, s: eh.DispEn(
                x, s["m"], s["delay"], s["classes"], "finesort", rho=s["precision"]
            )[0],
            (*VECTORS, "classes", "precision"),
        ),
        "diversity_entropy": Call(
            lambda eh, x, s: eh.DivEn(x, s["m"], s["delay"], s["bins"])[0] * math.log(s["bins"]),
            (*VECTORS, "bins"),
        ),
        "increment_entropy": Call(
            lambda eh, x, s: eh.IncrEn(x, s["m"], s["delay"], s["resolution"], math.e),
            (*VECTORS, "resolution"),
        ),
        "phase_entropy": Call(
            lambda eh, x, s: eh.PhasEn(x, s["sectors"], s["delay"], Norm=False),
            ("sectors", "delay"),
        ),
        "conditional_entropy": Call(
            lambda eh, x, s: eh.CondEn(x, s["m"], s["delay"], s["classes"])[0][-1],
            ("delay", "classes"),
        ),
    }
    dense: ClassVar[tuple[str, ...]] = (
        "sample_entropy",
        "approximate_entropy",
        "fuzzy_entropy",
        "mse",
        "cmse",
        "rcmse",
    )
    dense += ("distribution_entropy", "range_entropy", "cosine_similarity_entropy")

    def slack(self, feature: Feature) -> float:
        """It takes the correction from the shorter words, and rounds angles to six decimals."""
        return {"conditional_entropy": 2e-2, "cosine_similarity_entropy": 1e-4}.get(feature.name, 0)

    def computes(self, feature: Feature) -> Feature | None:
        scales = list(feature.scales or [])
        if feature.name == "permutation_entropy" and _kind(feature.settings) is None:
            return None
        if feature.options.get("membership", "exponential") not in ("exponential", "triangular"):
            return None
        return super().computes(feature) if scales == list(range(1, len(scales) + 1)) else None

    def nearest(self, feature: Feature) -> Feature:
        if feature.name == "cmwrsle":  # it has no weighted or reverse slope entropy
            options = {**feature.options, "scales": feature.settings["scales"]}
            return cases.feature("slope_entropy", **options)
        if feature.name == "improved_permutation_entropy":  # it sorts each vector
            return cases.feature(feature.name, **{**feature.options, "sort": True})
        return feature

    def sample_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.SampEn(x, **self._matching(x, s))[0][-1]

    def approximate_entropy(self, x: np.ndarray, s: Settings) -> Any:
        return self.module.ApEn(x, **self._matching(x, s))[0][-1]

    def fuzzy_entropy(self, x: np.ndarray, s: Settings) -> Any:
        if s["membership"] == "triangular":
            return self.module.FuzzEn(x, s["m"], s["delay"], tolerance(x, s), "triangular")[0][-1]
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
