"""The ways into the library, as contenders for the sweep."""

from contextlib import contextmanager
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

import gpuentropy as ge
from gpuentropy import cli
from gpuentropy.benchmark.cases import Case
from gpuentropy.benchmark.contenders import Contender, Cupy, Jax
from gpuentropy.estimators import EntropyFeatures
from gpuentropy.extras import require


class TimeFirst(Contender):
    """NumPy, with the series stored as columns."""

    def send(self, x):
        return np.ascontiguousarray(x.T).T


class EagerJax(Jax):
    def function(self, feature):
        return lambda x: feature(x).block_until_ready()

    def around(self, function):
        return self.function(lambda x: self.jax.numpy.asarray(function(np.asarray(x))))


class JittedJax(Jax):
    def around(self, function):
        def called_back(x):
            columns = function(np.random.default_rng(0).normal(size=(1, x.shape[1]))).shape[1]
            result = self.jax.ShapeDtypeStruct((len(x), columns), x.dtype)
            return self.jax.pure_callback(lambda x: function(np.asarray(x)), result, x)

        return self.function(called_back)


class Estimator(Contender):
    def function(self, feature):
        return EntropyFeatures({feature.name: feature.options}, backend="numpy").fit_transform

    def around(self, function):
        return FunctionTransformer(function, validate=True).fit_transform


class Extract(Contender):
    def function(self, feature):
        features, options = {feature.name: feature.options}, {"backend": "numpy", "progress": False}
        return lambda x: ge.extract(x.ravel(), features, window=x.shape[1], **options)

    def fetch(self, values):
        return values.iloc[:, 3:].to_numpy()

    def around(self, function):
        def table(x):
            keys = {"source": "array", "channel": "0", "start": x.shape[1] * np.arange(len(x))}
            return pd.DataFrame(keys | dict(enumerate(function(x).T)))

        return table


class CommandLine(Extract):
    """From .npy to Parquet, in this process, so without Python's start-up."""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.source, self.output = (Path(self.folder.name, f) for f in ("x.npy", "out.parquet"))

    def send(self, x):
        np.save(self.source, x.ravel())
        return x.shape[1]

    def function(self, feature):
        command = ["extract", str(self.source), "-f", Case(feature).title, "-o", str(self.output)]
        command += ["--overwrite", "--quiet", "--backend", "numpy"]
        return lambda length: cli.main([*command, "--window", str(length)])

    def fetch(self, status):
        assert status == 0
        return super().fetch(pd.read_parquet(self.output))


class Dask(Contender):
    def __init__(self):
        super().__init__()
        self.dask = require("dask.array", extra="dask")

    def send(self, x):
        return self.dask.from_array(x, chunks=(-(-len(x) // 2), -1))

    def function(self, feature):
        return lambda x: feature(x).compute(scheduler="synchronous")

    def around(self, function):
        return self.function(lambda x: x.map_blocks(function, meta=np.empty((0, 0))))


def rivals_for(way, peers):
    """The peers doing the same job: an interface's `around` gives them its input and output."""
    if isinstance(way, CommandLine):
        return []  # a command is a process, and races one in test_extract.py
    return [_through(way, peer) for peer in peers] if hasattr(way, "around") else peers


def _through(way, peer):
    twin = copy(peer)
    twin.send, twin.fetch = lambda x: way.send(peer.send(x)), way.fetch
    twin.settings = lambda dtype: _both(peer.settings(dtype), way.settings("float64"))
    twin.function = lambda feature: way.around(peer.function(feature))
    return twin


@contextmanager
def _both(outer, inner):
    with outer, inner:
        yield


INTERFACES = {
    "numpy": Contender,
    "time-first": TimeFirst,
    "cupy": Cupy,
    "jax-eager": EagerJax,
    "jax-jit": JittedJax,
    "estimator": Estimator,
    "extract": Extract,
    "cli": CommandLine,
    "dask": Dask,
}
