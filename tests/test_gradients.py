"""Gradients through `differentiable`, and of the measures that are smooth already."""

import itertools
from functools import partial

import jax
import jax.numpy as jnp
import naive
import numpy as np
import optax
import pytest
from conftest import quick_compiles
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from signals import noise

import gpuentropy as ge

pytestmark = pytest.mark.gpu

Y = noise(30, seed=1)
MEASURES = {
    "sample": partial(ge.sample_entropy, r=0.5),
    "approximate": partial(ge.approximate_entropy, r=0.5, delay=2),
    "cross": partial(ge.cross_sample_entropy, y=Y, r=0.5),
    "fuzzy": partial(ge.fuzzy_entropy, power=1.5),
    "slope": partial(ge.slope_entropy, delta=0.1),
    "permutation": partial(ge.permutation_entropy, weighted=True),
    "dispersion": partial(ge.dispersion_entropy, m=2, classes=3, reverse=True),
    "multiscale": partial(ge.multiscale, ge.permutation_entropy, scales=[2], method="refined"),
    "wrcmse": partial(ge.wrcmse, scales=[2], r=0.5, weights=dict.fromkeys(ge.STATISTICS, 1)),
    "cmwrsle": partial(ge.cmwrsle, scales=[2], rescale=True),
}
every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
smooth = partial(ge.differentiable, value="smooth")


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64(True), quick_compiles():
        yield


@every_measure
def test_gradients_match_finite_differences(measure):
    check_grads(jax.jit(smooth(measure)), (noise(40),), order=1, eps=1e-6, atol=1e-6, rtol=1e-5)


@every_measure
def test_the_smooth_value_tends_to_the_exact_one(measure):
    x = noise(40)
    assert_allclose(smooth(measure, temperature=1e-7)(x), measure(x), atol=1e-6)


@every_measure
def test_exact_values_and_finite_gradients_on_awkward_series(measure):
    """Ties, a constant, zeros, no matches at all, and a gap: in float32, where much underflows."""
    x = np.float32(
        [noise(40), np.round(noise(40)), np.full(40, 0.1), np.zeros(40), 1.5 ** np.arange(40)]
    )
    x = np.vstack([x, np.where(np.arange(40) == 7, np.nan, x[0])])

    def loss(x, temperature):
        values = ge.differentiable(measure, temperature=temperature)(x)
        return jnp.nansum(values), values

    with jax.enable_x64(False):
        gradients, values = jax.jit(jax.grad(loss, (0, 1), has_aux=True))(x, 0.2)
        plain = np.asarray(measure(jnp.asarray(x)))
    assert_allclose(np.asarray(values)[np.isfinite(plain)], plain[np.isfinite(plain)], rtol=1e-6)
    assert np.isnan(values[-1]).all()
    assert all(np.isfinite(gradient).all() for gradient in gradients)
    assert gradients[0][0].any()
    assert np.abs(gradients[0][1:4]).max() < 1e3
    assert not gradients[0][-1].any()


def test_the_relaxed_match():
    x, tolerance, temperature = noise(300), 0.3, 0.25
    templates = naive.vectors(x, 3, 2)
    close = expit((1 - np.abs(templates[:, None] - templates) / tolerance) / temperature)
    expected = naive.log_ratio([np.triu(close[..., :k].prod(axis=-1), 1).sum() for k in (2, 3)])
    relaxed = smooth(ge.sample_entropy, temperature=temperature)
    assert_allclose(relaxed(x, tolerance=tolerance, delay=2), expected)


def test_the_relaxed_symbol():
    x = noise(50)
    rises, width = np.diff(x), 0.2 * x.std()
    above = [1, *(expit((rises - cut * x.std()) / width) for cut in (-1, -0.1, 0.1, 1)), 0]
    symbols = np.array([low - high for low, high in itertools.pairwise(above)])
    counts = dict(enumerate((symbols[:, :-1] @ symbols[:, 1:].T).ravel()))
    assert_allclose(smooth(ge.slope_entropy)(x, delta=0.1), naive.pattern_entropy(counts, 25))


def test_the_relaxed_permutation():
    x = noise(50)
    vectors, pairs = (
        naive.vectors(x, 4, 1) / (0.2 * x.std()),
        list(itertools.combinations(range(4), 2)),
    )
    shares = np.array(
        [
            np.prod([expit(vectors[:, order[j]] - vectors[:, order[i]]) for i, j in pairs], axis=0)
            for order in itertools.permutations(range(4))
        ]
    )
    counts = dict(enumerate((shares / shares.sum(axis=0)).sum(axis=1)))
    assert_allclose(smooth(ge.permutation_entropy)(x, m=4), naive.pattern_entropy(counts, 24))


def test_the_exact_value_has_the_relaxed_gradient():
    x = noise(300)
    gradient = jax.grad(ge.differentiable(ge.sample_entropy))(x)
    assert_allclose(gradient, jax.grad(smooth(ge.sample_entropy))(x))


def test_without_matches_the_value_is_the_relaxed_one():
    x = noise(20)
    assert not np.isfinite(ge.sample_entropy(x, r=0.1))
    value, gradient = jax.value_and_grad(ge.differentiable(partial(ge.sample_entropy, r=0.1)))(x)
    assert_allclose(value, smooth(ge.sample_entropy)(x, r=0.1))
    assert np.isfinite(value) and np.isfinite(gradient).all() and gradient.any()


