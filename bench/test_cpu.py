"""Speed on the CPU, as ratios: to the peers on one thread, to one thread, and to NumPy."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recordings import ABSENT, RECORDINGS, load_signal

import gpuentropy as ge
from gpuentropy.benchmark.cases import HEADLINE, WINDOW, Case, feature
from gpuentropy.benchmark.contenders import CONTENDERS
from gpuentropy.core.settings import thread_count

R = 0.15
RCMSE, CMWRSLE = (feature(name, **options) for name, options in HEADLINE.items())
SAMPLE = feature("sample_entropy", r=R)

# Our case, the peer, how many of the series it takes, and the least ratio of times a series.
RACES = {
    "rcmse": (Case(RCMSE, batch=200), "antropy", 10, 40),
    "sample-batch": (Case(SAMPLE, batch=1000), "antropy", 20, 100),
    "sample-1e5": (Case(SAMPLE, length=100_000), "antropy", 1, 80),
    "sample-256": (Case(SAMPLE, length=256), "antropy", 1, 1),
    "sample-64": (Case(SAMPLE, length=64), "antropy", 1, 1),
    "cmwrsle": (Case(CMWRSLE, batch=200), "EntropyHub", 2, 600),
    "permutation-3": (Case(feature("permutation_entropy"), batch=1000), "antropy", 1000, 4),
    "permutation-64": (Case(feature("permutation_entropy"), length=64), "antropy", 1, 1),
    "permutation-5": (Case(feature("permutation_entropy", m=5), batch=1000), "antropy", 200, 4),
    "dispersion": (Case(feature("dispersion_entropy"), batch=1000), "neurokit2", 20, 100),
    "approximate": (Case(feature("approximate_entropy", r=R), batch=200), "antropy", 10, 40),
    "fuzzy": (Case(feature("fuzzy_entropy", r=R), batch=10), "neurokit2", 2, 10),
    "fuzzy-power-1": (Case(feature("fuzzy_entropy", r=R, power=1), batch=10), "neurokit2", 2, 10),
}
SIGNALS = [
    "noise",
    *(
        pytest.param(name, marks=pytest.mark.skipif(bool(ABSENT), reason=ABSENT or ""))
        for name in RECORDINGS
    ),
]


def noise(rows, length=WINDOW):
    return load_signal("noise").samples(rows, length)


def eased(ratio, signal):
    """On a recording, a ratio must hold within a factor of two. No peer may ever be faster."""
    return ratio if signal == "noise" else max(ratio / 2, 1)


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("name", RACES)
def test_one_thread(name, signal, peer, race, target):
    case, peer_name, rows, ratio = RACES[name]
    rival = peer(peer_name)
    x = load_signal(signal).samples(case.batch, case.length)
    few = x[:: case.batch // rows].copy()
    theirs = partial(rival.function(case.feature), few)
    ours = partial(getattr(ge, case.feature.name), x, **case.feature.options)
    with ge.use_threads(1), rival.settings("float64"):
        error = 1e-6 + rival.slack(case.feature)
        assert_allclose(rival.computes(case.feature)(few), theirs(), rtol=error)
        assert_allclose(ours().reshape(len(x), -1)[:: case.batch // rows], case.feature(few))
        mine, its = race(ours, theirs, rounds=2 if case.length > WINDOW else 5)
    figure = (its / len(few)) / (mine / len(x))
    target(figure, f"times {peer_name}", at_least=eased(ratio, signal))


@pytest.mark.parametrize("signal", SIGNALS)
def test_cross_on_one_thread(signal, peer, race, target):
    x = load_signal(signal).samples(300, WINDOW)
    x, y = x[:-1], x[1:]
    pairs = [(x[k], y[k], R * np.std([x[k], y[k]])) for k in (75, 225)]
    cross = peer("EntropyHub").module.XSampEn

    def theirs():
        return [cross(a, b, m=2, r=tolerance) for a, b, tolerance in pairs]

    with ge.use_threads(1):
        # Its shorter templates include the last one, so only the longer ones' counts compare.
        counts = ge.cross_match_counts(x, y, r=R)
        assert_array_equal(counts.length_m_plus_1[[75, 225]], [each[1][-1] for each in theirs()])
        ours = partial(ge.cross_sample_entropy, x, y, r=R)
        with np.errstate(all="ignore"):
            assert_allclose(ours(), np.log(counts.length_m / counts.length_m_plus_1), atol=1e-12)
        mine, its = race(ours, theirs, rounds=3)
    figure = (its / len(pairs)) / (mine / len(x))
    target(figure, "times EntropyHub", at_least=eased(500, signal))


@pytest.mark.parametrize(
    ("length", "m", "delay", "r"),
    [(67, 2, 1, 0.5), (250, 1, 1, 0.05), (999, 6, 1, 1.0), (999, 2, 7, 0.2), (3001, 3, 2, 1.0)],
)
def test_cross_for_one_pair(length, m, delay, r, peer, race, target):
    """It is no feature by name, so the sweep cannot vary it."""
    x, y = noise(2, length)
    tolerance = r * np.std([x, y])
    ours = partial(ge.cross_match_counts, x, y, m=m, delay=delay, r=r)
    theirs = partial(peer("EntropyHub").module.XSampEn, x, y, m=m, tau=delay, r=tolerance)
    assert ours().length_m_plus_1 == theirs()[1][-1] > 0
    with ge.use_threads(1):
        mine, its = race(ours, theirs, rounds=2)
    target(its / mine, "times EntropyHub", at_least=1)


@pytest.mark.skipif(thread_count() < 2, reason="there is one core")
@pytest.mark.parametrize(
    ("case", "gain"),
    [
        pytest.param(Case(RCMSE, batch=1000), 1.8, id="rcmse"),
        pytest.param(Case(RCMSE, batch=256), 1.8, id="rcmse-256"),
        pytest.param(Case(RCMSE, batch=300), 1.8, id="rcmse-300"),
        pytest.param(Case(CMWRSLE, batch=2000), 1.7, id="cmwrsle"),
        pytest.param(Case(SAMPLE, length=10**6), 1.7, id="sample-1e6"),
    ],
)
def test_two_threads(case, gain, race, target):
    x = case.samples()

    def on(threads):
        with ge.use_threads(threads):
            return case.feature(x)

    assert_array_equal(on(2), on(1))
    two, one = race(partial(on, 2), partial(on, 1), rounds=3)
    target(one / two, "times one thread", at_least=gain)


def test_jit_of_vmap(race, target):
    jax, x = pytest.importorskip("jax"), noise(500)
    with jax.enable_x64(True), ge.use_threads(1):
        jitted = jax.jit(jax.vmap(partial(ge.rcmse, r=R)))
        sent = jax.device_put(x, jax.devices("cpu")[0])
        assert_array_equal(jitted(sent), ge.rcmse(x, r=R))
        ours, numpy = race(lambda: jitted(sent).block_until_ready(), lambda: ge.rcmse(x, r=R))
    target(ours / numpy, "of NumPy's time", at_most=1.15)


@pytest.mark.parametrize("name", ["numpy", "jax"])
def test_wrcmse(name, race, target):
    pytest.importorskip(name)
    backend, x = CONTENDERS[name](), noise(500)
    with backend.settings("float64"), ge.use_threads(1):
        sent = backend.send(x)
        weighted, plain = (
            partial(backend.function(each), sent) for each in (feature("wrcmse", r=R), RCMSE)
        )
        rms = ge.multiscale_statistics(x)[..., ge.STATISTICS.index("rms")]
        assert_allclose(backend.fetch(weighted()), backend.fetch(plain()) * rms)
        ours, rcmse = race(weighted, plain)
    target(ours / rcmse, "of RCMSE's time", at_most=1.25)
