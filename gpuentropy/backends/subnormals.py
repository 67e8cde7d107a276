"""XLA sets its threads to take subnormal numbers for 0. The kernels need them as they are."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_c = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
_Environment = ctypes.c_uint64 * 16  # room for any platform's fenv_t

_c.fegetenv(_usual := _Environment())


@contextmanager
def keeping_subnormals() -> Iterator[None]:
    _c.fegetenv(earlier := _Environment())
    _c.fesetenv(_usual)
    try:
        yield
    finally:
        _c.fesetenv(earlier)
