"""Values from other packages, from recordings, and from cases that trip other implementations."""

import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from signals import P

import gpuentropy as ge

DATA = Path(__file__).parent / "data"
SIGNALS = dict(np.load(DATA / "peer_signals.npz"))
CASES = json.loads((DATA / "peer_values.json").read_text())["cases"]
# These divide by the number of patterns found, which gives no probabilities and no entropy.
CASES = [case for case in CASES if "slope_patterns_found" not in case["conventions"]]


def our_call(case):
    name, options, conventions = case["measure"], dict(case["params"]), case["conventions"]
    if options.pop("log_base", "e") == 2:
        options["base"] = 2
    if "lt" in conventions:
        options["strict"] = True
    if "offsets_full_length" in conventions:
        options["offsets"] = "full"
    if "thresholds" in options:
        options["delta"], options["gamma"] = options.pop("thresholds")
        options["standardize"] = False
    if "power" in options:  # theirs is exp(-d ** power / t)
        options["tolerance"] **= 1 / options["power"]
    for prefix in ("weighted", "reverse"):
        if name.startswith(prefix):
            name, options[prefix] = name.removeprefix(f"{prefix}_"), True
    if name == "cross_match_count":
        return lambda x, y: ge.cross_match_counts(x, y, **options).length_m_plus_1
    if name == "multiscale_sample_entropy":
        name = options.pop("method")
    if name == "multiscale_slope_entropy":
        return partial(ge.multiscale, ge.slope_entropy, **options)
    return partial(getattr(ge, name), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_published_packages(backend, case):
    signals = [SIGNALS[case[key]] for key in ("signal", "second_signal") if key in case]
    scales = len(case["params"].get("scales", [1]))
    if backend.library == "jax" and not backend.kernels and scales > 5:
        pytest.skip("slow to compile, and the same code as on NumPy")
    expected = np.array(case["value"], float)
    assert_allclose(backend(our_call(case), *signals), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        ("rcmse", partial(ge.rcmse, r=0.15)),
        ("wrcmse", partial(ge.wrcmse, r=0.25)),
        ("cmwrsle", ge.cmwrsle),
        ("cmwrsle_rescaled", partial(ge.cmwrsle, rescale=True)),
        ("statistics", ge.multiscale_statistics),
    ],
)
def test_bearing_recordings(kernel_backend, shared_data, name, measure):
    windows = np.load(shared_data / "cwru_2hp.npz")["signals"][:, :2048].astype(np.float64)
    expected = np.load(shared_data / "cwru_expected.npz")[name]
    assert_allclose(kernel_backend(measure, windows), expected, rtol=1e-9, atol=1e-12)


TIES = [4, 1, 0, 3, 2, 1, 5, 1, 1, 2, 2, 3, 1, 2, 2, 3, 5]
FUZZY = partial(ge.multiscale, ge.fuzzy_entropy, scales=2, method="refined")
TRAPS = [
    (ge.rcmse, P, {"scales": 3, "tolerance": 2.25}, [0.693147, 0.619039, 1.252763]),
    (
        ge.rcmse,
        P,
        {"scales": 3, "tolerance": 2.25, "offsets": "full"},
        [0.693147, 0.530628, 1.098612],
    ),
    (ge.mse, P, {"scales": 3, "tolerance": 2.25}, [0.693147, 0.485508, 1.386294]),
    (ge.mse, P, {"scales": 2, "r": 0.7}, [1.446919, 0.693147]),
    (ge.match_counts, P, {"tolerance": 2.5, "delay": 3}, [33, 16]),
    (ge.sample_entropy, np.uint8(P), {"tolerance": 2.5}, 0.693147),
    (ge.sample_entropy, np.float32(P), {"tolerance": 2.5}, 0.693147),
    (ge.sample_entropy, P[::2], {"tolerance": 2.5}, 1.098612),
    (ge.sample_entropy, P[::-1], {"tolerance": 2.5}, 0.713766),
    (ge.sample_entropy, P, {"tolerance": 2}, 0.693147),
    (ge.sample_entropy, P, {"tolerance": 2, "strict": True}, 1.446919),
    (ge.sample_entropy, P, {"tolerance": 0.5}, math.inf),
    (ge.sample_entropy, [-1, 2, 1, 3, 3], {}, math.nan),
    (ge.match_counts, [0, 0, 0, 0, -1e8], {"tolerance": 0.2}, [3, 1]),
    (ge.match_counts, np.float32([-1e8, 0, 0, 0.1, 0.5]), {"tolerance": 0.2}, [1, 0]),
    (ge.rcmse, TIES, {"scales": [3], "tolerance": 1}, [0.336472]),
    (ge.rcmse, np.float32(TIES) + 1000, {"scales": [3], "tolerance": 1}, [0.336472]),
    (FUZZY, P, {"tolerance": 2.25, "power": 1}, [0.580900, 0.573193]),
    (ge.permutation_entropy, [2, 1, 2, 0, 0, 2, 2, 0, 0], {"m": 4, "base": 2}, 2.251629),
]


@pytest.mark.parametrize(("measure", "x", "options", "expected"), TRAPS)
def test_traps(backend, measure, x, options, expected):
    assert_allclose(backend(measure, np.asarray(x), **options), expected, atol=1e-6)


def test_counts_past_32_bits(kernel_backend):
    assert kernel_backend(ge.match_counts, np.zeros(107239)).tolist() == [5_749_833_466] * 2
