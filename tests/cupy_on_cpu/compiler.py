"""g++ in place of NVRTC. What it builds is kept, so that later runs are quick."""

import ctypes
import hashlib
import itertools
import os
import re
import subprocess
import tempfile
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

NATIVE = Path(__file__).with_name("native")
INCLUDE = Path(PathFinder.find_spec("cupy").origin).parent / "_core/include"
COMMAND = [
    *"g++ -std=c++17 -O1 -fPIC -w -fpermissive -fno-strict-aliasing -DCUPY_JIT_MODE".split(),
    *"-mfma -ffp-contract=fast -fexpensive-optimizations".split(),  # a * b + c rounds as on a GPU
    "-fno-gnu-unique",  # or two kernels of one name would share their static variables
]

CUDA_HEADERS = r'#include\s*[<"](cupy/(complex|carray|float16|atomics)\.cuh|cuda_fp16\.h)[>"]'
CHECKED_ARRAYS = {
    r"CArray<([\w ]+), 1, true, true>": r"DeviceArray<\1>",
    r"__shared__ ([\w ]+) (\w+)\[(\d+)\]": r"static SharedArray<\1, \3> \2",
    r"\b((?:unsigned )?(?:long long|int|float|double))\* ": r"SharedView<\1> ",
}

kernels = {}  # by the number that stands for both a kernel and its module
_numbers = itertools.count(1)


def _digest(*texts):
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:20]


@cache
def folder():
    """Named for everything that goes into a build, except the kernel."""
    sources = [Path(__file__), INCLUDE / "cupy/carray.cuh", *sorted(NATIVE.iterdir())]
    name = _digest(*(path.read_text() for path in sources))
    root = os.environ.get("CUPY_ON_CPU_CACHE", Path.home() / ".cache/cupy-on-cpu")
    path = Path(root, name)
    (path / "cupy").mkdir(parents=True, exist_ok=True)
    (path / "cupy/cuda_workaround.h").touch()  # in place of CuPy's, which is for NVRTC
    return path


def _built(name, *arguments, source=None):
    """The file that g++ makes. It appears whole, because other processes may want it too."""
    if not (target := folder() / name).exists():
        with tempfile.TemporaryDirectory(dir=folder()) as scratch:
            partial = Path(scratch, name)
            command = [*COMMAND, f"-I{folder()}", f"-I{NATIVE}", f"-I{INCLUDE}", *arguments]
            done = subprocess.run(
                [*command, "-o", partial], input=source, capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"g++ refused this:\n{source}\n{done.stderr[:3000]}")
            partial.replace(target)
    return target


@cache
def blocks():
    """The library that runs kernels."""
    library = ctypes.CDLL(_built("blocks.so", "-shared", NATIVE / "blocks.cpp"), ctypes.RTLD_GLOBAL)
    library.run_kernel.restype = ctypes.c_char_p
    return library


class Kernel:
    def __init__(self, source, transpiled):
        (self.name,) = re.findall(r"__global__ void (\w+)", source)
        self.has_barriers = bool(re.search("__sync|__shfl", source))
        # A GPU flushes only float32, and a CPU both types or neither.
        self.flushes_subnormals = "CArray<float," in source

        source = re.sub(CUDA_HEADERS, "", source)
        source = re.sub(r"extern (__shared__ .*)\[\]", r"\1[8192]", source)  # sized at its launch
        for plain, checked in CHECKED_ARRAYS.items() if transpiled else ():
            source = re.sub(plain, checked, source)
        source += f"""
            extern "C" {{
                auto entry = Entry<{self.name}>::call;
                auto sizes = Entry<{self.name}>::sizes;
            }}"""
        blocks()
        _built("cuda.h.gch", "-x", "c++-header", NATIVE / "cuda.h")  # most of a build's time
        options = ["-include", "cuda.h", "-shared", "-x", "c++", "-"]
        library = ctypes.CDLL(_built(f"{_digest(source)}.so", *options, source=source))
        self.entry = ctypes.c_void_p.in_dll(library, "entry")
        sizes = ctypes.POINTER(ctypes.c_size_t).in_dll(library, "sizes")
        self.parameter_sizes = list(itertools.takewhile(bool, sizes))

    def run(self, grid, threads, arguments):
        """Each argument is its bytes. It returns what went wrong, or an empty text."""
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        modes = self.has_barriers, self.flushes_subnormals
        return blocks().run_kernel(self.entry, pointers, *grid, threads, *modes).decode()


def compile_module(source, options=(), **_):
    from cupy.cuda.function import Module

    number = next(_numbers)
    kernels[number] = Kernel(source, transpiled="-DCUPY_JIT_MODE" in options)
    module = Module()
    module.load(b"%d" % number)
    return module
