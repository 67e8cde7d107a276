"""Speed on a GPU, with the data on the device. Absolute times are asserted only on an H100."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from feeding import FEEDS
from numpy.testing import assert_allclose
from on_gpu import REHEARSAL, checked, sized

import gpuentropy as ge
from gpuentropy.benchmark.cases import HEADLINE, WINDOW, Case, feature
from gpuentropy.benchmark.memory import device_peak
from gpuentropy.benchmark.meter import agree
from gpuentropy.core.arrays import namespace

R = 0.15
RCMSE, CMWRSLE = (
    Case(feature(name, **options), batch=32_768, dtype="float32")
    for name, options in HEADLINE.items()
)

# The case, and the most microseconds for each of its series.
TIMES = {
    "rcmse": (RCMSE, 1.2),
    "rcmse-float64": (replace(RCMSE, dtype="float64"), 2.3),
    "rcmse-10000": (replace(RCMSE, length=10_000, batch=8192), 15),
    "rcmse-one-window": (replace(RCMSE, batch=1), 1000),
    "cmwrsle": (CMWRSLE, 0.3),
    "sample-1e6": (Case(feature("sample_entropy", r=R), length=10**6, dtype="float32"), 6000),
}
EVERYDAY = {
    "permutation-3": Case(feature("permutation_entropy"), batch=32_768),
    "permutation-5": Case(feature("permutation_entropy", m=5), batch=32_768),
    "dispersion": Case(feature("dispersion_entropy"), batch=32_768),
    "approximate": Case(feature("approximate_entropy", r=R), batch=1024),
    "fuzzy": Case(feature("fuzzy_entropy", r=R), batch=1024),
}


def dense_rcmse(x):
    """As one would write it with no kernel: a matrix of every pair, for each coarse series."""
    xp, values = namespace(x), []
    tolerance = R * x.std(axis=1)[:, None, None, None]
    for scale in range(1, 21):
        y = ge.coarse_grain(x, scale)
        close = abs(y[..., :, None] - y[..., None, :]) <= tolerance
        shorter = close[..., :-2, :-2] & close[..., 1:-1, 1:-1]
        longer = shorter & close[..., 2:, 2:]
        b, a = (hits.sum(axis=(1, 2, 3)) - scale * hits.shape[-1] for hits in (shorter, longer))
        values.append(xp.log(b / a))
    return xp.stack(values, axis=1)


def by_arrays(call):
    with ge.use_kernels(False):
        return call()


@pytest.mark.parametrize("name", TIMES)
def test_time_on_a_gpu(name, cupy, race, target, not_an_h100):
    case, most = TIMES[name]
    (seconds,) = race(checked(cupy, case))
    target(seconds / case.batch * 1e6, "µs a series", at_most=most, unless=not_an_h100)


@pytest.mark.parametrize("library", ["cupy", "jax"])
@pytest.mark.parametrize(("name", "batch"), [("rcmse", 64), ("cmwrsle", 4096)])
def test_beside_plain_array_code(name, batch, library, cupy, request, race, target):
    """Plain code has a smaller batch, because it needs far more memory."""
    backend, case = request.getfixturevalue(library), TIMES[name][0]
    few = replace(case, batch=batch)
    if name == "rcmse":
        plain = checked(backend, few, backend.function(dense_rcmse))
    else:
        plain = partial(by_arrays, by_arrays(partial(checked, backend, few)))
    ours, theirs = race(checked(cupy, case), plain, rounds=3)
    target(theirs / batch / (ours / case.batch), "times as fast", at_least=5)


@pytest.mark.parametrize(("name", "most"), [("rcmse", 2.0), ("cmwrsle", 1.5)])
def test_extract_from_ordinary_host_memory(race, target, not_an_h100, name, most):
    piece, copies = sized(replace(RCMSE, batch=1024)).samples(), 2 if REHEARSAL else 512
    samples = np.tile(piece.ravel(), copies)

    def run():
        features = {name: HEADLINE[name]}
        return ge.extract(samples, features, window=WINDOW, backend="cupy", progress=False)

    table = run().iloc[:, 3:].to_numpy()
    expected = np.tile(getattr(ge, name)(piece, **HEADLINE[name]), (copies, 1))
    assert_allclose(table, expected, rtol=0.02)  # a borderline pair shows at the coarsest scales
    (seconds,) = race(run)
    target(seconds / len(table) * 1e6, "µs a window", at_most=most, unless=not_an_h100)


@pytest.mark.parametrize("kind", ["npy", "wav", "hdf5", "parquet"])
def test_extract_from_a_file(kind, race, target, not_an_h100, tmp_path):
    """Both features of 256,000 windows, to Parquet. Every channel repeats the same few."""
    feed, piece = FEEDS[kind], sized(replace(RCMSE, batch=1000)).samples()
    piece = np.round(piece * 2**12) / 2**15  # which 16-bit audio holds exactly
    copies = 1 if REHEARSAL else 256 // feed.channels
    source = tmp_path / f"samples{feed.suffix}"
    feed.write(source, np.tile(piece.ravel(), (feed.channels, copies)))
    options = {"window": WINDOW, "dtype": "float32", "backend": "cupy", "progress": False}
    output = {"output": tmp_path / "table.parquet", "overwrite": True}
    run = partial(ge.extract, source, HEADLINE, **options, **output)

    table = pd.read_parquet(run()).filter(regex="|".join(HEADLINE)).to_numpy()
    expected = np.hstack([getattr(ge, name)(piece, **HEADLINE[name]) for name in HEADLINE])
    assert_allclose(table, np.tile(expected, (feed.channels * copies, 1)), rtol=0.02)
    (seconds,) = race(run, rounds=1)
    source.unlink()
    target(seconds / len(table) * 1e6, "µs a window", at_most=2.5, unless=not_an_h100)


@pytest.mark.parametrize("name", ["rcmse", "cmwrsle", "sample-1e6"])
def test_jit_of_vmap_on_a_gpu(name, cupy, jax, race, target):
    case, _ = TIMES[name]
    measure = partial(getattr(ge, case.feature.name), **case.feature.options)
    jitted = jax.jax.jit(jax.jax.vmap(measure))
    through_jax = checked(jax, case, lambda x: jitted(x).block_until_ready())
    ours, direct = race(through_jax, checked(cupy, case))
    target(ours / direct, "of CuPy's time", at_most=1.1)


@pytest.mark.parametrize("library", ["cupy", "jax"])
def test_wrcmse_on_a_gpu(library, request, race, target):
    backend = request.getfixturevalue(library)
    weighted = replace(RCMSE, feature=feature("wrcmse", r=R))
    ours, plain = race(checked(backend, weighted), checked(backend, RCMSE))
    target(ours / plain, "of RCMSE's time", at_most=1.25)


@pytest.mark.parametrize("name", EVERYDAY)
def test_kernels_on_a_gpu(name, cupy, race, target):
    call = checked(cupy, replace(EVERYDAY[name], dtype="float32"))
    assert agree(by_arrays(call).get(), call().get(), "float32")
    kernels, arrays = race(call, partial(by_arrays, call), rounds=3)
    target(arrays / kernels, "times array operations", at_least=5)


def test_cross_kernels_on_a_gpu(cupy, race, target):
    def against_the_next(x):
        return ge.cross_sample_entropy(x[:-1], x[1:], r=R)

    x = sized(replace(RCMSE, batch=1025)).samples()
    call = partial(cupy.function(against_the_next), cupy.send(x))
    for values in (call(), by_arrays(call)):
        assert agree(values.get(), against_the_next(x), "float32")
    kernels, arrays = race(call, partial(by_arrays, call), rounds=3)
    target(arrays / kernels, "times array operations", at_least=5)


@pytest.mark.parametrize("name", ["rcmse", "cmwrsle"])
def test_memory_of_100_000_overlapping_windows_on_a_gpu(name, cupy, benchmark, target):
    measure = partial(getattr(ge, name), **HEADLINE[name])
    windows = 10 if REHEARSAL else 100_000
    x = replace(RCMSE, length=WINDOW + 16 * (windows - 1), batch=1).samples()[0]
    view = ge.sliding_windows(cupy.send(x), WINDOW, hop=16)
    assert len(view) == windows
    expected = measure(ge.sliding_windows(x, WINDOW, hop=16)[::9999])
    assert agree(measure(view).get()[::9999], expected, "float32")
    call = partial(cupy.function(measure), view)
    peak = benchmark.pedantic(device_peak, (cupy.cp, call))
    target(peak / 1e6, "MB", at_most=300)


def test_memory_of_one_long_series_on_a_gpu(cupy, benchmark, target):
    peak = benchmark.pedantic(device_peak, (cupy.cp, checked(cupy, TIMES["sample-1e6"][0])))
    target(peak / 1e6, "MB", at_most=300)


@pytest.fixture
def gradient(jax):
    """The compiled value and gradient of 4,096 windows, and the windows."""
    smooth = ge.differentiable(partial(ge.sample_entropy, r=R), value="smooth")
    function = jax.jax.jit(jax.jax.vmap(jax.jax.value_and_grad(smooth)))
    x = sized(replace(RCMSE, batch=4096)).samples()
    compiled = function.lower(sent := jax.send(x)).compile()
    on_cpu = function(jax.jax.device_put(x[:2], jax.jax.devices("cpu")[0]))
    for found, expected in zip(compiled(sent), on_cpu, strict=True):
        assert_allclose(np.asarray(found)[:2], expected, atol=1e-3 * np.abs(expected).max())
    return compiled, sent


def test_gradient_time_on_a_gpu(gradient, jax, race, target, not_an_h100):
    compiled, x = gradient
    (seconds,) = race(lambda: jax.jax.block_until_ready(compiled(x)))
    target(seconds / len(x) * 1e6, "µs a window", at_most=10, unless=not_an_h100)


def test_gradient_memory_on_a_gpu(gradient, cupy, jax, benchmark, target):
    compiled, x = gradient
    plan = benchmark.pedantic(compiled.memory_analysis)
    held = plan.temp_size_in_bytes + plan.output_size_in_bytes
    held += device_peak(cupy.cp, lambda: jax.jax.block_until_ready(compiled(x)))  # the kernels' own
    target(held / len(x) / 1e6, "MB a window", at_most=3)
