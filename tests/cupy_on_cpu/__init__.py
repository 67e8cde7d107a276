"""Real CuPy on a machine with no GPU.

CuPy's arrays, pools, streams, transpiler and generated C++ are all its own. Only what lies below
it is replaced: NVRTC by g++ (`compiler.py`), and the CUDA runtime by two cards that are simulated
in host memory (`runtime.py`, `memory.py`, `streams.py`).

It is stricter than a card. Work waits on its stream until something synchronises with it, fresh
memory holds rubbish, our kernels' indices are checked, and one card cannot reach the other's
memory. It does not model races between threads, a GPU's own exp and log, CUB, or speed.
NumPy stands in for Thrust, cuFFT, cuBLAS and cuSOLVER.

`install()` turns it on in this process, and the script `run` for any command.
"""

import os
import platform
import shutil
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

RUN = Path(__file__).with_name("run")


def what_is_missing():
    """Why it cannot run here, or None."""
    if find_spec("cupy") is None:
        return "CuPy is not installed; the extra cuda12 or cuda13 works without a GPU"
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "there is no GPU, and simulating one needs Linux on x86-64"
    if shutil.which("g++") is None:
        return "there is no GPU, and no g++ to simulate one with"
    return None


def install():
    """Take over once CuPy is imported, so that a process that never imports it pays nothing."""
    if not is_installed():
        assert "cupy" not in sys.modules, "CuPy has bound the real CUDA runtime already"
        os.environ["CUPY_ACCELERATORS"] = ""  # CUB is machine code for a GPU
        sys.meta_path.insert(0, _ImportHook)


def is_installed():
    return _ImportHook in sys.meta_path


class _ImportHook:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "cupy" or not (spec := PathFinder.find_spec(name, path)):
            return None
        import_cupy = spec.loader.exec_module

        def exec_module(cupy):
            from . import compiler, runtime

            os.environ["CUPY_CACHE_DIR"] = str(compiler.folder())
            runtime.replace()  # first, because CuPy's modules bind its functions as they load
            import_cupy(cupy)
            with_nvrtc = cupy.cuda.compiler._compile_module_with_cache
            cupy.cuda.compiler._compile_module_with_cache = compiler.compile_module
            compiler.compile_module.__wrapped__ = with_nvrtc
            runtime.replace_thrust(cupy)
            runtime.replace_libraries(cupy)
            cupy.SIMULATED = True

        spec.loader.exec_module = exec_module
        return spec
