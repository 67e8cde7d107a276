"""A stand-in for CuPy on machines with no GPU. `install()` makes `import cupy` give it.

Its arrays are a type of their own and, like CuPy's, refuse to mix with NumPy's. Its kernels run
thread by thread, each as far as its next barrier or shuffle, so a missing barrier shows. It knows
nothing of cupyx.jit's typing rules; test_cuda_compiles.py checks those with the real compiler.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

import numpy as np

from . import arrays, devices, kernels


def _module(name, **attributes):
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = ModuleSpec(name, None)
    vars(module).update(attributes)
    return module


def install():
    _module(
        "cupy",
        EMULATED=True,
        __version__="14.3.0",
        __getattr__=arrays.numpy_function,
        ndarray=arrays.ndarray,
        asarray=arrays.asarray,
        asnumpy=arrays.asnumpy,
        lib=SimpleNamespace(stride_tricks=SimpleNamespace(as_strided=arrays.as_strided)),
        cuda=_module("cupy.cuda", **devices.CUDA),
        _core=SimpleNamespace(create_ufunc=lambda *_: np.bitwise_count),
        **devices.CUPY,
    )
    _module("cupyx", jit=kernels.jit, **devices.CUPYX)
