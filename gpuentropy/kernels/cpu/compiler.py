"""Numba's decorators, as this package uses them."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba

njit: Any = numba.njit  # its declared signature lacks several options
cfunc: Any = numba.cfunc


def _digest() -> str:
    here = Path(__file__).parent
    others = ("core/grid", "core/series", "formulas/shares", "formulas/totals", "loops/trends")
    sources = [*sorted(here.rglob("*.py")), *(here.parents[1] / f"{name}.py" for name in others)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


_SOURCES = _digest()
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable) -> Any:
    """Compile for calls from Python, without the GIL, and cache the result on disk.

    Return only numbers. Numba runs Python code to hand back an array or a named tuple, and
    crashes if Ctrl-C is waiting.
    """
    return _cached(partial(njit, **_OPTIONS), function)


def by_address(function: Callable, signature: Any) -> Any:
    """The same, for a kernel to call by its address."""
    return _cached(partial(cfunc, signature, error_model="numpy"), function)


def _cached(compiler: Callable, function: Callable) -> Any:
    # Numba would not notice that a helper in another file had changed. It does notice a new name.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # no folder is writable
        return compiler()(function)


def allocating(function: Callable) -> Any:
    """Compile for calls from kernels."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def helper(function: Callable, **options: Any) -> Any:
    """Compile for calls from kernels. It must make no array, since it counts no references."""
    return njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function)


def inlined(function: Callable) -> Any:
    """A helper that is always expanded in place, so that constant arguments fold away."""
    return helper(function, forceinline=True)


def reordering(function: Callable) -> Any:
    """A helper whose sums may be added in any order, so that they vectorise."""
    return helper(function, fastmath={"reassoc", "contract", "nsz"})
