import numpy as np
import pytest

import gpuentropy as ge
from gpuentropy.datasets import white_noise
from gpuentropy.parameters import choose_m, choose_r


@pytest.fixture
def recordings():
    noise = white_noise((6, 1500), seed=0)
    noise[3:] += 3 * np.sin(np.arange(1500) / 5)
    return [series[: 1500 - 100 * (k % 2)] for k, series in enumerate(noise)]


def entropies(recordings, **options):
    return np.array([ge.sample_entropy(recording, **options) for recording in recordings])


def test_m_has_the_lowest_coefficient_of_variation(recordings):
    m, table = choose_m(recordings[:3], candidates=[3, 1, 2], r=0.3)
    assert table.index.tolist() == [1, 2, 3]
    for length, row in table.iterrows():
        values = entropies(recordings[:3], m=length, r=0.3)
        sd = values.std(ddof=1)
        np.testing.assert_allclose(
            row[["mean", "sd", "cv"]], [values.mean(), sd, sd / values.mean()]
        )
    assert m == table["cv"].idxmin()


def test_r_has_the_widest_gap(recordings):
    r, table = choose_r(recordings, ["noise"] * 3 + ["tone"] * 3, candidates=[0.2, 0.5, 3], m=1)
    for size, row in table.iterrows():
        noise, tone = entropies(recordings, m=1, r=size).reshape(2, 3).mean(axis=1)
        np.testing.assert_allclose(row[["noise", "tone", "gap"]], [noise, tone, abs(noise - tone)])
    assert r == table["gap"].idxmax()


def test_with_three_classes_the_gap_is_that_of_the_closest_two(recordings):
    table = choose_r(recordings, [0, 0, 2, 1, 1, 1], candidates=[0.2, 0.5]).table
    np.testing.assert_allclose(table["gap"], (table[0] - table[2]).abs())


def test_without_labels_r_gives_the_mean_of_four_entropies(recordings):
    r, table = choose_r(recordings, candidates=[0.15, 0.3, 0.6])
    target = np.mean([entropies(recordings, r=size) for size in (0.1, 0.2, 0.5, 1)])
    means = np.array([entropies(recordings, r=size).mean() for size in (0.15, 0.3, 0.6)])
    np.testing.assert_allclose(table, np.column_stack([means, np.abs(means - target)]))
    assert r == 0.3


def test_a_candidate_with_an_undefined_entropy_is_not_chosen():
    short = white_noise((4, 100), seed=0)
    assert np.isinf(entropies(short, r=0.08)).any()
    r, table = choose_r(short, [0, 0, 1, 1], candidates=[0.08, 0.5])
    assert r == 0.5
    assert np.isnan(table.loc[0.08, "gap"])
    assert choose_m(short, candidates=[1, 8]).value == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: choose_m(x[:1]), "two recordings"),
        (lambda x: choose_m(x[0]), "list of recordings"),
        (lambda x: choose_m([]), "list of recordings"),
        (lambda x: choose_m(x, candidates=3), "sequence"),
        (lambda x: choose_m(x, candidates=[2.5]), "each m"),
        (lambda x: choose_m(x, candidates=[40]), r"undefined.*\[40\]"),
        (lambda x: choose_m(np.ones((3, 50))), "all 0"),
        (lambda x: choose_m([*x, [1, np.nan] * 50]), "recording 6 has a NaN"),
        (lambda x: choose_r(x, candidates=[0]), "each r"),
        (lambda x: choose_r(x, [0, 1]), "each of the 6"),
        (lambda x: choose_r(x, ["a"] * 6), "two classes"),
        (lambda x: choose_r(x, [0, 0, 1, 1, None, 1]), "recording 4 is missing"),
        (lambda x: choose_r(x, [*"aabb", np.nan, "b"]), "recording 4 is missing"),
        (lambda x: choose_r(x, m=8), "undefined at r=0.1"),
    ],
)
def test_bad_input_is_refused(recordings, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(recordings)
