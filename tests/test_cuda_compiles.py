"""Every CUDA kernel compiles, for the argument types that the library really launches it with."""

import importlib
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import REAL_CUPY
from signals import noise

import gpuentropy as ge


def record_launches(cupy, monkeypatch, dtype):
    """(module, name, options, argument dtypes) of the kernels behind a call of every kind."""
    from gpuentropy.backends import cuda
    from gpuentropy.backends.cuda import launch as launching

    names = [f"{cuda.__name__}.{found.name}" for found in pkgutil.iter_modules(cuda.__path__)]
    modules = [module for module in map(importlib.import_module, names) if module is not launching]
    origins = {id(x): (m.__name__, name, None) for m in modules for name, x in vars(m).items()}
    launches = {}

    def specialised(make, *options):
        kernel = launching.specialised(make, *options)
        origins[id(kernel)] = make.__module__, make.__name__, options
        return kernel

    def launch(kernel, shape, *arguments, **options):
        dtypes = tuple(None if type(x) is int else x.dtype.name for x in arguments)
        launches[*origins[id(kernel)], dtypes] = None
        launching.launch(kernel, shape, *arguments, **options)

    launchers = [module for module in modules if hasattr(module, "launch") and module is not cuda]
    for module in launchers:
        monkeypatch.setattr(module, "launch", launch)
        monkeypatch.setattr(module, "specialised", specialised, raising=False)
    monkeypatch.setattr(cuda.stripes, "LONG_SERIES", 30)
    monkeypatch.setattr(cuda.tiles, "LEAST_POINTS", tiled := 40)

    x = cupy.asarray(noise(2, 28).astype(dtype))
    ge.wrcmse(x, scales=2)
    ge.sample_entropy(x.ravel())
    ge.sample_entropy(cupy.asarray(noise(tiled).astype(dtype)), m=1)
    ge.sample_entropy(x, m=20)
    ge.sample_entropy(x, delay=2)
    ge.approximate_entropy(x)
    ge.wmse(x, scales=2)
    ge.cross_sample_entropy(x, x[::-1], m=1)
    ge.fuzzy_entropy(x)
    ge.fuzzy_entropy(x, m=1, power=1.5)
    ge.cmwrsle(x, scales=2)
    ge.slope_counts(x, m=5)
    ge.slope_counts(x, m=5, weighted=True)
    ge.permutation_entropy(x, m=5)
    ge.dispersion_entropy(x, m=1, classes=20)
    ge.multiscale_statistics(x, scales=2)
    assert {launch[0] for launch in launches} == {module.__name__ for module in launchers}
    return list(launches)


@pytest.mark.skipif(not REAL_CUPY, reason="needs the extra cuda12 or cuda13, though no GPU")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kernels_compile(cupy, monkeypatch, dtype):
    launches = record_launches(cupy, monkeypatch, dtype)
    command = [sys.executable, Path(__file__).with_name("compile_cuda.py")]
    done = subprocess.run(command, input=pickle.dumps(launches), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode().strip() == f"{len(launches)} kernels compile"
    assert b"Warning" not in done.stderr
