"""What holds for every measure of two series, of several channels or of an image."""

from functools import partial

import dask.array as da
import definitions
import jax
import numpy as np
import pytest
import xarray as xr
from conftest import quick_compiles
from numpy.testing import assert_allclose
from signals import noise

import gpuentropy as ge
from gpuentropy.core.measure import MEASURES

TAKES = {
    name: each.takes
    for name, each in MEASURES.items()
    if each.is_built_in and each.takes != "series" and not each.raw
}
VARIANTS = {
    "multivariate_sample_entropy-raw": {"tolerance": 3, "m": [1, 2, 1], "extension": "separate"},
    "multivariate_permutation_entropy-joint": {
        "patterns": "joint",
        "m": [1, 2, 1],
        "delay": [1, 3, 2],
    },
    "multivariate_dispersion_entropy-joint": {
        "patterns": "joint",
        "classes": 2,
        "mapping": "linear",
    },
    "permutation_entropy_2d-oblong": {"m": (1, 3), "delay": 2},
}
WIDER = {
    "espinosa_entropy_2d": {"tolerance": 1.5},
    "multivariate_cosine_similarity_entropy": {"tolerance": 0.3},
}
EVERY = [*TAKES, *VARIANTS]
every = pytest.mark.parametrize("case", EVERY)
SAME_TIMES = ("joint_entropy", "cross_permutation_entropy", "cross_conditional_entropy")


def kind(case):
    return TAKES[case.partition("-")[0]]


def options_of(case):
    wide = {"r": 1.2} if "r" in MEASURES[case.partition("-")[0]].options else {}
    return VARIANTS.get(case) or WIDER.get(case, wide)


def measure_of(case):
    return partial(getattr(ge, case.partition("-")[0]), **options_of(case))


def defined(case, *inputs):
    if kind(case) == "channels" and not case.endswith("raw"):
        inputs = [definitions._standard(*inputs)]
    return getattr(definitions, case.partition("-")[0])(*inputs, **options_of(case))


def inputs_of(case, rows=2):
    if kind(case) == "pair":
        x = noise(rows, 64, seed=1)
        y = 0.5 + x + noise(rows, 64, seed=2)
        return [x, y if case in SAME_TIMES else y[:, :53].copy()]
    if kind(case) == "channels":
        return [noise(rows, 3, 64, seed=3) * [[1], [3], [0.5]] + [[0], [1], [-2]]]
    return [noise(rows, 14, 12, seed=4)]


@every
def test_a_batch_with_gaps_is_its_definition(case, backend):
    """One call has a whole row, a padded one, one with a gap and one with nothing in it."""
    whole, measure = inputs_of(case, 4), measure_of(case)
    broken = [x.copy() for x in whole]
    for x in broken:
        x[3] = x[1, ..., -4:] = np.nan
    broken[0][2, ..., 5] = np.inf
    with ge.use_kernels(backend.kernels):
        found = backend.to_numpy(measure(*map(backend.asarray, broken), nan_policy="omit"))
    assert_allclose(found[0], defined(case, *(x[0] for x in whole)), rtol=1e-9)
    assert np.isnan(found[3])
    assert np.isnan(found[2]) == (case == "cross_spectral_entropy")
    with ge.use_kernels(False):
        assert_allclose(found[2], measure(*(x[2] for x in broken), nan_policy="omit"), rtol=1e-9)
    if not (case == "cross_spectral_entropy" and backend.library == "jax" and not backend.kernels):
        assert_allclose(found[1], defined(case, *(x[1, ..., :-4] for x in whole)), rtol=1e-9)
    if backend.kernels and case != "cross_spectral_entropy":
        assert backend.ran - {"array"}


@every
def test_whole_rows_and_a_row_to_skip(case):
    inputs, measure = inputs_of(case), measure_of(case)
    expected = [defined(case, *row) for row in zip(*inputs, strict=True)]
    assert_allclose(measure(*inputs), expected, rtol=1e-9)
    assert_allclose(measure(*map(da.from_array, inputs)).compute(), expected, rtol=1e-9)
    assert_allclose(measure(*map(xr.DataArray, inputs[:1]), *inputs[1:]), expected, rtol=1e-9)
    assert measure(*(x[:0] for x in inputs)).shape == (0,)
    inputs[-1][(1, *[2] * (inputs[-1].ndim - 1))] = expected[1] = np.nan
    assert_allclose(measure(*inputs), expected, rtol=1e-9)


def coarse_inputs(case, inputs, coarse):
    """Each offset's inputs at scale 2."""
    if kind(case) == "image":
        return [[inputs[0].reshape(7, 2, 6, 2).mean(axis=(1, 3))]]
    if coarse == "time_shift":
        return [[x[..., k::2] for x in inputs] for k in (0, 1)]
    return zip(*(definitions._grains(x, 2, "composite") for x in inputs), strict=True)


