"""Compile recorded launches with the real CuPy and NVRTC. It needs no GPU, but private modules.

test_cuda_compiles.py runs this in a process of its own, where the emulator is not installed.
"""

import importlib
import pickle
import re
import sys
from pathlib import Path

import cupy
import numpy as np
from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory
from cupyx.jit import _compile, _cuda_types
from emulator import arrays

# For a shuffle, the transpiler would ask a GPU how wide its warps are.
cupy._core._get_warpsize, cupy._core._full_mask = lambda: 32, lambda: 0xFFFFFFFF


def transpile(module, name, options, arguments):
    kernel = getattr(importlib.import_module(module), name)
    kernel = kernel if options is None else kernel(*options)
    types = [
        _cuda_types.CArray(dtype, 1, True, True)
        if dtype is not None
        else _cuda_types.Scalar(np.dtype("int32"))
        for dtype in (argument and np.dtype(argument) for argument in arguments)
    ]
    attributes = ['extern "C"', "__global__"]
    return _compile.transpile(kernel._func, attributes, "cuda", types, _cuda_types.void)


def joined(results):
    """One program for all the kernels, since reading CuPy's headers takes most of the time."""
    include = re.compile(r"^#include .*", re.M)
    parts = [line for result in results for line in include.findall(result.code)]
    for k, result in enumerate(results):
        code = include.sub("", result.code).replace(f" {result.func_name}(", f" kernel{k}(")
        parts.append(f"namespace program{k} {{\n{code}\n}}")
    return "\n".join(parts)


def build(source, options, architecture):
    """A program's machine code."""
    headers = "".join(f"#include <cupy/{name}.cuh>\n" for name in ("complex", "carray", "atomics"))
    root = Path(cupy.__file__).parent / "_core/include"
    folders = [root, *(root / "cupy/_cccl").iterdir(), find_nvidia_header_directory("cudart")]
    options = [
        *options,
        f"-arch={architecture}",
        "--device-as-default-execution-space",
        "-ftz=true",
    ]
    options = [option.encode() for option in options + [f"-I{folder}" for folder in folders]]
    _, program = nvrtc.nvrtcCreateProgram((headers + source).encode(), b"kernel.cu", 0, [], [])
    if nvrtc.nvrtcCompileProgram(program, len(options), options)[0]:
        log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
        nvrtc.nvrtcGetProgramLog(program, log)
        raise RuntimeError(log.decode())
    code = b" " * nvrtc.nvrtcGetCUBINSize(program)[1]
    nvrtc.nvrtcGetCUBIN(program, code)
    return code


if __name__ == "__main__":
    invented = [name for name in arrays.FUNCTIONS + arrays.TYPES if not hasattr(cupy, name)]
    invented += [name for name in arrays.ATTRIBUTES if not hasattr(cupy.ndarray, name)]
    assert not invented, f"the emulator has {invented}, which CuPy does not"
    launches = pickle.load(sys.stdin.buffer)
    results = [transpile(*launch) for launch in launches]
    for architecture in ("sm_75", "sm_90"):
        assert build(joined(results), results[0].options, architecture)
    print(len(launches), "kernels compile")
