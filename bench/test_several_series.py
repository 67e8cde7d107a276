"""The measures of pairs, channels and images on one thread, beside the fastest peer."""

import io
import math
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage, stats

import gpuentropy as ge

eh, ordpy = map(pytest.importorskip, ("EntropyHub", "ordpy"))

RANDOM = np.random.default_rng(0)
INPUTS = {
    "pair": list(RANDOM.normal(size=(2, 200, 2048))),
    "channels": [stats.zscore(RANDOM.normal(size=(200, 3, 2048)), axis=-1)],
    "image": [100 * ndimage.gaussian_filter(RANDOM.normal(size=(200, 64, 64)), (0, 1, 1))],
}
EACH = {"m": np.full(3, 2), "tau": np.full(3, 1)}
NATS = {"Logx": math.e}


def t(*inputs):
    return 0.2 * np.std(inputs)


# Our options, the least ratio of times, and the peer's call.
RACES = {
    "cross_approximate_entropy": ({}, 100, lambda x, y: eh.XApEn(y, x, r=t(x, y))[0][-1]),
    "cross_k2_entropy": ({}, 100, lambda x, y: eh.XK2En(x, y, r=t(x, y))[0][-1]),
    "cross_fuzzy_entropy": ({}, 20, lambda x, y: eh.XFuzzEn(x, y, r=(t(x, y) ** 2, 2))[0][-1]),
    "cross_distribution_entropy": (
        {},
        20,
        lambda x, y: eh.XDistEn(x, y, Bins=512, Norm=False, **NATS)[0],
    ),
    "cross_permutation_entropy": ({}, 10, lambda x, y: eh.XPermEn(x, y, m=3)),
    "cross_conditional_entropy": ({}, 10, lambda x, y: eh.XCondEn(x, y, c=6)[0][-1]),
    "cross_spectral_entropy": (
        {"n_fft": 4375, "center": False, "fold": False},
        2,
        lambda x, y: eh.XSpecEn(x, y, N=4375, Norm=False)[0],
    ),
    "joint_entropy": ({}, 10, lambda x, y: stats.entropy(np.histogram2d(x, y, 10)[0].ravel())),
    "permutation_js_distance": (
        {"normalize": True},
        10,
        lambda x, y: ordpy.permutation_js_distance([x, y], dx=3),
    ),
    "multivariate_sample_entropy": (
        {"templates": "full", "r": 0.5},
        200,
        lambda x: eh.MvSampEn(x.T, **EACH, r=0.5)[0],
    ),
    "multivariate_fuzzy_entropy": (
        {"templates": "full"},
        20,
        lambda x: eh.MvFuzzEn(x.T, **EACH, r=(0.04, 2))[0],
    ),
    "multivariate_cosine_similarity_entropy": (
        {},
        100,
        lambda x: eh.MvCoSiEn(x.T, **EACH, **NATS)[0],
    ),
    "multivariate_dispersion_entropy": (
        {},
        10,
        lambda x: eh.MvDispEn(x.T, **EACH, c=6, Methodx="v2")[0][-1],
    ),
    "multivariate_permutation_entropy": (
        {"normalize": True},
        10,
        lambda x: ordpy.permutation_entropy(x, dx=3),
    ),
    "sample_entropy_2d": ({"strict": True}, 100, lambda x: eh.SampEn2D(x, m=2, r=t(x))[0]),
    "espinosa_entropy_2d": ({}, 100, lambda x: eh.EspEn2D(x, m=3, r=20, ps=0.7)),
    "fuzzy_entropy_2d": ({}, 20, lambda x: eh.FuzzEn2D(x, m=2, r=(t(x) ** 2, 2))),
    "distribution_entropy_2d": (
        {"normalize": True},
        20,
        lambda x: eh.DistEn2D(x, m=2, Bins=512, Norm=3, **NATS),
    ),
    "dispersion_entropy_2d": ({}, 10, lambda x: eh.DispEn2D(x, m=2, c=6)[0]),
    "permutation_entropy_2d": (
        {"normalize": True},
        10,
        lambda x: ordpy.permutation_entropy(x, dx=2, dy=2),
    ),
    "statistical_complexity_2d": ({}, 10, lambda x: ordpy.complexity_entropy(x, dx=2, dy=2)[1]),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", RACES)
def test_one_thread(name, race, target, monkeypatch):
    monkeypatch.setitem(vars(np), "NaN", np.nan)  # EntropyHub needs these two, which NumPy 2 lacks
    monkeypatch.setitem(vars(np), "math", math)
    (options, ratio, peer), measure = RACES[name], getattr(ge, name)
    rows = 200 if ratio <= 10 else 4
    inputs = [x[:rows] for x in INPUTS[measure.measure.takes]]
    ours, theirs = partial(measure, *inputs, **options), partial(peer, *(x[0] for x in inputs))
    with ge.use_threads(1), redirect_stdout(io.StringIO()):
        assert_allclose(ours()[0], theirs(), rtol=1e-6)
        mine, its = race(ours, theirs, rounds=2)
    target(its / (mine / rows), "times the peer", at_least=ratio)