@every
def test_scales(case, kernel_backend):
    inputs, measure = inputs_of(case), measure_of(case)
    kinds = (
        ["mean"]
        if kind(case) == "image" or kernel_backend.library != "numpy"
        else ["mean", "time_shift"]
    )
    for coarse in kinds:
        options = {"coarse": coarse, "offsets": "equal" if coarse == "mean" else "full"}
        found = ge.multiscale(
            measure, *map(kernel_backend.asarray, inputs), scales=2, rescale=True, **options
        )
        expected = [
            [
                defined(case, *row),
                np.mean([defined(case, *each) for each in coarse_inputs(case, row, coarse)]),
            ]
            for row in zip(*inputs, strict=True)
        ]
        assert_allclose(kernel_backend.to_numpy(found), expected, rtol=1e-9, err_msg=coarse)


@pytest.mark.parametrize("method", ["plain", "composite", "refined"])
@pytest.mark.parametrize("name", ["cross_sample_entropy", "cross_fuzzy_entropy"])
def test_a_pair_keeps_its_sigma_and_its_ties_through_the_scales(name, method):
    x, y = (np.round(3 * each[0]) for each in inputs_of(name))
    options = {"scales": 3, "method": method, "tolerance": 2}
    expected = definitions.cross_multiscale(
        x * 6, y * 6, measure=name, **options | {"tolerance": 12}
    )
    assert_allclose(ge.multiscale(getattr(ge, name), x, y, **options), expected)
    padded = [np.r_[each, [np.nan] * 7] for each in (x, y)]
    assert_allclose(
        ge.multiscale(getattr(ge, name), *padded, nan_policy="omit", **options), expected
    )


def test_overlapping_squares():
    image = np.round(3 * noise(14, 12))
    expected = definitions.multiscale_2d(
        image * 36, measure="sample_entropy_2d", overlap=True, tolerance=108
    )
    assert_allclose(ge.multiscale(ge.sample_entropy_2d, image, overlap=True, tolerance=3), expected)


@pytest.mark.parametrize("case", [c for c in EVERY if kind(c) == "channels" and "raw" not in c])
def test_one_sensor_s_gain_and_offset_change_nothing(case):
    (x,), measure = inputs_of(case), partial(ge.multiscale, measure_of(case), scales=2)
    assert_allclose(measure(x * [[1], [1e-9], [40]] + [[7], [0], [-300]]), measure(x), rtol=1e-9)


@every
@pytest.mark.gpu
def test_the_gradient_in_jax(case):
    inputs, measure = [x[0] for x in inputs_of(case)], partial(measure_of(case), nan_policy="omit")
    directions = [noise(*x.shape, seed=5) for x in inputs]
    if case != "cross_spectral_entropy":
        inputs[0][..., 5] = np.nan

    def relaxed(inputs, temperature):
        return ge.differentiable(measure, temperature=temperature, value="smooth")(*inputs)

    def moved(step):
        return [x + step * direction for x, direction in zip(inputs, directions, strict=True)]

    with jax.enable_x64(True), quick_compiles():
        both = jax.jit(jax.value_and_grad(relaxed))
        slope = sum(map(np.vdot, both(inputs, 0.2)[1], directions))
        assert abs(slope) > 1e-9
        assert_allclose(
            slope, (both(moved(1e-7), 0.2)[0] - both(moved(-1e-7), 0.2)[0]) / 2e-7, rtol=1e-3
        )
        assert_allclose(both(inputs, 1e-7)[0], measure(*inputs), rtol=0.03)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ge.joint_entropy(noise(50), noise(40)), "lengths must be equal, not 50 and 40"),
        (lambda: ge.multiscale(ge.joint_entropy, noise(50)), "takes two series"),
        (lambda: ge.multiscale(ge.sample_entropy, noise(50), 3), "takes no y"),
        (lambda: ge.multivariate_sample_entropy(noise(3, 50), m=[1, 2]), "each of the 3 channels"),
        (lambda: ge.multivariate_dispersion_entropy(noise(40, 50), m=4), "number of subsets"),
        (lambda: ge.sample_entropy_2d(noise(50)), r"must be \(\.\.\., row, column\)"),
        (lambda: ge.multiscale(ge.sample_entropy_2d, noise(8, 50)), "need 9 rows and 9 columns"),
        (
            lambda: ge.multiscale(ge.sample_entropy_2d, noise(9, 9), coarse="std"),
            "means of squares",
        ),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
