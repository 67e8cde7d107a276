"""What the tests of bulk extraction share."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import stores
from gpuentropy.executors.cpu import CpuEngine

FEATURES = {"sample_entropy": {"r": 0.5}, "rcmse": {"scales": 2, "r": 0.5}}
COLUMNS = ["sample_entropy", "rcmse_1", "rcmse_2"]


def one_at_a_time(channels, window, hop=None):
    """The oracle: the keys and values of {channel: samples}, by slicing out each window."""
    rows = [
        (name, start, ge.sample_entropy(y, r=0.5), *ge.rcmse(y, scales=2, r=0.5))
        for name, x in channels.items()
        for start in range(0, len(x) - window + 1, hop or window)
        for y in [x[start : start + window]]
    ]
    table = pd.DataFrame(rows, columns=["channel", "start", *COLUMNS])
    return table.astype(dict.fromkeys(COLUMNS, float))


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_exact=True)


def read_table(path):
    return pd.read_parquet(path) if path.suffix == ".parquet" else read_csv(path)


def read_csv(file):
    """Through Python's own `float`, which rounds correctly."""
    text = pd.read_csv(file, dtype=str, keep_default_na=False)
    return text.assign(**{name: text[name].map(float) for name in text.columns[3:]}).astype(
        {"start": int}
    )


def save_recordings(folder, names, samples=640):
    folder.mkdir(exist_ok=True)
    for name in names:
        np.save(folder / f"{name}.npy", noise(2, samples, seed=list(name.encode())))
    return folder


@contextmanager
def cpu_batches(most_samples=300, stop_after=None):
    """Make batches tiny, and yield the rows of each. Ctrl-C comes after `stop_after` of them."""
    sizes, create, compute = [], CpuEngine.__init__, CpuEngine.compute

    def small(engine, *arguments):
        create(engine, *arguments)
        engine.most_samples = most_samples

    def counted(engine, batch):
        if len(sizes) == stop_after:
            raise KeyboardInterrupt
        sizes.append(sum(map(len, batch)))
        return compute(engine, batch)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CpuEngine, "__init__", small)
        patch.setattr(CpuEngine, "compute", counted)
        patch.setattr(stores, "COMMIT_SHARE", np.inf)
        yield sizes


def extract(output=None, source="data", features=FEATURES, **options):
    """On the CPU, where `cpu_batches` can see it."""
    options = {"window": 64, "backend": "numpy", **options}
    return ge.extract(source, features, output=output, **options)


def interrupt(out, after=3, **options):
    with cpu_batches(stop_after=after) as batches, pytest.raises(KeyboardInterrupt):
        extract(out, **options)
    return sum(batches)


def leftovers():
    return [path.name for path in Path().glob("*partial*")]
