import numpy as np
import pytest
from scipy.integrate import solve_ivp

import gpuentropy as ge
from gpuentropy.datasets import mansoux, pink_noise, simulate_compressor, white_noise

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run():
    return simulate_compressor(seed=0)


def pressure_rise(flow):
    """Eq. 8, with its misprint corrected."""
    branches = [
        [12.117, -2.423, 0.221],
        [-49.624, 39.509, -6.413, 0.395],
        [-10.0695, 9.430, -1.184],
    ]
    low, middle, high = (np.polyval(branch, flow) for branch in branches)
    return np.select([flow < 0.1, flow <= 0.4], [low, middle], high)


def test_the_kernel_follows_the_equations_into_stall():
    points, angle = 17, 2 * np.pi / 17
    E, A = np.full((points, points), 6.66 / points), np.zeros((points, points))
    for i, j in np.ndindex(points, points):
        for n in range(1, 9):
            E[i, j] += 2 / points * (1.75 / n + 1.29) * np.cos(n * (i - j) * angle)
            A[i, j] -= 2 * 0.68 / points * n * np.sin(n * (i - j) * angle)
    push = np.random.default_rng(0).normal(0, 0.02, points)

    def rates(_, state):
        flow, pressure = state[:-1], state[-1]
        change = np.linalg.solve(E, -A @ flow + pressure_rise(flow) - pressure + push)
        return [*change, (flow.mean() - np.sqrt(2 * pressure / 10)) / (4 * 6.66 * 0.1**2)]

    flows = mansoux.simulate(np.full(1000, 10.0), np.tile(push, (1000, 1)), 0.01)
    times = 2 * np.pi * 0.01 * np.arange(1000)
    start = [*flows[0], 5 * flows[0, 0] ** 2]
    solved = solve_ivp(rates, times[[0, -1]], start, t_eval=times, rtol=1e-9, atol=1e-11)
    assert flows.min() < 0.1 < 0.4 < flows.max()  # every branch of the characteristic is met
    np.testing.assert_allclose(flows[:60], solved.y[:-1].T[:60], atol=1e-8)
    # Rounding leaves Eq. 8 a step of 0.002 between branches, which fixed time steps cannot locate.
    np.testing.assert_allclose(flows, solved.y[:-1].T, atol=1e-4)


def test_inception_starts_at_the_peak_of_the_characteristic():
    flows = np.linspace(0.3, 0.6, 300_001)
    peak = flows[pressure_rise(flows).argmax()]
    assert 2 * pressure_rise(peak) / peak**2 == pytest.approx(mansoux.PEAK_THROTTLE, abs=1e-4)


def test_stall_comes_on_time_for_twenty_seeds():
    stalls = [simulate_compressor(seed=seed).stall_time for seed in range(20)]
    assert 2900 <= min(stalls) < max(stalls) <= 2917


def test_a_run_has_three_stages_in_order(run):
    assert {len(field) for field in vars(run).values()} == {60_000}
    assert run.time[[0, 1, -1]].tolist() == [0, 0.05, 2999.95]
    assert run.flow[0] == pytest.approx(0.530449, abs=1e-6)
    changes = np.flatnonzero(run.stage[1:] != run.stage[:-1]) + 1
    assert run.stage[[0, *changes]].tolist() == ["normal", "inception", "stall"]
    assert run.time[changes].tolist() == [run.inception_time, run.stall_time]
    assert round(run.inception_time) == 2823


def test_a_seed_fixes_the_flow_and_noise_only_adds_to_it(run):
    clean = simulate_compressor(seed=0, noise=0)
    np.testing.assert_array_equal(clean.measured, run.flow)
    added = run.signal - clean.signal
    assert added.std() == pytest.approx(0.4 * np.abs(clean.signal[:10_000]).max(), rel=0.02)
    np.testing.assert_array_equal(simulate_compressor(seed=0).signal, run.signal)


def test_stall_does_not_leak_backwards_through_the_trend(run):
    before = run.signal[(run.time > run.stall_time - 25) & (run.time < run.stall_time - 15)]
    assert abs(before.mean()) < 0.2 * before.std()


def test_the_papers_samples(run):
    recordings, labels = run.samples()
    assert labels.tolist() == ["normal"] * 4 + ["inception"] * 20
    assert [len(recordings[k]) for k in (0, 3, 4, 22)] == [10_000, 40_000, 800, 1653]
    assert len(recordings[-1]) == np.count_nonzero(run.stage == "inception") < 1700


@pytest.mark.parametrize("noise", [0.2, 0.3, 0.4])
def test_inception_is_above_normal_at_every_scale(noise):
    recordings, labels = simulate_compressor(seed=0, noise=noise).samples()
    values = np.array([ge.wrcmse(recording, r=0.25) for recording in recordings])
    assert np.isfinite(values).all()
    assert (values[labels == "inception"].mean(0) > values[labels == "normal"].mean(0)).all()


@pytest.mark.parametrize("noise", [-1, np.nan, np.inf, "0.4", True])
def test_bad_noise_is_refused(noise):
    with pytest.raises((TypeError, ValueError), match="noise must be"):
        simulate_compressor(noise=noise)


@pytest.mark.parametrize(("noise", "slope"), [(white_noise, 0), (pink_noise, -1)])
@pytest.mark.parametrize("length", [1024, 1001])
def test_noise_has_its_spectrum(noise, slope, length):
    x = noise((200, length), seed=0)
    power = (np.abs(np.fft.rfft(x)) ** 2).mean(axis=0)[1:]
    fitted = np.polyfit(np.log(np.arange(1, len(power) + 1)), np.log(power), 1)[0]
    assert fitted == pytest.approx(slope, abs=0.02)
    assert x.shape == (200, length)
    assert x.std() == pytest.approx(1, abs=0.01)
    np.testing.assert_array_equal(x, noise((200, length), seed=0))
    assert not np.array_equal(x, noise((200, length), seed=1))


@pytest.mark.parametrize("shape", [1, 2.5, (), (-1, 10), "100"])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises((TypeError, ValueError), match=r"length|size"):
        pink_noise(shape)
