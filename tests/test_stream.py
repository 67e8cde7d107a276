"""`Stream` gives the rows of `extract`, however the signal is cut."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from extracting import FEATURES, cpu_batches
from signals import noise
from streaming import cut_up

import gpuentropy as ge


def assert_rows(parts, expected):
    table = pd.concat(parts).sort_values(["channel", "start"], ignore_index=True)
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


def assert_as_extract(x, most=50, features=FEATURES, **options):
    stream = ge.Stream(features, **options)
    expected = ge.extract(x, features, **options)
    assert_rows([stream.push(chunk) for chunk in cut_up(x, most)], expected)


@pytest.mark.parametrize("most", [1, 50, 1000])
@pytest.mark.parametrize("hop", [None, 7, 150])
@pytest.mark.parametrize("shape", [(400,), (3, 400)])
def test_chunks_of_any_size(shape, hop, most):
    assert_as_extract(noise(*shape), most, window=64, hop=hop)


@pytest.mark.parametrize(
    "options",
    [
        {"window": "0.64s", "hop": "100ms", "fs": 100},
        {"nan_policy": "omit"},
        {"dtype": "float32"},
        {"preprocess": np.diff},
        {"features": {"ptp": lambda windows: np.ptp(windows, axis=1)}},
        {"features": ["permutation_entropy", "slope_entropy"]},
    ],
)
def test_the_options_are_those_of_extract(options):
    x = noise(2, 400)
    x[1, 100] = np.nan
    assert_as_extract(x, **{"window": 64, **options})


@pytest.mark.parametrize("backend", ["cupy", "jax"])
def test_a_named_backend(backend):
    assert_as_extract(noise(2, 200), 1000, "permutation_entropy", window=64, backend=backend)


def test_the_type_of_the_samples_counts_as_it_does_in_extract():
    x = noise(2, 300)
    for typed in (x.astype("f4"), (50 * x).astype("i2"), np.ma.masked_greater(x, 2.5)):
        assert_as_extract(typed, window=64, hop=20)


def test_a_large_chunk_is_computed_in_batches():
    with cpu_batches(most_samples=300) as sizes:
        table = ge.Stream(FEATURES, window=64, hop=8).push(x := noise(2, 400))
    assert max(sizes) == 4
    assert_rows([table], ge.extract(x, FEATURES, window=64, hop=8))


def test_single_samples_and_empty_lists():
    x, stream = noise(70).astype("f4"), ge.Stream(FEATURES, window=64, hop=3)
    parts = [stream.push(chunk) for sample in x for chunk in (sample, [])]
    assert_rows(parts, ge.extract(x, FEATURES, window=64, hop=3))


def test_tables_are_matched_by_their_names():
    frame, stream = pd.DataFrame(noise(200, 2), columns=["x", "y"]), ge.Stream(FEATURES, window=64)
    parts = [frame[:90], frame[["y", "x"]][90:150].assign(t=0), frame[150:].to_dict("list")]
    assert_rows(list(map(stream.push, parts)), ge.extract(frame, FEATURES, window=64))


def test_time_may_run_down_the_rows():
    x, stream = noise(200, 2), ge.Stream(FEATURES, window=64, axis=0)
    assert_rows([stream.push(row[None]) for row in x], ge.extract(x, FEATURES, window=64))


def test_the_caller_may_fill_its_buffer_again_and_change_the_tables():
    x, buffer, stream, parts = noise(300), np.empty(30), ge.Stream(FEATURES, window=64, hop=30), []
    for buffer[:] in x.reshape(-1, 30):
        table = stream.push(buffer)
        parts.append(table.copy())
        table.loc[:, "channel"], table.columns.name = "mine", "mine"
    assert_rows(parts, ge.extract(x, FEATURES, window=64, hop=30))


def test_it_pickles_in_mid_stream():
    x, stream = noise(300), ge.Stream(FEATURES, window=64, hop=10)
    parts = [stream.push(x[:100]), pickle.loads(pickle.dumps(stream)).push(x[100:])]
    assert_rows(parts, ge.extract(x, FEATURES, window=64, hop=10))


def test_it_keeps_nothing_of_a_chunk_but_a_tail():
    stream = ge.Stream("permutation_entropy", window=1000)
    stream.push(noise(1500))
    tracemalloc.start()
    for _ in range(10):
        stream.push(noise(100_000))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 200_000  # a quarter of one chunk


def test_a_refused_gap_costs_only_the_rows_of_its_chunk():
    x, stream = noise(192), ge.Stream(FEATURES, window=64, nan_policy="raise")
    x[10] = np.nan
    with pytest.raises(ValueError, match="nan_policy"):
        stream.push(x[:100])
    assert stream.push(x[100:])["start"].tolist() == [64, 128]


@pytest.mark.parametrize(
    ("options", "chunks", "message"),
    [
        ({"window": None}, [], "give a window"),
        ({"window": 3}, [], "has 3 samples"),
        ({"window": "1s"}, [], "give fs"),
        ({"window": "1s", "fs": 3}, [], "has 3 samples"),
        ({"hop": 0}, [], "hop must be at least 1"),
        ({}, [noise(100, 2)], "would be 100 channels; give axis=0"),
        ({}, [noise(2, 5), noise(3, 5)], r"must be \(2, time\), as before"),
        ({}, [noise(2, 2, 5)], r"\(channel, time\), not the shape \(2, 2, 5\)"),
        ({}, [{"x": [1], "y": [2]}, {"x": [1], "z": [2]}], r"should be \['x', 'y'\]"),
        ({}, [{"x": [1], "y": [2, 3]}], "of one length"),
        ({}, [{}], "of one length"),
        ({}, [{"x": ["a"]}], "column 'x' must hold real numbers"),
    ],
)
def test_bad_use_is_refused(options, chunks, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stream = ge.Stream(FEATURES, **{"window": 64, **options})
        list(map(stream.push, chunks))
