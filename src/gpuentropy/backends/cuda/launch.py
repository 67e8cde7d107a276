"""Defining and launching cupyx.jit kernels.

In them, a Python int is an int32 and a Python float a float32, a variable keeps the type that it
was first given, and there are no local arrays. A function that returns a kernel takes the options
that are fixed at compile time.
"""

import warnings
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from cupyx import jit

THREADS = 128
WARP = 32
BUSY_THREADS = 2_000_000  # enough to even out their unequal work

_defining = Lock()  # catch_warnings is not safe in two threads at once


def rawkernel(function: Callable, device: bool = False) -> Any:
    with _defining, warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # that cupyx.jit is experimental
        return jit.rawkernel(device=device)(function)


def device_rawkernel(function: Callable) -> Any:
    return rawkernel(function, device=True)


@cache
def specialised(make: Callable, *options: Any) -> Any:
    return make(*options)


def parts_to_fill(threads: int, most: int) -> int:
    """Into how many parts to cut the work of these threads, so that the device is busy."""
    return max(min(-(-BUSY_THREADS // threads), most), 1)


def launch(kernel: Any, shape: tuple[int, int, int], *arguments: Any, block: int = THREADS) -> None:
    """`shape` is (threads, blockIdx.y, blockIdx.z). Arrays are passed flat."""
    flat = tuple(x.ravel() if getattr(x, "ndim", 0) > 1 else x for x in arguments)
    kernel((-(-shape[0] // block), shape[1], shape[2]), (block,), flat)