PARAMETERS = {
    "r": lambda x, p: smooth(ge.sample_entropy)(x, r=p),
    "tolerance": lambda x, p: ge.fuzzy_entropy(x, tolerance=p),
    "gamma and delta": lambda x, p: smooth(ge.slope_entropy)(x, gamma=3 * p, delta=p),
    "weights": lambda x, p: ge.wrcmse(x, scales=1, r=0.5, weights={"rms": 1, "kurtosis": p}),
    "temperature": lambda x, p: smooth(ge.dispersion_entropy, temperature=p)(x),
}


@pytest.mark.parametrize("function", PARAMETERS.values(), ids=PARAMETERS)
def test_parameters_can_be_learned_beside_a_bad_series(function):
    x = np.array([noise(40), np.full(40, np.nan)])
    loss = jax.jit(lambda p: function(x, p)[0].sum())
    assert abs(jax.grad(loss)(0.3)) > 1e-3
    check_grads(loss, (0.3,), order=1, modes=["rev"], eps=1e-6)


@pytest.mark.parametrize("name", ["sample", "slope"])
def test_hessian_and_vmap(name):
    relaxed, x = smooth(MEASURES[name]), noise(2, 20)
    gradient = jax.jit(jax.grad(relaxed))
    step = 1e-6 * np.eye(20)[3]
    slope = (gradient(x[0] + step) - gradient(x[0] - step)) / 2e-6
    assert_allclose(jax.jit(jax.hessian(relaxed))(x[0])[3], slope, atol=1e-6)
    assert_allclose(jax.vmap(gradient)(x), [gradient(row) for row in x], atol=1e-12)


def test_wrappers_count_as_their_measure_at_many_scales():
    x, relaxed = noise(60), smooth(partial(ge.sample_entropy, r=0.5))
    values = ge.multiscale(relaxed, x, scales=[2], method="refined")
    assert_array_equal(values, smooth(ge.rcmse)(x, scales=[2], r=0.5))


def test_statistics_differentiate_as_they_are():
    statistics = jax.jit(partial(ge.multiscale_statistics, scales=[2]))
    check_grads(statistics, (noise(30),), order=1, eps=1e-6)


@pytest.mark.parametrize("kernels", [True, False])
@pytest.mark.parametrize("measure", [ge.sample_entropy, ge.permutation_entropy])
def test_a_counting_measure_refuses_a_gradient(measure, kernels):
    x = noise(40)
    with ge.use_kernels(kernels):
        with pytest.raises(TypeError, match=r"differentiable\(measure\).*stop_gradient"):
            jax.grad(jax.jit(measure))(x)
        with_metric = jax.grad(lambda x: (x.sum(), measure(jax.lax.stop_gradient(x))), has_aux=True)
        assert_allclose(jax.jit(with_metric)(x)[1], measure(x))


def test_refusals():
    with pytest.raises(TypeError, match="returns an entropy"):
        ge.differentiable(ge.match_counts)
    with pytest.raises(ValueError, match="above 0, not 0"):
        ge.differentiable(ge.sample_entropy, temperature=0)
    with pytest.raises(ValueError, match="'smooth'"):
        ge.differentiable(ge.sample_entropy, value="soft")
    with pytest.raises(ValueError, match="smaller m"):
        ge.differentiable(ge.slope_entropy)(noise(40), m=12)
    assert np.isnan(jax.jit(lambda t: smooth(ge.slope_entropy, temperature=t)(noise(40)))(-1.0))


@pytest.mark.parametrize("kernels", [True, False])
def test_the_backward_pass_needs_linear_memory(kernels):
    gradient = jax.jit(jax.grad(ge.differentiable(ge.sample_entropy)))
    with ge.use_kernels(kernels):
        compiled = gradient.lower(jax.ShapeDtypeStruct([20_000], np.float64)).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 100e6


@pytest.mark.parametrize("measure", [ge.sample_entropy, ge.slope_entropy])
def test_descent_brings_the_exact_entropy_to_a_target(measure):
    x = noise(400)
    target, entropy = measure(x) - 0.4, ge.differentiable(measure)
    optimiser = optax.adam(optax.linear_schedule(0.02, 0, 150))

    @jax.jit
    def step(x, state):
        gradient = jax.grad(lambda x: (entropy(x) - target) ** 2)(x)
        updates, state = optimiser.update(gradient, state)
        return x + updates, state

    x, state = jnp.asarray(x), optimiser.init(x)
    for _ in range(150):
        x, state = step(x, state)
    assert abs(measure(np.asarray(x)) - target) < 0.01


def test_cooling_finds_the_flat_band_of_slope_entropy():
    """Noise can gain 0.4 nats only from flat slopes, since without them ln 16 is the most."""
    x = noise(4, 400)
    targets = ge.slope_entropy(x) + 0.4
    assert (targets > np.log(16)).all()
    optimiser = optax.adam(optax.cosine_decay_schedule(0.02, 300))

    def loss(x, temperature):
        misses = ge.differentiable(ge.slope_entropy, temperature=temperature)(x) - targets
        return (misses**2).sum(), abs(misses)

    def step(carried, temperature):
        gradient, misses = jax.grad(loss, has_aux=True)(carried[0], temperature)
        updates, state = optimiser.update(gradient, carried[1])
        return (carried[0] + updates, state), misses

    _, misses = jax.lax.scan(step, (x, optimiser.init(x)), np.geomspace(0.2, 0.002, 300))
    assert (misses.min(axis=0) < 0.01).all()
